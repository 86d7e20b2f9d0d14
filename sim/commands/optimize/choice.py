"""Choosing the strategy to ship on one model, and the alternatives to offer beside it."""

from collections.abc import Sequence
from dataclasses import asdict, replace

import numpy as np

from sim.base.arrays import Array
from sim.base.units import MAX_TOKENS
from sim.base.workers import Workers
from sim.commands.common import summary
from sim.commands.common.recommendation import FEW_EXTRA_STEPS, NEAR, Outcome, Recommender
from sim.commands.common.response import sample_by_cost
from sim.commands.optimize import frontier
from sim.commands.optimize.checks import checks
from sim.commands.optimize.client_space import ClientSpace
from sim.commands.optimize.edit_space import LAST_RESORTS, EditSpace, default_edits
from sim.commands.optimize.findings import Answer, Check, FoundStrategy
from sim.commands.optimize.scoring import Scorer
from sim.commands.optimize.search import Search
from sim.commands.optimize.space import BASELINE, Candidate, Space
from sim.engine.comparison import Comparison, check_size
from sim.engine.experiment import Experiment, Variant
from sim.models.profile import Profile
from sim.scenario.context_management import beta_headers, on_demand
from sim.scenario.strategy import NO_EDITS

SEARCH_STEPS = 200_000  # for each candidate
LEAST_SESSIONS = 50
LEAST_TO_HOLD_OUT = 30
_SCREENED_ONE_IN = 10
_LEAST_SCREENED, _LEAST_SCREENED_STEPS = 40, 8000
_MOST_FRESH_SESSIONS = 20_000
_USUAL_CANDIDATES = 2500
_MOST_STAND_INS = 30
_ALTERNATIVES = ("cheapest", "server", "robust", "cautious")


def _split(experiment: Experiment) -> tuple[Array, Array]:
    """Return the sessions to search on, and any others that are held out for checking."""
    most = max(int(SEARCH_STEPS / experiment.mean_steps), LEAST_SESSIONS)
    ids = np.arange(experiment.sessions)
    if experiment.population.size:
        ids = np.random.default_rng(experiment.scenario.seed).permutation(ids)
        searched = min(len(ids) * 2 // 3, most) if len(ids) >= LEAST_TO_HOLD_OUT else len(ids)
        return ids[:searched], ids[searched:]
    if experiment.is_exact:
        return ids[:1], ids[:0]
    return ids[:most], len(ids) + np.arange(min(most, _MOST_FRESH_SESSIONS))


def _unedited(experiment: Experiment, model: Profile | None, ids: Array) -> Comparison:
    plain = Comparison(experiment, [experiment.variant(model, "none", NO_EDITS)], ids)
    check_size([plain], _USUAL_CANDIDATES)
    return plain.run()


def _largest_prompt(plain: Comparison) -> int:
    """Return the largest prompt with no edits, or MAX_TOKENS if that cannot be seen."""
    is_hidden = not plain.completed.all() or plain.sums["compactions"].any()
    return MAX_TOKENS if is_hidden else int(plain.columns["peak_context_tokens"].max())


class Choice:
    """The search on one model. `best` is the baseline, unless the outcome is `switch`."""

    def __init__(self, experiment: Experiment, model: Profile | None, workers: Workers) -> None:
        self.experiment, self.model, self.workers = experiment, model, workers
        of_logs = experiment.population.has_baseline
        self.baseline = next(v for v in experiment.variants if v.profile is model or of_logs)
        self.in_client = self.baseline.strategy.in_client
        self._ids, self._held_out = _split(experiment)
        self._checked: dict[Candidate, list[Check]] = {}  # a candidate may be offered twice
        self._plain = _unedited(experiment, model, self._ids)
        self.search = search = self._searched()
        self.outcome, self.best = self._confirmed()
        self.cheapest = search.cheapest
        self.unmet = frontier.unmet(search, self.best)

        self.robust = self.server = self.cautious = None
        if self.outcome == "switch" and not self.unmet:
            self.robust = None if self._survives(self.best) else self._stand_in()
            if self.robust and self._cost(self.robust) <= NEAR * self._cost(self.cheapest):
                self.best, self.robust = self.robust, None  # as cheap, and safer
        if not self.unmet:
            self.server = self._best_on_server()
        if not self.unmet and search.scores[self.best].extra_steps_share > FEW_EXTRA_STEPS:
            self.cautious = self._cautious()

    def _space(self, edits: Sequence[str], server_only: bool) -> EditSpace:
        largest = _largest_prompt(self._plain)
        return EditSpace(self.experiment, self.model, self.baseline, edits, largest, server_only)

    def _new_search(self, space: Space) -> Search:
        ids, least = self._ids, int(_LEAST_SCREENED_STEPS / self.experiment.mean_steps)
        size = max(len(ids) // _SCREENED_ONE_IN, _LEAST_SCREENED, least)
        full = rough = Scorer(ids, np.ones(len(ids)), self.workers)
        if 4 * size <= len(ids):  # or screening would save less than it costs
            places, weights = sample_by_cost(self._plain, np.arange(len(ids)), size)
            rough = Scorer(ids[places], weights, self.workers)
        return Search(space, Recommender.of(self.experiment.scenario), full, rough)

    def _finder(self, candidate: Candidate) -> Search:
        """Return the search that scored a candidate."""
        return self.search if candidate in self.search.scores else self._on_server

    def _searched(self) -> Search:
        scenario = self.experiment.scenario
        goals, usual = scenario.optimize, default_edits(self.experiment)
        message = "with a client, the search is over its settings. Remove this key, or the client."
        for key in ("edits", "server_only"):
            if self.in_client and goals.was_set(key):
                raise scenario.origin.describe([(("optimize", key), message)])
        self._edits = usual if goals.edits is None else goals.edits
        space = self._space(self._edits, goals.server_only)
        search = self._new_search(ClientSpace(space) if self.in_client else space)
        search.explore()
        some_fail = search.scores[search.cheapest].completed_share < 1
        if goals.edits is None and some_fail and not self.in_client:
            self._edits = [*usual, *LAST_RESORTS]
            search = replace(search, space=self._space(self._edits, goals.server_only))
            search.explore()
        leader = search.recommend().best
        frontier.score_frontier(search, leader)
        search.screen(search.space.lines(leader))
        return search

    def _confirmed(self) -> tuple[Outcome, Candidate]:
        """The search saw only some sessions, so its winner must win on the others too."""
        for _ in range(_MOST_STAND_INS):
            found = self.search.recommend()
            if found.outcome != "switch" or self.search.standing(found.best).shortfall:
                return found.outcome, found.best
            if not self._is_set_aside_on_all_sessions(found.best):
                wins = BASELINE in found.set_aside or self._checks(found.best)[0].survives
                return ("switch", found.best) if wins else ("tie", BASELINE)
            self.search.rejected.add(found.best)
        return "keep", BASELINE

    def _is_set_aside_on_all_sessions(self, candidate: Candidate) -> bool:
        if len(self._ids) == self.experiment.sessions or self.search.standing(BASELINE).shortfall:
            return False
        pair = [self.baseline, self.search.space.variant(candidate, "best")]
        comparison = Comparison(self.experiment, pair).run(self.workers, "Checking")
        return 1 in summary.recommend(comparison, [0, 1]).set_aside

    def _cost(self, candidate: Candidate) -> float:
        return self.search.scores[candidate].cost_usd

    def _checks(self, candidate: Candidate) -> list[Check]:
        if candidate not in self._checked:
            search = self._finder(candidate)
            ids = self._held_out if len(self._held_out) else self._ids
            may_cost_more = search.standing(BASELINE) > search.standing(candidate)
            pair = self.baseline, search.space.variant(candidate, "best")
            self._checked[candidate] = checks(
                self.experiment, *pair, ids, may_cost_more, self.workers
            )
        return self._checked[candidate]

    def _survives(self, candidate: Candidate) -> bool:
        return all(check.survives for check in self._checks(candidate))

    def _stand_in(self) -> Candidate | None:
        """Of the best strategy in each family, return the first that passes every check."""
        search, top = self.search, self.search.standing(self.best)
        search.confirm(search.by_merit(), _MOST_STAND_INS)
        leaders = [c for c in search.leaders(search.by_merit()) if search.standing(c) == top]
        sound = (c for c in leaders[:_MOST_STAND_INS] if self._survives(c))
        return next((c for c in sound if c != BASELINE and not search.has_idle_edit(c)), None)

    def _alternative(self, narrowed: Search) -> Candidate | None:
        """Return the winner of a narrower search, unless it is the baseline or is set aside."""
        narrowed.explore(starts=2)
        found = narrowed.recommend().best
        is_sound = self._finder(found).standing(found) <= self.search.standing(self.best)
        return found if is_sound and found != BASELINE else None

    def _best_on_server(self) -> Candidate | None:
        """If the best strategy needs a client, find the best that the API runs by itself."""
        search, model = self.search, self.search.space.model
        can_edit = model.server_editing or model.openai_compaction
        has_api = can_edit and self.experiment.population.offers("api_edits")
        needs_client = self.outcome == "switch" and not search.scores[self.best].on_server
        if not (has_api and (needs_client or self.in_client)):
            return None
        space = self._space(self._edits, server_only=True)
        # A client's settings and the API's edits have no candidate in common but the baseline.
        self._on_server = self._new_search(space) if self.in_client else search
        return self._alternative(replace(self._on_server, space=space))

    def _cautious(self) -> Candidate | None:
        search = self.search
        found = self._alternative(replace(search, recommender=search.recommender.cautious))
        if found is None and search.standing(BASELINE) <= search.standing(self.best):
            found = BASELINE
        is_cautious = found and search.scores[found].extra_steps_share <= FEW_EXTRA_STEPS
        return found if is_cautious else None

    def variants(self) -> list[Variant]:
        """The best first, then each alternative; none twice, and not the baseline."""
        named = {self.best: "nearest" if self.unmet else "best"}
        for name in _ALTERNATIVES:
            if candidate := getattr(self, name):
                named.setdefault(candidate, name)
        return [
            self._finder(c).space.variant(c, name) for c, name in named.items() if c != BASELINE
        ]

    def _described(self, candidate: Candidate) -> FoundStrategy:
        search = self._finder(candidate)
        space = search.space
        strategy, population = space.variant(candidate, "best").strategy, self.experiment.population
        has_api = population.offers("api_edits")
        api = strategy.context_management(space.model) if has_api else None
        return FoundStrategy(
            strategy=space.written(candidate),
            is_baseline=candidate == BASELINE,
            context_management=None if api == {"edits": []} else api,
            compaction=on_demand(strategy.compact, space.model) if has_api else None,
            betas=beta_headers(api) if api else [],
            settings=population.advice(strategy) if not api else [],
            **space.in_client(candidate),
            checks=self._checks(candidate),
            **asdict(search.scores[candidate]),
        )

    def answer(self) -> Answer:
        search = self.search
        found = {name: getattr(self, name) for name in ("best", *_ALTERNATIVES)}
        has_settings = self.outcome == "switch" and not self.unmet
        return Answer(
            model=search.space.plain.model,
            client=self.in_client.client.title if self.in_client else "",
            baseline=self.baseline.name,
            outcome=self.outcome,
            baseline_set_aside=search.recommender.reason(
                search.scores[BASELINE], search.scores[self.best]
            ),
            **{name: candidate and self._described(candidate) for name, candidate in found.items()},
            unmet=self.unmet,
            ranges=list(frontier.ranges(search, self.best)) if has_settings else [],
            cheaper=frontier.cheaper(search, self.best),
            searched_sessions=len(self._ids),
            fresh_sessions=len(self._held_out),
            tried=len(search.rough.scores),
            screened_sessions=len(search.rough.ids),
        )
