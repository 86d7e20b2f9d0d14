"""`plan`: the tier, the wait and the monthly bill, for each model and strategy."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import Problem
from sim.base.workers import Workers
from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.queues import Service, by_limit, service_of, with_interval
from sim.commands.common.sources import Sources
from sim.commands.common.statistics import Estimate
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.summary import summary_table
from sim.commands.common.uncertainty import Draws, Uncertainty
from sim.commands.common.verdicts import verdicts
from sim.commands.plan.capacity import (
    CUSTOM,
    Need,
    highest_cap_usd,
    needs,
    published,
    spend_tier,
    tier_rank,
)
from sim.commands.plan.curves import collapses, curves_table, outlook_table
from sim.commands.plan.headroom import capacities_per_hour, estimate_of, highest_rates
from sim.commands.plan.risk import Risk, inputs_table
from sim.commands.plan.trials import Trials
from sim.engine.comparison import Comparison, check_size, scenario_load
from sim.engine.experiment import Experiment
from sim.engine.replication import allowances, limits_by_pool
from sim.models.quotas import ANTHROPIC
from sim.models.tiers import RATE_LIMITS, spend_cap_usd, tier_names
from sim.results.study import TableMakers
from sim.scenario.schema import Scenario

_MOST_WORK = 3e6  # requests in a replication; a larger fleet is simulated to scale
_PASSES = 50  # a plan takes about as long as this many runs of its fleet would on their own
_LEADING = (
    *("model", "strategy", "tier", "rate_tier", "spend_tier", "binding_limit", "stable"),
    *("queue_mean_s", "queue_p95_s", "monthly_cost_usd", "max_sessions_per_hour"),
)


def _binding_limit(need: Need, service: Service, cap_usd: float, found: bool) -> str:
    """Name the limit that set the tier. If limits are given, name the one nearest to failing."""
    tiers = list(published(need.variant).values())
    against = tiers[-1] if found and need.rate_tier == CUSTOM and tiers else service.limits
    uses = dict(zip(RATE_LIMITS, need.unlimited.utilisation(against), strict=True))
    if not found:
        if service.holds:  # else a rate limit has already failed
            uses["spend"] = service.monthly_cost_usd.value / cap_usd
    elif tier_rank(need.spend_tier) > tier_rank(need.rate_tier):
        return "spend"
    elif need.spend_tier == need.rate_tier:
        cap_usd = highest_cap_usd(need.variant) if need.tier == CUSTOM else cap_usd
        uses["spend"] = service.monthly_cost_usd.value / cap_usd
    return max(uses, key=uses.__getitem__)


def _columns(need: Need, service: Service, highest: Estimate) -> dict[str, Any]:
    fleet, monthly_usd = service.fleet, service.monthly_cost_usd.value
    given = fleet.limits
    if given is None:  # waits under the tier's limits can add to the bill
        need = replace(need, spend_tier=spend_tier(need.variant, monthly_usd))
        tier = need.tier
    else:
        tier = given if isinstance(given, str) else CUSTOM
    cap_usd = spend_cap_usd(tier)
    # Where a custom tier is needed for the spend, what the highest published cap would allow.
    spend_cap = highest_cap_usd(need.variant) if given is None and tier == CUSTOM else cap_usd
    session_usd = need.unlimited.monthly_cost_usd.value / service.sessions_per_month
    hourly_usd = session_usd * fleet.hours_per_month
    return {
        "tier": tier,
        "rate_tier": need.rate_tier,
        "spend_tier": need.spend_tier,
        "binding_limit": _binding_limit(need, service, cap_usd, found=given is None),
        "holds": service.holds and monthly_usd <= cap_usd,
        **with_interval("max_sessions", "_per_hour", highest),
        "spend_cap_usd": spend_cap,
        "spend_sessions_per_hour": spend_cap / hourly_usd if hourly_usd else np.inf,
        "has_tiers": bool(published(need.variant) or need.spend_tier),
        **need.ask_columns,
        **by_limit("limit_{}", allowances(service.limits).min(axis=0)),
    }


def _check(experiment: Experiment) -> None:
    if experiment.fleet is None:
        raise Problem("plan needs one, such as `fleet: {arrivals: {per_hour: 500}}`.", "fleet")
    for variant in experiment.variants:
        needs_tier = experiment.fleet.limits is None and variant.platform == ANTHROPIC
        if needs_tier and not published(variant):
            limits_by_pool(variant, tier_names(ANTHROPIC)[0])  # raises, naming the pool
        limits_by_pool(variant, experiment.fleet.limits)


class PlanStudy(ComparisonStudy[ComparisonFindings]):
    def __init__(
        self, scenario: Scenario, workers: Workers, sources: Sources | None = None
    ) -> None:
        sources = sources or Sources(workers)
        experiment = Experiment(scenario, sources)
        with scenario.origin.located():
            _check(experiment)
        trials, load = Trials(experiment, workers), scenario_load(experiment)
        assert load
        self.load = load = trials.sized(load, load.per_hour, _MOST_WORK)
        check_size([Comparison(experiment, experiment.variants, load=load)], _PASSES)

        self.needs, given = needs(trials, experiment.variants, load), trials.fleet.limits
        limits = [
            n.limits if given is None else limits_by_pool(n.variant, given) for n in self.needs
        ]
        variants = [
            replace(n.variant, limits=each) for n, each in zip(self.needs, limits, strict=True)
        ]
        comparison = trials.comparison(variants, load)

        # Searches try loads far above a quiet fleet's, and so need none of its long duration.
        self._busy = copy(experiment)
        self._busy.fleet = trials.fleet.when_busy()
        trials = Trials(self._busy, workers)
        self.capacities = capacities_per_hour(trials, variants, [n.unlimited for n in self.needs])
        self.highest = list(
            map(estimate_of, highest_rates(trials, variants, self.capacities, load))
        )
        super().__init__(comparison, sources, workers)

    def _summary(self) -> pd.DataFrame:
        services = (service_of(self.comparison, row) for row in range(len(self.needs)))
        own = pd.DataFrame(map(_columns, self.needs, services, self.highest))
        table = pd.concat([summary_table(self.comparison), own], axis=1)
        return table[[*_LEADING, *table.columns.drop(list(_LEADING))]]

    def _at_other_loads(
        self, experiment: Experiment, make: Callable[..., pd.DataFrame], *arguments: Any
    ) -> pd.DataFrame:
        with self.workers as workers:
            return make(Trials(experiment, workers), *arguments, self.load)

    @cached_property
    def _uncertainty(self) -> Uncertainty:
        return Uncertainty(self.comparison)

    @cached_property
    def _draws(self) -> Draws:
        with self.workers as workers:
            return self._uncertainty.draw(workers)

    def _risk(self) -> pd.DataFrame:
        draws, rows = self._draws, []
        for row, plan in enumerate(self.table("summary").to_dict("records")):
            settled = service_of(self.comparison, row), plan["tier"], plan["max_sessions_per_hour"]
            risk = Risk(self.needs[row], *settled, draws.monthly_usd[:, row], draws.demand[row])
            rows.append(risk.columns())
        return pd.DataFrame(rows)

    def _inputs(self) -> pd.DataFrame:
        with self.workers as workers:
            return inputs_table(self._uncertainty, workers)

    def table_makers(self) -> TableMakers:
        experiment = self.comparison.experiment
        limited, unlimited = self.comparison.variants, experiment.variants
        reaches = list(zip(self.capacities, (each.value for each in self.highest), strict=True))
        return super().table_makers() | {
            "summary": self._summary,
            "risk": self._risk,
            "inputs": self._inputs,
            "curves": partial(self._at_other_loads, self._busy, curves_table, limited, reaches),
            "collapse": lambda: pd.DataFrame(collapses(self.table("curves"))),
            "outlook": partial(self._at_other_loads, experiment, outlook_table, unlimited),
        }

    def find(self) -> ComparisonFindings:
        found = verdicts(self.comparison, stress=False)
        fields = basic_findings(self.comparison, uses_uncertain=True)
        fields["warnings"] += self._draws.warnings
        if self._draws.inputs and self.comparison.experiment.others:
            fields["warnings"].append(
                "The range of the bill takes the workloads in fleet.mix as exact, so it may be "
                "too narrow."
            )
        return ComparisonFindings(**fields, verdicts=found)
