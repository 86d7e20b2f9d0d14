"""What `replay` finds."""

from typing import Any

import pandas as pd

from sim.commands.common.findings import ComparisonFindings
from sim.results.findings import Finding, Number


class LogCounts(Finding):
    """What the logs hold. It also has the counts that `sim.read_logs` gives in `.attrs`."""

    sessions: int
    subagent_sessions: int
    resumed_sessions: int = 0
    requests: int
    side_calls: int = 0
    inexact_outputs: int  # requests whose output count may be a placeholder
    cost_usd: float  # as logged
    from_totals_usd: float = 0.0  # the part of that which only the logs' own totals show
    whole_usd: float | None = None  # with the two estimates
    unlogged_usd: float  # our estimate of the summarising requests that were not logged
    understated_output_usd: float  # and of the output behind the placeholders
    days: int = 0  # from the first date to the last; 0 if some of the bill has no dates
    prefix_changes: dict[str, int] = {}  # sessions whose prefix changes each call, turn or session
    absent_subagents: int = 0
    uncounted_requests: int = 0
    unpriced: dict[str, int] = {}
    found: list[dict[str, Any]] = []  # with no path given, where each client's logs were
    prices_checked: list[str]
    options: list[str]  # the options that the logs were read with


class ValidationScores(Finding):
    """How well cache reads were predicted. Errors are shares of the input bill."""

    requests: int
    sessions_scored: int
    within_share: float  # of requests, those predicted to within 1% of their prompt
    median_session_error: Number
    p90_session_error: Number
    total_error: Number
    unexplained_requests: int
    unexplained_usd: float
    unexplained_share: Number


class ReplayFindings(ComparisonFindings):
    logs: LogCounts
    no_what_ifs: str = ""  # why there are none, if the logs cannot be simulated
    validation: ValidationScores | None = None


def by_session(validation: pd.DataFrame) -> pd.DataFrame:
    """The table of validation, summed for each session."""
    groups = validation.groupby("session", sort=False)
    return groups[["billed_usd", "predicted_usd"]].sum().assign(requests=groups.size())
