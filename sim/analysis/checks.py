"""Whether a strategy's saving holds on fresh sessions, and as the doubtful inputs vary."""

from sim.analysis import summary
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import Experiment, Variant
from sim.analysis.queues import with_interval
from sim.analysis.recommendation import NEAR
from sim.analysis.study import Facts
from sim.analysis.verdicts import sliding
from sim.base.workers import Workers
from sim.kernel.records import Array

_REWORK_FACTORS = {"fresh sessions": 1.0, "half the rework": 0.5, "twice the rework": 2.0}
_TOLERATED_SLIP = 0.25  # of the saving, for a strategy that was not chosen for its cost
_TOLERATED_LOSS = 0.002  # of the sessions completed: one or two, by chance


def _survives(check: Facts, nominal: Facts, may_cost_more: bool) -> bool:
    """It must surely save; or, if it buys something else, not get much dearer than it looked."""
    gain = check["completed_share"] - check["baseline_completed_share"]
    if gain < -_TOLERATED_LOSS:
        return False
    if may_cost_more:
        return not check["saving_share"] < min(nominal["saving_share"] - _TOLERATED_SLIP, 0)
    return bool(check["saving_share"] > 1 - 1 / NEAR and not check["saving_ci_low_share"] < 0)


def checks(
    experiment: Experiment,
    baseline: Variant,
    chosen: Variant,
    ids: Array,
    may_cost_more: bool,
    workers: Workers,
) -> list[Facts]:
    pair = baseline, chosen
    cases = {
        name: [experiment.with_rework(each, times=times) for each in pair]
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
            "cost_mean_usd": comparison.compared_cost(row).mean(),
            "sessions": len(ids),
            "extra_steps_share": summary.extra_steps_share(comparison, row),
            "completed_share": completed[row],
            "baseline_completed_share": completed[row - 1],
            **with_interval("saving", "_share", summary.saving(comparison, row, row - 1)),
        }
        for name, row in zip(cases, range(1, len(variants), 2), strict=True)
    ]
    return [check | {"survives": _survives(check, found[0], may_cost_more)} for check in found]
