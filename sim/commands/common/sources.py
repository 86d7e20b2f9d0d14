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


def full_paths(paths: Sequence[str]) -> tuple[str, ...]:
    return tuple(str(Path(path).absolute()) for path in paths)


class Sources:
    """Call it for a scenario's population. The same logs are read only once."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self.logs: dict[tuple[str, ...], Logs] = {}
        self.populations: dict[tuple[tuple[str, ...], bool], Population] = {}

    def __call__(self, scenario: Scenario) -> Population:
        if not scenario.workload.logs:
            return Mix(scenario) if scenario.workload.mix else Synthetic(scenario)
        from sim.logs.billing.options import LogOptions
        from sim.logs.billing.reading import read
        from sim.logs.reconstruct.sessions import LoggedSessions

        paths, keep_unpriced = key = full_paths(scenario.workload.logs), bool(scenario.model)
        try:
            if paths not in self.logs:
                self.logs[paths] = read(scenario.workload.logs, LogOptions(), self._workers)
            if key not in self.populations:
                self.populations[key] = LoggedSessions(self.logs[paths], keep_unpriced)
        except InputError as error:
            raise Problem(str(error), "workload", "logs") from None
        return self.populations[key]
