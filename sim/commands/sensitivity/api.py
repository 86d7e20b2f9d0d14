"""`sim.sensitivity`."""

from collections.abc import Mapping
from typing import Any

from sim.base.workers import Progress, Workers
from sim.commands.sensitivity.findings import SensitivityFindings
from sim.results.result import Result
from sim.scenario.loading import ScenarioLike, load_scenario


class SensitivityResult(Result):
    command, findings_type = "sensitivity", SensitivityFindings
    in_json = ("summary", "strategies")


def sensitivity(
    scenario: ScenarioLike,
    *,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Find which inputs matter, how wide the range of the bill is, and how often a strategy wins.

    Each input is taken as known to a factor of two, unless the scenario's `uncertain` says
    otherwise. `.summary` has a row for each input, the widest first. `.strategies` has the range
    and the share of wins of each strategy, and `.draws` has every draw.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        set: Keys of the scenario to change, by path, as in `{"uncertain.workload.steps": "3x"}`.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.sensitivity.study import SensitivityStudy

    with Workers(workers, scheduler, progress) as pool:
        return SensitivityResult(SensitivityStudy(load_scenario(scenario, set), pool))
