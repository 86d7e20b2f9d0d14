"""Whether a strategy's saving holds on fresh sessions, and as the doubtful inputs vary."""

from sim.analysis import summary
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import Experiment, Variant
from sim.analysis.queues import with_interval
from sim.analysis.study import Facts
from sim.analysis.verdicts import sliding
from sim.base.workers import Workers
from sim.kernel.records import Array

_REWORK_FACTORS = {"fresh sessions": 1.0, "half the rework": 0.5, "twice the rework": 2.0}
_TOLERATED_SLIP = 0.25  # of the saving, for a strategy that was not chosen for its cost
_TOLERATED_LOSS = 0.002  # of the sessions completed: one or two, by chance


def _survives(check: Facts, nominal: Facts, may_cost_more: bool) -> bool:
    """It must save; or, if it buys something else, not get much dearer than it first looked."""
    gain = check["completed_share"] - check["baseline_completed_share"]
    buys_something = gain > 0 or (may_cost_more and nominal["saving_share"] < 0)
    floor = min(nominal["saving_share"] - _TOLERATED_SLIP, 0) if buys_something else -1e-9
    return bool(gain >= -_TOLERATED_LOSS and not check["saving_share"] < floor)


def checks(
    experiment: Experiment, baseline: Variant, chosen: Variant, ids: Array, workers: Workers
) -> list[Facts]:
    pair, factor = (baseline, chosen), experiment.workload.rework_factor
    cases = {
        name: [experiment.changed(each, rework_factor=factor * times) for each in pair]
        for name, times in _REWORK_FACTORS.items()
    }
    cases["sliding clearing"] = [experiment.changed(each, sliding(each)) for each in pair]
    variants = [variant for both in cases.values() for variant in both]
    comparison = Comparison(experiment, variants, ids).run(workers, "Checking")
    completed = comparison.completed.mean(axis=1)
    found = [
        {
            "model": chosen.model,
            "check": name,
            "cost_mean_usd": comparison.columns["cost_usd"][row].mean(),
            "completed_share": completed[row],
            "baseline_completed_share": completed[row - 1],
            **with_interval("saving", "_share", summary.saving(comparison, row, row - 1)),
        }
        for name, row in zip(cases, range(1, len(variants), 2), strict=True)
    ]
    goals = experiment.scenario.optimize
    is_constrained = bool(goals.max_context or goals.min_retained or baseline.strategy.edit_count)
    return [check | {"survives": _survives(check, found[0], is_constrained)} for check in found]
