"""The data behind a result: its scenario, tables and findings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import pandas as pd

from sim.base.errors import InputError
from sim.results.findings import Findings

if TYPE_CHECKING:
    from sim.logs.billing.logs import Logs

Found = TypeVar("Found", bound=Findings, covariant=True)
TableMakers = dict[str, Callable[[], pd.DataFrame]]


class Study(ABC, Generic[Found]):
    """What a command computes. Each table is computed when it is first asked for."""

    def __init__(self, scenario: dict[str, Any], logs: Mapping[tuple[str, ...], "Logs"]) -> None:
        """`logs` has any logs that were read, by the paths that the scenario gives for them."""
        self.scenario, self.logs = scenario, logs
        self._tables: dict[str, pd.DataFrame] = {}

    @abstractmethod
    def table_makers(self) -> TableMakers:
        """For each table's name, a function that computes it."""

    @abstractmethod
    def find(self) -> Found:
        """Compute the findings."""

    @abstractmethod
    def trace(self, session: int) -> pd.DataFrame:
        """The requests of one session, under each model and strategy."""

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self.table_makers()[name]()
        return self._tables[name]

    @cached_property
    def findings(self) -> Found:
        return self.find()


class FinishedStudy(Study[Found]):
    """A study with nothing left to compute, such as one that was saved."""

    def __init__(
        self,
        scenario: dict[str, Any],
        findings: Found,
        tables: dict[str, pd.DataFrame],
        run_again: Callable[[dict[str, Any]], Study[Any]] | None = None,
    ) -> None:
        super().__init__(scenario, {})
        self._findings, self._tables, self._run_again = findings, tables, run_again

    def table_makers(self) -> TableMakers:
        return {name: partial(self.table, name) for name in self._tables}

    def find(self) -> Found:
        return self._findings

    @cached_property
    def _again(self) -> Study[Any] | None:
        return self._run_again(self.scenario) if self._run_again else None

    def trace(self, session: int) -> pd.DataFrame:
        requests = self.table("requests")
        wanted = requests["session"] == session
        if "parent" in requests:
            wanted |= (requests["parent"] == session).fillna(False)
        if wanted.any():
            return requests[wanted].reset_index(drop=True)
        if self._again is None:
            message = f"session {session!r} is not among the saved requests."
            raise InputError(f"{message} Run the scenario again to trace it.")
        return self._again.trace(session)


def partial_note(requests: pd.DataFrame) -> str:
    """Return a note if the table of requests does not hold every session, and otherwise ""."""
    held, sessions = requests.attrs["sessions_held"], requests.attrs["sessions"]
    note = f"The requests table holds only the first {held:,} of {sessions:,} sessions."
    return note if held < sessions else ""
