"""Measuring one pair on the sessions that its two sides share."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.commands.common import statistics
from sim.commands.common.queues import service_of, with_interval
from sim.commands.common.statistics import Estimate
from sim.commands.common.summary import extra_steps_share
from sim.engine.comparison import Comparison
from sim.engine.experiment import Variant


class Run(NamedTuple):
    """One variant of a comparison that has been run."""

    comparison: Comparison
    row: int

    @property
    def variant(self) -> Variant:
        return self.comparison.variants[self.row]

    @property
    def completed_ids(self) -> Array:
        return self.comparison.ids[self.comparison.completed[self.row]]

    @property
    def sessions_per_month(self) -> float:
        return service_of(*self).sessions_per_month

    def completed_share(self, ids: Array) -> float:
        return float(self.comparison.completed[self.row][np.isin(self.comparison.ids, ids)].mean())

    def costs(self, ids: Array) -> Array:
        return self.comparison.compared_cost(self.row)[np.isin(self.comparison.ids, ids)]

    def mean_cost(self, ids: Array) -> float:
        return float(costs.mean()) if len(costs := self.costs(ids)) else np.nan


def side_columns(word: str, run: Run, shared: Array, completed: Array) -> dict[str, Any]:
    """The figures of one side. Its cost is over the `completed` among the `shared` sessions."""
    comparison, row = run
    peaks = comparison.columns["peak_context_tokens"][row][np.isin(comparison.ids, shared)]
    columns = {
        "usd": run.mean_cost(completed),
        "billed_usd": run.mean_cost(shared),
        "completed_share": run.completed_share(shared),
        "peak_context_p95_tokens": np.quantile(peaks, 0.95),
        "extra_steps_share": extra_steps_share(comparison.sums[row]),
    }
    if comparison.load:
        columns["monthly_usd"] = columns["usd"] * run.sessions_per_month
    return {f"{word}_{name}": value for name, value in columns.items()}


def _rise(before: float, after: float) -> float:
    if before == 0:
        return np.inf if after else 0.0
    return after / before - 1


@dataclass(frozen=True)
class Change:
    before: Run
    after: Run

    @cached_property
    def _smaller(self) -> Comparison:
        """A busier fleet has all the sessions of a quieter one, and more."""
        return min(self.before.comparison, self.after.comparison, key=lambda each: len(each.ids))

    @property
    def shared(self) -> Array:
        return self._smaller.ids

    @cached_property
    def completed(self) -> Array:
        """Costs count only these sessions, since one that ends early is cheap."""
        return np.intersect1d(self.before.completed_ids, self.after.completed_ids)

    def _interval(self, rise: float) -> Estimate:
        sides, groups = (self.after, self.before), self._smaller.groups
        if all(side.comparison.experiment.is_exact for side in sides):
            return Estimate(rise, rise, rise)
        groups = None if groups is None else groups[np.isin(self.shared, self.completed)]
        after, before = (side.costs(self.completed) for side in sides)
        saved = statistics.saving(after, before, groups)
        return Estimate(rise, 0.0 - saved.high, 0.0 - saved.low)

    def columns(self) -> dict[str, Any]:
        sessions = self.shared, self.completed
        row = side_columns("before", self.before, *sessions)
        row |= side_columns("after", self.after, *sessions)
        rise = _rise(row["before_usd"], row["after_usd"])
        row |= with_interval("change", "_share", self._interval(rise))
        row["completed_change_share"] = row["after_completed_share"] - row["before_completed_share"]
        if self._smaller.load:
            row["monthly_change_share"] = _rise(row["before_monthly_usd"], row["after_monthly_usd"])
        return row | {"sessions": len(self.shared), "compared_sessions": len(self.completed)}
