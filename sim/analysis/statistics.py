"""95% intervals on independent units: sessions, or the replications of a fleet."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from sim.kernel.records import Array


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def ratio(top: Array, bottom: Array, groups: Array | None = None) -> Estimate:
    """sum(top) / sum(bottom), with a t interval by the delta method over units or their groups."""
    if groups is not None:
        present = np.bincount(groups) > 0
        top, bottom = np.bincount(groups, top)[present], np.bincount(groups, bottom)[present]
    units, total = len(top), float(bottom.sum())
    if total == 0:
        return UNKNOWN
    value = float(top.sum()) / total
    if units < 2:
        return Estimate(value, math.nan, math.nan)
    error = float((top - value * bottom).std(ddof=1)) * math.sqrt(units) / total
    half = float(stdtrit(units - 1, 0.975)) * error
    return Estimate(value, value - half, value + half)


def mean(values: Array, groups: Array | None = None) -> Estimate:
    """Of a quantity that is never negative."""
    estimate = ratio(values, np.ones(len(values)), groups)
    return estimate._replace(low=0.0) if estimate.low < 0 else estimate


def saving(cost: Array, baseline: Array, both: Array, groups: Array | None = None) -> Estimate:
    """The share of the baseline's cost saved on the sessions in `both`, paired."""
    if not both.all():
        cost, baseline, groups = (
            cost[both],
            baseline[both],
            None if groups is None else groups[both],
        )
    return ratio(baseline - cost, baseline, groups)
