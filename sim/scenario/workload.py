"""A workload: sampled from distributions, written out step by step, or read from logs."""

from functools import cached_property, partial
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import (
    Bytes,
    Count,
    Dollars,
    Keyword,
    Name,
    Pixels,
    Positive,
    Seconds,
    Settings,
    Share,
    Tokens,
    Weight,
    slider,
)
from sim.models.catalog import Model, Tokenizer, folder_of
from sim.models.data import facts
from sim.models.profile import ThinkingMode
from sim.scenario.distributions import Counts, Messages, Sizes, Times
from sim.scenario.edits import CacheLoss
from sim.scenario.files import settings as files
from sim.scenario.files.tool_lists import MAX_TOOLS
from sim.scenario.strategy import Billing, CacheSetting, Strategy

BYTES_PER_PIXEL = 0.25  # assumed: between a JPEG and a PNG of a screen
TOKENS_PER_DEFINITION = 700  # assumed: the size of the vendor's text editor tool
MAX_GROUPS = 50

_SAMPLED_KEYS = (
    *("requests", "turns", "steps", "user_message", "first_message", "pause", "text", "answer"),
    *("parallel_calls", "growth_by_step"),
)
KEYS_FOR_LOGS = {"logs", "rework", "rework_factor"}


class Call(Settings):
    """One tool call of a written step."""

    tool: Name
    """The tool's name."""
    input: Count
    """The size of the call, which is billed as output."""
    result: Count | None = None
    """The size of the result. It is required, unless the tool is a sub-agent."""
    images: Tokens = 0
    """The number of images in the result."""
    pages: Tokens = 0
    """The number of PDF pages in the result."""
    fee: Dollars | None = None
    """The fee in USD. Default: the tool's `fee`."""


class Step(Settings):
    """One model response of a written script."""

    wait: Seconds = 0
    """The time from the end of the previous response to this request."""
    user: Tokens = 0
    """A human message sent with this request; above 0, it starts a turn."""
    images: Tokens = 0
    """The number of images in the user message."""
    pages: Tokens = 0
    """The number of PDF pages in the user message."""
    thinking: Tokens = 0
    """The thinking in the response."""
    text: Tokens = 0
    """The text in the response."""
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

    tokens: Sizes | None = slider("Thinking in a response (tokens)", 10, 20_000)
    """The thinking in each response."""
    budget: Tokens | None = None
    """The most thinking in one turn."""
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
    """Keep them in the history. Otherwise they are sent uncached, and only for that turn."""


class Tenants(Settings):
    """Customers whose prefixes differ. Each session belongs to one, all being equally likely."""

    count: Count
    """The number of tenants. It matters in a fleet, where a tenant's sessions share a cache."""
    prefix: Count
    """What each tenant adds after the shared prefix. Both parts end in a cache breakpoint."""


class ToolDefinitions(Settings):
    """Tool definitions by number, which tool search needs."""

    count: Annotated[Tokens, Field(le=MAX_TOOLS)]
    """The number of tools."""
    each: Count = TOKENS_PER_DEFINITION
    """The size of one definition."""


def _definitions(value: Any, info: ValidationInfo) -> Any:
    if files.names_files(value):
        return files.tool_files(value, info)
    is_group = isinstance(value, dict | ToolDefinitions)
    return ToolDefinitions.model_validate(value) if is_group else files.size_in_tokens(value)


class Agent(Settings):
    """A sub-agent. Each call of its tool runs a new session, whose answer is the tool's result."""

    model: Model | None = None
    """Default: the parent's model."""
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
    """How often it is called, relative to the other tools."""
    input: Sizes | None = None
    """The size of a call, which is billed as output."""
    result: Sizes | None = slider("Size of a result (tokens)", 10, 50_000)
    """The size of its result."""
    duration: Times | None = slider("Time that a call takes", 1, 3600)
    """The time until its result arrives."""
    images: Sizes | None = None
    """The number of images in its result."""
    pages: Sizes | None = None
    """The number of PDF pages in its result."""
    fee: Dollars = 0
    """The fee for each call, in USD. A web search is 0.01."""
    agent: Agent | None = Field(None, title="Sub-agent")


def _rework(value: Any) -> str | float:
    word = units.word(value)
    return "by_age" if word == "by_age" else units.share(0 if word == "off" else value)


def _log_path(value: Any, info: ValidationInfo) -> str:
    if not isinstance(value, str | Path) or "\0" in str(value):
        raise Problem("expected the path of a log file or folder.")
    return str(folder_of(info) / Path(value).expanduser())


class Group(Settings):
    """One kind of session in a mix.

    The scenario's `model`, `cache` and `billing` override those of the group.
    """

    share: Weight = 1
    """How common it is, relative to the other groups."""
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

    system_prompt: files.SystemPrompt = slider("System prompt (tokens)", 500, 100_000, 0)
    """The system prompt: a size, or `{file: prompt.md}`. With the tool definitions, it makes up the
    prefix of every request."""
    tool_definitions: Annotated[
        int | ToolDefinitions | list[files.CountedTools],
        BeforeValidator(_definitions, int | str | ToolDefinitions | files.ToolFiles),
    ] = slider("Tool definitions (tokens)", 500, 200_000, 0)
    """The size of all tool definitions together, `{count, each}`, or `{file: tools.json}`."""
    tenants: Tenants | None = Field(None, examples=[{"count": 100, "prefix": 2000}])
    prefix_changes: Annotated[Literal["never", "session", "turn", "call"], Keyword] = "never"
    """How often the prefix changes, as it does with a clock or a user's name in it. After a change,
    nothing is read from the cache."""
    session_prompt: Sizes | None = None
    """Fixed text that follows the prefix and differs by session, such as project notes. No edit
    removes it, but it is cached with the history."""
    requests: Counts | None = slider("Requests in a session", 2, 1000)
    """The length of a session, in requests. Turns are drawn until there are that many."""
    turns: Counts | None = slider("Turns in a session", 1, 200)
    """The length of a session, in turns. Give this or `requests`."""
    steps: Counts | None = slider("Requests in a turn", 1, 100)
    """The requests in a turn. The last one answers the user, and the others call tools."""
    user_message: Messages | None = None
    """A human message, which starts a turn."""
    first_message: Messages | None = None
    """The session's first user message. Default: like any other."""
    pause: Times | None = slider("Pause before the user replies", 5, 7200)
    """The time between an answer and the user's next message."""
    thinking: Thinking = Thinking.model_construct()
    text: Sizes | None = None
    """The text of a response that also calls tools."""
    answer: Sizes | None = None
    """The text of a turn's last response."""
    parallel_calls: Counts | None = None
    """The tool calls in one response. The next request waits for the slowest."""
    tools: Annotated[dict[Name, Tool], Field(max_length=MAX_TOOLS)] = Field({}, title="Tools")
    """The tools that the agent calls, by name."""
    growth_by_step: dict[Tokens, Annotated[Positive, Field(le=1000)]] = Field(default={})
    """A factor on tool results from each step on: `{0: 3, 5: 1}` triples the first five."""
    script: Annotated[list[Step], Field(min_length=1)] | None = None
    """A session written out step by step, in place of the distributions."""
    logs: Annotated[
        list[Annotated[str, BeforeValidator(_log_path)]],
        BeforeValidator(units.listed, str | list[str]),
    ] = Field(default=[])
    """Log files or folders to take the sessions from, in place of the distributions."""
    mix: Annotated[list[Group], Field(max_length=MAX_GROUPS)] = Field([], title="Kinds of session")
    """Several kinds of session. Any other key beside it replaces that key in every group."""
    images: Sizes | None = None
    """The number of images in each user message."""
    pages: Sizes | None = None
    """The number of PDF pages in each user message. A page is `page_text` and an image."""
    image_size: Pixels = (1000, 1000)
    """The size of each image and page in pixels, as in `1920x1080`."""
    image_bytes: Bytes | None = None
    """The size of an image file. Default: a quarter of a byte a pixel (assumed)."""
    page_text: Tokens = 2250
    """The text of one PDF page (assumed)."""
    retrieved: Retrieved | None = Field(None, examples=[{"tokens": 2000}])
    max_tokens: Count | None = None
    """The `max_tokens` of each request. Default: the most that the model allows."""
    task_budget: Count | None = None
    """A budget for a session's output and tool results. The model is told what is left of it."""
    wrap_up_below: Tokens = 0
    """When the agent is told that fewer tokens than this remain, it answers and stops."""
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
    chars_per_token: Annotated[Positive, Field(ge=1, le=10)] = 4
    """Characters in a token (assumed). Some clients measure text by its length."""

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.logs:
            for key in sorted(self.model_fields_set - KEYS_FOR_LOGS):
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
        if self.thinking.was_set("tokens"):
            raise Problem("a script gives each step's thinking; remove this.", "thinking", "tokens")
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
    def prompt_files(self) -> list[files.CountedPrompt]:
        return self.system_prompt if isinstance(self.system_prompt, list) else []

    @property
    def tool_files(self) -> list[files.CountedTools]:
        return self.tool_definitions if isinstance(self.tool_definitions, list) else []

    @property
    def defined_tools(self) -> list[str]:
        """The tools that its files define, whether or not the agent calls them."""
        return [name for file in self.tool_files for name in file.tools]

    @property
    def definitions(self) -> tuple[int, float]:
        """The tokens of all tool definitions, and of one. Those of files are as on Claude 4.6."""
        given = self.tool_definitions
        if isinstance(given, list):
            sizes = [size["claude-3"] for file in given for size in file.tools.values()]
            return sum(sizes), sum(sizes) / len(sizes)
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
