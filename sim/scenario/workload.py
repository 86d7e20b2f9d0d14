"""A workload: sampled from distributions, written out step by step, or read from logs."""

from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import (
    Bytes,
    Count,
    Dollars,
    Name,
    Pixels,
    Positive,
    Seconds,
    Settings,
    Share,
    Tokens,
    Weight,
)
from sim.models.catalog import Model, Tokenizer, folder_of
from sim.models.data import facts
from sim.models.profile import ThinkingMode
from sim.scenario.distributions import Counts, Messages, Sizes, Times
from sim.scenario.strategy import Billing, CacheSetting, Strategy

BYTES_PER_PIXEL = 0.25  # assumed: between a JPEG and a PNG of a screen
TOKENS_PER_DEFINITION = 700  # assumed: the size of the vendor's text editor tool
MAX_TOOLS = 10_000
MAX_GROUPS = 50

_SAMPLED_KEYS = (
    *("requests", "turns", "steps", "user_message", "first_message", "pause", "text", "answer"),
    *("parallel_calls", "growth_by_step"),
)
_KEYS_FOR_LOGS = {"logs", "rework", "rework_factor"}


class Call(Settings):
    """One tool call of a written step."""

    tool: Name
    input: Count
    """The call, as output tokens."""
    result: Count | None = None
    """Required, unless the tool is an agent."""
    images: Tokens = 0
    pages: Tokens = 0
    fee: Dollars | None = None
    """Default: the tool's."""


class Step(Settings):
    """One model response of a written script."""

    wait: Seconds = 0
    """From the end of the previous response to this request."""
    user: Tokens = 0
    """A human message sent with this request; above 0, it starts a turn."""
    images: Tokens = 0
    """Sent with the user message."""
    pages: Tokens = 0
    thinking: Tokens = 0
    text: Tokens = 0
    calls: list[Call] = Field(default=[])
    prefix_warm: bool = False
    """Other traffic has just cached the prefix."""

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.text and not self.calls:
            raise Problem("a step needs `text` or a call.")
        if (self.images or self.pages) and not self.user:
            raise Problem(
                "images and pages go with a user message: add `user`, or move them to a call."
            )
        return self


class Thinking(Settings):
    """Extended thinking. `off` stands for `{mode: off}`, and a size for `{tokens: size}`."""

    tokens: Sizes | None = None
    """For each response."""
    budget: Tokens | None = None
    """The most in one turn."""
    interleaved: bool = True
    """Think between tool calls too, where the model can."""
    mode: ThinkingMode | None = None
    """Default: what the model offers."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        if isinstance(value, dict | cls):
            return value
        return {"mode" if units.word(value) in ("off", "manual", "adaptive") else "tokens": value}


class Retrieved(Settings):
    """Passages sent with each user message."""

    tokens: Sizes
    keep: bool = False
    """Leave them in the history. Otherwise they follow the last breakpoint, for that turn only."""


class CacheLoss(Settings):
    """The chance that a call finds its history uncached, for no reason that the rules give."""

    turn: Share = 0
    """At the start of a turn."""
    step: Share = 0
    """Within a turn."""


class ToolDefinitions(Settings):
    """Tool definitions by number, which tool search needs."""

    count: Annotated[Tokens, Field(le=MAX_TOOLS)]
    each: Count = TOKENS_PER_DEFINITION


def _total_or_count(value: Any) -> int | ToolDefinitions:
    is_group = isinstance(value, dict | ToolDefinitions)
    return ToolDefinitions.model_validate(value) if is_group else units.tokens(value)


class Agent(Settings):
    """A sub-agent: each call runs a session of its own, whose answer is the result."""

    model: Model | None = None
    """Default: the parent's."""
    workload: "Workload"
    strategy: Strategy = Strategy.model_construct()

    @model_validator(mode="after")
    def _is_one_level(self) -> Self:
        for key in filter(partial(getattr, self.workload), ("logs", "mix")):
            raise Problem("a sub-agent's workload is sampled or written out.", "workload", key)
        for name in self.workload.agents:
            raise Problem("a sub-agent cannot have its own.", "workload", "tools", name, "agent")
        return self


class Tool(Settings):
    """A tool that the agent calls."""

    share: Weight = 1
    """How often it is called, against the other tools."""
    input: Sizes | None = None
    """The call, as output tokens."""
    result: Sizes | None = None
    duration: Times | None = None
    """Until the result arrives."""
    images: Sizes | None = None
    """In its result."""
    pages: Sizes | None = None
    fee: Dollars = 0
    """USD a call; a web search is 0.01."""
    agent: Agent | None = None


def _rework(value: Any) -> str | float:
    word = units.word(value)
    return "by_age" if word == "by_age" else units.share(0 if word == "off" else value)


def _log_path(value: Any, info: ValidationInfo) -> str:
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise Problem("expected the path of a log file or folder.")
    return str(folder_of(info) / Path(value).expanduser())


class Group(Settings):
    """One kind of session in a mix. What it gives applies unless the scenario says otherwise."""

    share: Weight = 1
    """How common it is, against the other groups."""
    model: Model | None = None
    """Its model, if the scenario names none. Its sizes are taken as counted on this one."""
    cache: CacheSetting | None = None
    """Its cache lifetime, if the scenario and the strategy give none."""
    billing: Billing | None = None
    """Its way of paying, if the scenario and the strategy give none."""
    compact_at: Count | None = None
    """Its trigger, for a `compact` that gives none."""
    workload: "Workload"

    @model_validator(mode="after")
    def _is_plain(self) -> Self:
        for key in filter(partial(getattr, self.workload), ("logs", "mix", "agents")):
            message = "a group's workload is sampled or written out, with no sub-agents."
            raise Problem(message, "workload", "tools" if key == "agents" else key)
        return self


class Workload(Settings):
    """What happens in a session, whatever the strategy. Sizes are in tokens."""

    system_prompt: Tokens = 0
    """With the tool definitions, it makes the prefix."""
    tool_definitions: Annotated[
        int | ToolDefinitions, BeforeValidator(_total_or_count, int | str | ToolDefinitions)
    ] = 0
    """In all, or `{count, each}`."""
    session_prompt: Sizes | None = None
    """What follows the prefix and differs by session, such as project notes. No edit removes it,
    but it is cached with the history."""
    requests: Counts | None = None
    """In a session: turns are drawn until that many are made."""
    turns: Counts | None = None
    """In a session, in place of `requests`."""
    steps: Counts | None = None
    """Requests in a turn; the last one answers, the others call tools."""
    user_message: Messages | None = None
    """A human message, which starts a turn."""
    first_message: Messages | None = None
    """Default: like any other user message."""
    pause: Times | None = None
    """Before each later turn."""
    thinking: Thinking = Thinking.model_construct()
    text: Sizes | None = None
    """Beside tool calls."""
    answer: Sizes | None = None
    """The text of a turn's last response."""
    parallel_calls: Counts | None = None
    """Calls in a response; the slowest sets the wait."""
    tools: Annotated[dict[Name, Tool], Field(max_length=MAX_TOOLS)] = Field(default={})
    """By name."""
    growth_by_step: dict[Tokens, Annotated[Positive, Field(le=1000)]] = Field(default={})
    """A factor on tool results from each step on: `{0: 3, 5: 1}` triples the first five."""
    script: Annotated[list[Step], Field(min_length=1)] | None = None
    """The steps themselves, in place of the sampled keys."""
    logs: Annotated[
        list[Annotated[str, BeforeValidator(_log_path)]],
        BeforeValidator(units.listed, str | list[str]),
    ] = Field(default=[])
    """Log files or folders, in place of the sampled keys."""
    mix: Annotated[list[Group], Field(max_length=MAX_GROUPS)] = Field(default=[])
    """Several kinds of session. Any other key beside it replaces that key in every group."""
    images: Sizes | None = None
    """With each user message."""
    pages: Sizes | None = None
    """PDF pages with each user message; a page is `page_text` and an image."""
    image_size: Pixels = (1000, 1000)
    """As in `1920x1080`; it holds for pages too."""
    image_bytes: Bytes | None = None
    """The size of an image file. Default: a quarter of a byte a pixel (assumed)."""
    page_text: Tokens = 2250
    """The text of one PDF page (assumed)."""
    retrieved: Retrieved | None = None
    max_tokens: Count | None = None
    """Default: the model's cap."""
    task_budget: Count | None = None
    """Output and tool results that the model is told it may use in a session."""
    wrap_up_below: Tokens = 0
    """An agent that is told that less remains gives its answer and stops."""
    prefix_warm: Share = 0
    """The chance that other traffic has kept the prefix cached. A fleet simulates that traffic."""
    cache_loss: CacheLoss = CacheLoss.model_construct()
    unlogged_output: Share = 0
    """The share of output that the logs behind a fitted scenario missed. Its cost is reported
    apart, as `unlogged_usd`."""
    rework: Annotated[str | float, BeforeValidator(_rework)] = "by_age"
    """The share of lost results that the agent fetches again, each in an extra step: `by_age`, or
    a flat share. A sub-agent's default is its parent's."""
    rework_factor: Annotated[Weight, Field(le=1000)] = 1
    """Scales the rework, to test how much it matters."""
    tokenizer: Tokenizer | None = None
    """The model that the sizes were counted with. Default: the scenario's first."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.logs:
            for key in sorted(self.model_fields_set - _KEYS_FOR_LOGS):
                raise Problem("the logs say this already; remove the key.", key)
        elif self.mix:
            if not any(group.share for group in self.mix):
                raise Problem("at least one group needs a share above 0.", "mix")
            self.groups()
        elif self.script:
            self._check_script(self.script)
        else:
            self._check_sampled()
        platform = facts("platform")
        if max(self.image_size) > platform["image_max_px"]:
            raise Problem(
                f"the API takes at most {platform['image_max_px']} px a side.", "image_size"
            )
        if (self.image_bytes or 0) > platform["image_max_bytes"]:
            raise Problem("the API takes images of at most 10 MB.", "image_bytes")
        if self.task_budget and self.task_budget < (least := platform["least_task_budget"]):
            raise Problem(f"the API takes budgets of at least {least:,}.", "task_budget")
        return self

    def _check_script(self, script: list[Step]) -> None:
        for key in filter(self.was_set, _SAMPLED_KEYS):
            raise Problem("a script takes the place of this key; remove one of the two.", key)
        for key in filter(self.thinking.was_set, ["tokens"]):
            raise Problem("a script gives each step's thinking; remove this.", "thinking", key)
        for name, tool in self.tools.items():
            for key in sorted(tool.model_fields_set - {"fee", "agent"}):
                raise Problem(
                    "beside a script, a tool takes only fee and agent.", "tools", name, key
                )
        if not script[0].user:
            raise Problem("the first step needs a `user` message.", "script", 0)
        agents = self.agents
        for step_number, step in enumerate(script):
            for number, call in enumerate(step.calls):
                if call.result is None and call.tool not in agents:
                    path = ("script", step_number, "calls", number, "result")
                    raise Problem("this key is required.", *path)

    def _check_sampled(self) -> None:
        if self.requests and self.turns:
            raise Problem("give either requests or turns, not both.", "turns")
        if not (self.requests or self.turns):
            raise Problem("give `requests` or `turns` (or a `script`, or `logs`).")
        if not self.user_message:
            raise Problem("give `user_message`, the size of a human message.")
        for key in ("tools", "text", "parallel_calls", "growth_by_step"):
            if getattr(self, key) and not self.steps:
                message = "no tool is called unless `steps`, the requests in a turn, is above 1."
                raise Problem(f"{message} Give `steps`, or remove this key.", key)
        if self.tools and not any(tool.share for tool in self.tools.values()):
            raise Problem("at least one tool needs a share above 0.", "tools")

    def groups(self) -> list[Group]:
        """The groups of the mix, each with the keys that stand beside the mix."""
        shared = {key: getattr(self, key) for key in self.model_fields_set - {"mix"}}
        found = []
        for group in self.mix:
            own = {key: getattr(group.workload, key) for key in group.workload.model_fields_set}
            if shared.keys() & {"requests", "turns"}:
                own = {key: own[key] for key in own.keys() - {"requests", "turns"}}
            keys = Workload.model_construct(**own | shared).model_dump(exclude_unset=True)
            keys = {key: value for key, value in keys.items() if value is not None}
            found.append(Group.model_validate(dict(group) | {"workload": keys}))
        return found

    def with_rework_of(self, parent: "Workload") -> "Workload":
        """With the parent's rework settings, where this workload gives none."""
        keys = [key for key in ("rework", "rework_factor") if not self.was_set(key)]
        return self.model_copy(update={key: getattr(parent, key) for key in keys})

    @property
    def agents(self) -> dict[str, Agent]:
        return {name: tool.agent for name, tool in self.tools.items() if tool.agent}

    @cached_property
    def tool_names(self) -> list[str]:
        called = (call.tool for step in self.script or [] for call in step.calls)
        return list(dict.fromkeys([*self.tools, *called])) or ["tool"]

    @property
    def definitions(self) -> tuple[int, float]:
        """The tokens of all tool definitions, and of one."""
        given = self.tool_definitions
        if isinstance(given, ToolDefinitions):
            return given.count * given.each, given.each
        return given, given / max(len(self.tool_names), round(given / TOKENS_PER_DEFINITION))

    @cached_property
    def has_media(self) -> bool:
        steps = self.script or []
        holders: list[Any] = [self, *self.tools.values(), *steps]
        holders += [call for step in steps for call in step.calls]
        return any(holder.images or holder.pages for holder in holders)

    @property
    def encoded_image_bytes(self) -> int:
        """An image as a request carries it, in base64."""
        width, height = self.image_size
        return round((self.image_bytes or width * height * BYTES_PER_PIXEL) * 4 / 3)
