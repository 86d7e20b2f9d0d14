"""One row for each model and strategy, and the recommendation for each model."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.commands.common import statistics
from sim.commands.common.findings import exposure_column
from sim.commands.common.queues import queue_columns, service_of
from sim.commands.common.recommendation import Recommendation, Recommender, Score, count_changes
from sim.commands.common.statistics import Estimate
from sim.engine.comparison import Comparison
from sim.models.profile import TOKEN_KINDS

COST_KINDS = (*TOKEN_KINDS, "fee")


def contests(comparison: Comparison) -> list[list[int]]:
    """Return, for each model, the rows of the summary that compete. The baseline comes first."""
    by_model: dict[str, list[int]] = {}
    for row, variant in enumerate(comparison.variants):
        by_model.setdefault(variant.model, []).append(row)
    groups = list(by_model.values())
    if baseline_row(comparison, -1) == 0 and len(groups) > 1 and groups[0] == [0]:
        groups = groups[1:]  # with other models, `as_logged` is only their baseline
    return [sorted({baseline_row(comparison, rows[0]), *rows}) for rows in groups]


def baseline_row(comparison: Comparison, row: int) -> int:
    """The model's first strategy; with logs, the logs as they are."""
    variants = comparison.variants
    if comparison.experiment.population.has_baseline:
        return 0
    return next(first for first, other in enumerate(variants) if other.model == variants[row].model)


def _exact_if_fixed(comparison: Comparison, estimate: Estimate) -> Estimate:
    return Estimate(*[estimate.value] * 3) if comparison.experiment.is_exact else estimate


def saving(comparison: Comparison, row: int, baseline: int) -> Estimate:
    """Estimate the saving on the sessions that both completed, since a failed session is cheap."""
    outcomes, groups = comparison.columns["outcome"], comparison.groups
    both = (outcomes[row] | outcomes[baseline]) == 0
    costs = comparison.compared_cost(row)[both], comparison.compared_cost(baseline)[both]
    saved = statistics.saving(*costs, None if groups is None else groups[both])
    return _exact_if_fixed(comparison, saved)


def extra_steps_share(sums: Any) -> float:
    """`sums` are one variant's totals over its sessions."""
    return float(sums["extra_steps"] / max(sums["scripted_steps"], 1))


def retained_share(comparison: Comparison, row: int) -> float:
    sums = comparison.sums[row]
    return float(sums["retained"] / sums["steps"]) if sums["steps"] else 1.0


def scores(
    comparison: Comparison, rows: Sequence[int], weights: Array | None = None
) -> dict[int, Score]:
    """Score each row. Costs use only the sessions that the most reliable strategies completed.

    `weights` has how many sessions each one stands for.
    """
    completed = comparison.completed[rows]
    shares = np.average(completed, axis=1, weights=weights)
    common = completed[shares == shares.max()].all(axis=0)
    if not common.any():
        common[:] = True
    counted = common * (1 if weights is None else weights)
    strategies = [comparison.variants[row].strategy for row in rows]
    return {
        row: Score(
            cost_usd=float(np.average(comparison.compared_cost(row), weights=counted)),
            completed_share=float(share),
            retained_share=retained_share(comparison, row),
            extra_steps_share=extra_steps_share(comparison.sums[row]),
            changes=count_changes(strategy, strategies[0]),
            lossy=strategy.lossy,
            overloaded=bool(comparison.load) and not service_of(comparison, row).holds,
        )
        for row, share, strategy in zip(rows, shares, strategies, strict=True)
    }


def recommend(
    comparison: Comparison, rows: Sequence[int], recommender: Recommender | None = None
) -> Recommendation[int]:
    """Recommend one of `rows`. The first of them is the baseline."""
    recommender = recommender or Recommender.of(comparison.experiment.scenario)

    def surely_saves(one: int, other: int) -> bool:
        if comparison.experiment.population.has_baseline:  # logs may hold only a few sessions
            costs = comparison.compared_cost(one), comparison.compared_cost(other)
            if (costs[0] <= costs[1] + 1e-12).all():
                return True
        return not saving(comparison, one, other).low < 0

    return recommender.recommend(scores(comparison, rows), rows[0], surely_saves)


def _cost_columns(comparison: Comparison, stem: str, costs: Array) -> dict[str, float]:
    mean = _exact_if_fixed(comparison, statistics.mean(costs, comparison.groups))
    names = (f"{stem}_{name}_usd" for name in ("mean", "ci_low", "ci_high", "p50", "p90"))
    return dict(zip(names, (*mean, *np.quantile(costs, [0.5, 0.9])), strict=True))


def _row(comparison: Comparison, row: int, recommended: bool, set_aside: str) -> dict[str, Any]:
    variant, sums, sessions = comparison.variants[row], comparison.sums[row], len(comparison.ids)
    steps, from_logs = sums["steps"] or np.nan, "unlogged_usd" in comparison.columns
    saved = saving(comparison, row, baseline_row(comparison, row))
    peak_p50, peak_p95 = np.quantile(comparison.columns["peak_context_tokens"][row], [0.5, 0.95])
    prompt_tokens = sum(sums[f"{kind}_tokens"] for kind in TOKEN_KINDS[:-1])
    sizes = sorted(comparison.experiment.scenario.exposure)
    extras = ("thinking_output", "thinking_input", *(["unlogged"] if from_logs else []))
    return {
        **variant.labels,
        "sessions": sessions,
        "completed_share": float((comparison.columns["outcome"][row] == 0).mean()),
        **_cost_columns(comparison, "cost", comparison.columns["cost_usd"][row]),
        "saving_share": saved.value,
        "saving_ci_low_share": saved.low,
        "saving_ci_high_share": saved.high,
        "cache_read_share": sums["cache_read_tokens"] / prompt_tokens if prompt_tokens else 0.0,
        "retained_share": retained_share(comparison, row),
        "extra_steps_share": extra_steps_share(sums),
        "lossy": variant.strategy.lossy,
        "recommended": recommended,
        "set_aside": set_aside,
        "peak_context_p50_tokens": peak_p50,
        "peak_context_p95_tokens": peak_p95,
        "requests_mean": sums["requests"] / sessions,
        "compactions_mean": sums["compactions"] / sessions,
        "duration_mean_s": sums["duration_s"] / sessions,
        **{f"{kind}_mean_usd": sums[f"{kind}_usd"] / sessions for kind in (*COST_KINDS, *extras)},
        **{exposure_column(size): sums["above"][index] / steps for index, size in enumerate(sizes)},
        "oldest_age_mean_steps": sums["oldest_age"] / steps,
        **(_cost_columns(comparison, "total", comparison.compared_cost(row)) if from_logs else {}),
        **(queue_columns(comparison, row) if comparison.load else {}),
    }


def summary_table(
    comparison: Comparison, recommendations: Sequence[Recommendation[int]] = ()
) -> pd.DataFrame:
    recommendations = recommendations or [
        recommend(comparison, rows) for rows in contests(comparison)
    ]
    starred = {each.starred for each in recommendations}
    reasons = {row: why for each in recommendations for row, why in each.set_aside.items()}
    return pd.DataFrame(
        _row(comparison, row, row in starred, "" if row in starred else reasons.get(row, ""))
        for row in range(len(comparison.variants))
    )
