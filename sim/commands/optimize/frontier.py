"""What else a search shows: the frontier, settings nearly as good, and unmet constraints."""

from collections.abc import Iterator

import pandas as pd

from sim.base.documents import inline_yaml
from sim.commands.common.findings import Cheaper
from sim.commands.common.recommendation import NEAR
from sim.commands.optimize.findings import Range, UnmetConstraint
from sim.commands.optimize.scoring import shortfalls
from sim.commands.optimize.search import Scores, Search
from sim.commands.optimize.space import Candidate

_LIKELY_CHEAPEST = 6
_FRONTIER_STEP = 0.02  # of the history retained


def ranges(search: Search, best: Candidate) -> Iterator[Range]:
    """For each setting of the best, the unbroken run of values that cost at most 2% more."""

    def is_as_good(candidate: Candidate) -> bool:
        score = search.scores.get(candidate)
        if score is None or search.standing(candidate) > search.standing(best):
            return False
        return score.cost_usd <= NEAR * search.scores[best].cost_usd

    def last_good(onward: list[Candidate]) -> Candidate:
        for place, candidate in enumerate(onward[1:]):
            if candidate not in search.full.tried:
                search.evaluate(onward[place + 1 : place + 3])  # two, for two cores
            if not is_as_good(candidate):
                return onward[place]
        return onward[-1]

    space = search.space
    for name, title in space.tuned(best).items():
        line = [each for each in space.along(best, name) if space.value(each, name) is not None]
        place = line.index(best)
        ends = {"best": best, "low": last_good(line[place::-1]), "high": last_good(line[place:])}
        yield Range(setting=title, **{key: space.value(each, name) for key, each in ends.items()})


def unmet(search: Search, nearest: Candidate) -> list[UnmetConstraint]:
    """List each constraint that the nearest strategy misses, and the best that any can do on it."""
    goals, score = search.space.experiment.scenario.optimize, search.scores[nearest]
    if not score.shortfall:
        return []
    search.confirm(lambda each: (-each.completed_share, -each.retained_share))
    search.confirm(lambda each: (-each.completed_share, each.peak_p95_tokens))
    peers = [s for s in search.scores.values() if s.completed_share == score.completed_share]
    retained = max(each.retained_share for each in peers)
    peak_tokens = min(each.peak_p95_tokens for each in peers)
    figures = {
        "min_retained": {"nearest": score.retained_share, "alone": retained},
        "max_context": {"nearest": score.peak_p95_tokens, "alone": peak_tokens},
    }
    missed = [name for name in figures if shortfalls(score, goals)[name]]
    return [
        UnmetConstraint(constraint=name, asked=getattr(goals, name), **figures[name])
        for name in missed
    ]


def cheaper(search: Search, best: Candidate) -> list[Cheaper]:
    """Find the cheapest strategies that `allow_lossy` or `max_extra_steps` would let in."""
    recommender, top, found = search.recommender, search.scores[best], {}
    likely: dict[tuple[str, ...], list[Candidate]] = {}
    for candidate, score in _cheapest_first(search.estimates(recommender.by_cost)).items():
        if allow := recommender.allowance_for(score, top):
            likely.setdefault(tuple(allow), []).append(candidate)
    search.evaluate(each for group in likely.values() for each in group[:_LIKELY_CHEAPEST])
    for candidate, score in _cheapest_first(search.scores).items():
        if (allow := recommender.allowance_for(score, top)) and tuple(allow) not in found:
            found[tuple(allow)] = Cheaper(
                strategy=inline_yaml(search.space.written(candidate)),
                set_aside=recommender.reason(score, top),
                saving_share=1 - score.cost_usd / top.cost_usd,
                allow=allow,
            )
    return list(found.values())


def _cheapest_first(scores: Scores) -> Scores:
    return dict(sorted(scores.items(), key=lambda each: (each[1].cost_usd, each[1].edits)))


def _frontier(search: Search, best: Candidate, scores: Scores, step: float) -> set[Candidate]:
    """Find those that retain `step` more than any cheaper one found. Constraints are ignored."""
    found, most_retained, top = set(), -1.0, search.standing(best)
    for candidate, score in _cheapest_first(scores).items():
        is_sound = search.recommender.standing(score)._replace(shortfall=top.shortfall) <= top
        if is_sound and score.retained_share > most_retained + step:
            found.add(candidate)
            most_retained = score.retained_share
    return found


def score_frontier(search: Search, best: Candidate) -> None:
    """Score in full some candidates from all along the frontier."""
    scores = search.scores | search.estimates(search.recommender.by_cost)
    search.evaluate(_frontier(search, best, scores, _FRONTIER_STEP))


def candidates_table(search: Search, best: Candidate) -> pd.DataFrame:
    """Every strategy tried, cheapest first. One that was only screened has estimated figures."""
    rows, top = [], search.standing(best)
    frontier = _frontier(search, best, search.scores, 1e-9)
    scores = search.scores | search.estimates(search.recommender.by_cost)
    for candidate, score in _cheapest_first(scores).items():
        is_scored = candidate in search.scores
        flags = {
            "sessions": len((search.full if is_scored else search.rough).ids),
            "eligible": is_scored and search.standing(candidate) == top and not top.shortfall,
            "frontier": candidate in frontier,
            "best": candidate == best,
            "set_aside": search.recommender.reason(score, search.scores[best]),
        }
        rows.append(
            {"strategy": inline_yaml(search.space.written(candidate)), **vars(score), **flags}
        )
    table = pd.DataFrame(rows).drop(columns=["overloaded", "shortfall"])
    return table.rename(columns={"cost_usd": "cost_mean_usd"})
