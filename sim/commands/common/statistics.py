"""Means and savings, with intervals that aim at 95%.

A few long sessions make most of a bill, and a small sample usually lacks them, so an ordinary t
interval is too low too often. We stretch it toward the long tail with Hall's correction for skew
(P. Hall, "On the removal of skewness by transformation", JRSS B 54, 1992).
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)
_FIRST_TS = (12.706205, 4.302653, 3.182446, 2.776445, 2.570582, 2.446912, 2.364624, 2.306004)


def student_t(freedom: int) -> float:
    """Return the 97.5% point of Student's t, to five figures.

    Past the table, this is the series 26.7.5 in Abramowitz and Stegun's handbook.
    """
    if freedom <= len(_FIRST_TS):
        return _FIRST_TS[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    terms = (
        z,
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return sum(term / float(freedom) ** power for power, term in enumerate(terms))


def _margins(values: Array, skewed: bool) -> tuple[float, float]:
    """How far below and above the mean of `values` its interval reaches."""
    count = len(values)
    if count < 2:
        return math.nan, math.nan
    deviations = values - values.mean()
    squares = deviations * deviations
    variance = float(squares.mean())
    error = math.sqrt(variance / (count - 1))
    below = above = t = student_t(count - 1)
    if skewed and variance**1.5 > 0:
        skew = float((squares * deviations).mean()) / variance**1.5 / math.sqrt(count)
        if abs(skew) > 1e-9:
            below = max(t, 3 / skew * (math.cbrt(1 + skew * (t - skew / 6)) - 1))
            above = max(t, 3 / skew * (1 - math.cbrt(1 - skew * (t + skew / 6))))
    return below * error, above * error


def _by_group(values: Array, groups: Array) -> Array:
    return np.bincount(groups, values)[np.bincount(groups) > 0]


def _ratio(top: Array, bottom: Array, skewed: bool) -> Estimate:
    """Estimate sum(top) / sum(bottom), with a jackknife interval. Neither may be negative."""
    top_sum, bottom_sum = float(top.sum()), float(bottom.sum())
    if bottom_sum == 0:
        return UNKNOWN
    value, others = top_sum / bottom_sum, bottom_sum - bottom
    if value == 0 or (others <= 0).any():
        return Estimate(value, math.nan, math.nan)
    influence = (len(top) - 1) * (top - value * bottom) / others
    below, above = _margins(influence / value, skewed)
    # On a log scale, so that the ratio stays above 0.
    return Estimate(value, value * math.exp(-below), value * math.exp(min(above, 50)))


def mean(values: Array, groups: Array | None = None) -> Estimate:
    """The mean over sessions of something that is never negative.

    Sessions that shared a queue are not independent. `groups` gives each one's replication.
    """
    if groups is not None:
        return _ratio(_by_group(values, groups), _by_group(np.ones(len(values)), groups), False)
    return _around_mean(values, skewed=True)


def mean_of_replications(values: Array) -> Estimate:
    """Estimate a mean from one value for each replication. Such values are not skewed."""
    return _around_mean(values, skewed=False)


def _around_mean(values: Array, skewed: bool) -> Estimate:
    if not len(values):
        return UNKNOWN
    value, (below, above) = float(values.mean()), _margins(values, skewed)
    return Estimate(value, max(value - below, 0.0), value + above)


def saving(cost: Array, baseline: Array, groups: Array | None = None) -> Estimate:
    """The share of the baseline's cost that is saved, on the same sessions."""
    no_session_loses = (cost <= baseline).all()
    if groups is not None:
        cost, baseline = _by_group(cost, groups), _by_group(baseline, groups)
    left = _ratio(cost, baseline, skewed=groups is None)
    low = 1 - left.high
    return Estimate(1 - left.value, max(low, 0.0) if no_session_loses else low, 1 - left.low)
