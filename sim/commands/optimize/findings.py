"""What `optimize` finds."""

from typing import Any

from sim.commands.common.findings import Cheaper
from sim.commands.common.recommendation import Outcome
from sim.results.findings import Finding, Findings, Number

SLIDING_CHECK = "sliding clearing"


class Check(Finding):
    """A strategy against the baseline, on other sessions or with a doubtful input changed."""

    model: str
    check: str
    cost_mean_usd: float
    sessions: int
    extra_steps_share: float = 0.0
    completed_share: float
    baseline_completed_share: float
    saving_share: Number
    saving_ci_low_share: Number
    saving_ci_high_share: Number
    survives: bool


class Snippet(Finding):
    """Settings as a client takes them."""

    where: str
    language: str
    text: str


class FoundStrategy(Finding):
    """A strategy that the search offers, with its figures on the sessions searched."""

    strategy: dict[str, Any]  # as a scenario would hold it
    is_baseline: bool = False
    context_management: dict[str, Any] | list[dict[str, Any]] | None  # OpenAI's is a list
    compaction: dict[str, str] | None = None  # where the API can write the client's summaries
    betas: list[str]
    settings: list[str] = []  # on logs: how to adopt it in their client
    client_settings: dict[str, Any] | None = None  # with a client: the same in its own names
    snippets: list[Snippet] = []
    checks: list[Check]  # the first is on fresh sessions, with nothing else changed
    cost_usd: float
    completed_share: float
    retained_share: float
    extra_steps_share: float = 0.0
    peak_p95_tokens: float
    lossy: bool


class UnmetConstraint(Finding):
    constraint: str
    asked: float
    nearest: float  # what the nearest strategy gives
    alone: float  # the best that any strategy gives, ignoring the other constraint


class Range(Finding):
    """The values of one setting at which the best strategy costs at most 2% more."""

    setting: str
    best: int | str
    low: int | str
    high: int | str


class Answer(Finding):
    """The result of the search on one model."""

    model: str
    client: str = ""  # its title
    baseline: str
    outcome: Outcome
    baseline_set_aside: str = ""  # why the baseline cannot be recommended, if it cannot
    best: FoundStrategy
    cheapest: FoundStrategy
    server: FoundStrategy | None  # the best that the API runs by itself
    robust: FoundStrategy | None  # one that passes every check, where the best does not
    cautious: FoundStrategy | None = None  # the best that needs few extra steps
    unmet: list[UnmetConstraint]
    ranges: list[Range]
    cheaper: list[Cheaper] = []
    searched_sessions: int
    fresh_sessions: int
    tried: int
    screened_sessions: int | None = None  # all were tried on these, and the leaders on more


class OptimizeFindings(Findings):
    answers: list[Answer]
