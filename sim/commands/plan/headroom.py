"""Finding the highest load that some limits can carry."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from sim.base.arrays import Array
from sim.commands.common.queues import Service
from sim.commands.common.response import peak_hour_factor
from sim.commands.common.statistics import Estimate, mean_of_replications
from sim.commands.plan.findings import REMOTE
from sim.commands.plan.trials import Trial, Trials, replicate, without_limits
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import Load
from sim.scenario.schema import MAX_SESSIONS

_PRECISION = 0.03
_LOWEST_SHARE = 1e-3  # of the capacity; below it we say that no load fits
_MOST_WORK = 1e6  # requests in one trial
_LIMITED_WARMUP = 0.25  # before this last share of the warm-up, a fleet is far below its full load
_LABEL = "Finding the highest load"


def capacities_per_hour(
    trials: Trials, variants: Sequence[Variant], unlimited: Sequence[Service]
) -> list[float]:
    """For each variant, find the arrival rate that would just use up its tightest limit."""
    found = [free.capacity_per_hour(v.limits) for v, free in zip(variants, unlimited, strict=True)]
    load = unlimited[0].load
    if load.work(trials.experiment) * trials.fleet.replications >= _MOST_WORK:
        return found
    # A small fleet is a poor sample, and its sessions find the prefix cached less often.
    rows = np.flatnonzero(np.isfinite(found)).tolist()
    busy = [
        Trial(without_limits(variants[row]), trials.sized(load, found[row], _MOST_WORK / 2))
        for row in rows
    ]
    for row, free in zip(rows, trials.measure_roughly(busy, _LABEL), strict=True):
        if np.isfinite(capacity := free.capacity_per_hour(variants[row].limits)):
            found[row] = capacity
    return found


def _search(experiment: Experiment, task: tuple[Trial, int, float]) -> float:
    """Step away from the trial's load, ever faster, until the answer is enclosed. Then bisect."""
    (variant, load), replication, capacity = task
    fleet, rate = experiment.traffic, load.per_hour
    assert rate
    # Each replication tries other rates, so that the interval covers the search's error.
    offset = _PRECISION * ((replication + 0.5) / fleet.replications - 0.5)
    # It starts near enough to the capacity that, if this rate holds, the search is over.
    rate = min(rate * (1 + offset), capacity * (1 - 0.75 * _PRECISION + offset / 2))
    low, high = 0.0, capacity
    # Steps are shares of the rate: twice just under the precision, and then doubling.
    steps = (0.99 * _PRECISION * 2 ** max(number - 1, 0) for number in count())
    while high - low > _PRECISION * high and high > _LOWEST_SHARE * capacity:
        tried = replace(load, per_hour=rate).within(experiment, _MOST_WORK)
        first_id = replication * (MAX_SESSIONS // 1000)
        stats = replicate(experiment, (Trial(variant, tried), replication, first_id))
        step = next(steps)
        if Service(fleet, tried, variant.limits, [stats]).holds:
            low, rate = rate, min(rate * (1 + step), (rate + high) / 2)
        else:
            high, rate = rate, max(rate * (1 - step), (rate + low) / 2)
    return (low + high) / 2 if low else 0.0


def highest_rates(
    trials: Trials, variants: Sequence[Variant], capacities: Sequence[float], load: Load
) -> list[Array]:
    """For each variant and replication, find the highest arrival rate within `max_wait`."""
    fleet, planned = trials.fleet, load.per_hour or np.inf
    load = replace(load, limited_from_s=-_LIMITED_WARMUP * load.warmup_s)
    rows = np.flatnonzero(np.isfinite(capacities)).tolist()

    def task(row: int, replication: int, guess: float) -> tuple[Trial, int, float]:
        guessed = trials.sized(load, max(guess, _LOWEST_SHARE * capacities[row]), _MOST_WORK)
        return Trial(variants[row], guessed), replication, capacities[row]

    # The first replication's answer is the guess for the others.
    tasks = [task(row, 0, capacities[row] / peak_hour_factor(fleet)) for row in rows]
    rates = {
        row: [rate] for row, rate in zip(rows, trials.map(_search, tasks, _LABEL), strict=True)
    }
    later = []
    for row, (first,) in rates.items():
        replications = trials.few_replications if first >= REMOTE * planned else fleet.replications
        later += [(row, number, first) for number in range(1, replications)]
    found = trials.map(_search, [task(*each) for each in later], _LABEL)
    for (row, _, _), rate in zip(later, found, strict=True):
        rates[row].append(rate)
    return [np.array(rates.get(row, [np.inf])) for row in range(len(variants))]


def estimate_of(rates: Array) -> Estimate:
    """Average the replications. Even if they agree, the interval is as wide as the search's."""
    if not np.isfinite(rates).all():
        return Estimate(np.inf, np.inf, np.inf)
    value, low, high = mean_of_replications(rates)
    least = value * _PRECISION / 2
    return Estimate(
        value, float(np.minimum(low, value - least)), float(np.maximum(high, value + least))
    )
