"""The recommendation for each model, and what would overturn it."""

from collections.abc import Callable
from typing import Any

import numpy as np

from sim.analysis import summary
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import Experiment, Variant
from sim.analysis.study import Facts
from sim.kernel.codes import OUTCOMES
from sim.scenario.strategy import Strategy
from sim.scenario.workload import MAX_TOOLS, ToolDefinitions

_PROBE_STEPS = 200_000
_REWORK_STEPS = 100  # the break-even is found to a percentage point


def sliding(variant: Variant) -> Strategy | None:
    """The strategy if the server's clearing slid, or None if it has no such edit."""
    edits, model = variant.strategy.clear_tool_uses, variant.roles[0].model
    slid = [e.model_copy(update={"sliding": True}) if e.on_server(model) else e for e in edits]
    return None if slid == edits else variant.strategy.model_copy(update={"clear_tool_uses": slid})


def _first(low: int, high: int, passes: Callable[[int], bool]) -> int:
    """The least number above `low` that passes, given that `low` fails and `high` passes."""
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


class _Probe:
    """Runs changed variants on the first sessions."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        steps = _PROBE_STEPS / (20 if any(s.custom for s in experiment.strategies.values()) else 1)
        self.ids = np.arange(int(np.clip(steps / experiment.mean_steps, 1, experiment.sessions)))

    def saving(self, changed: Variant, against: Variant) -> float:
        """NaN if they complete no session in common."""
        return summary.saving(
            Comparison(self.experiment, [against, changed], self.ids).run(), 1, 0
        ).value

    def break_even_rework(self, challenger: Variant, baseline: Variant) -> float:
        """The flat share above which the challenger costs more: 0 if always, inf if never."""

        def loses(points: int) -> bool:
            flat: dict[str, Any] = {"rework": points / _REWORK_STEPS, "rework_factor": 1}
            return (
                not self.saving(
                    *(self.experiment.changed(v, **flat) for v in (challenger, baseline))
                )
                > 0
            )

        if loses(0):
            return 0.0
        return _first(0, _REWORK_STEPS, loses) / _REWORK_STEPS if loses(_REWORK_STEPS) else np.inf

    def break_even_tools(self, variant: Variant) -> Facts:
        workload = self.experiment.workload
        total, each = workload.definitions
        without = variant.strategy.model_copy(update={"tool_search": None})

        def pays(count: int) -> bool:
            changes = {"tool_definitions": ToolDefinitions(count=count, each=max(round(each), 1))}
            pair = [
                self.experiment.changed(variant, strategy, **changes)
                for strategy in (None, without)
            ]
            both = Comparison(self.experiment, pair, self.ids).run()
            done, cost = both.completed.sum(axis=1), both.sums["cost_usd"]
            return bool(
                done[0] > done[1] or (done[0] == done[1] and (not done[0] or cost[0] < cost[1]))
            )

        least = len(workload.tool_names)
        count = (
            least if pays(least) else _first(least, MAX_TOOLS, pays) if pays(MAX_TOOLS) else None
        )
        return {"strategy": variant.name, "tools": count, "each": each, "has": round(total / each)}


def _failures(comparison: Comparison, row: int) -> dict[str, float]:
    counts = np.bincount(comparison.columns["outcome"][row], minlength=len(OUTCOMES))
    return {name: n / counts.sum() for name, n in zip(OUTCOMES[1:], counts[1:], strict=True) if n}


def _rework_test(
    comparison: Comparison, probe: _Probe, costs: dict[int, float], best: int, baseline: int
) -> Facts | None:
    """Of the recommendation against the baseline, or else of its cheapest rival against it."""
    rivals = [(row, best) for row in sorted(costs.keys() - {best}, key=costs.__getitem__)]
    completed = comparison.completed.sum(axis=1)
    for row, against in [(best, baseline), *rivals]:
        if row != against and completed[against] and comparison.sums["lost_results"][row]:
            pair = comparison.variants[row], comparison.variants[against]
            share = probe.break_even_rework(*pair)
            if share == 0 and completed[row] > completed[against]:  # it never was about cost
                return None
            return {
                "strategy": pair[0].name,
                "against": pair[1].name,
                "is_recommended": row == best,
                "share": share,
            }
    return None


def _sliding_costs(comparison: Comparison, probe: _Probe, rows: list[int]) -> list[Facts]:
    found = []
    for row in rows:
        variant = comparison.variants[row]
        if slid := sliding(variant):
            extra = -probe.saving(comparison.experiment.changed(variant, slid), variant)
            cost = float(comparison.columns["cost_usd"][row].mean())
            found.append(
                {"strategy": variant.name, "cost_usd": cost, "sliding_cost_usd": cost * (1 + extra)}
            )
    return found


def verdict(comparison: Comparison, rows: list[int], stress: bool = True) -> Facts:
    """For one model. With `stress`, it also simulates what would change the answer."""
    variants, best = comparison.variants, summary.recommended_row(comparison, rows)
    baseline, costs = summary.baseline_row(comparison, best), summary.contenders(comparison, rows)

    def is_tied(row: int) -> bool:
        return row in summary.near_cheapest(costs) or summary.saving(comparison, best, row).low <= 0

    completed = comparison.completed.sum(axis=1)
    cheaper_lossy = [
        variants[row].name
        for row in rows
        if row not in costs
        and completed[row] == completed[best]
        and summary.saving(comparison, row, best).value > summary.NEAR - 1
    ]
    facts: dict[str, Any] = {
        "model": variants[best].model,
        "row": best,
        "baseline_row": baseline,
        "does_nothing": not variants[best].strategy.edit_count and best == baseline,
        "rivals": len({*rows, baseline}) - 1,
        "ties": [variants[row].name for row in costs if row != best and is_tied(row)],
        "cheaper_lossy": cheaper_lossy,
        "failures": {variants[row].name: _failures(comparison, row) for row in rows},
        "window": max(model.window for model in variants[best].roles[0].models),
    }
    if stress:
        probe = _Probe(comparison.experiment)
        facts["rework"] = _rework_test(comparison, probe, costs, best, baseline)
        facts["sliding"] = _sliding_costs(comparison, probe, rows)
        facts["tool_search"] = [
            probe.break_even_tools(variants[r]) for r in rows if variants[r].strategy.tool_search
        ]
    return facts


def verdicts(comparison: Comparison, stress: bool = True) -> list[Facts]:
    groups = list(summary.model_rows(comparison).values())
    if comparison.experiment.logged and len(groups) > 1 and groups[0] == [0]:
        groups = groups[1:]  # the logs as they are, beside other models, are only the baseline
    return [verdict(comparison, rows, stress) for rows in groups]
