"""The settings of each edit that a strategy can use."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Count, Keyword, Name, Names, Seconds, Settings, Share, Tokens, slider
from sim.models.catalog import Model
from sim.models.data import facts
from sim.models.profile import Profile
from sim.scenario.measures import (
    KeptMessages,
    KeptResults,
    Messages,
    ToolUses,
    Trigger,
    in_tokens,
    size_or,
)

When = Annotated[Literal["always", "new_turn", "cache_cold"], Keyword]


def _turns_or_all(value: Any) -> int | str:
    return "all" if units.word(value) == "all" else units.at_least_one(value)


class ClearThinking(Settings):
    """Remove the thinking of older turns."""

    keep: Annotated[Any, PlainValidator(_turns_or_all, int | Literal["all"])] = slider(
        "Turns that keep their thinking", 1, 20, 1
    )
    """How many turns keep their thinking, the current one included; or `all`."""


class ClearToolUses(Settings):
    """Shrink old tool results to a placeholder."""

    trigger: Annotated[Any, size_or(Trigger, ToolUses)] = slider(
        "Clear above (tokens)", 10_000, 1_000_000, 100_000
    )
    """Clear when the prompt is larger than this size or share of the window. `{tool_uses: N}`
    counts uncleared uses instead, and `{messages: N}` and `{history: N}` are other measures."""
    keep: Annotated[Any, size_or(KeptResults, plain=units.tokens)] = slider(
        "Results kept", 1, 50, 3
    )
    """How many of the newest tool uses are kept; or `{tokens: N}`, `{results: N}`, `{turns: N}`."""
    clear_at_least: Tokens = slider("Clear at least (tokens)", 1000, 200_000, 0)
    """Nothing is cleared unless this much can be freed."""
    stop_after: Count | None = None
    """Stop clearing, oldest first, once this much is freed. With `sliding` or `stateless`, what is
    already cleared counts, so the prompt then grows again."""
    placeholder: Count = 10
    """What is left of a cleared result."""
    exclude_tools: Names = Field(default_factory=list)
    """Tools whose uses are never cleared."""
    clear_tool_inputs: bool | list[str] = False
    """Clear the tool calls as well as their results: for all tools, or for those listed."""
    sliding: bool = False
    """Test the trigger as if nothing had been cleared. Once past it, the edit fires whenever a new
    batch frees `clear_at_least`."""
    stateless: bool = False
    """The client keeps the whole history, and clears a copy for each request. This is `sliding`,
    except that it runs after compaction, which sees the originals and restores those it keeps."""
    when: When = "always"
    """Edit at any step, only at the start of a turn, or only once the cache has expired."""
    client: bool = False
    """Run in the client even where the API could do it."""

    def keeps_fewer_than(self, results: int) -> bool:
        if isinstance(self.keep, int):
            return self.keep < results
        return self.keep.results < results and not (self.keep.tokens or self.keep.turns)

    def on_server(self, model: Profile) -> bool:
        is_plain = isinstance(self.trigger, int | str | ToolUses) and isinstance(self.keep, int)
        needs_client = (
            self.client or self.stateless or self.stop_after or self.was_set("placeholder")
        )
        return model.server_editing and is_plain and not needs_client and self.when == "always"


class Fifo(Settings):
    """Drop the oldest messages. Always runs in the client."""

    trigger: Annotated[Any, size_or(Messages)] | None = slider(
        "Drop above (tokens)", 10_000, 1_000_000
    )
    """Drop messages when the prompt is larger than this size or share of the window, or has more
    than `{messages: N}`. Default: the window less `max_tokens`."""
    target: Annotated[Any, size_or(Messages)] | None = slider(
        "Drop down to (tokens)", 10_000, 1_000_000
    )
    """Drop until the prompt is no larger than this, by any such measure. Default: the trigger."""
    keep_turns: Count | None = None
    """Also drop all but the last N turns, the current one included."""
    whole_turns: bool = False
    """When it fires, go on dropping up to a user's message, but leave the current turn alone. With
    `when: new_turn`, leave the turn that has just ended too."""
    keep_first: bool = True
    """Never drop the session's first user message."""
    when: When = "always"
    """Edit at any step, only at the start of a turn, or only once the cache has expired."""
    client: bool = True
    """It can only be true."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if not self.client:
            raise Problem(
                "the API cannot drop messages, so this always runs in the client.", "client"
            )
        if (
            isinstance(self.trigger, int)
            and isinstance(self.target, int)
            and self.target > self.trigger
        ):
            raise Problem(
                f"{self.target:,} is above the trigger ({self.trigger:,}). Lower it, or swap them.",
                "target",
            )
        return self


class Summariser(Settings):
    """A summariser with a prompt of its own. It reads only the messages that are dropped, with no
    prefix, and reads no cache. If none would be dropped, nothing happens."""

    prompt: Count = 500
    """The size of its instructions."""
    max_result: Count | None = None
    """It reads no more than this of each tool result."""
    last: Count | None = None
    """It reads only the last turns that fit in this. If none does, it is not called, and the
    messages are dropped with no summary."""
    calls: Annotated[Count, Field(le=4)] = 1
    """The requests that it makes. Each after the first also reads the drafts before it."""
    writes_cache: bool = False
    """Its request has a cache breakpoint, so it pays to write an entry that nothing will read."""


class Compact(Settings):
    """Replace the history with a summary. Writing the summary is a request of its own."""

    trigger: Annotated[Any, size_or(Trigger, several=True)] = slider(
        "Compact at (tokens)", 20_000, 1_000_000, 150_000
    )
    """Compact when the prompt reaches this size or share of the window. `{messages: N}` and
    `{history: N}` are other measures. Of a list of triggers, any one is enough."""
    summary: Count = slider("Size of the summary (tokens)", 500, 20_000, 3000)
    """The size of the summary, which is billed as output."""
    reattach: Tokens = 0
    """What the client adds back after the summary, such as recent files."""
    keep: Annotated[Any, size_or(KeptMessages)] = 0
    """The newest messages that stay as they are: a size, a share of the window, or
    `{messages: N}`, `{turns: N}` or `{share: 30%}` of the history."""
    dropped_only: bool = False
    """Leave the messages that are kept out of the summarising request. If none would be dropped,
    nothing happens."""
    summariser: Summariser | None = None
    model: Model | None = None
    """Another model to write the summary. It cannot read the session's cache."""
    reads_cache: bool = True
    """Set this to false if the client's summarising request has another prefix, and so misses the
    cache."""
    when: Annotated[Literal["always", "new_turn", "cache_cold", "idle"], Keyword] = "always"
    """Edit at any step, only at the start of a turn, only once the cache has expired, or while the
    user is away, when 90% of the cache's lifetime has passed."""
    client: bool = False
    """Run in the client even where the API could do it."""
    on_demand: bool = False
    """The client decides when, and Anthropic's API writes the summary of what is dropped."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        asks_api = isinstance(value, dict) and value.get("on_demand") is True
        return {"client": True, "dropped_only": True, **value} if asks_api else value

    @property
    def could_be_on_demand(self) -> bool:
        is_own_request = self.model or self.summariser or not self.reads_cache
        return not is_own_request and (self.dropped_only or not self.keep)

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.on_demand and not (self.client and self.could_be_on_demand):
            raise Problem(
                "the client asks, and the session's own model summarises the dropped messages. "
                "Remove client, dropped_only, model, summariser and reads_cache.",
                "on_demand",
            )
        if self.model and self.was_set("reads_cache") and self.reads_cache:
            raise Problem("another model cannot read the session's cache.", "reads_cache")
        if self.summariser and self.was_set("reads_cache") and self.reads_cache:
            raise Problem("a prompt of its own cannot read the session's cache.", "reads_cache")
        if self.when == "idle" and (self.summariser or self.model or not self.reads_cache):
            raise Problem("compacting while idle is for a request that reads the cache.", "when")
        return self

    @property
    def most_left(self) -> int:
        """The tokens that it leaves, as far as its settings give them as sizes."""
        kept = self.keep.tokens if isinstance(self.keep, KeptMessages) else self.keep
        return self.summary + self.reattach + (kept if isinstance(kept, int) else 0)

    @property
    def triggers(self) -> list[Trigger]:
        if isinstance(self.trigger, list | Trigger):
            return self.trigger if isinstance(self.trigger, list) else [self.trigger]
        return [Trigger.model_construct(tokens=self.trigger)]

    def threshold(self, model: Profile) -> int:
        """Return its trigger in tokens, if that is all that an API would need to know; else 0."""
        trigger = in_tokens(self.trigger, model.window)
        is_plain = not (self.client or self.keep or self.reattach or self.model or self.summariser)
        is_usual = self.when == "always" and self.reads_cache
        return trigger if isinstance(trigger, int) and is_plain and is_usual else 0

    def on_server(self, model: Profile) -> bool:
        """Whether Anthropic's API runs it. We assume that OpenAI's bills as a client's does."""
        least: int = facts("platform")["least_server_compaction"]
        return model.server_compaction and self.threshold(model) >= least


def _cap_or_off(value: Any) -> int | str:
    return "off" if units.word(value) == "off" else units.at_least_one(value)


class CapResults(Settings):
    """Cut the text of each tool result as it arrives."""

    max: Count | None = slider("Longest result (tokens)", 1000, 100_000)
    """The most tokens of a result that are kept."""
    tools: dict[Name, Annotated[Any, PlainValidator(_cap_or_off, int | str)]] = Field(default={})
    """A cap for each of these tools, in place of `max`; or `off`."""
    preview: Count | None = None
    """A result over its cap is swapped for a preview of this size, instead of being cut to fit."""

    @model_validator(mode="after")
    def _has_a_cap(self) -> Self:
        if not self.caps:
            raise Problem("this key is required, unless `tools` gives a cap.", "max")
        return self

    @property
    def caps(self) -> list[int]:
        return [cap for cap in (self.max, *self.tools.values()) if isinstance(cap, int)]


class ToolSearch(Settings):
    """Keep tool definitions out of the prefix, and load each at first use with a search step."""

    always_loaded: Names = Field(default_factory=list)
    """Tools that stay in the prefix."""
    results: Count = 5
    """Definitions that one search loads."""
    query: Count = 50
    """Output tokens of one search (assumed)."""
    search_tool: Tokens = 200
    """The search tool's own definition (assumed)."""


class KeepAlive(Settings):
    """Keep the cache alive through a pause with pings: requests that ask for no output.

    A time alone, as in `keep_alive: 30m`, sets `limit`.
    """

    limit: Seconds = slider("Stop pinging after", 300, 14_400, 3600)
    """Stop pinging when a pause has lasted this long."""
    every: Annotated[Seconds, Field(ge=1)] | None = None
    """The time between pings. Default: 90% of the cache's lifetime, which it cannot exceed."""
    after_last_turn: bool | None = None
    """Ping after the last answer too, as a client does if it cannot tell that the user has left.
    Default: true for logs, and for workloads with a `pause`."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"limit": value}


class CacheLoss(Settings):
    """The chance that a request misses the cache for no reason that the cache's rules explain."""

    turn: Share = 0
    """The chance for the first request of a turn."""
    step: Share = 0
    """The chance for any other request."""
