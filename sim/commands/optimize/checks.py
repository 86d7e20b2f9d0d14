"""Checking that a strategy still saves on fresh sessions, and under other assumptions."""

from sim.base.arrays import Array
from sim.base.workers import Workers
from sim.commands.common import summary
from sim.commands.common.queues import with_interval
from sim.commands.common.recommendation import NEAR
from sim.commands.common.statistics import Estimate
from sim.commands.common.verdicts import sliding
from sim.commands.optimize.findings import SLIDING_CHECK, Check
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment, Variant

_REWORK_FACTORS = {"fresh sessions": 1.0, "half the rework": 0.5, "twice the rework": 2.0}
_TOLERATED_SLIP = 0.25  # of the saving, for a strategy that was not chosen for its cost
_TOLERATED_LOSS = 0.002  # of the sessions completed: one or two, by chance


def _survives(saving: Estimate, gain: float, first: Estimate, may_cost_more: bool) -> bool:
    """Say whether a strategy passes one check. It must save, with an interval above zero.

    One that was chosen for another reason than cost must instead stay near its `first` saving.
    `gain` is how much it raises the share of sessions completed.
    """
    if gain < -_TOLERATED_LOSS:
        return False
    if may_cost_more:
        return not saving.value < min(first.value - _TOLERATED_SLIP, 0)
    return saving.value > 1 - 1 / NEAR and not saving.low < 0


def checks(
    experiment: Experiment,
    baseline: Variant,
    chosen: Variant,
    ids: Array,
    may_cost_more: bool,
    workers: Workers,
) -> list[Check]:
    pair = baseline, chosen
    cases = {
        name: [experiment.with_rework(each, times=times) for each in pair]
        for name, times in _REWORK_FACTORS.items()
    }
    cases[SLIDING_CHECK] = [experiment.changed(each, sliding(each)) for each in pair]
    variants = [variant for both in cases.values() for variant in both]
    comparison = Comparison(experiment, variants, ids).run(workers, "Checking")
    completed = comparison.completed.mean(axis=1)
    savings = {row: summary.saving(comparison, row, row - 1) for row in range(1, len(variants), 2)}
    return [
        Check(
            model=chosen.model,
            check=name,
            sessions=len(ids),
            cost_mean_usd=comparison.compared_cost(row).mean(),
            extra_steps_share=summary.extra_steps_share(comparison.sums[row]),
            completed_share=completed[row],
            baseline_completed_share=completed[row - 1],
            **with_interval("saving", "_share", saving),
            survives=_survives(
                saving, completed[row] - completed[row - 1], savings[1], may_cost_more
            ),
        )
        for name, (row, saving) in zip(cases, savings.items(), strict=True)
    ]
