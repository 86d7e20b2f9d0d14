"""Finding the tier that a load needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import ceil, floor, log10

import numpy as np

from sim.commands.common.queues import Service, by_limit
from sim.commands.plan.trials import Trial, without_limits
from sim.engine.experiment import Variant
from sim.engine.replication import (
    Load,
    allowances,
    known_limits,
    never_waits,
)
from sim.models.tiers import Limits, spend_cap_usd, tier_names

CUSTOM = "custom"
NO_CAP = ""  # the tier for spend, on a platform whose caps we do not know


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


def needs(
    variants: Sequence[Variant], load: Load, measure: Callable[[list[Trial], str], list[Service]]
) -> list[Need]:
    """Find the tier that each variant needs. `measure` simulates trials, and takes a label."""
    unlimited = measure(
        [Trial(without_limits(each), load) for each in variants], "Measuring demand"
    )
    tiers, rate_tiers = [published(variant) for variant in variants], [CUSTOM] * len(variants)
    for tier in tier_names():
        trials = {}
        for row, (variant, free) in enumerate(zip(variants, unlimited, strict=True)):
            if rate_tiers[row] != CUSTOM or not (limits := tiers[row].get(tier)):
                continue
            if load.per_hour and free.utilisation(limits).max() >= 1:
                continue  # the average demand already exceeds them
            if never_waits(tried := replace(variant, limits=limits), load, free.replications):
                rate_tiers[row] = tier
            else:
                trials[row] = Trial(tried, load)
        for row, service in zip(trials, measure([*trials.values()], f"Trying {tier}"), strict=True):
            rate_tiers[row] = tier if service.holds else CUSTOM
    return [
        Need(variant, service, rate_tier, spend_tier(variant, service.monthly_cost_usd.value))
        for variant, service, rate_tier in zip(variants, unlimited, rate_tiers, strict=True)
    ]
