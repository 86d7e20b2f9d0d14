"""Running one replication of a fleet, and measuring its waits and its use of each limit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sim.base.errors import Problem
from sim.base.formats import series
from sim.engine.arrivals import arrival_times_s
from sim.engine.drivers.independent import play
from sim.engine.drivers.interleaved import Interleaved
from sim.engine.drivers.limits import NO_LIMITS, Moments, Sharing, moments_of, wait_quantile_s
from sim.engine.drivers.memory import new_rows
from sim.engine.experiment import Experiment, Variant
from sim.kernel.codes import NONE, RATE_LIMITED
from sim.kernel.records import Array, Rows, copied
from sim.models.tiers import BATCH_POOL, RATE_LIMITS, Limits, tier_limits, tier_names
from sim.scenario.fleet import DAY_S, Fleet
from sim.scenario.schema import MAX_SESSIONS
from sim.workload.script import Script, drawn_among, joined

BUCKETS = ("requests", "input", "output", "total")  # in the order of RATE_LIMITS

_EXAMPLE_LIMITS = {"rpm": "4000", "itpm": "2M", "otpm": "400k", "tpm": "2M"}
_FIRST_WARMUP_ID = 10**10
_MOST_MOMENTS = 120_000  # over all replications, which are all kept in memory
_STEADY_WITHIN = 0.01
_WARMUP_CHOICES_S = [3600.0 * hours for hours in (1 / 6, 0.5, 1, 2, 3, 4, 6, 8, 12, 16, 24, 36, 48)]
_SESSION_WEIGHT = 4  # a session's state takes about as much memory as this many requests


@dataclass(frozen=True)
class Load:
    """The traffic of a fleet: `per_hour` arrivals, or with None the scenario's burst.

    A fleet that is too large to simulate is run with arrivals and limits both multiplied by
    `scale`.
    """

    per_hour: float | None
    warmup_s: float = 0.0
    scale: float = 1.0
    limited_from_s: float | None = None  # if given, limits apply from then until measuring ends

    def work(self, experiment: Experiment) -> float:
        """Estimate the number of requests in one replication."""
        fleet = experiment.traffic
        hours = (self.warmup_s + fleet.measured_s) / 3600
        sessions: float = fleet.arrivals.burst or 0
        if self.per_hour is not None:
            sessions = self.per_hour * self.scale * hours
        return float(sessions * (experiment.mean_steps + _SESSION_WEIGHT))

    def within(self, experiment: Experiment, most_work: float) -> "Load":
        """Return this load, scaled down to `most_work` requests. A burst is never scaled."""
        whole = replace(self, scale=1.0)
        if self.per_hour is None:
            return whole
        return replace(self, scale=min(most_work / whole.work(experiment), 1.0))


@dataclass(frozen=True)
class ReplicationStats:
    """What one replication measured, scaled back up to the whole fleet."""

    session_cost_usd: float
    rate_limited_share: float
    demand: Array  # by pool and limit, for one session
    wait_mean_s: float
    wait_p95_s: float
    calls: int
    oversized: int
    rejections: int
    expired_waiting: int
    minutes: Array  # by pool and minute
    in_flight: Array  # by minute
    last_end_s: float
    moments: Moments | None  # not scaled up


def known_limits(variant: Variant, given: str | Limits | None) -> list[Limits | None]:
    """Return each pool's limits, or None where they are not published. Batches have no limits."""
    found = []
    for pool, quota in variant.rules.pools.items():
        if isinstance(given, str):
            limits = tier_limits(quota.platform, given, pool)
        else:
            limits = given or NO_LIMITS
        found.append(NO_LIMITS if limits and pool.endswith(BATCH_POOL) else limits)
    return found


def limits_by_pool(variant: Variant, given: str | Limits | None) -> list[Limits]:
    found = known_limits(variant, given)
    for quota, limits in zip(variant.rules.pools.values(), found, strict=True):
        if limits is None:
            tiers = tier_names(quota.platform)
            problem = f"no {given} tier limits are published for {quota.pool}"
            if given not in tiers:
                problem = f"{given!r} is not a tier of {quota.title}"
                if tiers:
                    problem += f", which has {series(tiers)}"
            example = ", ".join(f"{name}: {_EXAMPLE_LIMITS[name]}" for name in quota.limits)
            advice = f"Give your organisation's limits, as in `limits: {{{example}}}`."
            raise Problem(f"{problem}. {advice}", "fleet", "limits")
    return list(filter(None, found))


def allowances(limits: Sequence[Limits]) -> Array:
    """Return what each limit allows in a minute, with a row for each pool."""
    return np.array([[getattr(each, name) or np.inf for name in RATE_LIMITS] for each in limits])


def _scaled(limits: Limits, scale: float) -> Limits:
    given = {name: getattr(limits, name) for name in RATE_LIMITS}
    return limits.model_copy(update={name: value * scale for name, value in given.items() if value})


def never_waits(variant: Variant, load: Load, unlimited: Sequence[ReplicationStats]) -> bool:
    """Say whether a variant's limits are sure to change nothing in these runs with no limits."""
    limits, quotas = [_scaled(each, load.scale) for each in variant.limits], variant.rules.pools
    return all(each.moments and each.moments.fit(limits, quotas.values()) for each in unlimited)


def warmup_s(experiment: Experiment, fleet: Fleet) -> float:
    """Choose a warm-up so long that sessions begun before it would add under 1% of requests."""
    if fleet.warmup is not None:
        return fleet.warmup
    ids = np.arange(int(np.clip(200_000 / experiment.mean_steps, 10, 2000)))
    script, slots = _script(experiment, experiment.variants[0], ids)
    totals = play(experiment.variants[0].rules, script)["total"][slots]
    for choice_s in _WARMUP_CHOICES_S:
        late = 1 - choice_s / np.maximum(totals["duration_s"], choice_s)
        if (late * totals["requests"]).sum() <= _STEADY_WITHIN * totals["requests"].sum():
            break
    return choice_s


def arrivals_s(
    experiment: Experiment, load: Load, replication: int, warming: bool = False
) -> Array:
    """Draw arrival times. Warm-up times go back from 0, so a longer warm-up only adds sessions."""
    fleet = experiment.traffic
    if load.per_hour is None:
        return np.zeros(0 if warming else fleet.arrivals.burst or 0)
    rng = np.random.default_rng([experiment.scenario.seed, replication, warming])
    day, rate = fleet.arrivals.by_hour or [1.0] * int(DAY_S // 3600), load.per_hour * load.scale
    if warming:
        return -arrival_times_s(rng, rate, day[::-1], load.warmup_s)
    return arrival_times_s(rng, rate, day, fleet.measured_s)


def member_of(experiment: Experiment, ids: Array) -> Array:
    """Which of the mixed scenarios each session belongs to."""
    if not experiment.others:
        return np.zeros(len(ids), np.int64)
    return drawn_among(ids, experiment.shares, experiment.scenario.seed)


def _script(experiment: Experiment, variant: Variant, ids: Array) -> tuple[Script, Array]:
    """Return the script of these sessions, and the slot (the position in it) of each."""
    members, scripts = member_of(experiment, ids), []
    for index, member in enumerate((experiment, *experiment.others)):
        shape = variant.shapes[index]
        script = member.population.scripts(ids[members == index], {shape})[shape]
        spans = copied(script.spans)
        spans["setup"] += variant.first_setups[index]
        scripts.append(replace(script, spans=spans))
    whole = joined(scripts)
    slots = np.empty(len(ids), np.int64)
    slots[np.argsort(members, kind="stable")] = np.flatnonzero(whole.parent_slots == NONE)
    return whole, slots


def _measure(fleet: Interleaved, slots: Array, measured: Array, load: Load) -> ReplicationStats:
    states, traffic, scheduler = fleet.states, fleet.traffic, fleet.traffic.scheduler[0]
    counted = np.isin(fleet.script.parent_slots, measured)  # the measured sessions' sub-agents
    counted[measured] = True
    cost = (states["total"]["cost_usd"] + states["total"]["unlogged_usd"])[counted].sum()
    rejected = np.flatnonzero(states["outcome"] == RATE_LIMITED)
    failed = np.isin(measured, [*rejected, *fleet.script.parent_slots[rejected]])
    last_end_s = float(states["ended_s"][measured].max(initial=0))
    minutes = traffic.minutes if load.per_hour else traffic.minutes[:, : int(last_end_s // 60) + 1]
    minutes = (minutes.copy().view(np.float64) / load.scale).view(minutes.dtype)
    ticks_s = (np.arange(minutes.shape[1]) + 0.5) * 60
    begun, ended = (
        np.searchsorted(np.sort(states[name][slots]), ticks_s) for name in ("arrival_s", "ended_s")
    )
    demand = np.column_stack([traffic.pools[name]["demand"] for name in BUCKETS])
    return ReplicationStats(
        session_cost_usd=float(cost) / len(measured) if len(measured) else np.nan,
        rate_limited_share=float(failed.mean()) if len(measured) else 0.0,
        demand=demand / max(len(slots), 1),
        wait_mean_s=float(scheduler["wait_s"] / max(scheduler["calls"], 1)),
        wait_p95_s=float(wait_quantile_s(traffic.waits, 0.95)),
        calls=int(scheduler["calls"]),
        oversized=int(scheduler["oversized"]),
        rejections=int(scheduler["rejections"]),
        expired_waiting=int(scheduler["expired_waiting"]),
        minutes=minutes,
        in_flight=(begun - ended) / load.scale,
        last_end_s=last_end_s,
        moments=moments_of(traffic),
    )


def play_replication(
    experiment: Experiment,
    variant: Variant,
    load: Load,
    replication: int,
    ids: Array,
    rows: Rows | None = None,
    wanted: range | None = None,
) -> tuple[Script, Array, Array, ReplicationStats]:
    """Return the script, the final states, the slots of the sessions `ids`, and the stats."""
    settings = experiment.traffic
    early_s = arrivals_s(experiment, load, replication, warming=True)[::-1]
    early_ids = _FIRST_WARMUP_ID + replication * MAX_SESSIONS + np.arange(len(early_s))[::-1]
    script, slots = _script(experiment, variant, np.concatenate([early_ids, ids]))
    measured = slots[len(early_s) :]
    sharing = Sharing(
        [_scaled(limits, load.scale) for limits in variant.limits],
        settings.measured_s if load.per_hour else np.inf,
        settings.max_retries if settings.on_limit == "retry" else None,
        scale=load.scale,
        warmup_s=load.warmup_s,
        most_moments=_MOST_MOMENTS // settings.replications if load.per_hour else 0,
        limited_from_s=load.limited_from_s,
    )
    fleet = Interleaved(variant.rules, script, rows or new_rows(), sharing)
    if wanted is not None:
        recorded = measured[(ids >= wanted.start) & (ids < wanted.stop)]
        fleet.states["unrecorded"] = ~np.isin(script.parent_slots, recorded)
        fleet.states["unrecorded"][recorded] = False
    times_s = np.concatenate([early_s, arrivals_s(experiment, load, replication)])
    states = fleet.run(slots, times_s, None if load.per_hour else settings.arrivals.concurrency)
    return script, states, measured, _measure(fleet, slots, measured, load)


def replication_ids(experiment: Experiment, load: Load) -> list[Array]:
    """Number each replication's sessions. Each is the same session as that number in `run`."""
    fleet = experiment.traffic
    counts = [
        len(arrivals_s(experiment, load, replication)) for replication in range(fleet.replications)
    ]
    if not 0 < sum(counts) <= MAX_SESSIONS:
        raise Problem(
            f"{sum(counts):,} sessions arrive in all replications, and the range is 1 to "
            f"{MAX_SESSIONS:,}. Change the arrivals, `duration` or `replications`.",
            "fleet",
        )
    return np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])
