"""The scenario: a workload, the models that run it, and the strategies to compare."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PrivateAttr, ValidationInfo, model_validator

from sim.base import units
from sim.base.documents import Origin
from sim.base.errors import Problem
from sim.base.units import Count, Name, Settings, Share, Tokens
from sim.kernel.codes import MAX_EXPOSURES
from sim.models.catalog import Model, folder_of, resolve
from sim.models.profile import Profile
from sim.scenario.fleet import Fleet
from sim.scenario.in_client import check_as_written
from sim.scenario.strategy import Billing, CacheSetting, ClientId, Strategy
from sim.scenario.uncertain import Doubt, listed_inputs
from sim.scenario.workload import Workload

FORMAT_VERSION = 1
AS_LOGGED = "as_logged"  # the name of the strategy that logged sessions really had
DEFAULT_SESSIONS = 1000
MAX_SESSIONS = 10_000_000
MAX_STRATEGIES = 200

Searchable = Literal[
    "compact",
    "clear_tool_uses",
    "clear_thinking",
    "cache",
    "keep_alive",
    "tool_search",
    "fifo",
    "cap_results",
]


class Optimize(Settings):
    """What `optimize` may use, and the constraints that its answer must meet."""

    edits: Annotated[list[Searchable], BeforeValidator(units.listed)] | None = None
    """Default: the first four; `keep_alive` and `tool_search` if the scenario's strategies use
    them; `fifo` and `cap_results` with `allow_lossy`, or if nothing else completes all sessions."""
    min_retained: Share | None = None
    """The least share of the history to retain."""
    max_context: Count | None = None
    """The largest prompt allowed, for the session at the 95th percentile."""
    server_only: bool = False
    """Use only the edits that the API can make by itself."""


def _models(value: Any, info: ValidationInfo) -> Any:
    """One model or a list; a file may hold several."""
    references = list(value) if isinstance(value, list | tuple) else [value]
    for position in reversed(range(len(references))):
        if isinstance(references[position], str):
            try:
                references[position : position + 1] = resolve(references[position], folder_of(info))
            except Problem as problem:
                raise Problem(str(problem), position) from None
    return references


def _format(value: Any) -> Any:
    if isinstance(value, int) and value > FORMAT_VERSION:
        raise Problem(f"a newer ctxsim wrote this; this one reads format {FORMAT_VERSION}.")
    return value


class Scenario(Settings):
    """A workload, the models that run it, and the strategies to compare."""

    format: Annotated[Literal[1], BeforeValidator(_format)] = 1
    """The version of this file format."""
    name: Name = "scenario"
    """The name in reports. Default: the file's name."""
    model: Annotated[
        list[Model],
        Field(max_length=100),
        BeforeValidator(_models, str | Profile | list[str | Profile]),
    ] = Field([], title="Model")
    """A model's id, a profile, a profile's file, or a list of those. With logs or a mix, the
    default is each session's own model."""
    client: ClientId | None = Field(None, title="Client")
    """What the agent runs in. An empty strategy then means what that client does by default.
    `ctxsim clients` lists them."""
    sessions: Count | None = None
    """How many to simulate. Default: 1,000 sampled sessions, one of a script, or all in the
    logs."""
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    """The same seed gives the same sessions."""
    cache: CacheSetting | None = Field(None, title="Cache lifetime")
    """The cache lifetime, or one for each breakpoint. Default: 5m, or as logged."""
    billing: Billing | None = None
    """Options that change the price. Default: none, or as logged."""
    workload: Workload
    strategies: Annotated[dict[Name, Strategy], Field(max_length=MAX_STRATEGIES)] = Field(
        default={}
    )
    """The strategies to compare, by name. The first is the baseline. Default: `{none: {}}`."""
    allow_lossy: bool = False
    """Let a strategy be recommended even if we cannot price what it forgets."""
    max_extra_steps: Share = 0.2
    """Recommend no strategy that adds more than this share of extra steps. 100% lifts the limit."""
    exposure: Annotated[
        list[Tokens], Field(max_length=MAX_EXPOSURES), BeforeValidator(units.listed)
    ] = Field(default=[100_000, 200_000])
    """Report the share of requests whose prompt is above each of these."""
    optimize: Optimize = Optimize.model_construct()
    fleet: Fleet | None = None
    uncertain: Annotated[dict[Name, Doubt], Field(max_length=200)] = Field(default={})
    """How well each input is known, by key path, for `sensitivity` and `plan`: `2x` for half to
    double, or `{min, max}`. Both give 5% and 95% points. `others` covers the inputs that are not
    listed, and is `2x` by default."""

    _origin: Origin = PrivateAttr(default_factory=Origin)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        mix = self.workload.mix
        have_own = self.workload.logs or (mix and all(group.model for group in mix))
        if not self.model and not have_own:
            raise Problem("this key is required. `ctxsim models` lists the ids.", "model")
        for name, strategy in self.strategies.items():
            check_as_written(strategy, self.client, ("strategies", name))
        names = [model.name for model in self.model]
        for position, name in enumerate(names):
            if name in names[:position]:
                raise Problem(f"{name} is listed twice; give each its own name.", "model", position)
        if (self.sessions or 0) > MAX_SESSIONS:
            raise Problem(f"{self.sessions:,} is over the limit of {MAX_SESSIONS:,}.", "sessions")
        # A ratio that we only assume is from the first model, and the answer says so.
        stated = (model for model in self.model if "tokenizer_ratio" not in model.assumed)
        ratios = {model.tokenizer_ratio for model in stated} - {None}
        if len(ratios) > 1 and not self.workload.tokenizer and not have_own:
            raise Problem(
                "these models count tokens differently. Say which one the sizes were counted "
                f"with, as in `workload.tokenizer: {names[0]}`.",
                "model",
            )
        listed_inputs(self, self.uncertain)
        return self

    @property
    def origin(self) -> Origin:
        return self._origin

    @property
    def tokenizer(self) -> Profile | None:
        return self.workload.tokenizer or next(iter(self.model), None)


def baseline_name(client: str | None) -> str:
    """Name the strategy that a scenario has if it lists none."""
    return "default" if client else "none"
