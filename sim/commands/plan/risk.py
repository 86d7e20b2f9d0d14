"""What doubt about the inputs does to a plan: the range of its bill, and whether its tier holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.workers import Workers
from sim.commands.common.queues import Service, by_limit
from sim.commands.common.uncertainty import Uncertainty, likely_range
from sim.commands.plan.capacity import CUSTOM, Need, published, rounded_up
from sim.commands.plan.findings import SAFE
from sim.engine.replication import allowances
from sim.models.tiers import Limits, spend_cap_usd

_ROUNDING = 1e-6


@dataclass(frozen=True)
class Risk:
    """One variant's plan, over the draws of its inputs.

    Waits are not simulated for each draw. Its use of the limits is compared with the most use at
    which the plan's own fleet kept within `max_wait`.
    """

    need: Need
    service: Service  # under the limits that the plan settled on
    tier: str
    max_per_hour: float  # the highest load that those limits sustain
    monthly_usd: Array  # by draw
    demand: Array  # by draw, pool and limit

    @property
    def _growth(self) -> Array:
        central = self.service.demand.mean(axis=0)
        return np.divide(self.demand, central, out=np.ones_like(self.demand), where=central > 0)

    @property
    def _taken(self) -> Array:
        """By pool and limit, a steady fleet's mean minute, or a burst's busiest."""
        free = self.need.unlimited
        return free.demand.mean(axis=0) if free.load.per_hour else free.peaks

    @property
    def _usable_share(self) -> float:
        """The share of a limit that can be used before waits grow too long."""
        limits, share = self.service.limits, 1.0
        if self.service.load.per_hour and np.isfinite(self.max_per_hour):
            share = self.max_per_hour / self.need.unlimited.capacity_per_hour(limits)
        # The scenario's own inputs were simulated in full, so that verdict stands.
        central = float((self._taken / allowances(limits)).max())
        if self.service.holds:
            return max(share, central + _ROUNDING)
        return min(share, central - _ROUNDING)

    def _fits(self, limits: Sequence[Limits], tier: str) -> Array:
        """By draw, whether it is within the rate limits, and whether within the tier's cap."""
        use = (self._taken * self._growth / allowances(limits)).max(axis=(1, 2))
        return np.array([use <= self._usable_share, self.monthly_usd <= spend_cap_usd(tier)])

    def columns(self) -> dict[str, Any]:
        low, high = likely_range(self.monthly_usd)
        rates, spend = self._fits(self.service.limits, self.tier)
        tiers = published(self.need.variant).items()
        simulated = (tier for tier, limits in tiers if limits == list(self.service.limits))
        safe = (tier for tier, limits in tiers if self._fits(limits, tier).all(0).mean() >= SAFE)
        # Each draw's largest growth, so that the limits asked for cover it together.
        peaks, asked = self.need.unlimited.peaks, np.isfinite(allowances(self.need.asked))
        growth = np.quantile(self._growth[:, asked].max(axis=1), SAFE)
        highest = np.fmax.reduce(np.where(asked, growth * peaks, np.nan))
        return {
            **self.need.variant.labels,
            "monthly_cost_p5_usd": low,
            "monthly_cost_p95_usd": high,
            "suffices_share": (rates & spend).mean(),
            "rates_suffice_share": rates.mean(),
            "spend_suffices_share": spend.mean(),
            "limits_tier": next(simulated, CUSTOM),
            "safe_tier": next(safe, CUSTOM),
            **by_limit("safe_{}", (np.nan if np.isnan(x) else rounded_up(x) for x in highest)),
            "draws": len(self.monthly_usd),
        }


def inputs_table(uncertainty: Uncertainty, workers: Workers) -> pd.DataFrame:
    """For each variant, the bill with one input at a time at each end of its range."""
    inputs, variants = uncertainty.inputs, uncertainty.comparison.variants
    bills = np.full((2 * len(inputs), len(variants)), np.nan)
    for place, outcome in enumerate(uncertainty.at_each_end(workers).values()):
        if not isinstance(outcome, str):
            bills[place] = outcome.cost_usd * outcome.sessions_per_month
    rows = []
    for variant, own in zip(variants, bills.T, strict=True):
        ends = own.reshape(-1, 2)
        for place in np.argsort(-np.abs(ends[:, 1] - ends[:, 0]), kind="stable"):
            each = inputs[place]
            about = (each.path, each.value, each.unit, each.low, each.high, each.assumed)
            rows.append((variant.labels["model"], variant.labels["strategy"], *about, *ends[place]))
    names = ("model", "strategy", "input", "value", "unit", "low_factor", "high_factor", "assumed")
    table = pd.DataFrame(rows, columns=[*names, "low_usd", "high_usd"])
    return table.astype({"value": float})
