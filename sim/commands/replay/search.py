"""Choosing the default what-ifs: each lever alone, and the best of them together."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np

from sim.base.workers import Workers
from sim.commands.common import summary
from sim.commands.common.recommendation import FEW_EXTRA_STEPS, LEAST_GAIN, Recommender, Score
from sim.commands.replay.levers import Keys, Levers, Setting, together
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment, Variant
from sim.logs.reconstruct.by_client import ClientSessions
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.scenario.strategy import Strategy

COMBINED, CAUTIOUS = "combined", "combined_cautious"
_SEARCH_STEPS = 200_000  # for each candidate; of larger logs, we search on a sample
# The levers whose best settings depend on each other are moved at the same time.
_MOVES = (("cache", "pings"), ("compact",), ("agents",), ("cache", "pings"), ("compact",))
_SWITCHES = ("standard_speed", "steady_prefix")

Choice = frozenset[str]  # the names of some settings


def for_client(logged: LoggedSessions, parts: dict[str, Keys]) -> Keys:
    """Return a strategy that gives each client its own keys."""
    first = next(iter(parts.values()))
    is_for_all = len(parts) == len(logged.clients) and all(keys == first for keys in parts.values())
    return first if is_for_all else {"by_client": parts}


class LeverSearch:
    """Tries the levers on one client's sessions."""

    def __init__(self, experiment: Experiment, client: ClientSessions, workers: Workers) -> None:
        assert isinstance(experiment.population, LoggedSessions)
        self.experiment, self.logged = experiment, experiment.population
        self.client, self.workers = client, workers
        self.settings = {each.name: each for each in Levers(self.logged, client).settings()}
        self.ids = client.sessions[client.sessions < experiment.sessions]
        most = max(int(_SEARCH_STEPS / experiment.mean_steps), 100)
        self._sample = np.sort(np.random.default_rng(0).permutation(self.ids)[:most])
        self._scores: dict[Choice, Score] = {}
        self._recommender = Recommender.of(experiment.scenario)

    def keys(self, choice: Choice) -> Keys:
        return together([each for name, each in self.settings.items() if name in choice])

    def variant(self, choice: Choice) -> Variant:
        keys = for_client(self.logged, {self.client.name: self.keys(choice)})
        return self.experiment.variant(
            None, "+".join(sorted(choice)), Strategy.model_validate(keys)
        )

    def _scored(self, choices: Iterable[Choice]) -> dict[Choice, Score]:
        """Return the score of each choice, running those that have not been tried."""
        choices = list(dict.fromkeys(choices))
        if new := [choice for choice in choices if choice not in self._scores]:
            tried = Comparison(self.experiment, list(map(self.variant, new)), self._sample)
            scores = summary.scores(tried.run(self.workers, "Trying levers"), range(len(new)))
            self._scores |= dict(zip(new, scores.values(), strict=True))
        return {choice: self._scores[choice] for choice in choices}

    def _best(self, choices: Iterable[Choice], recommender: Recommender) -> Choice:
        scores = self._scored(choices)
        return min(scores, key=lambda choice: recommender.by_cost(scores[choice]))

    def _names(self, lever: str, offered_only: bool = True) -> list[str]:
        own = (each for each in self.settings.values() if each.lever == lever)
        return [each.name for each in own if each.is_offered or not offered_only]

    def _is_possible(self, choice: Choice) -> bool:
        has_cache = "cache_off" not in choice
        return has_cache or not choice & {*self._names("pings"), *self._names("agents")}

    def alone(self) -> list[Setting]:
        """List the settings to show alone: all of them, but of pings only the best."""
        pings = [frozenset([name]) for name in self._names("pings", offered_only=False)]
        if not pings:
            return list(self.settings.values())
        shown = self._best([frozenset(), *pings], self._recommender) or pings[0]
        return [s for name, s in self.settings.items() if s.lever != "pings" or name in shown]

    def is_in_reach(self, setting: Setting) -> bool:
        """Say whether a setting is worth a row. One that doubles the bill flattens every chart."""
        alone, as_logged = self._scored([frozenset([setting.name]), frozenset()]).values()
        return alone.cost_usd < 2 * as_logged.cost_usd

    def best_together(self, recommender: Recommender) -> Choice:
        """Move one or two levers at a time to their best, and then drop any that earns nothing."""
        choice = frozenset(name for lever in _SWITCHES for name in self._names(lever))
        for levers in _MOVES:
            options = [["", *self._names(lever)] for lever in levers]
            rest = choice.difference(*options)
            moves = (rest | {*names} - {""} for names in product(*options))
            choice = self._best(filter(self._is_possible, moves), recommender)
        for name in sorted(choice):
            without = choice - {name}
            own, other = self._scored([choice, without]).values()
            is_idle = other.cost_usd < LEAST_GAIN * own.cost_usd
            if is_idle and recommender.standing(other) <= recommender.standing(own):
                choice = without
        return choice

    def combinations(self) -> dict[str, Choice]:
        best = self.best_together(self._recommender)
        is_bold = self._scores[best].extra_steps_share > FEW_EXTRA_STEPS
        return {
            COMBINED: best,
            CAUTIOUS: self.best_together(self._recommender.cautious) if is_bold else best,
        }


class DefaultWhatIfs:
    def __init__(self, experiment: Experiment, workers: Workers) -> None:
        logged = experiment.population
        assert isinstance(logged, LoggedSessions)
        searches = (LeverSearch(experiment, client, workers) for client in logged.clients)
        self.logged, self.searches = logged, [each for each in searches if len(each.ids)]
        self.alone = [search.alone() for search in self.searches]
        self.combined = [search.combinations() for search in self.searches]

    def strategies(self) -> dict[str, Any]:
        """Each strategy applies only to the clients that have a setting for it."""
        parts: dict[str, dict[str, Keys]] = {}
        for search, alone in zip(self.searches, self.alone, strict=True):
            for setting in (each for each in alone if each.is_offered and search.is_in_reach(each)):
                parts.setdefault(setting.name, {})[search.client.name] = setting.keys
        for name in (COMBINED, CAUTIOUS):
            chosen = zip(self.searches, (each[name] for each in self.combined), strict=True)
            own = {search.client.name: search.keys(choice) for search, choice in chosen if choice}
            if own and own not in parts.values():
                parts[name] = own
        return {name: for_client(self.logged, own) for name, own in parts.items()}
