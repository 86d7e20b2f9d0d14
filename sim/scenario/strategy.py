"""A strategy: its edits, its cache lifetimes, and how it pays."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    PrivateAttr,
    field_serializer,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Keyword, Name, Settings, Tokens
from sim.models.catalog import Model
from sim.models.profile import BillingOption, Profile
from sim.scenario import context_management as api_edits
from sim.scenario.clients.definition import client_id
from sim.scenario.edits import (
    CacheLoss,
    CapResults,
    ClearThinking,
    ClearToolUses,
    Compact,
    Fifo,
    KeepAlive,
    ToolSearch,
)
from sim.scenario.measures import in_tokens

LEAST_SAFE_KEEP = 3
LEAST_SAFE_CAP = 8000
MAX_EDITS_OF_A_KIND = 8

EDIT_LISTS = ("clear_thinking", "clear_tool_uses", "fifo", "compact")
SINGLE_EDITS = ("cap_results", "tool_search", "keep_alive")
_NOT_FOR_AGENTS = ("agents", "by_client", "delegate")
_LIFETIMES = {0: "off", 300: "5m", 3600: "1h"}


def _lifetime(value: Any) -> str:
    word = units.word(value)
    if word in ("off", "on", "yes", "true", True):
        return "off" if word == "off" else "5m"
    try:
        return _LIFETIMES[round(units.seconds(value))]
    except (KeyError, Problem):
        raise Problem(f"a cache lifetime is 5m, 1h or off, not {str(value)[:40]!r}.") from None


Lifetime = Annotated[Literal["5m", "1h", "off"], BeforeValidator(_lifetime)]


class Cache(Settings):
    """The lifetimes of the two cache breakpoints. One lifetime sets both."""

    prefix: Lifetime = "5m"
    """The lifetime of the cached tool definitions and system prompt."""
    history: Lifetime = "5m"
    """The lifetime of the cached history."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict):
            only_long_history = "prefix" not in value and units.word(value.get("history")) == "1h"
            return {**value, "prefix": "1h"} if only_long_history else value
        return (
            value if isinstance(value, cls) else dict.fromkeys(cls.model_fields, _lifetime(value))
        )

    @model_validator(mode="after")
    def _longer_first(self) -> Self:
        if (self.prefix, self.history) == ("5m", "1h"):
            raise Problem("the API rejects a 1h history after a 5m prefix. Use 1h for both.")
        return self


def _billing_options(value: Any) -> Any:
    options = value if isinstance(value, list | tuple) else [value]
    if isinstance(value, dict):
        options = [key for key, chosen in value.items() if units.word(chosen) != "off"]
    words = [str(units.word(option)).replace("-", "_") for option in options]
    words = ["fast" if word == "priority" else word for word in words]
    return sorted({word for word in words if word not in ("standard", "off")})


def _possible_billing(options: list[BillingOption]) -> list[BillingOption]:
    if "fast" in options and "batch" in options:
        raise Problem("fast mode cannot be used in a batch. Choose one.")
    if "flex" in options and {"fast", "batch"} & set(options):
        raise Problem("flex cannot be used with fast mode or in a batch. Choose one.")
    return options


ClientId = Annotated[str, BeforeValidator(client_id)]
CacheSetting = Annotated[Cache, BeforeValidator(lambda value: value, Lifetime | Cache)]
Billing = Annotated[
    list[BillingOption],
    BeforeValidator(_billing_options, BillingOption | Literal["standard"] | list[BillingOption]),
    AfterValidator(_possible_billing),
]


def _several(edit: Any) -> BeforeValidator:
    return BeforeValidator(units.listed, edit | list[edit])


def _function(value: Any) -> Any:
    if not callable(value):
        raise Problem("only Python can pass a function: sim.run(scenario, strategies={name: f}).")
    return value


class Strategy(Settings):
    """A way to manage context. Its edits run in the order below, whatever their order in the file.

    In their place, `edits` takes the API's `context_management` list as it is; `summary` beside it
    gives the size of the server's summaries.
    """

    client: ClientId | None = None
    """What the agent runs in, in place of the scenario's; or `none`. The strategy is then what that
    client does, changed by any other keys here."""
    settings: Annotated[dict[str, Any], BeforeValidator(lambda value: value or {})] = Field(
        default={}
    )
    """The client's settings, with its own names and meanings. `ctxsim clients ID` lists them."""
    clear_thinking: Annotated[list[ClearThinking], _several(ClearThinking)] = Field(
        [], title="Clear old thinking"
    )
    clear_tool_uses: Annotated[list[ClearToolUses], _several(ClearToolUses)] = Field(
        [], title="Clear old tool results"
    )
    fifo: Annotated[list[Fifo], _several(Fifo)] = Field([], title="Drop the oldest messages (FIFO)")
    custom: SkipJsonSchema[Annotated[Callable[..., Any], BeforeValidator(_function)] | None] = None
    compact: Annotated[list[Compact], _several(Compact)] = Field([], title="Compact the history")
    cap_results: CapResults | None = Field(
        None, title="Cut long tool results", examples=[{"max": 10_000}]
    )
    tool_search: ToolSearch | None = Field(None, title="Load tools by search")
    keep_alive: KeepAlive | None = Field(None, title="Keep the cache alive")
    cache: CacheSetting | None = Field(None, title="Cache lifetime")
    """The cache lifetime, in place of the scenario's."""
    billing: Billing | None = None
    """Options that change the price, in place of the scenario's."""
    wrap_up_below: Tokens | None = None
    """In place of the workload's `wrap_up_below`."""
    delegate: bool = True
    """If false, the agent does its sub-agents' work itself, in its own context."""
    steady_prefix: bool = False
    """Run as if the prefix never changed, whatever the workload or the logs say."""
    messages_are: Annotated[Literal["results", "api", "items"], Keyword] = "results"
    """How messages are counted where a response calls tools. `results`: the response and each
    result. `api`: the response, and all results as one. `items`: its text, each call and
    each result."""
    adds_prefix: Tokens = 0
    """The instructions and tools that the client adds to the workload's prefix."""
    cache_loss: CacheLoss | None = None
    """Misses that the client causes, spread evenly. The workload's own take their place."""
    standard_speed: bool = False
    """Turn fast or priority mode off, and keep every other billing option."""
    agents: "AgentStrategy | None" = Field(None, title="Other settings for sub-agents")
    """Keys for sub-agents alone, in place of those that they would otherwise have."""
    by_client: dict[Name, "Strategy"] = Field({}, title="For each client")
    """With logs, keys for the sessions of one client alone, such as `codex`, or for those of a
    client on one vendor's models, such as `pi/anthropic`."""
    edits: list[dict[str, Any]] | None = Field(None, exclude=True)
    """The API's `context_management.edits`."""

    # Where the client's edits have been put in: what they came from.
    _in_client: Any = PrivateAttr(None)
    _has_stock_caps: bool = PrivateAttr(False)

    @property
    def in_client(self) -> Any:
        return self._in_client

    @classmethod
    def expand(cls, value: Any) -> Any:
        if callable(value):
            return {"custom": value}
        if not isinstance(value, dict):
            return value
        keys = dict(value)
        if isinstance(keys.get("context_management"), dict):
            keys.update(keys.pop("context_management"))
        elif isinstance(keys.get("context_management"), list) and "edits" not in keys:
            keys["edits"] = keys.pop("context_management")
        for key in (*EDIT_LISTS, *SINGLE_EDITS):
            if key in keys and (
                keys[key] is None or keys[key] is True or keys[key] in ("on", "yes")
            ):
                keys[key] = {}
            elif units.word(keys.get(key)) == "off":
                keys[key] = [] if key in EDIT_LISTS else None
        if asks_api := "compaction" in keys:
            keys["compact"] = api_edits.with_on_demand(keys.pop("compaction"), keys.get("compact"))
        if keys.get("edits") is not None:
            pasted_edits = list(api_edits.from_api(keys["edits"]))
            if asks_api and "compact" in dict(pasted_edits):
                raise Problem("the API cannot also compact at a threshold.", "compaction")
            for key in ("clear_thinking", "clear_tool_uses", "compact"):
                if keys.get(key, []) != [] and not (asks_api and key == "compact"):
                    raise Problem("give either this or the API's `edits`, not both.", key)
            if "summary" in keys and "compact" not in dict(pasted_edits):
                raise Problem("none of these edits compacts. Remove this key.", "summary")
            summary = {"summary": keys.pop("summary", Compact.model_fields["summary"].default)}
            for key, settings in pasted_edits:
                keys.setdefault(key, []).append(settings | (summary if key == "compact" else {}))
        return keys

    @field_serializer(*SINGLE_EDITS, mode="wrap")
    def _off_if_none(self, edit: Any, write: Callable[[Any], Any]) -> Any:
        """A key with no value turns an edit on, so one that is off must say so."""
        return "off" if edit is None else write(edit)

    @model_validator(mode="after")
    def _parts_are_flat(self) -> Self:
        for key, part in self.by_client.items():
            if part.by_client:
                raise Problem("this key cannot be nested.", "by_client", key, "by_client")
        for key in filter(self.agents.was_set, _NOT_FOR_AGENTS) if self.agents else ():
            raise Problem("this key does not apply to sub-agents.", "agents", key)
        return self

    @model_validator(mode="after")
    def _edits_agree(self) -> Self:
        for key in EDIT_LISTS:
            if len(getattr(self, key)) > MAX_EDITS_OF_A_KIND:
                raise Problem(f"the limit is {MAX_EDITS_OF_A_KIND} edits of a kind.", key)
        if any(edit.on_demand for edit in self.compact):
            for position in (n for n, edit in enumerate(self.compact) if not edit.client):
                message = "the API cannot also compact at a threshold. Add `on_demand: true`."
                raise Problem(message, "compact", position)
        first, *others = self.clear_tool_uses or [ClearToolUses.model_construct()]
        for position, edit in enumerate(others, 1):
            same_tools = set(edit.exclude_tools) == set(first.exclude_tools)
            shared = ("clear_tool_inputs", "placeholder", "stateless")
            if not same_tools or any(getattr(edit, key) != getattr(first, key) for key in shared):
                raise Problem(
                    f"these edits must share exclude_tools and {', '.join(shared)}.",
                    *("clear_tool_uses", position),
                )
        return self

    @property
    def parts(self) -> list["Strategy"]:
        """The groups of keys in it that apply to only some sessions."""
        return [*self.by_client.values(), *filter(None, [self.agents])]

    def changed_by(self, part: "Strategy | None") -> "Strategy":
        """Return this strategy, with each key that `part` gives in place of its own."""
        keys = part.model_fields_set - {"model"} if part else ()
        return self.model_copy(update={key: getattr(part, key) for key in keys}) if keys else self

    def sized_for(self, model: Profile) -> "Strategy":
        """Return this strategy with each share of the window as a number of tokens."""
        edits = {key: getattr(self, key) for key in ("clear_tool_uses", "fifo", "compact")}
        sized = {
            key: new for key, old in edits.items() if (new := in_tokens(old, model.window)) != old
        }
        return self.model_copy(update=sized) if sized else self

    def billing_options(self, otherwise: Sequence[str] = ()) -> list[str]:
        """Return how it pays. `otherwise` applies if it does not say."""
        options = otherwise if self.billing is None else self.billing
        return [option for option in options if not (self.standard_speed and option == "fast")]

    @property
    def edit_count(self) -> int:
        singles = sum(getattr(self, key) is not None for key in (*SINGLE_EDITS, "custom"))
        return singles + sum(len(getattr(self, key)) for key in EDIT_LISTS)

    def with_compaction_defaults(self, **settings: int) -> "Strategy":
        """This strategy, with these settings in each compaction that gives none of them."""
        edits = [
            edit if any(map(edit.was_set, settings)) else edit.model_copy(update=settings)
            for edit in self.compact
        ]
        return self.model_copy(update={"compact": edits})

    def without_each_edit(self) -> Iterator[tuple[str, "Strategy"]]:
        """Each edit's key, and this strategy with that one edit left out."""
        for key in EDIT_LISTS:
            edits = getattr(self, key)
            for position in range(len(edits)):
                yield key, self.model_copy(update={key: edits[:position] + edits[position + 1 :]})
        for key in (*SINGLE_EDITS, "custom"):
            if getattr(self, key) is not None:
                yield key, self.model_copy(update={key: None})

    @property
    def removes_results(self) -> bool:
        """Whether it can remove tool results, some of which the agent then fetches again."""
        return bool(
            self.clear_tool_uses or self.fifo or self.compact or self.custom or self.cap_results
        )

    @property
    def lossy(self) -> bool:
        """Whether it loses things that we cannot price, such as the user's instructions."""
        caps = None if self._has_stock_caps else self.cap_results  # its client lets the agent page
        return bool(
            self.fifo
            or self.custom
            or any(edit.keeps_fewer_than(LEAST_SAFE_KEEP) for edit in self.clear_tool_uses)
            or any(edit.summariser and edit.summariser.last for edit in self.compact)
            or (caps and min(caps.caps) < LEAST_SAFE_CAP)
            or any(part.lossy for part in self.parts)
        )

    @property
    def bounds_history(self) -> bool:
        """Whether it always keeps the prompt bounded, and so replaces a log's own compactions."""
        edits: list[Fifo | Compact] = [*self.fifo, *self.compact]
        return any(edit.when == "always" for edit in edits)

    def context_management(self, model: Profile) -> api_edits.ContextManagement | None:
        """The API object that makes these edits, or None if any needs the client."""
        sized = self.sized_for(model)
        gated: list[ClearToolUses | Compact] = [*sized.clear_tool_uses, *sized.compact]
        if self.fifo or self.custom or self.cap_results:
            return None
        if not model.server_editing:
            clears = self.clear_thinking or self.clear_tool_uses
            return None if clears else api_edits.to_openai(sized.compact, model)
        if not all(edit.on_server(model) for edit in gated):
            return None
        return {"edits": [api_edits.to_api(edit) for edit in (*self.clear_thinking, *gated)]}


class AgentStrategy(Strategy):
    """Any keys of a strategy, and a model, for sub-agents alone."""

    model: Model | None = None
    """The model that sub-agents run on."""


NO_EDITS = Strategy.model_construct()
