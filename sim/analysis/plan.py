"""`plan`: the tier, the wait and the monthly bill, for each model and strategy."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis import run, statistics
from sim.analysis.capacity import CUSTOM, Need, Planner, published, spend_tier, tier_rank
from sim.analysis.comparison import Comparison, check_size, scenario_load
from sim.analysis.curves import collapses, curves_table, outlook_table
from sim.analysis.experiment import Experiment, log_reader
from sim.analysis.queues import Service, service_of, timeline_table, with_interval
from sim.analysis.shifts import limits_by_pool
from sim.analysis.statistics import Estimate
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.summary import summary_table
from sim.analysis.verdicts import verdicts
from sim.base.errors import Problem
from sim.base.workers import Workers
from sim.models.tiers import RATE_LIMITS, spend_cap_usd, tier_names
from sim.scenario.schema import Scenario

_PASSES = 50  # a plan takes about as long as this many runs of its fleet would on their own
_LEADING = (
    *("model", "strategy", "tier", "rate_tier", "spend_tier", "binding_limit", "stable"),
    *("queue_mean_s", "queue_p95_s", "monthly_cost_usd", "max_sessions_per_hour"),
)


def _binding_limit(need: Need, service: Service, cap_usd: float, found: bool) -> str:
    """What set the tier; under given limits, what fails or else is nearest to failing."""
    tiers = list(published(need.variant).values())
    against = tiers[-1] if found and need.rate_tier == CUSTOM and tiers else service.limits
    uses = dict(zip(RATE_LIMITS, need.unlimited.utilisation(against), strict=True))
    lead = tier_rank(need.spend_tier) - tier_rank(need.rate_tier)
    if found and lead > 0:
        return "spend"
    if (lead == 0) if found else service.holds:
        cap_usd = spend_cap_usd(tier_names()[-1]) if found and need.tier == CUSTOM else cap_usd
        uses["spend"] = service.monthly_cost_usd.value / cap_usd
    return max(uses, key=uses.__getitem__)


def _columns(need: Need, service: Service, rates: Any) -> dict[str, Any]:
    fleet, monthly_usd = service.fleet, service.monthly_cost_usd.value
    given = fleet.limits
    if given is None:  # waits under the tier's limits can add to the bill
        need = replace(need, spend_tier=spend_tier(monthly_usd))
    tier = need.tier if given is None else given if isinstance(given, str) else CUSTOM
    cap_usd = np.inf if tier == CUSTOM else spend_cap_usd(tier)
    # Where a custom tier is needed for the spend, what the highest published cap would allow.
    spend_cap = spend_cap_usd(tier_names()[-1]) if given is None and tier == CUSTOM else cap_usd
    session_usd = need.unlimited.monthly_cost_usd.value / service.sessions_per_month
    highest = (
        statistics.mean_of_replications(rates)
        if np.isfinite(rates).all()
        else Estimate(*[np.inf] * 3)
    )
    return {
        "tier": tier,
        "rate_tier": need.rate_tier,
        "spend_tier": need.spend_tier,
        "binding_limit": _binding_limit(need, service, cap_usd, found=given is None),
        "holds": service.holds and monthly_usd <= cap_usd,
        **with_interval("max_sessions", "_per_hour", highest),
        "spend_cap_usd": spend_cap,
        "spend_sessions_per_hour": spend_cap / (session_usd * fleet.hours_per_month)
        if session_usd
        else np.inf,
        **{f"ask_{name}": max(getattr(each, name) for each in need.asked) for name in RATE_LIMITS},
        **{
            f"limit_{name}": min(getattr(each, name) or np.inf for each in service.limits)
            for name in RATE_LIMITS
        },
    }


def _check(experiment: Experiment) -> None:
    if experiment.fleet is None:
        raise Problem("plan needs one, such as `fleet: {arrivals: {per_hour: 500}}`.", "fleet")
    for variant in experiment.variants:
        if experiment.fleet.limits is None and not published(variant):
            limits_by_pool(variant, tier_names()[0])  # raises, naming the pool
        limits_by_pool(variant, experiment.fleet.limits)


def plan(scenario: Scenario, workers: Workers) -> Study:
    experiment = Experiment(scenario, log_reader(workers))
    with scenario.origin.located():
        _check(experiment)
    planner, load = Planner(experiment, workers), scenario_load(experiment)
    assert load
    load, given = planner.sized(load, load.per_hour), planner.fleet.limits
    check_size([Comparison(experiment, experiment.variants, load=load)], _PASSES)

    needs = planner.needs(experiment.variants, load)
    variants = [
        replace(
            need.variant,
            limits=need.limits if given is None else limits_by_pool(need.variant, given),
        )
        for need in needs
    ]
    comparison = Comparison(experiment, variants, load=load).run(workers, "Simulating the plan")
    capacities = [need.capacity_per_hour(v.limits) for need, v in zip(needs, variants, strict=True)]
    rates = planner.highest_rates(variants, capacities, load)

    def summary() -> pd.DataFrame:
        rows = [
            _columns(need, service_of(comparison, row), rates[row])
            for row, need in enumerate(needs)
        ]
        table = pd.concat([summary_table(comparison), pd.DataFrame(rows)], axis=1)
        return table[[*_LEADING, *table.columns.drop(list(_LEADING))]]

    def later(make: Callable[..., pd.DataFrame], *arguments: Any) -> pd.DataFrame:
        with workers.local() as local:
            return make(Planner(experiment, local), *arguments)

    curves = cache(partial(later, curves_table, variants, capacities, load))
    makers: TableMakers = {
        **run.table_makers(comparison, workers.local()),
        "summary": summary,
        "timeline": partial(timeline_table, comparison),
        "curves": curves,
        "collapse": lambda: pd.DataFrame(collapses(curves())),
        "outlook": partial(later, outlook_table, experiment.variants, load),
    }

    def facts() -> Facts:
        return {**run.common_facts(comparison), "verdicts": verdicts(comparison, stress=False)}

    return Study(
        "plan",
        run.resolved(experiment),
        makers,
        facts,
        partial(run.trace, comparison, workers.local()),
        experiment.logs_read,
    )
