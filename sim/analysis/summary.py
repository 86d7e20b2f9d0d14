"""One row for each model and strategy, and which strategy to recommend."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis import statistics
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import AS_LOGGED
from sim.analysis.queues import queue_columns, service_of
from sim.analysis.statistics import Estimate
from sim.base.formats import exact
from sim.models.profile import TOKEN_KINDS

NEAR = 1.02  # costs this close to the cheapest count as equal
COST_KINDS = (*TOKEN_KINDS, "fee")


def model_rows(comparison: Comparison) -> dict[str, list[int]]:
    rows: dict[str, list[int]] = {}
    for row, variant in enumerate(comparison.variants):
        rows.setdefault(variant.model, []).append(row)
    return rows


def baseline_row(comparison: Comparison, row: int) -> int:
    """The model's first strategy; with logs, the logs as they are."""
    variants = comparison.variants
    if comparison.experiment.logged and variants[0].name == AS_LOGGED:
        return 0
    return next(first for first, other in enumerate(variants) if other.model == variants[row].model)


def _exact_if_fixed(comparison: Comparison, estimate: Estimate) -> Estimate:
    return Estimate(*[estimate.value] * 3) if comparison.experiment.is_exact else estimate


def saving(comparison: Comparison, row: int, baseline: int) -> Estimate:
    """On the sessions that both completed: dying early is not a saving."""
    outcomes = comparison.columns["outcome"]
    both = (outcomes[row] | outcomes[baseline]) == 0
    costs = comparison.compared_cost(row), comparison.compared_cost(baseline)
    return _exact_if_fixed(comparison, statistics.saving(*costs, both, comparison.groups))


def retained_share(comparison: Comparison, row: int) -> float:
    sums = comparison.sums[row]
    return float(sums["retained"] / sums["steps"]) if sums["steps"] else 1.0


def contenders(comparison: Comparison, rows: Sequence[int]) -> dict[int, float]:
    """The strategies that may be recommended, with their costs on the sessions all completed."""
    completed = comparison.completed
    most = completed[rows].sum(axis=1).max()
    fit = [row for row in rows if completed[row].sum() == most]
    if not comparison.experiment.scenario.allow_lossy:
        fit = [row for row in fit if not comparison.variants[row].strategy.lossy] or fit
    if comparison.load:
        fit = [row for row in fit if service_of(comparison, row).holds] or fit
    common = completed[fit].all(axis=0)
    return {
        row: float(comparison.compared_cost(row).mean(where=common | ~common.any())) for row in fit
    }


def near_cheapest(costs: dict[int, float]) -> list[int]:
    return [row for row, cost in costs.items() if cost <= min(costs.values()) * NEAR]


def recommended_row(comparison: Comparison, rows: Sequence[int]) -> int:
    costs = contenders(comparison, rows)

    def merit(row: int) -> tuple[float, int, float]:
        edits = comparison.variants[row].strategy.edit_count
        return -round(retained_share(comparison, row), 9), edits, round(costs[row], 12)

    return min(near_cheapest(costs), key=merit)


def exposure_column(size: int) -> str:
    return f"above_{exact(size)}_share"


def _row(comparison: Comparison, row: int, recommended: bool) -> dict[str, Any]:
    variant, sums, sessions = comparison.variants[row], comparison.sums[row], len(comparison.ids)
    cost, steps = comparison.columns["cost_usd"][row], sums["steps"] or np.nan
    mean = _exact_if_fixed(comparison, statistics.mean(cost, comparison.groups))
    saved = saving(comparison, row, baseline_row(comparison, row))
    cost_p50, cost_p90 = np.quantile(cost, [0.5, 0.9])
    peak_p50, peak_p95 = np.quantile(comparison.columns["peak_context_tokens"][row], [0.5, 0.95])
    prompt_tokens = sum(sums[f"{kind}_tokens"] for kind in TOKEN_KINDS[:-1])
    sizes = sorted(comparison.experiment.scenario.exposure)
    extras = (
        "thinking_output",
        "thinking_input",
        *(["unlogged"] if comparison.experiment.logged else []),
    )
    return {
        "model": variant.model,
        "strategy": variant.name,
        "sessions": sessions,
        "completed_share": float((comparison.columns["outcome"][row] == 0).mean()),
        "cost_mean_usd": mean.value,
        "cost_ci_low_usd": mean.low,
        "cost_ci_high_usd": mean.high,
        "cost_p50_usd": cost_p50,
        "cost_p90_usd": cost_p90,
        "saving_share": saved.value,
        "saving_ci_low_share": saved.low,
        "saving_ci_high_share": saved.high,
        "cache_read_share": sums["cache_read_tokens"] / prompt_tokens if prompt_tokens else 0.0,
        "retained_share": retained_share(comparison, row),
        "extra_steps_share": sums["extra_steps"] / max(sums["scripted_steps"], 1),
        "lossy": variant.strategy.lossy,
        "recommended": recommended,
        "peak_context_p50_tokens": peak_p50,
        "peak_context_p95_tokens": peak_p95,
        "requests_mean": sums["requests"] / sessions,
        "compactions_mean": sums["compactions"] / sessions,
        "duration_mean_s": sums["duration_s"] / sessions,
        **{f"{kind}_mean_usd": sums[f"{kind}_usd"] / sessions for kind in (*COST_KINDS, *extras)},
        **{exposure_column(size): sums["above"][index] / steps for index, size in enumerate(sizes)},
        "oldest_age_mean_steps": sums["oldest_age"] / steps,
        **(queue_columns(comparison, row) if comparison.load else {}),
    }


def summary_table(comparison: Comparison) -> pd.DataFrame:
    chosen = {recommended_row(comparison, rows) for rows in model_rows(comparison).values()}
    return pd.DataFrame(
        [_row(comparison, row, row in chosen) for row in range(len(comparison.variants))]
    )
