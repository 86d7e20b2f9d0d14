"""What each lever and each other model would save: on these logs, and in a month at their pace."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.formats import series
from sim.base.workers import Workers
from sim.commands.replay.breakdown import days_covered, days_of_pace
from sim.commands.replay.search import CAUTIOUS, COMBINED, Choice, DefaultWhatIfs, LeverSearch
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.logs.clients import OTHER
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.models import successors
from sim.models.profile import Profile
from sim.scenario.strategy import NO_EDITS, Strategy

_MONTH_DAYS = 30
_FIGURES = ["saving_usd", "monthly_usd", "saving_share", "extra_steps_share", "completed_share"]
_LEAST_SHARE = 0.02  # of the bill, for a model to be worth replacing


class Savings:
    """Measures what-ifs against the logs as they are, which is the first row of `comparison`."""

    def __init__(self, comparison: Comparison, logged: LoggedSessions, workers: Workers) -> None:
        self.comparison, self.logged, self.workers = comparison, logged, workers
        self.baseline_usd = comparison.compared_cost(0)
        table, everything = logged.billed.table, logged.logs.table
        is_dated = (table["dated"] & table["start_s"].notna()).to_numpy()
        is_dated = np.logical_or.reduceat(is_dated, logged.billed.firsts)
        # Each client has its own pace, since some delete their logs after a month.
        by_client = everything[["start_s", "dated"]].groupby(everything["client"], observed=True)
        spans = {client: days_covered(rows) for client, rows in by_client}
        days = np.array([spans[client] for client in table["client"].iloc[logged.billed.firsts]])
        month_days = _MONTH_DAYS if days_of_pace(logged.logs) else np.nan
        self.per_month = is_dated * month_days / days.clip(1)

    def _figures(self, tried: Comparison, row: int, ids: Array) -> dict[str, float]:
        """`tried` ran at least the sessions `ids`. One that ends early saves nothing."""
        own = np.searchsorted(tried.ids, ids)
        completed = tried.completed[row][own]
        saved_usd = (self.baseline_usd[ids] - tried.compared_cost(row)[own]) * completed
        steps = np.bincount(self.logged.requests.session)[ids].sum()
        return {
            "saving_usd": saved_usd.sum(),
            "monthly_usd": (saved_usd * self.per_month[ids]).sum(),
            "saving_share": saved_usd.sum() / (self.baseline_usd.sum() or 1),
            "extra_steps_share": tried.columns["extra_steps"][row][own].sum() / steps,
            "completed_share": completed.mean(),
        }

    def _lever(self, search: LeverSearch, name: str, lever: str, choice: Choice) -> dict[str, Any]:
        client, names = search.client, [variant.name for variant in self.comparison.variants]
        is_offered = all(search.settings[each].is_offered for each in choice)
        if is_offered and name in names:
            tried, row = self.comparison, names.index(name)
        else:
            tried, row = Comparison(search.experiment, [search.variant(choice)], search.ids), 0
            tried.run(self.workers)
        adopter = client if is_offered else replace(client, client=OTHER)
        steps = adopter.steps(Strategy.model_validate(search.keys(choice)))
        return {
            "client": client.title,
            "lever": lever,
            "strategy": name,
            **self._figures(tried, row, search.ids),
            "is_offered": is_offered,
            "setting": "; ".join(text for _, text in steps if text),
            "parts": " + ".join(each for each in search.settings if each in choice),
        }

    def levers(self, what_ifs: DefaultWhatIfs) -> pd.DataFrame:
        """Tabulate each client's levers, the largest saving first."""
        rows = []
        for search, alone, combined in zip(
            what_ifs.searches, what_ifs.alone, what_ifs.combined, strict=True
        ):
            rows += [self._lever(search, s.name, s.lever, frozenset([s.name])) for s in alone]
            is_cautious = combined[COMBINED] == combined[CAUTIOUS]
            for name in [COMBINED] if is_cautious else [COMBINED, CAUTIOUS]:
                if len(combined[name]) > 1:
                    rows.append(self._lever(search, name, name, combined[name]))
        columns = ["client", "lever", "strategy", *_FIGURES, "is_offered", "setting", "parts"]
        table = pd.DataFrame(rows, columns=columns)
        return table.sort_values(["monthly_usd", "saving_usd"], ascending=False, ignore_index=True)

    def of_row(self, row: int) -> dict[str, float]:
        """Measure a strategy of the comparison on all the sessions."""
        return self._figures(self.comparison, row, self.comparison.ids)

    def _substitutes(self, choose: Callable[[Profile], Profile | None]) -> dict[str, Profile]:
        requests, models = self.logged.requests, self.logged.models
        costs = np.bincount(requests["tariff"], requests["cost_usd"])
        spend = defaultdict[str, float](float)
        for tariff in np.unique(requests["tariff"]):
            spend[models[tariff].name] += float(costs[tariff])
        by_name, least = {model.name: model for model in models}, _LEAST_SHARE * costs.sum()
        names = sorted(spend, key=spend.__getitem__, reverse=True)
        chosen = {name: choose(by_name[name]) for name in names if spend[name] >= least}
        return {name: model for name, model in chosen.items() if model}

    def _experiment_on(self, substitutes: dict[str, Profile]) -> Experiment:
        moved = self.logged.with_models(substitutes)
        return Experiment(self.comparison.experiment.scenario, lambda _: moved)

    def _how_to_move(self, substitutes: dict[str, Profile]) -> Iterator[str]:
        for client in self.logged.clients:
            new = substitutes.get(client.models[0].name)
            if how := new and client.how("model", model=new.name):
                yield f"In {client.title}, for {client.models[0].name}: {how}."

    def _model_rows(self) -> Iterator[dict[str, Any]]:
        ids = self.comparison.ids
        for choice, choose in (("newer", successors.newer), ("cheaper", successors.cheaper)):
            if substitutes := self._substitutes(choose):
                other = self._experiment_on(substitutes)
                variant = other.variant(None, choice, NO_EDITS)
                tried = Comparison(other, [variant], ids).run(self.workers)
                yield {
                    "choice": choice,
                    "from_models": series(list(substitutes)),
                    "to_models": series(list(dict.fromkeys(m.name for m in substitutes.values()))),
                    **self._figures(tried, 0, ids),
                    "setting": " ".join(self._how_to_move(substitutes)),
                }

    def other_models(self) -> pd.DataFrame:
        """Tabulate the same sessions on each model's successor, and on the next cheaper family."""
        columns = ["choice", "from_models", "to_models", *_FIGURES, "setting"]
        return pd.DataFrame(list(self._model_rows()), columns=columns)
