"""Comparing models: each one's best strategy, and why it costs more or less than the first's.

The first model is turned into each other one, a group of figures at a time, and run after each
change. So the parts add up to the whole, though each depends a little on the order.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from sim.base.workers import Workers
from sim.commands.common import summary
from sim.commands.common.findings import Verdict
from sim.commands.common.verdicts import Probe
from sim.commands.run.page_models import PARTS, WIDEST_FACTOR
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment, Variant
from sim.models.profile import Profile
from sim.scenario.strategy import NO_EDITS

_FIELDS = {
    "price": ("price", "long_price", "fast_mode", "flex"),
    # A model's name says which tokenizer counts the scenario's files.
    "tokenizer": ("tokenizer_ratio", "tool_prompt", "image_limit", "name", "base"),
    "cache_rules": ("cache_rules", "min_cacheable"),
}
_FIELDS["other"] = tuple(sorted(Profile.model_fields.keys() - set().union(*_FIELDS.values())))
_HALVINGS = 9


def _best_rows(comparison: Comparison, verdicts: Sequence[Verdict]) -> list[int]:
    """Return each model's best row. With logs, the verdict may be the logs as they are."""
    found = []
    for model, verdict in zip(comparison.experiment.models, verdicts, strict=True):
        own = [row for row, each in enumerate(comparison.variants) if each.profile is model]
        found.append(verdict.row if verdict.row in own else summary.recommend(comparison, own).best)
    return found


def _on(experiment: Experiment, model: Profile, variant: Variant) -> Variant:
    return experiment.variant(
        model, variant.name, experiment.strategies.get(variant.name, NO_EDITS)
    )


def _steps(first: Profile, other: Profile) -> Iterator[tuple[str, Profile]]:
    """Yield each part in which two models differ, and the model with the parts so far changed."""
    order = ["price", "tokenizer", "cache_rules"]
    # The larger window holds on the way, so that no session fails there that both ends complete.
    order.insert(0 if other.largest_prompt > first.largest_prompt else len(order), "other")
    for part in order:
        changes = {name: getattr(other, name) for name in _FIELDS[part]}
        if any(getattr(first, name) != value for name, value in changes.items()):
            first = first.model_copy(update=changes)
            yield part, first


def _parts_usd(
    comparison: Comparison, first: int, other: int, workers: Workers
) -> dict[str, float]:
    """Split the change in a session's cost, on the sessions that both models complete."""
    experiment = comparison.experiment
    start, end = comparison.variants[first], comparison.variants[other]
    assert start.profile and end.profile
    steps = dict(_steps(start.profile, end.profile))
    variants = [_on(experiment, model, start) for model in steps.values()]
    on_the_way = Comparison(experiment, variants, comparison.ids, comparison.load).run(workers)
    both = comparison.completed[first] & comparison.completed[other]
    costs = [comparison.compared_cost(first), *map(on_the_way.compared_cost, range(len(steps)))]
    means = [
        cost[both].mean() if both.any() else np.nan
        for cost in (*costs, comparison.compared_cost(other))
    ]
    found = dict(zip([*steps, "strategy"], (b - a for a, b in pairwise(means)), strict=True))
    return {f"{part}_usd": found.get(part, 0.0) for part in PARTS}


def _flip_factor(experiment: Experiment, start: Variant, end: Variant) -> float:
    """Find the factor on `end`'s token counts at which it costs what `start` does.

    It is infinite if there is none within reach, and NaN if the sizes cannot be scaled.
    """
    assert end.profile
    probe, model, ratio = Probe(experiment), end.profile, end.configs[0].ratio
    counter = model.model_copy(update={"tokenizer_ratio": 1.0})
    is_plain = not (experiment.workload.logs or experiment.workload.mix)

    def scaled(factor: float) -> Variant:
        own = ratio if is_plain else model.tokenizer_ratio or 1.0
        variant = _on(experiment, model.model_copy(update={"tokenizer_ratio": own * factor}), end)
        return experiment.changed(variant, tokenizer=counter) if is_plain else variant

    def wins(factor: float) -> bool:
        return probe.saving(scaled(factor), start) > 0

    low, high = 1 / WIDEST_FACTOR, WIDEST_FACTOR
    if scaled(low).shapes[0] == scaled(high).shapes[0]:
        return np.nan
    if wins(high) or not wins(low):
        return np.inf
    for _ in range(_HALVINGS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if wins(middle) else (low, middle)
    return float((low * high) ** 0.5)


def _tokenizer_columns(experiment: Experiment, start: Variant, end: Variant) -> dict[str, float]:
    before, after = (
        each.profile.tokenizer_ratio if each.profile else None for each in (start, end)
    )
    if before and before == after:  # the same tokenizer, so nothing is assumed
        return {"tokenizer_ratio": 1.0, "flip_ratio": np.nan}
    assumed = end.configs[0].ratio / start.configs[0].ratio
    if experiment.workload.logs and before and after:
        assumed = after / before
    return {
        "tokenizer_ratio": assumed,
        "flip_ratio": assumed * _flip_factor(experiment, start, end),
    }


def migration_table(
    comparison: Comparison, verdicts: Sequence[Verdict], workers: Workers
) -> pd.DataFrame:
    """Return a row for each model. A change is from the first model, on the same sessions."""
    best = _best_rows(comparison, verdicts)
    first, rows = best[0], []
    for row in best:
        variant, done = comparison.variants[row], comparison.completed[row]
        columns: dict[str, Any] = {
            **variant.labels,
            "completed_share": done.mean(),
            "cost_mean_usd": comparison.compared_cost(row)[done].mean() if done.any() else np.nan,
        }
        if row != first:
            saved = summary.saving(comparison, row, first)
            columns |= {
                "change_share": -saved.value,
                "change_ci_low_share": -saved.high,
                "change_ci_high_share": -saved.low,
                **_parts_usd(comparison, first, row, workers),
                **_tokenizer_columns(comparison.experiment, comparison.variants[first], variant),
            }
        rows.append(columns)
    return pd.DataFrame(rows)
