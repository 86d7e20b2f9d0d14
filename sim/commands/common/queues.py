"""Combining a fleet's replications: is it stable, how long are its waits, how full its limits?"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.commands.common.statistics import UNKNOWN, Estimate, mean_of_replications
from sim.engine.comparison import Comparison
from sim.engine.experiment import Variant
from sim.engine.replication import BUCKETS, Load, ReplicationStats, allowances
from sim.models.tiers import RATE_LIMITS, Limits
from sim.scenario.fleet import Fleet

TOLERATED_FAILURES = 0.01
_COLLAPSED = 1.25  # one replication this far over a limit has collapsed, whatever the others did


def _held(minutes: Array, *buckets: str) -> Array:
    """Return, by pool and minute, the most that was reserved at once and later refunded."""
    fields = [f"{name}_held" for name in buckets if name in ("input", "total")]
    return sum((minutes[name] for name in fields), np.zeros(minutes.shape))


def sessions_per_month(fleet: Fleet, per_hour: float | None) -> float:
    if per_hour is None:
        return (fleet.arrivals.burst or 0) * fleet.runs_per_month
    return per_hour * fleet.hours_per_month


@dataclass(frozen=True)
class Service:
    """The results of a fleet under one set of limits."""

    fleet: Fleet
    load: Load
    limits: Sequence[Limits]
    replications: Sequence[ReplicationStats]

    def each(self, name: str) -> Array:
        return np.array([getattr(stats, name) for stats in self.replications])

    @property
    def demand(self) -> Array:
        """The mean use in a minute, by replication, pool and limit."""
        per_hour = self.load.per_hour
        if per_hour is None:
            length_s = self.each("last_end_s").clip(60)[:, None, None]
            per_hour = 3600 * (self.fleet.arrivals.burst or 0) / length_s
        unfinished = 1 - self.each("rate_limited_share").clip(max=0.99)[:, None, None]
        return self.each("demand") * per_hour / 60 / unfinished

    def utilisation(self, limits: Sequence[Limits] | None = None) -> Array:
        """Return the share of each limit that is used, in the pool that uses the most."""
        return (self.demand.mean(axis=0) / allowances(limits or self.limits)).max(axis=0)

    def capacity_per_hour(self, limits: Sequence[Limits]) -> float:
        """The arrival rate that would just use up the tightest of these limits."""
        with np.errstate(divide="ignore"):
            return float((60 * allowances(limits) / self.each("demand").mean(axis=0)).min())

    @property
    def stable(self) -> bool:
        """Whether the arriving work fits the limits, counting the rewrites of expired caches."""
        worst = (self.demand / allowances(self.limits)).max()
        return self.load.per_hour is None or bool(
            self.utilisation().max() < 1 and worst < _COLLAPSED
        )

    def wait_s(self, which: str) -> Estimate:
        return mean_of_replications(self.each(f"wait_{which}_s")) if self.stable else UNKNOWN

    def per_call(self, name: str) -> float:
        """Return one of the counts in `ReplicationStats`, as a share of all requests."""
        return float(self.each(name).sum() / max(self.each("calls").sum(), 1))

    @property
    def holds(self) -> bool:
        """Whether the limits are enough: few sessions fail, and waits keep within `max_wait`."""
        few_fail = self.each("rate_limited_share").mean() <= TOLERATED_FAILURES
        return bool(
            self.stable and few_fail and self.each("wait_p95_s").mean() <= self.fleet.max_wait
        )

    @property
    def peaks(self) -> Array:
        """By pool and limit, the busiest minute of any replication, with what it had reserved."""
        peaks = [
            [(stats.minutes[name] + _held(stats.minutes, name)).max(axis=1) for name in BUCKETS]
            for stats in self.replications
        ]
        return np.max(peaks, axis=0).T

    @property
    def sessions_per_month(self) -> float:
        return sessions_per_month(self.fleet, self.load.per_hour)

    @property
    def monthly_cost_usd(self) -> Estimate:
        costs = self.each("session_cost_usd")
        return mean_of_replications(costs[~np.isnan(costs)] * self.sessions_per_month)


def service_of(comparison: Comparison, row: int) -> Service:
    assert comparison.load
    fleet, limits = comparison.experiment.traffic, comparison.variants[row].limits
    return Service(fleet, comparison.load, limits, comparison.replications[row])


def with_interval(stem: str, unit: str, estimate: Estimate) -> dict[str, float]:
    names = (f"{stem}{unit}", f"{stem}_ci_low{unit}", f"{stem}_ci_high{unit}")
    return dict(zip(names, estimate, strict=True))


def by_limit(column: str, values: Iterable[Any]) -> dict[str, Any]:
    """Name a value for each rate limit. In `column`, `{}` stands for the limit's name."""
    return dict(zip(map(column.format, RATE_LIMITS), values, strict=True))


def _limit_names(variant: Variant) -> str:
    """Name the limits that its platforms have, and any other that the scenario gives."""
    usual = {name for quota in variant.rules.quotas for name in quota.limits}
    given = {name for name in RATE_LIMITS for each in variant.limits if getattr(each, name)}
    return " ".join(name for name in RATE_LIMITS if name in usual | given)


def queue_columns(comparison: Comparison, row: int) -> dict[str, Any]:
    service = service_of(comparison, row)
    return {
        "stable": service.stable,
        **with_interval("queue_mean", "_s", service.wait_s("mean")),
        **with_interval("queue_p95", "_s", service.wait_s("p95")),
        **with_interval("monthly_cost", "_usd", service.monthly_cost_usd),
        **by_limit("{}_use_share", service.utilisation()),
        **by_limit("peak_{}", service.peaks.max(axis=0)),
        "peak_reserved_tokens": max(
            _held(stats.minutes, *BUCKETS).max(initial=0) for stats in service.replications
        ),
        "platform": comparison.variants[row].platform,
        "rate_limits": _limit_names(comparison.variants[row]),
        "in_flight_mean": np.mean([stats.in_flight.mean() for stats in service.replications]),
        "rate_limited_share": service.each("rate_limited_share").mean(),
        "rejections_per_call": service.per_call("rejections"),
        "expired_waiting_share": service.per_call("expired_waiting"),
        "oversized_calls": int(service.each("oversized").sum()),
        **({} if service.load.per_hour else {"makespan_s": service.each("last_end_s").mean()}),
    }


def timeline_table(comparison: Comparison) -> pd.DataFrame:
    """Tabulate the first replication by minute.

    The use of each limit is that of its fullest pool, with the most that it had reserved at once.
    """
    frames = []
    for variant, (stats, *_) in zip(comparison.variants, comparison.replications, strict=True):
        minutes, allowed = stats.minutes, allowances(variant.limits)
        columns: dict[str, Any] = {**variant.labels, "minute": np.arange(minutes.shape[1])}
        for index, (name, bucket) in enumerate(zip(RATE_LIMITS, BUCKETS, strict=True)):
            columns[name] = minutes[bucket].sum(axis=0)
            taken = minutes[bucket] + _held(minutes, bucket)
            use = (taken / allowed[:, index, None]).max(axis=0)
            columns[f"{name}_use_share"] = use if np.isfinite(allowed[:, index]).any() else np.nan
        requests = minutes["requests"].sum(axis=0)
        columns["queue_mean_s"] = minutes["wait_s"].sum(axis=0) / requests.clip(1e-9)
        frames.append(pd.DataFrame({**columns, "in_flight": stats.in_flight}))
    return pd.concat(frames, ignore_index=True)
