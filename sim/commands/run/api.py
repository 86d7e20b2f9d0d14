"""`sim.run`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sim.base.errors import InputError
from sim.base.workers import Progress, Workers
from sim.commands.common.findings import ComparisonFindings
from sim.results.result import Result
from sim.scenario.loading import Draft, ScenarioLike, draft_of
from sim.scenario.schema import baseline_name


class RunResult(Result):
    command, findings_type = "run", ComparisonFindings
    in_json = ("summary", "migration", "file_sizes", "tool_costs")


def _with_strategies(draft: Draft, more: Mapping[str, Any]) -> Draft:
    baseline = baseline_name(draft.data.get("client"))
    own = draft.data.get("strategies") or {baseline: {}}
    if not (isinstance(own, Mapping) and isinstance(more, Mapping)):
        raise InputError('strategies: give each one a name, as in {"mine": {"cache": "1h"}}.')
    return replace(draft, data={**draft.data, "strategies": {**own, **more}})


def run(
    scenario: ScenarioLike,
    *,
    strategies: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run each of a scenario's strategies on the same sessions, and recommend one.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        strategies: More strategies to compare, by name. Each is a dict, a `Strategy` or a function.
        set: Keys of the scenario to change, by path, as in `{"workload.requests": 200}`.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.run.study import RunStudy

    draft = draft_of(scenario).changed(set or {})
    if strategies:
        draft = _with_strategies(draft, strategies)
    with Workers(workers, scheduler, progress) as pool:
        return RunResult(RunStudy(draft.checked(), pool))
