"""What else a search shows: the frontier, settings nearly as good, and unmet constraints."""

from collections.abc import Iterator

import pandas as pd

from sim.base.documents import inline_yaml
from sim.commands.common.findings import Cheaper
from sim.commands.common.recommendation import NEAR
from sim.commands.optimize.findings import Range, UnmetConstraint
from sim.commands.optimize.search import Search, shortfalls
from sim.commands.optimize.space import Candidate


def ranges(search: Search, best: Candidate) -> Iterator[Range]:
    """For each setting of the best, the unbroken run of values that cost at most 2% more."""

    def is_as_good(candidate: Candidate) -> bool:
        score = search.scores.get(candidate)
        if score is None or search.standing(candidate) > search.standing(best):
            return False
        return score.cost_usd <= NEAR * search.scores[best].cost_usd

    space = search.space
    for name, title in space.tuned(best).items():
        line = [each for each in space.along(best, name) if space.value(each, name) is not None]
        search.evaluate(line)
        low = high = line.index(best)
        while low > 0 and is_as_good(line[low - 1]):
            low -= 1
        while high + 1 < len(line) and is_as_good(line[high + 1]):
            high += 1
        ends = {"best": best, "low": line[low], "high": line[high]}
        yield Range(setting=title, **{key: space.value(each, name) for key, each in ends.items()})


def unmet(search: Search, nearest: Candidate) -> list[UnmetConstraint]:
    """List each constraint that the nearest strategy misses, and the best that any can do on it."""
    goals, score = search.space.experiment.scenario.optimize, search.scores[nearest]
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
    for candidate, score in sorted(search.scores.items(), key=lambda each: each[1].cost_usd):
        if (allow := recommender.allowance_for(score, top)) and tuple(allow) not in found:
            found[tuple(allow)] = Cheaper(
                strategy=inline_yaml(search.space.written(candidate)),
                set_aside=recommender.reason(score, top),
                saving_share=1 - score.cost_usd / top.cost_usd,
                allow=allow,
            )
    return list(found.values())


def candidates_table(search: Search, best: Candidate) -> pd.DataFrame:
    """Every strategy tried, cheapest first. The frontier ignores the constraints."""
    rows, most_retained, top = [], -1.0, search.standing(best)
    for candidate, score in sorted(
        search.scores.items(), key=lambda each: (each[1].cost_usd, each[1].edits)
    ):
        standing = search.standing(candidate)
        is_sound = standing._replace(shortfall=top.shortfall) <= top
        on_frontier = is_sound and score.retained_share > most_retained + 1e-9
        if on_frontier:
            most_retained = score.retained_share
        flags = {
            "eligible": standing == top and not top.shortfall,
            "frontier": on_frontier,
            "best": candidate == best,
            "set_aside": search.recommender.reason(score, search.scores[best]),
        }
        rows.append(
            {"strategy": inline_yaml(search.space.written(candidate)), **vars(score), **flags}
        )
    table = pd.DataFrame(rows).drop(columns=["overloaded", "shortfall"])
    return table.rename(columns={"cost_usd": "cost_mean_usd"})
