"""Searching a space of strategies: a coarse grid, then descent from the best of each family."""

from collections.abc import Callable, Iterable, Sequence
from math import ceil, inf
from typing import Any, NamedTuple

import numpy as np

from sim.analysis.experiment import Experiment
from sim.analysis.parts import as_matrix, blocks, play_part
from sim.analysis.space import Candidate, Space
from sim.analysis.summary import NEAR
from sim.base.workers import Workers
from sim.kernel.codes import COMPLETED
from sim.kernel.records import TOTALS, Array
from sim.models.profile import Profile
from sim.scenario.strategy import Strategy

# Past these, a saving comes from what our model fails to charge for.
MOST_WAIVED = 0.08  # of the cost: the rework that the cap on a compaction's debt writes off
LEAST_STEPS_PER_COMPACTION = 8

_CANDIDATES_PER_TASK = 24
_STARTS = 4
_MOST_ROUNDS = 12

Key = Callable[[Candidate], Any]


class Score(NamedTuple):
    cost_usd: float
    completed_share: float
    retained_share: float
    peak_p95_tokens: float
    edits: int
    lossy: bool
    on_server: bool
    doubt_level: int
    doubt: str  # why its cost cannot be trusted, if it cannot


class Standing(NamedTuple):
    """What matters before cost, in order; lower is better."""

    unfinished_share: float
    shortfall: float
    lossy: bool
    doubt_level: int


class _Job(NamedTuple):
    experiment: Experiment
    model: Profile | None
    space: Space
    ids: Array


def _doubt(candidate: Candidate, space: Space, sums: Any) -> tuple[int, str]:
    """How far a candidate is past its worst bound, in halves of that bound, and which it is."""
    triggers = (candidate.compact, candidate.cold_compact, candidate.clear, candidate.fifo)
    compactions = sums["compactions"] if candidate.compact or candidate.cold_compact else 0
    waived_usd = 0 * space.model.require_price().cache_write_5m / 1e6
    use, reason = max(
        (
            LEAST_STEPS_PER_COMPACTION * compactions / max(sums["steps"], 1),
            "compacts away what it has only just fetched",
        ),
        (
            waived_usd / (MOST_WAIVED * sums["cost_usd"] or inf),
            "leaves no room to fetch again what it removed",
        ),
        (
            space.least_trigger / min(filter(None, triggers), default=inf),
            "leaves the agent too little room to work in",
        ),
    )
    return (ceil(2 * (use - 1)), reason) if use > 1 else (0, "")


def _scores(job: _Job, candidates: Sequence[Candidate]) -> list[Score | None]:
    """None for a strategy that `server_only` rules out."""
    experiment, model, space, ids = job
    strategies = {c: Strategy.model_validate(space.written(c)) for c in candidates}
    allowed = [
        c
        for c, s in strategies.items()
        if not space.server_only or s.context_management(space.model)
    ]
    variants = [experiment.variant(model, "candidate", strategies[c]) for c in allowed]
    tallies = [play_part(experiment, variants, part) for part in blocks(ids, experiment.mean_steps)]
    found = {}
    for candidate, *parts in zip(allowed, *tallies, strict=True):
        totals = np.concatenate([as_matrix(part.totals) for part in parts])
        sums, each = totals.sum(axis=0).view(TOTALS)[0], totals.view(TOTALS)[:, 0]
        done = np.concatenate([part.outcomes for part in parts]) == COMPLETED
        doubt_level, doubt = _doubt(candidate, space, sums)
        found[candidate] = Score(
            cost_usd=float(
                (each["cost_usd"] + each["unlogged_usd"]).mean(where=done | ~done.any())
            ),
            completed_share=float(done.mean()),
            retained_share=float(sums["retained"] / max(sums["steps"], 1)),
            peak_p95_tokens=float(np.quantile(each["peak_context_tokens"], 0.95)),
            edits=strategies[candidate].edit_count,
            lossy=strategies[candidate].lossy,
            on_server=bool(strategies[candidate].context_management(space.model))
            and not candidate.keep_alive,
            doubt_level=doubt_level,
            doubt=doubt,
        )
    return [found.get(candidate) for candidate in candidates]


class Search:
    def __init__(
        self, experiment: Experiment, model: Profile | None, ids: Array, workers: Workers
    ) -> None:
        self.experiment, self.model, self.ids, self.workers = experiment, model, ids, workers
        self.scores: dict[Candidate, Score] = {}
        self._tried: set[Candidate] = set()

    def evaluate(self, space: Space, candidates: Iterable[Candidate]) -> None:
        new = sorted(set(candidates) - self._tried, key=repr)
        self._tried.update(new)
        tasks = [
            new[first : first + _CANDIDATES_PER_TASK]
            for first in range(0, len(new), _CANDIDATES_PER_TASK)
        ]
        ahead = not self.experiment.has_agents
        seconds = len(new) * len(self.ids) * self.experiment.mean_steps / (25e6 if ahead else 2e6)
        job, label = (
            _Job(self.experiment, self.model, space, self.ids),
            f"Searching ({len(self._tried):,} strategies)",
        )
        for scores, task in zip(
            self.workers.map(_scores, job, tasks, label, seconds, ahead), tasks, strict=True
        ):
            self.scores.update({c: score for c, score in zip(task, scores, strict=True) if score})

    def shortfalls(self, score: Score) -> dict[str, float]:
        """By constraint, how far the score is from meeting it, as a share of the bound."""
        goals = self.experiment.scenario.optimize
        return {
            "min_retained": max(1 - score.retained_share / goals.min_retained, 0)
            if goals.min_retained
            else 0,
            "max_context": max(score.peak_p95_tokens / goals.max_context - 1, 0)
            if goals.max_context
            else 0,
        }

    def standing(self, candidate: Candidate) -> Standing:
        score = self.scores[candidate]
        lossy = score.lossy and not self.experiment.scenario.allow_lossy
        shortfall = sum(self.shortfalls(score).values())
        return Standing(1 - score.completed_share, shortfall, lossy, score.doubt_level)

    def by_cost(self, candidate: Candidate) -> tuple[Any, ...]:
        score = self.scores[candidate]
        return self.standing(candidate), round(score.cost_usd, 12), score.edits

    @property
    def cheapest(self) -> Candidate:
        return min(self.scores, key=self.by_cost)

    def by_merit(self) -> Key:
        """Within 2% of the cheapest: most retained, to the percentage point, then fewest edits."""
        bound = NEAR * self.scores[self.cheapest].cost_usd

        def key(candidate: Candidate) -> tuple[Any, ...]:
            score = self.scores[candidate]
            merit = -round(score.retained_share, 2), score.edits, round(score.cost_usd, 12)
            return self.standing(candidate), max(score.cost_usd - bound, 0), *merit

        return key

    def leaders(self, key: Key) -> list[Candidate]:
        """The best of each family, best first."""
        by_family: dict[object, Candidate] = {}
        for candidate in sorted(self.scores, key=key):
            by_family.setdefault(candidate.family, candidate)
        return list(by_family.values())

    def _descend(self, space: Space, key: Key, starts: int) -> None:
        """Move the leading families to their best neighbours until none improves."""
        explored: set[Candidate] = set()
        for _ in range(_MOST_ROUNDS):
            if not (fresh := set(self.leaders(key)[:starts]) - explored):
                break
            explored |= fresh
            self.evaluate(space, (near for candidate in fresh for near in space.around(candidate)))

    def explore(self, space: Space) -> None:
        self.evaluate(space, space.coarse())
        self._descend(space, self.by_cost, _STARTS)
        self._descend(space, self.by_merit(), _STARTS // 2)

    def choose(self) -> Candidate:
        return min(self.scores, key=self.by_merit())

    def narrowed_to_server(self, space: Space) -> "Search":
        """The search so far, carried on among the strategies that the API runs by itself."""
        narrow = Search(self.experiment, self.model, self.ids, self.workers)
        narrow.scores = {c: score for c, score in self.scores.items() if score.on_server}
        narrow._tried = set(self._tried)
        narrow.explore(space)
        return narrow
