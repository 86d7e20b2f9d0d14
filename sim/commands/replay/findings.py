"""What `replay` finds."""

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
    cost_usd: float
    unlogged_usd: float  # our estimate of the summarising requests that were not logged
    understated_output_usd: float  # and of the output behind the placeholders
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
    validation: ValidationScores | None = None


def by_session(validation: pd.DataFrame) -> pd.DataFrame:
    """The table of validation, summed for each session."""
    groups = validation.groupby("session", sort=False)
    return groups[["billed_usd", "predicted_usd"]].sum().assign(requests=groups.size())
