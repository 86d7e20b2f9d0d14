"""When the sessions of a fleet arrive."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from sim.kernel.records import Array


def arrival_times_s(
    rng: np.random.Generator, per_hour: float, by_hour: Sequence[float], length_s: float
) -> Array:
    """Draw Poisson arrivals from time 0. `by_hour` weights the rate in each hour.

    The same random numbers are stretched to fit any rate, so that runs at two loads are comparable.
    """
    hours = ceil(length_s / 3600) + 1
    rates = np.resize(np.divide(by_hour, np.mean(by_hour)), hours) * per_hour
    expected, clock_s = np.concatenate([[0], np.cumsum(rates)]), np.arange(hours + 1) * 3600.0
    total = np.interp(length_s, clock_s, expected)
    marks = np.cumsum(rng.standard_exponential(int(total + 8 * total**0.5 + 30)))
    return np.interp(marks[marks < total], expected, clock_s)
