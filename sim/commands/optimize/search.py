"""Searching for a strategy: a coarse grid, and then small moves from the best of each family.

Most candidates are only *screened*, on a small sample of the sessions. Those that may be leaders
are then scored on all of them, and only such a score is ever recommended or quoted.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from sim.commands.common.recommendation import (
    LEAST_GAIN,
    Recommendation,
    Recommender,
    Standing,
)
from sim.commands.optimize.scoring import Scorer, SearchScore, corrected
from sim.commands.optimize.space import BASELINE, Candidate, Space

_STARTS = 4
_MOST_ROUNDS = 12
_AT_A_TIME = 4  # of a family's screened candidates, how many are scored in full together
_HOPE = 0.005  # by this share, a screened candidate may be better than it seems

Order = Callable[[SearchScore], Any]
Family = tuple[object, ...]
Scores = dict[Candidate, SearchScore]


def _by_family(
    scores: Mapping[Candidate, SearchScore], order: Order
) -> dict[Family, list[Candidate]]:
    """Group candidates by family. The families, and the members of each, come best first."""
    families: dict[Family, list[Candidate]] = {}
    for candidate, _ in sorted(scores.items(), key=lambda each: order(each[1])):
        families.setdefault(candidate.family, []).append(candidate)
    return families


@dataclass(frozen=True)
class Search:
    """A search in progress. Copies made with `replace` share the scores found so far."""

    space: Space
    recommender: Recommender
    full: Scorer
    rough: Scorer  # it is `full` itself, where the sessions are too few to take a sample
    rejected: set[Candidate] = field(default_factory=set)  # never to be the winner
    _estimated: dict[tuple[Candidate, Candidate, float], SearchScore] = field(default_factory=dict)

    @property
    def scores(self) -> Scores:
        return self.full.scores

    def _offered(self, scores: Scores) -> Scores:
        return {
            candidate: score
            for candidate, score in scores.items()
            if candidate == BASELINE
            or (candidate not in self.rejected and (score.on_server or not self.space.server_only))
        }

    @property
    def _on_offer(self) -> Scores:
        return self._offered(self.scores)

    def screen(self, candidates: Iterable[Candidate]) -> None:
        self.rough.evaluate(self.space, candidates, "Searching")

    def evaluate(self, candidates: Iterable[Candidate]) -> None:
        wanted = list(candidates)
        self.screen(wanted)
        can_run = (each for each in wanted if each in self.rough.scores)
        self.full.evaluate(self.space, can_run, "Scoring the leaders")

    def estimates(self, order: Order, hope: float = 0.0) -> Scores:
        """Estimate each candidate that was only screened, going by the leader of its family."""
        leaders = {c.family: c for c in self.leaders(order)}
        first, rough, found = next(iter(leaders.values())), self.rough.scores, {}
        goals = self.space.experiment.scenario.optimize
        for candidate in (each for each in rough if each not in self.scores):
            like = leaders.get(candidate.family, first)
            if (key := (candidate, like, hope)) not in self._estimated:
                both = rough[like], self.scores[like]
                self._estimated[key] = corrected(rough[candidate], both, goals, hope)
            found[candidate] = self._estimated[key]
        return found

    def confirm(self, order: Order, families: int = 1) -> None:
        """Score in full the screened candidates that may lead one of the first `families`."""
        hopes = self._offered(self.estimates(order, _HOPE))
        waiting = _by_family(hopes, order)
        while True:
            bars = {c.family: order(self.scores[c]) for c in self.leaders(order)[:families]}
            last = max(bars.values()) if len(bars) == families else None
            batches: dict[Family, list[Candidate]] = {}
            for family, members in waiting.items():
                bar = bars.get(family, last)
                batch = [c for c in members[:_AT_A_TIME] if bar is None or order(hopes[c]) < bar]
                if batch and len(batches) < families:
                    batches[family] = batch
            if not batches:
                return
            self.evaluate(c for batch in batches.values() for c in batch)
            for family, batch in batches.items():
                # Go on down a family's list while it pays, or while the sample hides faults.
                bar, ran = bars.get(family, last), [c for c in batch if c in self.scores]
                gained = bar is None or any(order(self.scores[c]) < bar for c in ran)
                misled = any(self.standing(c) > self.recommender.standing(hopes[c]) for c in ran)
                waiting[family] = waiting[family][len(batch) :] if gained or misled else []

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
        return [members[0] for members in _by_family(self._on_offer, order).values()]

    def _descend(self, order: Order, starts: int) -> None:
        """Move the leading families to their best neighbours until none improves."""
        explored: set[Candidate] = set()
        for _ in range(_MOST_ROUNDS):
            self.confirm(order, starts)
            if not (fresh := set(self.leaders(order)[:starts]) - explored):
                break
            explored |= fresh
            self.screen(near for candidate in fresh for near in self.space.around(candidate))

    def explore(self, starts: int = _STARTS) -> None:
        self.screen(self.space.coarse())
        seeming = _by_family(self._offered(self.rough.scores), self.recommender.by_cost).values()
        self.evaluate([BASELINE, *(members[0] for members in list(seeming)[: 2 * starts])])
        self._descend(self.recommender.by_cost, starts)
        self._descend(self.by_merit(), max(starts // 2, 1))

    def has_idle_edit(self, candidate: Candidate) -> bool:
        """Say whether one of its edits could be left out at almost no cost."""
        simpler = self.space.without_each_edit(candidate)
        self.evaluate(simpler)
        bound_usd = LEAST_GAIN * self.scores[candidate].cost_usd
        return any(
            self.standing(each) <= self.standing(candidate)
            and self.scores[each].cost_usd <= bound_usd
            for each in simpler
            if each in self.scores and each not in self.rejected - {BASELINE}
        )

    def recommend(self) -> Recommendation[Candidate]:
        """Recommend a strategy in which every edit is worth having."""
        self.confirm(self.recommender.by_cost)
        self.confirm(self.by_merit())
        on_offer = self._on_offer
        while True:
            found = self.recommender.recommend(on_offer, BASELINE)
            if found.outcome != "switch" or not self.has_idle_edit(found.best):
                return found
            del on_offer[found.best]
            simpler = self.space.without_each_edit(found.best)
            on_offer.update({c: self.scores[c] for c in simpler if c in self.scores})
