"""What `fit` finds."""

from sim.results.findings import Finding, Number


class FitFindings(Finding):
    """How near a fitted scenario comes to its logs. Each figure is for one session."""

    sessions: int
    requests: int
    model: str  # the one with the largest bill
    models: list[str]
    other_models: list[str]  # those too rare to keep
    logged_usd: dict[str, float]  # the mean, and some percentiles
    fitted_usd: dict[str, float]
    logged_peak_tokens: dict[str, float]
    fitted_peak_tokens: dict[str, float]
    mean_range_usd: list[Number]  # the interval of the logs' mean cost
    mean_uncertainty_share: Number
    side_calls_usd: float
    inexact_outputs: int
    warnings: list[str]
