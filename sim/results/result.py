"""What every command that simulates returns."""

import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any, ClassVar

import pandas as pd

from sim.report.document import Section
from sim.results.findings import Findings, plain
from sim.results.plots import Plots
from sim.results.study import Study, partial_note


class Result:
    """The answer of `run`, `sweep`, `optimize`, `compare`, `sensitivity`, `plan` or `replay`.

    It prints as the command line would, shows itself in a notebook, and can be pickled. Its tables
    are pandas DataFrames, each computed when it is first asked for.
    """

    # A subclass in each command's folder sets these. Its page and charts are found beside it.
    command: ClassVar[str]
    findings_type: ClassVar[type[Findings]]
    in_json: ClassVar[tuple[str, ...]] = ("summary",)  # the attributes that `--json` prints

    def __init__(self, study: Study[Any]) -> None:
        self._study = study
        self._copies: dict[str, pd.DataFrame] = {}

    def _table(self, name: str) -> pd.DataFrame:
        """A copy, so that what a user does to it never changes the report."""
        if name not in self._copies:
            is_large = name in ("sessions", "requests")
            self._copies[name] = self._study.table(name).copy(deep=not is_large)
        return self._copies[name]

    def _beside(self, module: str) -> Any:
        return import_module(f"{type(self).__module__.rpartition('.')[0]}.{module}")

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
        """A row for each billed request. Past two million rows, it has only the first sessions."""
        table = self._table("requests")
        if note := partial_note(table):
            warnings.warn(f"{note} .trace(session) gives any other.", stacklevel=2)
        return table

    @property
    def tables(self) -> list[str]:
        """The names of all its tables. Each is an attribute."""
        return list(self._study.table_makers())

    @property
    def facts(self) -> dict[str, Any]:
        """The findings behind the report: recommendations, warnings, assumptions and models."""
        return plain(self._study.findings)

    @property
    def scenario(self) -> dict[str, Any]:
        """The scenario that was run, with its seed and number of sessions filled in."""
        return deepcopy(self._study.scenario)

    @property
    def plot(self) -> Plots:
        """Its charts."""
        return Plots(self._study, self._beside("charts").charts(self._study))

    def trace(self, session: int) -> pd.DataFrame:
        """Return the requests of one session, under each model and strategy.

        Args:
            session: The session's number, from 0.
        """
        return self._study.trace(session)

    def save(
        self, folder: str | PathLike[str], *, inside: bool = False, keep_names: bool = False
    ) -> Path:
        """Write the report, plots and tables, and return their folder. Nothing is overwritten.

        Args:
            folder: Where to write. If it already holds other things, a new folder is made in it.
            inside: Always make a new folder in it, named after the scenario and the time.
            keep_names: Keep the names of the projects and people in logs. Otherwise they are
                numbered.
        """
        from sim.results import store
        from sim.results.privacy import without_private_names

        with ThreadPoolExecutor(1) as background:  # matplotlib loads while the kernel makes tables
            background.submit(self._beside, "charts")
            study = without_private_names(self._study, keep_names)
        public = type(self)(study)
        report = store.Report(self.command, study, list(public.sections()), public.plot)
        return (store.save_under if inside else store.save_as)(report, Path(folder).expanduser())

    def sections(self) -> Iterator[Section]:
        return self._beside("page").page(self._study)

    def __getattr__(self, name: str) -> pd.DataFrame:
        if name.startswith("_") or name not in self.tables:
            raise AttributeError(f"this result has no {name!r}")
        return self._table(name)

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *self.tables})

    def __getstate__(self) -> bytes:
        import cloudpickle  # unlike pickle, it can store a lambda that was used as a strategy

        return cloudpickle.dumps(self._study)

    def __setstate__(self, state: bytes) -> None:
        import cloudpickle

        self._study, self._copies = cloudpickle.loads(state), {}

    def __repr__(self) -> str:
        from sim.report.terminal import as_text

        return as_text(self.sections())

    def _repr_html_(self) -> str:
        from sim.report.html import as_html

        return as_html((section for section in self.sections() if section.brief), {})
