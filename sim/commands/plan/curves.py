"""A fleet at other loads: where it collapses, and what it needs as it grows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.commands.common.queues import Service, by_limit
from sim.commands.plan.capacity import needs, spend_tier
from sim.commands.plan.findings import REMOTE
from sim.commands.plan.trials import Trial, Trials
from sim.engine.experiment import Variant
from sim.engine.replication import Load
from sim.scenario.strategy import Cache

LOAD_SHARES = (0.25, 0.5, 0.75, 0.9, 1.0, 1.1, 1.25, 1.5, 2.0)  # of what the limits can carry
# The most requests to simulate, by multiple of the highest load that is sustained. Only near that
# does chance decide the outcome, so elsewhere a small fleet behaves like a large one.
_WORK = {0.5: 2e5, 0.9: 8e5, 1.15: 8e5, 1.3: 5e5, 2.0: 3e5}
GROWTH = (2, 10)
_OUTLOOK_WORK = 2e6
_COLLAPSE = 0.9  # a collapse is throughput under this share of the best at a lower load
_EXPIRING = 0.01  # the share of requests that must lose their cache waiting, for us to say so
_LONG_CACHE = Cache.model_construct(prefix="1h", history="1h")


def _point(service: Service, mean_steps: float) -> dict[str, Any]:
    late = [
        stats.minutes["steps"].sum(axis=0)[stats.minutes.shape[1] // 2 :]
        for stats in service.replications
    ]
    return {
        "sessions_per_hour": service.load.per_hour,
        "stable": service.stable,
        "served_per_hour": 60 * np.mean(late) / mean_steps,  # in sessions' worth of steps
        "runs_served_per_hour": [60 * each.mean() / mean_steps for each in late],
        "queue_p95_s": service.wait_s("p95").value,
        "expired_waiting_share": service.per_call("expired_waiting"),
        "cost_mean_usd": service.monthly_cost_usd.value / service.sessions_per_month,
        "monthly_cost_usd": service.monthly_cost_usd.value,
    }


def curves_table(
    trials: Trials, variants: Sequence[Variant], reaches: Sequence[tuple[float, float]], load: Load
) -> pd.DataFrame:
    """Simulate each variant at a range of loads, with its own cache and with a one-hour cache.

    `reaches` has each variant's capacity, and the highest load that it sustains. One that sustains
    far more than the planned load gets no curve.
    """
    experiment, labels, points = trials.experiment, [], []
    for variant, (capacity, highest) in zip(variants, reaches, strict=True):
        if highest >= REMOTE * (load.per_hour or np.inf):
            continue
        rates = np.multiply(LOAD_SHARES, capacity)
        works = np.interp(rates / (highest or capacity), list(_WORK), list(_WORK.values()))
        loads = [
            trials.sized(load, *each) for each in zip(rates.tolist(), works.tolist(), strict=True)
        ]
        own = variant.strategy.cache
        kinds = {own.history if own else "as logged": variant}
        if "1h" not in kinds:
            longer = experiment.changed(
                variant, variant.strategy.model_copy(update={"cache": _LONG_CACHE})
            )
            kinds["1h"] = replace(longer, limits=variant.limits)
        for position, (cache, tried) in enumerate(kinds.items()):
            points += [Trial(tried, each) for each in loads]
            label = {**variant.labels, "cache": cache, "own_cache": position == 0}
            labels += [label] * len(LOAD_SHARES)
    services = trials.measure_roughly(points, "Drawing load curves")
    steps = experiment.mean_steps
    rows: list[dict[str, Any]] = [
        label | _point(each, steps) for label, each in zip(labels, services, strict=True)
    ]
    for first in range(0, len(rows), len(LOAD_SHARES)):
        best = 0.0
        for row in rows[first : first + len(LOAD_SHARES)]:
            fallen = np.array(row.pop("runs_served_per_hour")) < _COLLAPSE * best
            row["collapsed_share"] = 0.0 if row["stable"] else fallen.mean()
            best = max(best, row["served_per_hour"])
    return pd.DataFrame(rows)


def collapses(curves: pd.DataFrame) -> list[dict[str, Any]]:
    """For each curve, the loads between which waits expire caches, and throughput falls.

    An overloaded fleet collapses once its backlog is long enough, and when that happens is partly
    chance. So the range runs from the last load that is stable to the first that always collapses.
    """
    if curves.empty:
        return []
    found = []
    for (model, strategy, cache), curve in curves.groupby(
        ["model", "strategy", "cache"], sort=False
    ):
        loads, served = curve["sessions_per_hour"], curve["served_per_hour"]
        fallen = curve["collapsed_share"] > 0
        always = curve["collapsed_share"][::-1].cummin()[::-1] == 1
        is_safe = curve["stable"].cummin() & fallen.any()
        found.append(
            {
                "model": model,
                "strategy": strategy,
                "cache": cache,
                "own_cache": curve["own_cache"].iloc[0],
                "expiring_per_hour": loads[curve["expired_waiting_share"] > _EXPIRING].min(),
                "collapse_per_hour": loads[always].min(),
                "safe_per_hour": loads[is_safe].max(),
                "best_served_per_hour": served.max(),
                "collapsed_served_per_hour": served[fallen].min(),
                "highest_tried_per_hour": loads.max(),
            }
        )
    return found


def outlook_table(trials: Trials, variants: Sequence[Variant], load: Load) -> pd.DataFrame:
    """The tier and bill at twice and ten times the arrivals, or the runs of a burst."""
    rows = []
    for times in GROWTH:
        grown = trials.sized(load, load.per_hour * times, _OUTLOOK_WORK) if load.per_hour else load
        for need in needs(trials, variants, grown, roughly=True):
            monthly_usd = need.unlimited.monthly_cost_usd.value * (1 if load.per_hour else times)
            need = replace(need, spend_tier=spend_tier(need.variant, monthly_usd))
            row = {**need.variant.labels, "times": times}
            row |= {name: getattr(need, name) for name in ("tier", "rate_tier", "spend_tier")}
            row["monthly_cost_usd"] = monthly_usd
            rows.append(row | by_limit("peak_{}", need.unlimited.peaks.max(axis=0)))
    return pd.DataFrame(rows)
