"""Estimating quickly what a comparison would have found if its inputs were scaled.

Each estimate simulates a small sample of the comparison's own sessions, each alone. It then
multiplies the comparison's result by how much the sample changed. So with no input scaled it gives
the comparison's own figures, including what only a whole fleet shows.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.commands.common import summary
from sim.commands.common.queues import service_of, sessions_per_month
from sim.commands.common.recommendation import Recommender, Score
from sim.commands.common.sources import drawn_population
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.engine.population import Population
from sim.engine.replication import allowances, member_of
from sim.models.quotas import Quota
from sim.scenario.fleet import Fleet
from sim.scenario.scaling import scaled
from sim.scenario.schema import Scenario
from sim.scenario.workload import Workload

_SAMPLE_STEPS = 7000
_LEAST_SESSIONS, _MOST_SESSIONS = 24, 400
_MEASURES = (
    *("requests", "input_tokens", "cache_read_tokens", "cache_write_5m_tokens"),
    *("cache_write_1h_tokens", "output_tokens"),
)


class Outcome(NamedTuple):
    """The estimate for one set of inputs. Each array has an entry for each variant."""

    cost_usd: Array  # of a session, on average
    completed_share: Array
    recommended: Array  # true for at most one variant on each model
    set_aside: Array  # it cannot be recommended, whatever it costs
    sessions_per_month: float  # NaN without a fleet
    demand: list[Array]  # for each variant, by pool and limit, the mean use in a minute


class _Sampled(NamedTuple):
    means: Array  # by variant: the cost, and then `_MEASURES`
    scores: list[dict[int, Score]]  # for each model


def _ratio(top: Array | float, bottom: Array | float) -> Array:
    return np.divide(top, bottom, out=np.ones(np.shape(top)), where=np.asarray(bottom) > 0)


def _columns(comparison: Comparison) -> Array:
    """By variant, measure and session."""
    costs = [comparison.compared_cost(row) for row in range(len(comparison.variants))]
    return np.stack([costs, *(comparison.columns[name] for name in _MEASURES)], axis=1)


def _counted(quota: Quota) -> Array:
    """How much of each measure counts toward each limit, in the order of `RATE_LIMITS`."""
    prompt = [1, quota.cache_read_weight, quota.cache_write_5m_weight, quota.cache_write_1h_weight]
    requests, output = np.eye(len(_MEASURES))[[0, -1]]
    return np.array([requests, [0, *prompt, 0], output, [0, *prompt, quota.output_weight]])


def sample_by_cost(comparison: Comparison, places: Array, size: int) -> tuple[Array, Array]:
    """Choose about `size` sessions, evenly by cost.

    Return their places, and how many of `places` each stands for.
    """
    by_cost = places[np.argsort(comparison.columns["cost_usd"][:, places].sum(axis=0))]
    weights = np.zeros(len(comparison.ids))
    # A small sample would miss rare failures, so add a session that fails, or else the largest.
    for done, peak in zip(
        comparison.completed, comparison.columns["peak_context_tokens"], strict=True
    ):
        weights[places[np.lexsort((peak[places], ~done[places]))[-1]]] = 1
    for group in np.array_split(by_cost, min(size, len(places))):
        if len(rest := group[weights[group] == 0]):
            weights[rest[len(rest) // 2]] = len(rest)
    return np.flatnonzero(weights), weights[weights > 0]


def _warmed(workload: Workload, chance: float) -> Workload:
    tools = dict(workload.tools)
    for name, agent in workload.agents.items():
        warm = agent.model_copy(update={"workload": _warmed(agent.workload, chance)})
        tools[name] = tools[name].model_copy(update={"agent": warm})
    return workload.model_copy(update={"prefix_warm": chance} | ({"tools": tools} if tools else {}))


def _load_of(fleet: Fleet) -> float:
    return fleet.arrivals.per_hour or fleet.arrivals.concurrency or fleet.arrivals.burst or 1


def peak_hour_factor(fleet: Fleet) -> float:
    """The arrivals of the busiest hour, over those of the mean hour."""
    day = fleet.arrivals.by_hour or [1.0]
    return float(max(day) / np.mean(day))


class Response:
    """Build it from a comparison that has been run, and call `at`."""

    def __init__(self, comparison: Comparison) -> None:
        self.experiment = experiment = comparison.experiment
        self.contests, rows = summary.contests(comparison), range(len(comparison.variants))
        is_own = member_of(experiment, comparison.ids) == 0  # and not from `fleet.mix`
        if not is_own.any():
            is_own[:] = True
        size = _SAMPLE_STEPS / experiment.population.mean_steps
        size = int(np.clip(size, _LEAST_SESSIONS, _MOST_SESSIONS))
        places, self.weights = sample_by_cost(comparison, np.flatnonzero(is_own), size)
        self.ids, columns = comparison.ids[places], _columns(comparison)
        self.means, self.own_means = columns.mean(axis=2), (columns * is_own).mean(axis=2)
        self.scores = [summary.scores(comparison, each) for each in self.contests]
        self.pools = [list(variant.rules.pools.values()) for variant in comparison.variants]
        self.services = [service_of(comparison, row) for row in rows if comparison.load]
        # How long one session keeps the shared prefix cached, at most.
        lifetime_s = comparison.variants[0].configs[0].model.cache_rules.short
        duration_s, requests = (comparison.columns[key][0] for key in ("duration_s", "requests"))
        self.held_s = np.minimum(duration_s + lifetime_s, requests * lifetime_s).mean()
        self.central = self._simulate(experiment.scenario)

    def _population(self, scenario: Scenario) -> Population:
        return self.experiment.population if scenario.workload.logs else drawn_population(scenario)

    def _simulate(self, scenario: Scenario) -> _Sampled:
        if self.services and scenario.fleet and not scenario.workload.logs:
            # With random arrivals, this is the chance that some other session holds the prefix.
            per_s = (scenario.fleet.arrivals.per_hour or np.inf) / 3600 * self.experiment.shares[0]
            holders = per_s * self.held_s if self.held_s else 0.0
            workload = _warmed(scenario.workload, float(-np.expm1(-holders)))
            scenario = scenario.model_copy(update={"workload": workload})
        experiment = Experiment(scenario, self._population, with_fleet=False)
        sample = Comparison(experiment, experiment.variants, self.ids).run()
        scores = [summary.scores(sample, rows, self.weights) for rows in self.contests]
        return _Sampled(np.average(_columns(sample), axis=2, weights=self.weights), scores)

    def _demand(self, fleet: Fleet, means: Array) -> list[Array]:
        load = _load_of(fleet) / _load_of(self.experiment.traffic)
        found = []
        for row, service in enumerate(self.services):
            counted = np.array([_counted(quota) for quota in self.pools[row]])
            growth = _ratio(counted @ means[row, 1:], counted @ self.means[row, 1:])
            found.append(service.demand.mean(axis=0) * growth * load)
        return found

    def _is_overloaded(self, row: int, demand: list[Array]) -> bool:
        """Waits are not simulated again, so go by the use of the limits that the scenario gives."""
        if not demand or (fleet := self.experiment.traffic).limits is None:
            return False
        service = self.services[row]
        use, central = (demand[row] / allowances(service.limits)).max(), service.utilisation().max()
        full = 1 / peak_hour_factor(fleet) if fleet.arrivals.per_hour else np.inf
        if service.holds:
            return bool(use > max(full, central))
        return bool(use >= min(full, central * 0.999))

    def _score(self, contest: int, row: int, sampled: _Sampled) -> Score:
        now, before = sampled.scores[contest][row], self.central.scores[contest][row]
        whole = self.scores[contest][row]
        own_share = _ratio(self.own_means[row, 0], self.means[row, 0])
        growth = 1 + own_share * (_ratio(now.cost_usd, before.cost_usd) - 1)
        return replace(
            now,
            cost_usd=float(whole.cost_usd * growth),
            retained_share=now.retained_share + whole.retained_share - before.retained_share,
            extra_steps_share=now.extra_steps_share
            * float(_ratio(whole.extra_steps_share, before.extra_steps_share)),
        )

    def at(self, factors: Mapping[str, float]) -> Outcome:
        """Estimate the comparison with each key path scaled by its factor."""
        scenario = self.experiment.scenario
        for path, factor in factors.items():
            scenario = scaled(scenario, path, factor)
        sampled, fleet = self._simulate(scenario), scenario.fleet if self.services else None
        means = self.means + self.own_means * (_ratio(sampled.means, self.central.means) - 1)
        demand = self._demand(fleet, means) if fleet else []
        completed = np.zeros(len(means))
        recommended, set_aside = np.zeros((2, len(means)), bool)
        for contest, rows in enumerate(self.contests):
            scores = {
                row: replace(
                    self._score(contest, row, sampled), overloaded=self._is_overloaded(row, demand)
                )
                for row in rows
            }
            completed[rows] = [score.completed_share for score in scores.values()]
            found = Recommender.of(scenario).recommend(scores, rows[0])
            recommended[found.best] |= found.outcome != "nothing_completes"
            set_aside[list(found.set_aside)] = True
        monthly = sessions_per_month(fleet, fleet.arrivals.per_hour) if fleet else np.nan
        return Outcome(means[:, 0], completed, recommended, set_aside, monthly, demand)
