"""Searching for a strategy: a coarse grid, and then small moves from the best of each family."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.commands.common.recommendation import (
    LEAST_GAIN,
    Recommendation,
    Recommender,
    Score,
    Standing,
    count_changes,
)
from sim.commands.common.summary import extra_steps_share
from sim.commands.optimize.space import BASELINE, Candidate, Space
from sim.engine.batches import play_sessions
from sim.engine.comparison import seconds_for
from sim.engine.experiment import Variant
from sim.scenario.schema import Optimize

_CANDIDATES_PER_TASK = 24
_STARTS = 4
_MOST_ROUNDS = 12

Order = Callable[[Score], Any]


@dataclass(frozen=True, kw_only=True)
class SearchScore(Score):
    peak_p95_tokens: float
    edits: int
    on_server: bool  # the API can make all of its edits by itself


def shortfalls(score: SearchScore, goals: Optimize) -> dict[str, float]:
    """Return how far the score misses each constraint, as a share of the constraint's value."""
    retained, context = goals.min_retained, goals.max_context
    return {
        "min_retained": max(1 - score.retained_share / retained, 0) if retained else 0,
        "max_context": max(score.peak_p95_tokens / context - 1, 0) if context else 0,
        "server_only": float(goals.server_only and not score.on_server),
    }


class _Job(NamedTuple):
    space: Space
    ids: Array


def _score(space: Space, variant: Variant, sums: Any, each: Array, done: Array) -> SearchScore:
    strategy = variant.strategy
    score = SearchScore(
        cost_usd=float((each["cost_usd"] + each["unlogged_usd"]).mean(where=done | ~done.any())),
        completed_share=float(done.mean()),
        retained_share=float(sums["retained"] / max(sums["steps"], 1)),
        extra_steps_share=extra_steps_share(sums),
        changes=count_changes(strategy, space.baseline.strategy),
        lossy=strategy.lossy,
        peak_p95_tokens=float(np.quantile(each["peak_context_tokens"], 0.95)),
        edits=strategy.edit_count,
        on_server=not strategy.edit_count
        or (bool(strategy.context_management(space.model)) and not strategy.keep_alive),
    )
    goals = space.experiment.scenario.optimize
    return replace(score, shortfall=sum(shortfalls(score, goals).values()))


def _scores(job: _Job, candidates: Sequence[Candidate]) -> list[SearchScore | None]:
    space, variants = job.space, {}
    for candidate in candidates:
        try:
            variants[candidate] = space.variant(candidate, "candidate")
        except InputError:  # the API would reject it beside what it inherits from the baseline
            continue
    played = play_sessions(space.experiment, list(variants.values()), job.ids)
    found = {c: _score(space, variants[c], *own) for c, own in zip(variants, played, strict=True)}
    return [found.get(candidate) for candidate in candidates]


@dataclass(frozen=True)
class Search:
    """A search in progress. Copies made with `replace` share the scores found so far."""

    space: Space
    recommender: Recommender
    ids: Array
    workers: Workers
    scores: dict[Candidate, SearchScore] = field(default_factory=dict)
    tried: set[Candidate] = field(default_factory=set)
    rejected: set[Candidate] = field(default_factory=set)  # never to be the winner

    @property
    def _on_offer(self) -> dict[Candidate, SearchScore]:
        return {
            candidate: score
            for candidate, score in self.scores.items()
            if candidate == BASELINE
            or (candidate not in self.rejected and (score.on_server or not self.space.server_only))
        }

    def evaluate(self, candidates: Iterable[Candidate]) -> None:
        new = sorted(set(candidates) - self.tried, key=repr)
        self.tried.update(new)
        size = _CANDIDATES_PER_TASK
        tasks = [new[first : first + size] for first in range(0, len(new), size)]
        experiment = self.space.experiment
        ahead = not experiment.has_agents and not self.space.baseline.strategy.custom
        seconds = seconds_for(len(new) * len(self.ids) * experiment.mean_steps, ahead)
        job, label = _Job(self.space, self.ids), f"Searching ({len(self.tried):,} strategies)"
        scores = chain.from_iterable(self.workers.map(_scores, job, tasks, label, seconds, ahead))
        self.scores.update({c: score for score, c in zip(scores, new, strict=True) if score})

    def standing(self, candidate: Candidate) -> Standing:
        return self.recommender.standing(self.scores[candidate])

    @property
    def cheapest(self) -> Candidate:
        on_offer = self._on_offer
        return min(on_offer, key=lambda each: self.recommender.by_cost(on_offer[each]))

    def by_merit(self) -> Order:
        return self.recommender.by_merit(self.scores[self.cheapest])

    def leaders(self, order: Order) -> list[Candidate]:
        """The best of each family, best first."""
        by_family: dict[object, Candidate] = {}
        for candidate, _ in sorted(self._on_offer.items(), key=lambda each: order(each[1])):
            by_family.setdefault(candidate.family, candidate)
        return list(by_family.values())

    def _descend(self, order: Order, starts: int) -> None:
        """Move the leading families to their best neighbours until none improves."""
        explored: set[Candidate] = set()
        for _ in range(_MOST_ROUNDS):
            if not (fresh := set(self.leaders(order)[:starts]) - explored):
                break
            explored |= fresh
            self.evaluate(near for candidate in fresh for near in self.space.around(candidate))

    def explore(self, starts: int = _STARTS) -> None:
        self.evaluate(self.space.coarse())
        self._descend(self.recommender.by_cost, starts)
        self._descend(self.by_merit(), max(starts // 2, 1))

    def has_idle_edit(self, candidate: Candidate) -> bool:
        """Say whether one of its edits could be left out at almost no cost."""
        self.evaluate(simpler := self.space.without_each_edit(candidate))
        bound_usd = LEAST_GAIN * self.scores[candidate].cost_usd
        return any(
            self.standing(each) <= self.standing(candidate)
            and self.scores[each].cost_usd <= bound_usd
            for each in simpler
            if each in self.scores and each not in self.rejected - {BASELINE}
        )

    def recommend(self) -> Recommendation[Candidate]:
        """Recommend a strategy in which every edit is worth having."""
        on_offer = self._on_offer
        while True:
            found = self.recommender.recommend(on_offer, BASELINE)
            if found.outcome != "switch" or not self.has_idle_edit(found.best):
                return found
            del on_offer[found.best]
            simpler = self.space.without_each_edit(found.best)
            on_offer.update({c: self.scores[c] for c in simpler if c in self.scores})
