"""The findings about a set of strategies that were run on the same sessions."""

from typing import Any

from sim.base.formats import exact
from sim.commands.common.recommendation import Outcome
from sim.results.findings import Finding, Findings, Number


class Cheaper(Finding):
    """A strategy that is set aside although it costs less than the recommended one."""

    strategy: str
    set_aside: str  # the reason
    saving_share: Number  # against the recommended one
    allow: dict[str, Any]  # the scenario keys that would let it be recommended


class BreakEvenRework(Finding):
    """The flat share of rework above which `strategy` loses to `against`; None if it never does."""

    strategy: str
    against: str
    is_recommended: bool
    share: Number


class SlidingCost(Finding):
    """What a strategy would cost if the server's clearing followed the `sliding` rule."""

    strategy: str
    cost_usd: float
    sliding_cost_usd: Number


class BreakEvenTools(Finding):
    """The number of tools from which a tool search pays; None if it never does."""

    strategy: str
    tools: int | None
    each: float  # the tokens of one definition
    has: int  # the workload's own number


class Verdict(Finding):
    """The recommendation on one model. A row is a position in the summary as it was computed."""

    model: str
    outcome: Outcome
    strategy: str = ""  # the one to run, which is the baseline unless the outcome is `switch`
    row: int
    baseline_row: int
    cautious_row: int | None = None  # where `row` needs many extra steps, the best that needs few
    does_nothing: bool = False
    rivals: int = 0
    ties: list[str] = []
    set_aside: dict[str, str] = {}  # by strategy, the reason
    cheaper: list[Cheaper] = []
    cheaper_lossy: list[str] = []
    idle_edits: list[str] = []  # its edits that could be left out at no cost
    failures: dict[str, dict[str, float]] = {}  # by strategy and outcome, the share of sessions
    window: int | None = None
    rework: BreakEvenRework | None = None
    sliding: list[SlidingCost] = []
    tool_search: list[BreakEvenTools] = []
    settings: list[str] = []  # from `replay`: how to adopt it in each client
    saving_usd: Number = None  # from `replay`: on the logs, and in a month at their pace
    monthly_usd: Number = None
    point: int = 0  # from `sweep`: which combination of values it is for


class ComparisonFindings(Findings):
    verdicts: list[Verdict]


def exposure_column(size: int) -> str:
    """The summary's column for the share of requests whose prompt is above `size`."""
    return f"above_{exact(size)}_share"
