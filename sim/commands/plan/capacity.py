"""Finding the tier that a load needs."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import compress
from math import ceil, floor, log10

import numpy as np

from sim.commands.common.queues import Service, by_limit
from sim.commands.common.response import peak_hour_factor
from sim.commands.plan.trials import Trial, Trials, without_limits
from sim.engine.experiment import Variant
from sim.engine.replication import Load, allowances, known_limits, never_waits
from sim.models.tiers import Limits, spend_cap_usd, tier_names

CUSTOM = "custom"
NO_CAP = ""  # the tier for spend, on a platform whose caps we do not know
# A tier is ruled out early if the busiest hour overloads it, and a small fleet waits far too long.
_OVERLOADED = 1.2  # times what the tier allows
_FAR_TOO_LONG = 10  # times `max_wait`, or times _SHORT_WAIT_S if that is longer
_SHORT_WAIT_S = 10
_PROBE_WORK = 2e5  # requests in the small fleet


def rounded_up(value: float) -> float:
    """Round up to two significant figures."""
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
        """The limits to simulate. If only the spend needs a custom tier, the highest tier's."""
        tiers = published(self.variant)
        if self.rate_tier == CUSTOM:
            return self.asked
        return tiers.get(self.tier, list(tiers.values())[-1])


def _are_swamped(trials: Trials, tried: Sequence[Trial]) -> list[bool]:
    """Say whether a small fleet waits far too long. A full one would be slow to show the same."""
    small = [
        Trial(variant, trials.sized(load, load.per_hour, _PROBE_WORK)) for variant, load in tried
    ]
    far_s = _FAR_TOO_LONG * max(trials.fleet.max_wait, _SHORT_WAIT_S)
    services = trials.measure_roughly(small, "Trying the busiest hours")
    return [bool(service.each("wait_p95_s").min() > far_s) for service in services]


def needs(
    trials: Trials, variants: Sequence[Variant], load: Load, roughly: bool = False
) -> list[Need]:
    """Find the tier that each variant needs."""
    measure = trials.measure_roughly if roughly else trials.measure
    unlimited = measure(
        [Trial(without_limits(each), load) for each in variants], "Measuring demand"
    )
    tiers, rate_tiers = [published(variant) for variant in variants], [CUSTOM] * len(variants)
    for tier in tier_names():
        tried, overloaded = {}, []
        for row, (variant, free) in enumerate(zip(variants, unlimited, strict=True)):
            if rate_tiers[row] != CUSTOM or not (limits := tiers[row].get(tier)):
                continue
            use = free.utilisation(limits).max() if load.per_hour else 0
            if use >= 1:  # the average demand already exceeds them
                continue
            if never_waits(limited := replace(variant, limits=limits), load, free.replications):
                rate_tiers[row] = tier
                continue
            tried[row] = Trial(limited, load)
            if use * peak_hour_factor(trials.fleet) > _OVERLOADED:
                overloaded.append(row)
        for row in compress(overloaded, _are_swamped(trials, [tried[row] for row in overloaded])):
            del tried[row]
        for row, service in zip(tried, measure([*tried.values()], f"Trying {tier}"), strict=True):
            rate_tiers[row] = tier if service.holds else CUSTOM
    return [
        Need(variant, service, rate_tier, spend_tier(variant, service.monthly_cost_usd.value))
        for variant, service, rate_tier in zip(variants, unlimited, rate_tiers, strict=True)
    ]
