"""The result of any command."""

import warnings
from collections.abc import Callable, Iterator
from copy import deepcopy
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.analysis.study import Facts, Study
from sim.base.errors import InputError, suggestion

if TYPE_CHECKING:
    from sim.report.charts.style import Plot
    from sim.report.document import Section


class Plots:
    """`result.plot()` is the main chart; `.plot("cost")` or `.plot.cost()` is another."""

    def __init__(self, study: Study) -> None:
        from sim.report.charts import charts_of

        self._study, self._charts = study, charts_of(study)

    def __call__(self, name: str | None = None) -> "Plot":
        name = name or next(iter(self._charts))
        if name not in self._charts:
            raise InputError(f"this result has no plot {name!r}. {suggestion(name, self._charts)}")
        return self._charts[name](self._study)

    def __getattr__(self, name: str) -> Callable[[], "Plot"]:
        if name.startswith("_") or name not in self._charts:
            raise AttributeError(name)
        return lambda: self(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __dir__(self) -> list[str]:
        return list(self._charts)

    def __repr__(self) -> str:
        return f"<plots: {', '.join(self._charts)}>"


class Result:
    """Tables are DataFrames, built when first asked for; `.tables` names those that it has."""

    def __init__(self, study: Study) -> None:
        self.study = study
        self._copies: dict[str, pd.DataFrame] = {}

    def _table(self, name: str) -> pd.DataFrame:
        """A copy, so that what a user does to it never changes the report."""
        if name not in self._copies:
            is_large = name in ("sessions", "requests")
            self._copies[name] = self.study.table(name).copy(deep=not is_large)
        return self._copies[name]

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each model and strategy."""
        return self._table("summary")

    @property
    def sessions(self) -> pd.DataFrame:
        """A row for each session, under each model and strategy."""
        return self._table("sessions")

    @property
    def requests(self) -> pd.DataFrame:
        """A row for each billed call; past two million, of the first whole sessions only."""
        table = self._table("requests")
        if note := partial_note(table):
            warnings.warn(f"{note} .trace(session) gives any other.", stacklevel=2)
        return table

    @property
    def tables(self) -> list[str]:
        return list(self.study.table_makers)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name == "study" or name not in self.study.table_makers:
            raise AttributeError(f"this result has no {name!r}")
        return self._table(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    @property
    def facts(self) -> Facts:
        """The findings behind the report: verdicts, warnings, assumptions and model profiles."""
        return deepcopy(self.study.facts)

    @property
    def scenario(self) -> dict[str, Any]:
        return deepcopy(self.study.scenario)

    def trace(self, session: int) -> pd.DataFrame:
        """The calls of one session, under each model and strategy."""
        return self.study.trace(session)

    @property
    def plot(self) -> Plots:
        return Plots(self.study)

    def save(self, folder: str | PathLike[str]) -> Path:
        """Write the report, plots and tables, and return where. Nothing is ever overwritten."""
        from sim.results.store import save_as

        return save_as(self.study, Path(folder))

    def sections(self) -> Iterator["Section"]:
        from sim.report.pages import PAGES

        return PAGES[self.study.kind](self.study)

    def __repr__(self) -> str:
        from sim.report.terminal import as_text

        return as_text(self.sections())

    def _repr_html_(self) -> str:
        from sim.report.html import as_html

        return as_html((section for section in self.sections() if section.brief), {})


class OptimizeResult(Result):
    """With several models, these are for the first; `.facts["answers"]` has each."""

    def _best(self, key: str) -> Any:
        answer = self.facts["answers"][0]
        return (
            None
            if answer["unmet"] or answer["outcome"] == "nothing_completes"
            else answer["best"][key]
        )

    @property
    def best(self) -> dict[str, Any] | None:
        """A strategy as a scenario would hold it: the baseline's own, if nothing beats it.

        None if no strategy completes a session, or meets the constraints.
        """
        return self._best("strategy")

    @property
    def context_management(self) -> dict[str, Any] | None:
        """The best strategy's edits for the API; None if it has none, or needs the client."""
        return self._best("context_management")

    @property
    def betas(self) -> list[str]:
        """The beta headers that `context_management` needs."""
        return self._best("betas") or []


def partial_note(requests: pd.DataFrame) -> str:
    held, sessions = requests.attrs["sessions_held"], requests.attrs["sessions"]
    return (
        f"The requests table holds only the first {held:,} of {sessions:,} sessions."
        if held < sessions
        else ""
    )


def result_of(study: Study) -> Result:
    return OptimizeResult(study) if study.kind == "optimize" else Result(study)
