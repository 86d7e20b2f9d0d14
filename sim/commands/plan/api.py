"""`sim.plan`."""

from collections.abc import Mapping
from typing import Any

from sim.base.workers import Progress, Workers
from sim.commands.common.findings import ComparisonFindings
from sim.results.result import Result
from sim.scenario.loading import ScenarioLike, load_scenario


class PlanResult(Result):
    command, findings_type = "plan", ComparisonFindings
    in_json = ("summary", "risk", "inputs", "outlook", "collapse", "curves")


def plan(
    scenario: ScenarioLike,
    *,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Find the rate-limit tier, the wait and the monthly bill of a scenario's `fleet`.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        set: Keys of the scenario to change, by path, as in `{"workload.requests": 200}`.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.plan.study import PlanStudy

    with Workers(workers, scheduler, progress) as pool:
        return PlanResult(PlanStudy(load_scenario(scenario, set), pool))
