"""What `sensitivity` finds."""

from typing import Literal

from sim.commands.common.findings import ComparisonFindings
from sim.results.findings import Finding, Number

FEWER_COMPLETE = 0.01  # a fall in the share of completed sessions that is worth a warning


class Spread(Finding):
    """What doubt about the inputs does to the recommended strategy on one model."""

    model: str
    strategy: str
    row: int  # in the table `strategies`
    central_winner: str  # it differs from `strategy` if its saving could be sampling noise
    # The 95% point of how much more it costs than each draw's winner.
    excess_share: float
    failing_share: float  # of draws, those in which it completes clearly fewer sessions
    measure: list[str]  # the inputs most worth measuring
    narrowed_usd: list[Number]  # the range, if they were exact at the scenario's values


class SensitivityFindings(ComparisonFindings):
    per: Literal["session", "month"]  # what the dollars of `summary` and `strategies` are for
    draw_count: int
    inputs: int
    assumed_inputs: int  # those whose range the scenario does not give
    spreads: list[Spread]
