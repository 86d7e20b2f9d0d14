"""Setting up the rate limits that a fleet shares, and reading what was measured."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np

from sim.engine.drivers.rules import Rules
from sim.kernel import records
from sim.kernel.records import Array, Traffic, record, stack
from sim.models.quotas import Quota
from sim.models.tiers import Limits

NO_LIMITS = Limits.model_construct()

_NO_LIMIT = 1e18
_LONGEST_RECORD_S = 31 * 86400
_SHORTEST_MOMENT_S = 5


@dataclass(frozen=True)
class Sharing:
    """The limits that a fleet shares. Waits are measured from time 0 to `measured_s`."""

    limits: Sequence[Limits]  # for each pool of models
    measured_s: float
    max_retries: int | None = None  # with None, requests queue instead of getting a 429
    scale: float = 1.0  # the share of the whole fleet that is simulated
    warmup_s: float = 0.0
    most_moments: int = 0  # the most spans of time in which to record use, for `Moments`
    limited_from_s: float | None = None  # the limits apply only from then to `measured_s`


@dataclass(frozen=True)
class Moments:
    """What a fleet with no limits took from each bucket, every few seconds from start to end."""

    uses: Array  # by pool and moment; the last moment also holds all that came later
    length_s: float

    def fit(self, limits: Sequence[Limits], quotas: Iterable[Quota]) -> bool:
        """Say whether no request would have waited under these limits, so that nothing changes."""
        for uses, pool in zip(self.uses, map(_pool, limits, quotas), strict=True):
            for name in records.MOMENT.names or ():
                bucket = pool[name][0]
                refill = bucket["per_s"] * self.length_s
                owed = np.cumsum(np.concatenate([[0], uses[name] - refill]))
                # A run of requests may get no refill from its first and last moments.
                if (owed - np.minimum.accumulate(owed)).max() + 2 * refill > bucket["capacity"]:
                    return False
        return True


def _bucket(per_minute: float | None, burst_s: float) -> Array:
    per_s = (per_minute or _NO_LIMIT) / 60
    return record(records.BUCKET, per_s=per_s, capacity=per_s * burst_s, level=per_s * burst_s)


def _pool(limits: Limits, quota: Quota) -> Array:
    return record(
        records.POOL,
        updated_s=-1e9,
        limited=any((limits.rpm, limits.itpm, limits.otpm, limits.tpm)),
        requests=_bucket(limits.rpm, min(limits.burst, quota.rpm_burst or limits.burst)),
        input=_bucket(limits.itpm, limits.burst),
        output=_bucket(limits.otpm, limits.burst),
        total=_bucket(limits.tpm, limits.burst),
    )


def _quota(quota: Quota) -> Array:
    return record(
        records.QUOTA,
        **{name: value for name, value in quota._asdict().items() if name.endswith("_weight")},
        reserved_tokens=quota.reserved_tokens,
        reserves_input=quota.reserves == "itpm",
        reserves_total=quota.reserves == "tpm",
        reserves_larger=quota.reservation == "larger",
        reserves_reads=quota.reserves_reads,
        refunds=quota.refunds and quota.reserves != "off",
        rejected_uses_requests="rpm" in quota.charges_rejected,
        rejected_uses_total="tpm" in quota.charges_rejected,
    )


def _is_unordered(pools: Array, quotas: Array) -> bool:
    return not (pools["limited"].any() or quotas["refunds"].any())


def set_limited(traffic: Traffic, limited: Array) -> None:
    """Switch each pool's limits on or off. Its buckets are full when they first come on."""
    traffic.pools["limited"] = limited
    traffic.scheduler["unordered"] = _is_unordered(traffic.pools, traffic.quotas)


def new_traffic(sharing: Sharing, rules: Rules, sessions: int) -> Traffic:
    # A session waits for each response, so it is owed at most one refund in a pool.
    most_refunds = sessions if any(quota.refunds for quota in rules.quotas) else 0
    minutes = ceil(min(sharing.measured_s, _LONGEST_RECORD_S) / 60)
    scheduler = record(records.SCHEDULER, measure_to_s=sharing.measured_s)
    if sharing.max_retries is not None:
        scheduler["retries"], scheduler["max_retries"] = True, sharing.max_retries
    pools = stack(records.POOL, map(_pool, sharing.limits, rules.pools.values()))
    quotas = stack(records.QUOTA, map(_quota, rules.quotas))
    scheduler["unordered"] = _is_unordered(pools, quotas)
    moments = 0
    if scheduler["unordered"] and sharing.most_moments:
        span_s = 2 * sharing.warmup_s + sharing.measured_s + 3600  # the last sessions end late
        moments = min(ceil(span_s / _SHORTEST_MOMENT_S), sharing.most_moments)
        scheduler["moments_from_s"] = -sharing.warmup_s
        scheduler["moments_per_s"] = moments / span_s
    return Traffic(
        scheduler=scheduler,
        heap=np.zeros(2 * sessions + 2, records.TICKET),  # each may also hold a cancelled ticket
        pools=pools,
        minutes=np.zeros((len(sharing.limits), minutes), records.MINUTE),
        moments=np.zeros((len(sharing.limits), moments), records.MOMENT),
        waits=np.zeros(records.WAIT_BINS, np.int64),
        quotas=quotas,
        refunds=np.zeros((len(sharing.limits), most_refunds + 1), records.TICKET),
    )


def moments_of(traffic: Traffic) -> Moments | None:
    per_s = float(traffic.scheduler[0]["moments_per_s"])
    return Moments(traffic.moments, 1 / per_s) if per_s else None


def wait_quantile_s(waits: Array, share: float) -> float:
    """Read a quantile from the histogram of waits. It is right to within 0.4%."""
    place = int(np.searchsorted(np.cumsum(waits), share * waits.sum()))
    if place == 0:
        return 0.0
    return records.SHORTEST_WAIT_S * np.exp((place - 0.5) / records.WAIT_BINS_PER_E)
