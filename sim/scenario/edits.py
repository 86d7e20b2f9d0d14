"""The settings of each edit that a strategy can use."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Count, Keyword, Names, Seconds, Settings, Tokens
from sim.models.catalog import Model
from sim.models.data import facts
from sim.models.profile import Profile

When = Annotated[Literal["always", "new_turn", "cache_cold"], Keyword]


def _turns_or_all(value: Any) -> int | str:
    return "all" if units.word(value) == "all" else units.at_least_one(value)


class ClearThinking(Settings):
    """Remove the thinking of older turns."""

    keep: Annotated[Any, PlainValidator(_turns_or_all, int | Literal["all"])] = 1
    """How many turns keep their thinking, the current one included; or `all`."""


class ToolUses(Settings):
    """A trigger that counts tool uses."""

    tool_uses: Tokens
    """Clear when more than this many tool uses are uncleared."""


def _tokens_or_uses(value: Any) -> int | ToolUses:
    is_group = isinstance(value, dict | ToolUses)
    return ToolUses.model_validate(value) if is_group else units.tokens(value)


class ClearToolUses(Settings):
    """Shrink old tool results to a placeholder."""

    trigger: Annotated[int | ToolUses, BeforeValidator(_tokens_or_uses, int | str | ToolUses)] = (
        100_000
    )
    """Clear when the prompt is larger than this. `{tool_uses: N}` counts uncleared uses instead."""
    keep: Tokens = 3
    """How many of the newest tool uses are kept."""
    clear_at_least: Tokens = 0
    """Nothing is cleared unless this much can be freed."""
    exclude_tools: Names = Field(default_factory=list)
    """Tools whose uses are never cleared."""
    clear_tool_inputs: bool | list[str] = False
    """Clear the tool calls as well as their results: for all tools, or for those listed."""
    sliding: bool = False
    """Test the trigger as if nothing had been cleared. Once past it, the edit fires whenever a new
    batch frees `clear_at_least`."""
    when: When = "always"
    """Edit at any step, only at the start of a turn, or only once the cache has expired."""
    client: bool = False
    """Run in the client even where the API could do it."""

    def on_server(self, model: Profile) -> bool:
        return model.server_editing and not self.client and self.when == "always"


class Fifo(Settings):
    """Drop the oldest messages. Always runs in the client."""

    trigger: Tokens | None = None
    """Drop messages when the prompt is larger than this. Default: the window less `max_tokens`."""
    target: Tokens | None = None
    """Drop until the prompt is no larger than this. Default: the trigger."""
    keep_turns: Count | None = None
    """Also drop all but the last N turns, the current one included."""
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
        if self.trigger is not None and self.target is not None and self.target > self.trigger:
            raise Problem(
                f"{self.target:,} is above the trigger ({self.trigger:,}). Lower it, or swap them.",
                "target",
            )
        return self


class Compact(Settings):
    """Replace the history with a summary. Writing the summary is a request of its own."""

    trigger: Tokens = 150_000
    """Compact when the prompt is at least this large."""
    summary: Count = 3000
    """The size of the summary, which is billed as output."""
    reattach: Tokens = 0
    """What the client adds back after the summary, such as recent files."""
    keep: Tokens = 0
    """Tokens of the newest messages that stay as they are."""
    model: Model | None = None
    """Another model to write the summary. It cannot read the session's cache."""
    reads_cache: bool = True
    """Set this to false if the client's summarising request has another prefix, and so misses the
    cache."""
    when: When = "always"
    """Edit at any step, only at the start of a turn, or only once the cache has expired."""
    client: bool = False
    """Run in the client even where the API could do it."""

    @model_validator(mode="after")
    def _is_possible(self) -> Self:
        if self.model and self.was_set("reads_cache") and self.reads_cache:
            raise Problem("another model cannot read the session's cache.", "reads_cache")
        return self

    def on_server(self, model: Profile) -> bool:
        return (
            model.server_compaction
            and self.when == "always"
            and self.trigger >= facts("platform")["least_server_compaction"]
            and self.reads_cache
            and not (self.client or self.keep or self.reattach or self.model)
        )


class CapResults(Settings):
    """Cut the text of each tool result as it arrives."""

    max: Count
    """The most tokens of a result that are kept."""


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

    limit: Seconds = 3600
    """Stop pinging when a pause has lasted this long."""
    every: Annotated[Seconds, Field(ge=1)] | None = None
    """The time between pings. Default: 90% of the cache's lifetime, which it cannot exceed."""
    after_last_turn: bool | None = None
    """Ping after the last answer too, as a client does if it cannot tell that the user has left.
    Default: true for logs, and for workloads with a `pause`."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"limit": value}
