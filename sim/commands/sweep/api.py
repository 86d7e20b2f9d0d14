"""`sim.sweep`."""

from collections.abc import Iterable, Mapping
from typing import Any

from sim.base.workers import Progress, Workers
from sim.commands.sweep.findings import SweepFindings
from sim.results.result import Result
from sim.scenario.loading import ScenarioLike, draft_of


class SweepResult(Result):
    command, findings_type = "sweep", SweepFindings


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Iterable[Any]],
    *,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run a scenario for every combination of some values, and say where the answer changes.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        vary: The values to try for each key, by path, as in `{"cache": ["5m", "1h"]}`.
        set: Keys of the scenario to change, by path, as in `{"workload.requests": 200}`.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.sweep.study import SweepStudy

    with Workers(workers, scheduler, progress) as pool:
        return SweepResult(SweepStudy(draft_of(scenario).changed(set or {}), vary, pool))
