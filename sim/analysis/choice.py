"""Choosing the strategy to ship on one model, and the alternatives to offer beside it."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sim.analysis import frontier
from sim.analysis.checks import checks
from sim.analysis.comparison import Comparison, check_size
from sim.analysis.experiment import NO_EDITS, Experiment, Variant
from sim.analysis.search import Search
from sim.analysis.space import LAST_RESORTS, SETTING_NAMES, Candidate, Space, default_edits
from sim.analysis.study import Facts
from sim.analysis.summary import NEAR
from sim.base.units import MAX_TOKENS
from sim.base.workers import Workers
from sim.kernel.records import Array
from sim.models.profile import Profile
from sim.scenario.pasted import beta_headers
from sim.scenario.strategy import Strategy

SEARCH_STEPS = 200_000  # for each candidate
LEAST_SESSIONS = 50
LEAST_TO_HOLD_OUT = 30
_MOST_FRESH_SESSIONS = 20_000
_USUAL_CANDIDATES = 2500
_MOST_STAND_INS = 30


def _split(experiment: Experiment) -> tuple[Array, Array]:
    """The sessions to search on, and those held out, if there can be any."""
    most = max(int(SEARCH_STEPS / experiment.mean_steps), LEAST_SESSIONS)
    ids = np.arange(experiment.sessions)
    if experiment.logged:
        ids = np.random.default_rng(experiment.scenario.seed).permutation(ids)
        searched = min(len(ids) * 2 // 3, most) if len(ids) >= LEAST_TO_HOLD_OUT else len(ids)
        return ids[:searched], ids[searched:]
    if experiment.is_exact:
        return ids[:1], ids[:0]
    return ids[:most], len(ids) + np.arange(min(most, _MOST_FRESH_SESSIONS))


def _largest_prompt(experiment: Experiment, model: Profile | None, ids: Array) -> int:
    """With no edits, and no window or logged compaction to hide it."""
    plain = Comparison(experiment, [experiment.variant(model, "none", NO_EDITS)], ids)
    check_size([plain], _USUAL_CANDIDATES)
    plain.run()
    is_hidden = not plain.completed.all() or plain.sums["compactions"].any()
    return MAX_TOKENS if is_hidden else int(plain.columns["peak_context_tokens"].max())


class Choice:
    def __init__(self, experiment: Experiment, model: Profile | None, workers: Workers) -> None:
        self.experiment, self.model, self.workers = experiment, model, workers
        self.baseline = next(
            v for v in experiment.variants if v.profile is model or experiment.logged
        )
        ids, self._held_out = _split(experiment)
        self._checks = cache(self._run_checks)  # one candidate can fill several places
        self._largest = _largest_prompt(experiment, model, ids)
        self.search = search = Search(experiment, model, ids, workers)

        listed, usual = experiment.scenario.optimize.edits, default_edits(experiment.scenario)
        self._explore(usual if listed is None else listed)
        if listed is None and search.scores[search.cheapest].completed_share < 1:
            self._explore([*usual, *LAST_RESORTS])
        leader = search.choose()
        search.evaluate(
            self.space, (each for name in SETTING_NAMES for each in self.space.along(leader, name))
        )
        self.best, self.cheapest = search.choose(), search.cheapest

        self.unmet = frontier.unmet(search, self.best)
        self.robust = None if self.unmet or self._survives(self.best) else self._stand_in()
        if self.robust and self._cost(self.robust) <= NEAR * self._cost(self.cheapest):
            self.best, self.robust = self.robust, None  # as cheap, and safer
        self.server = None if self.unmet else self._server_alternative()

    def _explore(self, edits: Sequence[str]) -> None:
        self._edits = edits
        self.space = self._space(self.experiment.scenario.optimize.server_only)
        self.search.explore(self.space)

    def _space(self, server_only: bool) -> Space:
        return Space(self.experiment, self.model, self._edits, self._largest, server_only)

    def _cost(self, candidate: Candidate) -> float:
        return self.search.scores[candidate].cost_usd

    def _variant(self, candidate: Candidate, name: str) -> Variant:
        strategy = Strategy.model_validate(self.space.written(candidate))
        return self.experiment.variant(self.model, name, strategy)

    def _run_checks(self, candidate: Candidate) -> list[Facts]:
        ids = self._held_out if len(self._held_out) else self.search.ids
        return checks(
            self.experiment, self.baseline, self._variant(candidate, "best"), ids, self.workers
        )

    def _survives(self, candidate: Candidate) -> bool:
        return all(check["survives"] for check in self._checks(candidate))

    def _stand_in(self) -> Candidate | None:
        """The first that survives every check, of the best in each family."""
        search, top = self.search, self.search.standing(self.best)
        leaders = [c for c in search.leaders(search.by_merit()) if search.standing(c) == top]
        return next(filter(self._survives, leaders[:_MOST_STAND_INS]), None)

    def _server_alternative(self) -> Candidate | None:
        """Where the best needs the client: the best that does not, if it is as sound."""
        search = self.search
        if search.scores[self.best].on_server or not self.space.model.server_editing:
            return None
        narrow = search.narrowed_to_server(self._space(server_only=True))
        found = narrow.choose()
        score = search.scores.setdefault(found, narrow.scores[found])
        return (
            found if score.edits and search.standing(found) == search.standing(self.best) else None
        )

    def variants(self) -> list[Variant]:
        """The best first, then each alternative that differs from those before it."""
        names = ("nearest" if self.unmet else "best", "cheapest", "server", "robust")
        named: dict[Candidate, str] = {}
        for name, candidate in zip(
            names, (self.best, self.cheapest, self.server, self.robust), strict=True
        ):
            if candidate:
                named.setdefault(candidate, name)
        return [self._variant(candidate, name) for candidate, name in named.items()]

    def _described(self, candidate: Candidate) -> Facts:
        written = self.space.written(candidate)
        api = Strategy.model_validate(written).context_management(self.space.model)
        return {
            "strategy": written,
            "context_management": api if api and api["edits"] else None,
            "betas": beta_headers(api) if api else [],
            "checks": self._checks(candidate),
            **self.search.scores[candidate]._asdict(),
        }

    def answer(self) -> Facts:
        found = {name: getattr(self, name) for name in ("best", "cheapest", "server", "robust")}
        return {
            "model": self._variant(self.best, "best").model,
            "baseline": self.baseline.name,
            **{name: candidate and self._described(candidate) for name, candidate in found.items()},
            "unmet": self.unmet,
            "ranges": []
            if self.unmet
            else list(frontier.ranges(self.search, self.space, self.best)),
            "set_aside": frontier.set_aside(self.search, self.best),
            "searched_sessions": len(self.search.ids),
            "fresh_sessions": len(self._held_out),
            "tried": len(self.search.scores),
        }
