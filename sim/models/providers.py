"""Reading from a model's id who sells it and who made it. Nothing here needs genai-prices."""

import re
from functools import cache
from typing import NamedTuple

from sim.models.data import facts

_BEDROCK_MAKER = re.compile(r"^(?:[a-z-]+\.){1,2}(?=[a-z])")
_DECORATION = re.compile(r"\[\w+\]$|(?<!claude)-v\d+(:\d+)?$|:(beta|thinking)$")
_FAMILY_LAST = re.compile(r"^claude-([4-9](?:-\d)?)-(opus|sonnet|haiku)")


class Provider(NamedTuple):
    """A seller of models. `providers.yaml` explains the fields."""

    name: str
    listed_as: str
    aliases: tuple[str, ...] = ()
    makes: str = ""
    also: str = ""
    platform: str | None = None
    claude_at_list_price: bool = False


@cache
def providers() -> dict[str, Provider]:
    """Return the providers by each of their names, the longest first."""
    listed = facts("providers")["providers"].items()
    every = [Provider(name, **{"listed_as": name, **keys}) for name, keys in listed]
    named = {name: each for each in every for name in (each.name, *each.aliases)}
    return {name: named[name] for name in sorted(named, key=len, reverse=True)}


def split_provider(name: str) -> tuple[Provider | None, str]:
    """Split `provider/model` or `provider:model`. An id that names no provider is left whole."""
    if "/" in name or ":" in name:
        for prefix, provider in providers().items():
            if name.startswith((f"{prefix}/", f"{prefix}:")):
                return provider, name[len(prefix) + 1 :]
    return None, name


@cache
def maker_of(name: str) -> Provider | None:
    """Return the provider that a bare id belongs to, judging by how the id begins."""
    makers = [each for each in providers().values() if each.makes and re.match(each.makes, name)]
    return makers[0] if makers else None


def is_bedrock_id(name: str) -> bool:
    return maker_of(name) is providers()["bedrock"]


def has_closed_weights(name: str) -> bool:
    return re.match(facts("providers")["closed_weights"], name) is not None


def undecorated(name: str) -> str:
    """Remove the window, version or variant that a client or a cloud puts after an id."""
    return _DECORATION.sub("", _DECORATION.sub("", name)).replace("@", "-")


def short_id(name: str) -> str:
    """Return an id as the model's maker spells it, with no provider, region or decoration."""
    name = split_provider(name.lower())[1].rpartition("/")[2]
    name = undecorated(_BEDROCK_MAKER.sub("", name) if is_bedrock_id(name) else name)
    if name.startswith("claude"):
        return _FAMILY_LAST.sub(r"claude-\2-\1", name.replace(".", "-"))
    return name


def spellings(name: str) -> list[str]:
    """List an id, and the ids of the same model with no date or with its minor version."""
    return list(dict.fromkeys((name, re.sub(r"-(\d{8}|latest)$", "", name), f"{name}-0")))
