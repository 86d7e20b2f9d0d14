"""Finding the tier that a load needs, and the highest load that some limits can carry."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np

from sim.base.workers import Workers
from sim.commands.common.queues import Service, by_limit
from sim.engine.comparison import seconds_for
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import (
    NO_LIMITS,
    Load,
    ReplicationStats,
    allowances,
    arrivals_s,
    known_limits,
    play_replication,
)
from sim.models.tiers import Limits, spend_cap_usd, tier_names
from sim.scenario.schema import MAX_SESSIONS

CUSTOM = "custom"
NO_CAP = ""  # the tier for spend, on a platform whose caps we do not know
MOST_WORK = 3e6  # requests in a replication; a larger fleet is simulated to scale
_RATE_PRECISION = 0.03


class Trial(NamedTuple):
    """A variant, with its limits set, under a load."""

    variant: Variant
    load: Load


def _read(experiment: Experiment, task: tuple[Trial, int, int]) -> ReplicationStats:
    (variant, load), replication, first_id = task
    ids = first_id + np.arange(len(arrivals_s(experiment, load, replication)))
    return play_replication(experiment, variant, load, replication, ids)[3]


def _highest_rate(experiment: Experiment, task: tuple[Trial, int]) -> float:
    """Find by bisection the highest arrival rate that the limits carry, up to the load's own."""
    (variant, load), replication = task
    assert load.per_hour
    # Each replication starts at another rate, so that the interval covers the bisection's error.
    first = 0.88 + 0.06 * (replication + 0.5) / experiment.traffic.replications
    low, high, rate = 0.0, load.per_hour, first * load.per_hour
    while high - low > _RATE_PRECISION * high and high > 1e-3 * load.per_hour:
        tried = replace(load, per_hour=rate).within(experiment, MOST_WORK / 2)
        stats = _read(
            experiment, (Trial(variant, tried), replication, replication * (MAX_SESSIONS // 1000))
        )
        holds = Service(experiment.traffic, tried, variant.limits, [stats]).holds
        low, high = (rate, high) if holds else (low, rate)
        rate = (low + high) / 2
    return (low + high) / 2 if low else 0.0


def rounded_up(value: float) -> float:
    step = 10 ** max(floor(log10(max(value, 1))) - 1, 0)
    return max(ceil(value / step) * step, 1)


def published(variant: Variant) -> dict[str, list[Limits]]:
    """The tiers whose limits are known for every pool that the variant uses."""
    found = {tier: known_limits(variant, tier) for tier in tier_names()}
    return {tier: list(filter(None, limits)) for tier, limits in found.items() if all(limits)}


def tier_rank(tier: str) -> int:
    return [NO_CAP, *tier_names(), CUSTOM].index(tier)


def highest_cap_usd(variant: Variant) -> float:
    return max(map(spend_cap_usd, tier_names(variant.platform)), default=np.inf)


def spend_tier(variant: Variant, monthly_usd: float) -> str:
    if highest_cap_usd(variant) == np.inf:
        return NO_CAP
    tiers = tier_names(variant.platform)
    return next((tier for tier in tiers if monthly_usd <= spend_cap_usd(tier)), CUSTOM)


@dataclass(frozen=True)
class Need:
    """The tier that a variant needs at a load."""

    variant: Variant
    unlimited: Service
    rate_tier: str
    spend_tier: str

    @property
    def tier(self) -> str:
        return max(self.rate_tier, self.spend_tier, key=tier_rank)

    @property
    def asked(self) -> list[Limits]:
        """The limits to ask for in each pool: enough for its busiest minute."""
        asked = []
        for quota, peaks in zip(
            self.variant.rules.pools.values(), self.unlimited.peaks, strict=True
        ):
            enough = by_limit("{}", map(rounded_up, peaks))
            asked.append(Limits(**{name: enough[name] for name in quota.limits}))
        return asked

    @property
    def ask_columns(self) -> dict[str, float]:
        """The highest of each limit to ask for, or NaN where the platform has no such limit."""
        asked = allowances(self.asked)
        return by_limit("ask_{}", np.fmax.reduce(np.where(np.isfinite(asked), asked, np.nan)))

    @property
    def limits(self) -> list[Limits]:
        """The limits to simulate.

        If only the spend needs a custom tier, they are the highest tier's.
        """
        tiers = published(self.variant)
        if self.rate_tier == CUSTOM:
            return self.asked
        return tiers.get(self.tier, list(tiers.values())[-1])

    def capacity_per_hour(self, limits: Sequence[Limits]) -> float:
        """The arrival rate that would just use up the tightest limit."""
        demand = self.unlimited.each("demand").mean(axis=0)
        with np.errstate(divide="ignore"):
            return float((60 * allowances(limits) / demand).min())


class Planner:
    def __init__(self, experiment: Experiment, workers: Workers) -> None:
        self.experiment, self.fleet, self.workers = experiment, experiment.traffic, workers

    def sized(self, load: Load, per_hour: float | None) -> Load:
        return replace(load, per_hour=per_hour).within(self.experiment, MOST_WORK)

    def _seconds(self, loads: Sequence[Load]) -> float:
        requests = sum(min(load.work(self.experiment), MOST_WORK) for load in loads)
        return seconds_for(requests, runs_ahead=False)

    def measure(self, trials: Sequence[Trial], label: str, replications: int = 0) -> list[Service]:
        count, tasks = min(replications or self.fleet.replications, self.fleet.replications), []
        for trial in trials:
            sizes = [
                len(arrivals_s(self.experiment, trial.load, number)) for number in range(count)
            ]
            tasks += [(trial, number, sum(sizes[:number])) for number in range(count)]
        seconds = self._seconds([trial.load for trial, _, _ in tasks])
        readings = list(
            self.workers.map(_read, self.experiment, tasks, label, seconds, compiled=False)
        )
        return [
            Service(self.fleet, load, variant.limits, readings[index * count : (index + 1) * count])
            for index, (variant, load) in enumerate(trials)
        ]

    def needs(self, variants: Sequence[Variant], load: Load, replications: int = 0) -> list[Need]:
        free = [Trial(replace(v, limits=[NO_LIMITS] * len(v.rules.pools)), load) for v in variants]
        unlimited = self.measure(free, "Measuring demand", replications)
        tiers, rate_tiers = [published(variant) for variant in variants], [CUSTOM] * len(variants)
        for tier in [name for name in tier_names() if any(name in known for known in tiers)]:
            # Limits that the average demand already exceeds need no simulation.
            rows = [
                row for row, known in enumerate(tiers)
                if rate_tiers[row] == CUSTOM and tier in known
                and (load.per_hour is None or unlimited[row].utilisation(known[tier]).max() < 1)
            ]  # fmt: skip
            trials = [Trial(replace(variants[row], limits=tiers[row][tier]), load) for row in rows]
            for row, service in zip(
                rows, self.measure(trials, f"Trying {tier}", replications), strict=True
            ):
                rate_tiers[row] = tier if service.holds else CUSTOM
        return [
            Need(variant, service, rate_tier, spend_tier(variant, service.monthly_cost_usd.value))
            for variant, service, rate_tier in zip(variants, unlimited, rate_tiers, strict=True)
        ]

    def highest_rates(
        self, variants: Sequence[Variant], capacities: Sequence[float], load: Load
    ) -> list[np.ndarray]:
        """For each variant and replication, find the highest arrival rate within `max_wait`."""
        count = self.fleet.replications
        tasks = [
            (Trial(variant, replace(load, per_hour=capacity)), number)
            for variant, capacity in zip(variants, capacities, strict=True)
            for number in range(count * bool(np.isfinite(capacity)))
        ]
        seconds = 2 * self._seconds([trial.load for trial, _ in tasks])
        label = "Finding the highest load"
        rates = list(self.workers.map(_highest_rate, self.experiment, tasks, label, seconds, False))
        found = iter(rates)
        return [
            np.array([next(found) if np.isfinite(each) else np.inf for _ in range(count)])
            for each in capacities
        ]
