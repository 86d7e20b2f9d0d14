"""Finding a scenario's sessions: drawn from its workload, or read from its logs."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from sim.base.errors import InputError, Problem
from sim.base.workers import Workers
from sim.engine.population import Mix, Population, Synthetic
from sim.scenario.schema import Scenario

if TYPE_CHECKING:
    from sim.logs.billing.logs import Logs
    from sim.logs.reconstruct.sessions import LoggedSessions


def full_paths(paths: Sequence[str | Path]) -> tuple[str, ...]:
    return tuple(str(Path(path).absolute()) for path in paths)


def drawn_population(scenario: Scenario) -> Population:
    return Mix(scenario) if scenario.workload.mix else Synthetic(scenario)


class Sources:
    """Call it for a scenario's population. The same logs are read only once."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.logs: dict[tuple[str, ...], Logs] = {}
        self._sessions: dict[tuple[tuple[str, ...], bool], LoggedSessions] = {}

    def __call__(self, scenario: Scenario) -> Population:
        if not scenario.workload.logs:
            return drawn_population(scenario)
        try:
            return self.logged_sessions(scenario.workload.logs, bool(scenario.model))
        except InputError as error:
            raise Problem(str(error), "workload", "logs") from None

    def logged_sessions(self, given: Sequence[str], keep_unpriced: bool) -> "LoggedSessions":
        from sim.logs.billing.options import LogOptions
        from sim.logs.billing.reading import read
        from sim.logs.reconstruct.sessions import LoggedSessions

        paths = full_paths(given)
        if paths not in self.logs:
            self.logs[paths] = read(list(given), LogOptions(), self._workers)
        if (key := (paths, keep_unpriced)) not in self._sessions:
            self._sessions[key] = LoggedSessions(self.logs[paths], keep_unpriced)
        return self._sessions[key]
