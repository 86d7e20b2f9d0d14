"""`optimize`: the settings to ship, and how far they can be trusted."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis import run, summary
from sim.analysis.comparison import Comparison, check_size
from sim.analysis.experiment import NO_EDITS, Experiment, Variant
from sim.analysis.search import Search
from sim.analysis.space import LAST_RESORTS, SETTING_NAMES, Candidate, Space, default_edits
from sim.analysis.study import Facts, Study
from sim.analysis.verdicts import sliding
from sim.base.documents import inline_yaml
from sim.base.workers import Workers
from sim.kernel.records import Array
from sim.models.profile import Profile
from sim.scenario.pasted import beta_headers
from sim.scenario.schema import Scenario
from sim.scenario.strategy import Strategy

SEARCH_STEPS = 200_000  # for each candidate
LEAST_SESSIONS = 50
LEAST_TO_HOLD_OUT = 30
_USUAL_CANDIDATES = 2500
_MOST_STAND_INS = 30
_REWORK_FACTORS = {"fresh sessions": 1.0, "half the rework": 0.5, "twice the rework": 2.0}
_TOLERATED_SLIP = 0.25  # of the saving, for a strategy that was not chosen for its cost
_TOLERATED_LOSS = 0.002  # of the sessions completed: one or two, by chance
_SLIDING = "sliding clearing"


def _split(experiment: Experiment) -> tuple[Array, Array, bool]:
    """The sessions to search on, those to check on, and whether the two differ."""
    most = max(int(SEARCH_STEPS / experiment.mean_steps), LEAST_SESSIONS)
    ids = np.arange(experiment.sessions)
    if experiment.logged:
        ids = np.random.default_rng(experiment.scenario.seed).permutation(ids)
        if len(ids) < LEAST_TO_HOLD_OUT:
            return ids, ids, False
        searched = min(len(ids) * 2 // 3, most)
        return ids[:searched], ids[searched:], True
    if experiment.is_exact:
        return ids[:1], ids[:1], False
    return ids[:most], len(ids) + np.arange(min(most, 20_000)), True


class _Optimizer:
    """For one model."""

    def __init__(self, experiment: Experiment, model: Profile | None, workers: Workers) -> None:
        self.experiment, self.model, self.workers = experiment, model, workers
        own = (v for v in experiment.variants if v.profile is model or experiment.logged)
        self.baseline = next(own)
        ids, self.fresh_ids, self.has_fresh = _split(experiment)
        plain = Comparison(experiment, [experiment.variant(model, "none", NO_EDITS)], ids)
        check_size([plain], _USUAL_CANDIDATES)
        plain.run()
        overflows = not plain.completed.all() or plain.sums["compactions"].any()
        largest = 10**9 if overflows else int(plain.columns["peak_context_tokens"].max())

        self.largest, self.search = largest, Search(experiment, model, ids, workers)
        listed, usual = experiment.scenario.optimize.edits, default_edits(experiment.scenario)
        self._explore(usual if listed is None else listed)
        if listed is None and self.search.scores[self.search.cheapest].completed_share < 1:
            self._explore([*usual, *LAST_RESORTS])
        self.best = self.search.choose()
        self.search.evaluate(
            self.space, (c for name in SETTING_NAMES for c in self.space.along(self.best, name))
        )
        self.best = self.search.choose()

    def _explore(self, edits: Sequence[str]) -> None:
        server_only = self.experiment.scenario.optimize.server_only
        self.edits, self.space = (
            edits,
            Space(self.experiment, self.model, edits, self.largest, server_only),
        )
        self.search.explore(self.space)

    def server_alternative(self) -> Candidate | None:
        """Where the best needs the client: the best that does not, if it is as sound."""
        search = self.search
        if search.scores[self.best].on_server or not self.space.model.server_editing:
            return None
        narrow = search.narrowed_to_server(
            Space(self.experiment, self.model, self.edits, self.largest, True)
        )
        found = narrow.choose()
        search.scores.setdefault(found, narrow.scores[found])
        is_sound = search.standing(found) == search.standing(self.best)
        return found if is_sound and search.scores[found].edits else None

    def variant(self, candidate: Candidate, name: str) -> Variant:
        return self.experiment.variant(
            self.model, name, Strategy.model_validate(self.space.written(candidate))
        )

    def checks(self, candidate: Candidate) -> list[Facts]:
        """The saving against the baseline, on fresh sessions, as the doubtful inputs vary."""
        pair, factor = (
            [self.baseline, self.variant(candidate, "best")],
            self.experiment.workload.rework_factor,
        )
        cases = {
            name: [self.experiment.changed(v, rework_factor=factor * times) for v in pair]
            for name, times in _REWORK_FACTORS.items()
        }
        cases[_SLIDING] = [self.experiment.changed(v, sliding(v)) for v in pair]
        variants = [variant for both in cases.values() for variant in both]
        comparison = Comparison(self.experiment, variants, self.fresh_ids).run(
            self.workers, "Checking"
        )
        completed, found = comparison.completed.mean(axis=1), []
        goals = self.experiment.scenario.optimize
        for name, row in zip(cases, range(1, len(variants), 2), strict=True):
            saved = summary.saving(comparison, row, row - 1)
            gain = completed[row] - completed[row - 1]
            found.append(
                {
                    "model": variants[row].model,
                    "check": name,
                    "cost_mean_usd": comparison.columns["cost_usd"][row].mean(),
                    "completed_share": completed[row],
                    "baseline_completed_share": completed[row - 1],
                    **dict(
                        zip(
                            ("saving_share", "saving_ci_low_share", "saving_ci_high_share"),
                            saved,
                            strict=True,
                        )
                    ),
                }
            )
            # It may cost more to finish more sessions or to meet a constraint, but not much more.
            first = found[0]["saving_share"]
            is_bought = gain > 0 or (
                first < 0
                and (goals.max_context or goals.min_retained or self.baseline.strategy.edit_count)
            )
            floor = min(first - _TOLERATED_SLIP, 0) if is_bought else -1e-9
            found[-1]["survives"] = gain >= -_TOLERATED_LOSS and not saved.value < floor
        return found

    def stand_in(self) -> Candidate | None:
        """The first that survives every check, of the best in each family."""
        search, leaders = self.search, {}
        for candidate in sorted(search.scores, key=search.by_merit()):
            if search.standing(candidate) == search.standing(self.best):
                leaders.setdefault((candidate.family, candidate.thinking), candidate)
        for candidate in list(leaders.values())[:_MOST_STAND_INS]:
            if all(check["survives"] for check in self.checks(candidate)):
                return candidate
        return None

    def ranges(self) -> Iterator[Facts]:
        """For each setting of the best, the unbroken run of values that cost at most 2% more."""
        search, bound = self.search, summary.NEAR * self.search.scores[self.best].cost_usd
        for name, title in SETTING_NAMES.items():
            if getattr(self.best, name) is None or (
                name in ("keep", "at_least") and not self.best.clear
            ):
                continue
            line = [
                c
                for c in dict.fromkeys(self.space.along(self.best, name))
                if getattr(c, name) is not None
            ]
            search.evaluate(self.space, line)
            good = [
                c in search.scores
                and search.standing(c) <= search.standing(self.best)
                and search.scores[c].cost_usd <= bound
                for c in line
            ]
            low = high = line.index(self.best)
            while low > 0 and good[low - 1]:
                low -= 1
            while high + 1 < len(line) and good[high + 1]:
                high += 1
            values = [getattr(each, name) for each in (self.best, line[low], line[high])]
            yield {"setting": title, **dict(zip(("best", "low", "high"), values, strict=True))}

    def unmet(self) -> list[Facts]:
        """Each constraint that the nearest strategy misses, and the most that any reaches."""
        search, goals = self.search, self.experiment.scenario.optimize
        score = search.scores[self.best]
        peers = [
            each for each in search.scores.values() if each.completed_share == score.completed_share
        ]
        figures = {
            "min_retained": (score.retained_share, max(each.retained_share for each in peers)),
            "max_context": (score.peak_p95_tokens, min(each.peak_p95_tokens for each in peers)),
        }
        return [
            {
                "constraint": name,
                "asked": getattr(goals, name),
                "nearest": figures[name][0],
                "alone": figures[name][1],
            }
            for name, shortfall in search.shortfalls(score).items()
            if shortfall
        ]

    def described(self, candidate: Candidate) -> Facts:
        written = self.space.written(candidate)
        api = Strategy.model_validate(written).context_management(self.space.model)
        api = api if api and api["edits"] else None
        return {
            "strategy": written,
            "context_management": api,
            "betas": beta_headers(api) if api else [],
            **self.search.scores[candidate]._asdict(),
        }

    def candidates(self) -> pd.DataFrame:
        search, rows, most_retained = self.search, [], -1.0
        top = search.standing(self.best)
        for candidate in sorted(
            search.scores,
            key=lambda c: (search.scores[c].cost_usd, search.scores[c].edits),
        ):
            score, standing = search.scores[candidate], search.standing(candidate)
            sound = standing[0] == top[0] and standing[2] <= top[2] and standing[3] <= top[3]
            on_frontier = sound and score.retained_share > most_retained + 1e-9
            most_retained = score.retained_share if on_frontier else most_retained
            rows.append(
                {
                    "model": self.variant(self.best, "best").model
                    if not rows
                    else rows[0]["model"],
                    "strategy": inline_yaml(self.space.written(candidate)),
                    "cost_mean_usd": score.cost_usd,
                    **{k: v for k, v in score._asdict().items() if k != "cost_usd"},
                    "eligible": standing == top and not top[1],
                    "frontier": on_frontier,
                    "best": candidate == self.best,
                }
            )
        return pd.DataFrame(rows)


def _answer(optimizer: _Optimizer) -> tuple[Facts, list[Variant]]:
    search, best = optimizer.search, optimizer.best
    unmet, checks = optimizer.unmet(), optimizer.checks(best)
    survives = all(check["survives"] for check in checks)
    stand_in = None if survives or unmet else optimizer.stand_in()
    least_usd = search.scores[search.cheapest].cost_usd
    if (
        stand_in and search.scores[stand_in].cost_usd <= summary.NEAR * least_usd
    ):  # as cheap, and safer
        best = optimizer.best = stand_in
        checks, survives, stand_in = optimizer.checks(best), True, None
    bound = least_usd / summary.NEAR
    doubted = [
        score for c, score in search.scores.items()
        if search.standing(c)[:3] == search.standing(best)[:3] and score.doubt_level > search.scores[best].doubt_level
        and score.cost_usd < bound
    ]  # fmt: skip
    cheapest, server = search.cheapest, None if unmet else optimizer.server_alternative()
    named = {
        "nearest" if unmet else "best": best,
        "cheapest": cheapest,
        "server": server,
        "robust": stand_in,
    }
    chosen = {candidate: name for name, candidate in reversed(named.items()) if candidate}
    variants = [optimizer.variant(c, name) for name, c in named.items() if c and chosen[c] == name]
    answer: dict[str, Any] = {
        "model": variants[0].model,
        "baseline": optimizer.baseline.name,
        "best": optimizer.described(best),
        "cheapest": optimizer.described(cheapest),
        "server": server and {**optimizer.described(server), "checks": optimizer.checks(server)},
        "robust": stand_in
        and {**optimizer.described(stand_in), "checks": optimizer.checks(stand_in)},
        "unmet": unmet,
        "checks": checks,
        "survives": survives,
        "ranges": [] if unmet else list(optimizer.ranges()),
        "set_aside": min(doubted)._asdict() if doubted else None,
        "searched_sessions": len(search.ids),
        "fresh_sessions": len(optimizer.fresh_ids) * optimizer.has_fresh,
        "tried": len(search.scores),
    }
    return answer, variants


def optimize(scenario: Scenario, workers: Workers) -> Study:
    experiment = Experiment(scenario, alone=True)
    check_size([Comparison(experiment, experiment.variants)])
    optimizers = [_Optimizer(experiment, model, workers) for model in experiment.models]
    answers, variants, winners = [], [], []
    for optimizer in optimizers:
        answer, found = _answer(optimizer)
        if not any(variant is optimizer.baseline for variant in variants):
            variants.append(optimizer.baseline)
        winners += [] if answer["unmet"] else [len(variants)]
        answers.append(answer)
        variants += found
    comparison = Comparison(experiment, variants).run(workers)

    def summary_table() -> pd.DataFrame:
        table = summary.summary_table(comparison)
        return table.assign(recommended=table.index.isin(winners))

    makers = {
        **run.table_makers(comparison, workers.local()),
        "summary": summary_table,
        "candidates": lambda: pd.concat(
            [each.candidates() for each in optimizers], ignore_index=True
        ),
        "frontier": lambda: study.table("candidates").query("frontier").reset_index(drop=True),
        "checks": lambda: pd.DataFrame([check for answer in answers for check in answer["checks"]]),
    }
    study = Study(
        "optimize",
        run.resolved(experiment),
        makers,
        lambda: {**run.common_facts(comparison), "answers": answers},
        partial(run.trace, comparison, workers.local()),
    )
    return study
