"""Scoring candidates on some sessions, and estimating a score from that on a sample of them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.commands.common.recommendation import Score, count_changes
from sim.commands.common.summary import extra_steps_share
from sim.commands.optimize.space import Candidate, Space
from sim.engine.batches import play_sessions
from sim.engine.comparison import is_compiled, seconds_for
from sim.engine.experiment import Variant
from sim.models.profile import Profile
from sim.scenario.schema import Optimize
from sim.scenario.strategy import Strategy

_LEAST_TASKS = 4
_MOST_PER_TASK = 48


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


def _with_shortfall(score: SearchScore, goals: Optimize) -> SearchScore:
    shortfall = sum(shortfalls(score, goals).values())
    return score if shortfall == score.shortfall else replace(score, shortfall=shortfall)


def corrected(
    rough: SearchScore, like: tuple[SearchScore, SearchScore], goals: Optimize, hope: float
) -> SearchScore:
    """Estimate a score on all sessions from the `rough` one on the sample.

    `like` has both scores of a similar candidate, the rough one first, and so shows how the sample
    errs. Each figure is then moved by the share `hope` in the candidate's favour.
    """
    seen, true = like

    def scaled(name: str) -> float:
        before, after = getattr(seen, name), getattr(true, name)
        return getattr(rough, name) * (after / before if before and after else 1) * (1 - hope)

    # Failures that the sample missed may be the other candidate's alone.
    completed = rough.completed_share + max(true.completed_share - seen.completed_share, 0)
    retained = rough.retained_share + true.retained_share - seen.retained_share + hope
    score = replace(
        rough,
        cost_usd=scaled("cost_usd"),
        extra_steps_share=scaled("extra_steps_share"),
        peak_p95_tokens=scaled("peak_p95_tokens"),
        completed_share=min(completed, 1.0),
        retained_share=min(max(retained, 0.0), 1.0),
    )
    return _with_shortfall(score, goals)


class _Job(NamedTuple):
    space: Space
    ids: Array
    weights: Array


def _runs_on_server(strategy: Strategy, model: Profile) -> bool:
    if not strategy.edit_count:
        return True
    return bool(strategy.context_management(model)) and not strategy.keep_alive


def _score(job: _Job, variant: Variant, each: Array, done: Array) -> SearchScore:
    space, strategy = job.space, variant.strategy
    counted = ("retained", "steps", "extra_steps", "scripted_steps")
    sums = {name: (each[name] * job.weights).sum() for name in counted}
    cost_usd, peak_tokens, done = (
        np.repeat(column, job.weights)
        for column in (each["cost_usd"] + each["unlogged_usd"], each["peak_context_tokens"], done)
    )
    score = SearchScore(
        cost_usd=float(cost_usd.mean(where=done if done.any() else True)),
        completed_share=float(done.mean()),
        retained_share=float(sums["retained"] / max(sums["steps"], 1)),
        extra_steps_share=extra_steps_share(sums),
        changes=count_changes(strategy, space.baseline.strategy),
        lossy=strategy.lossy,
        peak_p95_tokens=float(np.quantile(peak_tokens, 0.95)),
        edits=strategy.edit_count,
        on_server=_runs_on_server(strategy, space.model),
    )
    return _with_shortfall(score, space.experiment.scenario.optimize)


def _scores(job: _Job, candidates: Sequence[Candidate]) -> list[SearchScore | None]:
    space, variants = job.space, {}
    for candidate in candidates:
        try:
            variants[candidate] = space.variant(candidate, "candidate")
        except InputError:  # the API would reject it beside what it inherits from the baseline
            continue
    played = play_sessions(space.experiment, list(variants.values()), job.ids)
    found = {c: _score(job, variants[c], *own[1:]) for c, own in zip(variants, played, strict=True)}
    return [found.get(candidate) for candidate in candidates]


class Scorer:
    """Scores each candidate once. `weights` has how many sessions each of `ids` stands for."""

    def __init__(self, ids: Array, weights: Array, workers: Workers) -> None:
        self.ids, self._weights, self._workers = ids, weights.astype(int), workers
        self.scores: dict[Candidate, SearchScore] = {}
        self.tried: set[Candidate] = set()  # with those that cannot run

    def evaluate(self, space: Space, candidates: Iterable[Candidate], label: str) -> None:
        new = sorted(set(candidates) - self.tried, key=repr)
        self.tried.update(new)
        size = min(len(new) // _LEAST_TASKS + 1, _MOST_PER_TASK)
        tasks = [new[first : first + size] for first in range(0, len(new), size)]
        experiment = space.experiment
        ahead = is_compiled([space.baseline], experiment, None)
        seconds = seconds_for(len(new) * len(self.ids) * experiment.mean_steps, ahead)
        job = _Job(space, self.ids, self._weights)
        label += f" ({len(self.tried):,} strategies)"
        scores = chain.from_iterable(self._workers.map(_scores, job, tasks, label, seconds, ahead))
        self.scores.update({c: score for score, c in zip(scores, new, strict=True) if score})
