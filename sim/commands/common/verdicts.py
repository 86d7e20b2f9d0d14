"""Finding the recommendation for each model, and testing what would change it."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

import numpy as np

from sim.base.workers import Workers
from sim.commands.common import summary
from sim.commands.common.findings import (
    BreakEvenRework,
    BreakEvenTools,
    Cheaper,
    SlidingCost,
    Verdict,
)
from sim.commands.common.recommendation import (
    FEW_EXTRA_STEPS,
    LEAST_GAIN,
    NEAR,
    Recommendation,
    Recommender,
    Score,
)
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment, Variant
from sim.scenario.compatibility import named_tools
from sim.scenario.files.sizes import with_tool_count
from sim.scenario.files.tool_lists import MAX_TOOLS
from sim.scenario.strategy import Strategy
from sim.scenario.workload import ToolDefinitions

_PROBE_STEPS = 200_000
_REWORK_STEPS = 100  # the break-even is found to a percentage point


def sliding(variant: Variant) -> Strategy | None:
    """Return the strategy with the server's clearing set to `sliding`, or None if it has none."""
    edits, model = variant.strategy.clear_tool_uses, variant.configs[0].model
    slid = [e.model_copy(update={"sliding": True}) if e.on_server(model) else e for e in edits]
    return None if slid == edits else variant.strategy.model_copy(update={"clear_tool_uses": slid})


def _first(low: int, high: int, passes: Callable[[int], bool]) -> int:
    """The least number above `low` that passes, given that `low` fails and `high` passes."""
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if passes(middle) else (middle, high)
    return high


class Probe:
    """Runs altered variants on a few of the sessions, to see how the cost responds."""

    def __init__(self, experiment: Experiment, workers: Workers | None = None) -> None:
        self.experiment, self._workers = experiment, workers
        self._runs: list[Comparison] = []
        steps = _PROBE_STEPS / (20 if any(s.custom for s in experiment.strategies.values()) else 1)
        self.ids = np.arange(int(np.clip(steps / experiment.mean_steps, 1, experiment.sessions)))

    def _played(self, variant: Variant) -> Comparison:
        """Run a variant, once however often it is compared with."""
        for each in self._runs:
            if each.variants[0] is variant:
                return each
        run = Comparison(self.experiment, [variant], self.ids)
        self._runs.append(run.run(self._workers if run.runs_ahead else None))
        return run

    def cost_ratio(self, changed: Variant, against: Variant) -> float:
        """Compare their costs on the sessions that both complete. With none, return NaN."""
        after, before = self._played(changed), self._played(against)
        both = after.completed[0] & before.completed[0]
        total_usd = before.compared_cost(0)[both].sum()
        return float(after.compared_cost(0)[both].sum() / total_usd) if total_usd else np.nan

    def saving(self, changed: Variant, against: Variant) -> float:
        """Return the saving, or NaN if `changed` completes fewer sessions or none in common."""
        after, before = (self._played(each).completed.sum() for each in (changed, against))
        return 1 - self.cost_ratio(changed, against) if after >= before else np.nan

    def idle_edits(self, variant: Variant) -> list[str]:
        """The edits that could each be left out at no cost. A client's come all together."""
        if variant.strategy.in_client:
            return []
        return [
            key
            for key, rest in variant.strategy.without_each_edit()
            if self.saving(self.experiment.changed(variant, rest), variant) > 1 - LEAST_GAIN
        ]

    def break_even_rework(self, challenger: Variant, baseline: Variant) -> float:
        """Find the share of rework above which the challenger loses: 0 if always, inf if never."""

        def reworked(variant: Variant, points: int) -> Variant:
            return self.experiment.with_rework(variant, points / _REWORK_STEPS)

        has_rework = self._played(baseline).sums["lost_results"].any()

        def loses(points: int) -> bool:
            against = reworked(baseline, points) if has_rework else baseline
            return not self.saving(reworked(challenger, points), against) > 0

        if loses(0):
            return 0.0
        for low, high in pairwise((0, _REWORK_STEPS // 2, _REWORK_STEPS)):  # much rework is slow
            if loses(high):
                return _first(low, high, loses) / _REWORK_STEPS
        return np.inf

    def break_even_tools(self, variant: Variant) -> BreakEvenTools:
        workload = self.experiment.workload
        total, each = workload.definitions
        if sizes := variant.configs[0].tool_sizes:
            total, each = sum(sizes.values()), sum(sizes.values()) / len(sizes)
        without = variant.strategy.model_copy(update={"tool_search": None})

        def definitions(count: int) -> Any:
            if workload.tool_files:
                return with_tool_count(workload.tool_files, count, named_tools(variant.strategy))
            return ToolDefinitions(count=count, each=max(round(each), 1))

        def pays(count: int) -> bool:
            changes = {"tool_definitions": definitions(count)}
            pair = [self.experiment.changed(variant, each, **changes) for each in (None, without)]
            both = Comparison(self.experiment, pair, self.ids).run()
            done, cost = both.completed.sum(axis=1), both.sums["cost_usd"]
            if done[0] != done[1]:
                return bool(done[0] > done[1])
            return bool(not done[0] or cost[0] < cost[1])

        least = len(workload.tool_names)
        count = None
        if pays(least):
            count = least
        elif pays(MAX_TOOLS):
            count = _first(least, MAX_TOOLS, pays)
        return BreakEvenTools(
            strategy=variant.name, tools=count, each=each, has=round(total / each)
        )


def _rework_test(
    comparison: Comparison, probe: Probe, found: Recommendation[int], rivals: list[int]
) -> BreakEvenRework | None:
    """Find the break-even of the best against the baseline, or else of its nearest rival."""
    pairs = [(found.best, found.baseline), *((row, found.best) for row in rivals)]
    for row, against in pairs:
        can_be_compared = row != against and comparison.completed[against].any()
        if can_be_compared and comparison.sums["lost_results"][row]:
            pair = comparison.variants[row], comparison.variants[against]
            share = probe.break_even_rework(*pair)
            if share == 0 and against in found.set_aside:
                return None  # it was recommended for another reason than cost
            return BreakEvenRework(
                strategy=pair[0].name,
                against=pair[1].name,
                is_recommended=row == found.best,
                share=share,
            )
    return None


def _sliding_costs(comparison: Comparison, probe: Probe, rows: list[int]) -> list[SlidingCost]:
    found = []
    for row in rows:
        variant = comparison.variants[row]
        if slid := sliding(variant):
            ratio = probe.cost_ratio(comparison.experiment.changed(variant, slid), variant)
            cost = float(comparison.compared_cost(row).mean())
            found.append(
                SlidingCost(strategy=variant.name, cost_usd=cost, sliding_cost_usd=cost * ratio)
            )
    return found


def _cheaper(comparison: Comparison, scores: dict[int, Score], best: int) -> list[Cheaper]:
    """The strategies that are set aside although they cost less, and the keys that allow each."""
    recommender = Recommender.of(comparison.experiment.scenario)
    return [
        Cheaper(
            strategy=comparison.variants[row].name,
            set_aside=recommender.reason(score, scores[best]),
            saving_share=summary.saving(comparison, row, best).value,
            allow=allow,
        )
        for row, score in scores.items()
        if (allow := recommender.allowance_for(score, scores[best]))
    ]


def _cautious_row(comparison: Comparison, scores: dict[int, Score], best: int) -> int | None:
    """If the best strategy needs many extra steps, return the best one that needs few."""
    if scores[best].extra_steps_share <= FEW_EXTRA_STEPS:
        return None
    cautious = Recommender.of(comparison.experiment.scenario).cautious
    row = summary.recommend(comparison, list(scores), cautious).best
    return row if scores[row].extra_steps_share <= FEW_EXTRA_STEPS else None


def _stress_tests(
    comparison: Comparison,
    probe: Probe,
    found: Recommendation[int],
    rows: list[int],
    rivals: list[int],
) -> dict[str, Any]:
    best, variants = comparison.variants[found.best], [comparison.variants[row] for row in rows]
    searching = [each for each in variants if each.strategy.tool_search]
    has_several_edits = found.outcome == "switch" and best.strategy.edit_count > 1
    searching = [] if probe.experiment.workload.mix else searching
    return {
        "idle_edits": probe.idle_edits(best) if has_several_edits else [],
        "rework": _rework_test(comparison, probe, found, rivals),
        "sliding": _sliding_costs(comparison, probe, rows),
        "tool_search": [probe.break_even_tools(variant) for variant in searching],
    }


def verdict(comparison: Comparison, rows: list[int], probe: Probe | None) -> Verdict:
    """Make the verdict for one model. With a `probe`, also simulate what would change it."""
    variants, scores = comparison.variants, summary.scores(comparison, rows)
    found = summary.recommend(comparison, rows)
    best = found.best
    rivals = [row for row in rows if row != best and row not in found.set_aside]
    rivals.sort(key=lambda row: scores[row].cost_usd)

    def is_tied(row: int) -> bool:
        pair = sorted((row, best), key=lambda each: scores[each].cost_usd)
        low, high = (scores[each].cost_usd for each in pair)
        is_sampled = not comparison.experiment.population.has_baseline
        return high <= NEAR * low or (is_sampled and summary.saving(comparison, *pair).low < 0)

    cheaper, last = _cheaper(comparison, scores, best), variants[rows[-1]]
    windows = {model.largest_prompt for model in last.models}
    return Verdict(
        model=last.model,
        outcome=found.outcome,
        strategy=variants[best].name,
        row=best,
        baseline_row=found.baseline,
        cautious_row=_cautious_row(comparison, scores, best),
        does_nothing=not variants[best].strategy.edit_count and best == found.baseline,
        rivals=len(rows) - 1,
        ties=[variants[row].name for row in rivals if is_tied(row)],
        set_aside={variants[row].name: why for row, why in found.set_aside.items()},
        cheaper=cheaper,
        cheaper_lossy=[each.strategy for each in cheaper if "allow_lossy" in each.allow],
        failures={variants[row].name: comparison.outcome_shares(row) for row in rows},
        window=windows.pop() if len(windows) == 1 else None,
        **(_stress_tests(comparison, probe, found, rows, rivals) if probe else {"idle_edits": []}),
    )


def verdicts(
    comparison: Comparison, stress: bool = True, workers: Workers | None = None
) -> list[Verdict]:
    probe = Probe(comparison.experiment, workers) if stress else None
    return [verdict(comparison, rows, probe) for rows in summary.contests(comparison)]
