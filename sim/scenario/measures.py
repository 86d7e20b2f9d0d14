"""The ways to say when an edit fires, and how much it keeps."""

from typing import Annotated, Any, Self

from pydantic import PlainValidator, TypeAdapter, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Count, Settings, Share, Tokens

_share = TypeAdapter(Share).validate_python


def size(value: Any) -> int | str:
    """Read a number of tokens, or a share of the model's window, which stays as `85%`."""
    if isinstance(value, str) and value.strip().endswith("%"):
        return f"{_share(value) * 100:g}%"
    return units.tokens(value)


Size = Annotated[Any, PlainValidator(size, int | str)]


def in_tokens(value: Any, window: int) -> Any:
    """Return a setting, or a group of them, with each share of the window turned into tokens."""
    if isinstance(value, str):
        return round(float(value[:-1]) * window / 100) if value.endswith("%") else value
    if isinstance(value, list):
        return [in_tokens(each, window) for each in value]
    if isinstance(value, Settings):
        keys = value.model_fields_set & {"trigger", "target", "keep", "tokens", "history"}
        sized = {key: in_tokens(getattr(value, key), window) for key in keys}
        changed = {key: new for key, new in sized.items() if new != getattr(value, key)}
        return value.model_copy(update=changed) if changed else value
    return value


class _Measures(Settings):
    @model_validator(mode="after")
    def _is_not_empty(self) -> Self:
        if not self.model_fields_set:
            raise Problem(f"give at least one of {', '.join(type(self).model_fields)}.")
        return self


class Trigger(_Measures):
    """A trigger by other measures than the prompt's size. All that are given must be met."""

    tokens: Size | None = None
    """The size of the prompt."""
    history: Size | None = None
    """The size of the messages alone, without the prefix, as if nothing had been cleared."""
    messages: Count | None = None
    """The number of messages. The strategy's `messages_are` says how they are counted."""


class ToolUses(Settings):
    """A trigger that counts tool uses."""

    tool_uses: Tokens
    """Clear when more than this many tool uses are uncleared."""


class Messages(Settings):
    """A number of messages, in place of a size."""

    messages: Count
    """The strategy's `messages_are` says how they are counted."""


class KeptMessages(_Measures):
    """What a compaction keeps. Of the measures given, the one that keeps the most applies.

    A result that is kept brings its response with it, and that response's other results.
    """

    tokens: Size = 0
    """The newest messages that fit in this many tokens."""
    share: Share = 0
    """The newest messages that fit in this share of the history's tokens."""
    message_share: Share = 0
    """The newest responses, with their results, that fit in this share of the messages."""
    messages: Tokens = 0
    """This many of the newest messages."""
    turns: Tokens = 0
    """This many of the newest turns, the current one included."""


class KeptResults(_Measures):
    """What clearing spares. Of the measures given, the one that spares the most applies."""

    tokens: Size = 0
    """The newest results, as long as clearing them would free no more than this."""
    results: Tokens = 0
    """This many of the newest results, counting those that are never cleared."""
    turns: Tokens = 0
    """The results of this many of the newest turns, the current one included."""


def size_or(*groups: type[Settings], plain: Any = size, several: bool = False) -> PlainValidator:
    """Read a plain value, or the group whose keys are given. `several` allows a list of them."""

    def read(value: Any) -> Any:
        if several and isinstance(value, list | tuple) and value:
            return [item(position, each) for position, each in enumerate(value)]
        if isinstance(value, dict):
            known = (group for group in groups if value.keys() & group.model_fields.keys())
            return next(known, groups[0]).model_validate(value)
        return value if isinstance(value, groups) else plain(value)

    def item(position: int, value: Any) -> Settings:
        try:
            return groups[0].model_validate(
                value if isinstance(value, dict | Settings) else {"tokens": value}
            )
        except ValueError as error:
            keys = ", ".join(groups[0].model_fields)
            raise Problem(f"expected a size, or the keys {keys}.", position) from error

    accepted: Any = int | str
    for group in groups:
        accepted |= group
    return PlainValidator(read, accepted | list[groups[0]] if several else accepted)  # type: ignore[valid-type]
