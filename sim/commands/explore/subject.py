"""What the page is opened on: a scenario, the presets or some logs. It runs the other commands."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from sim.base.errors import InputError
from sim.base.workers import Progress, Workers
from sim.commands.common.sources import Sources, full_paths
from sim.commands.common.study import ComparisonStudy, resolved
from sim.commands.compare.api import CompareResult
from sim.commands.compare.sides import Side
from sim.commands.compare.study import CompareStudy
from sim.commands.explore.scenario_keys import Keys, draft, keys_of
from sim.commands.optimize.api import OptimizeResult
from sim.commands.optimize.study import OptimizeStudy
from sim.commands.plan.api import PlanResult
from sim.commands.plan.study import PlanStudy
from sim.commands.replay.api import ReplayResult
from sim.commands.replay.study import replay_study
from sim.commands.run.api import RunResult
from sim.commands.run.study import RunStudy
from sim.commands.sensitivity.api import SensitivityResult
from sim.commands.sensitivity.study import SensitivityStudy
from sim.engine.experiment import Experiment
from sim.logs.billing.logs import Logs
from sim.logs.billing.options import LogOptions
from sim.logs.billing.reading import read
from sim.results.loading import MANIFEST
from sim.results.result import Result
from sim.results.study import Study
from sim.scenario.loading import draft_of, load_scenario
from sim.scenario.presets import presets
from sim.scenario.schema import Scenario

JOBS: dict[str, tuple[Any, type[Result]]] = {
    "optimize": (OptimizeStudy, OptimizeResult),
    "sensitivity": (SensitivityStudy, SensitivityResult),
    "plan": (PlanStudy, PlanResult),
}


def _scenario_in(source: Any) -> Any:
    """Return the scenario that `source` is or holds, or None if it is logs."""
    if isinstance(source, list | tuple):
        found = [scenario for scenario in map(_scenario_in, source) if scenario is not None]
        if found and len(source) > 1:
            raise InputError("give one scenario, or logs, but not both or several scenarios.")
        return next(iter(found), None)
    if not isinstance(source, str | PathLike):
        return source if isinstance(source, Mapping | Scenario) else None
    if (Path(source) / MANIFEST).is_file():  # a saved result
        return Path(source) / "scenario.yaml"
    return source if Path(source).suffix.lower() in (".yaml", ".yml") else None


class Subject:
    """All tabs share it. Its files are read once, so logs that grow do not move the answers."""

    def __init__(
        self,
        source: Any,
        changes: Mapping[str, Any],
        options: LogOptions,
        workers: Workers,
        count: int | None,
    ) -> None:
        """`changes` are keys to set at the start, and `count` is the number of cores to use."""
        self.sources, self._count = Sources(Workers(count)), count
        self.logs: Logs | None = None
        self.can_simulate = True  # logs that hold only totals have a bill, and no more
        self.starts: dict[str, Keys] = {}  # the scenarios on offer, by name
        flags = [f"--{name.replace('_', '-')}" for name in options.given]
        # What a scenario's YAML could not say of the logs.
        self.not_in_yaml = [*flags, "your DataFrame"] if isinstance(source, pd.DataFrame) else flags
        if (scenario := _scenario_in(source)) is None and source is not None:
            self.starts[""] = self._opened_logs(read(source, options, workers), changes, workers)
        elif flags:
            raise InputError(f"{flags[0]} is for logs, and none were given.")
        else:
            offered = presets() if source is None else {"": scenario}
            self.starts = {name: self._opened(each, changes) for name, each in offered.items()}

    def _opened(self, source: Any, changes: Mapping[str, Any]) -> Keys:
        scenario = load_scenario(source, changes)
        if any(each.custom for each in scenario.strategies.values()):
            raise InputError("the page cannot show a strategy in Python. Use sim.run for that.")
        experiment = Experiment(scenario, self.sources)
        _ = experiment.variants  # an error then names the file and the line
        return keys_of(load_scenario(resolved(experiment)), as_fleet=bool(scenario.fleet))

    def _opened_logs(self, logs: Logs, changes: Mapping[str, Any], workers: Workers) -> Keys:
        """Start from the what-ifs that `replay` would try."""
        self.logs = logs
        keys = {"name": "logs", "workload": {"logs": list(full_paths(logs.paths))}}
        study = replay_study(logs, draft_of(keys).changed(changes), workers, False, self.sources)
        self.can_simulate = isinstance(study, ComparisonStudy)
        tried = dict(study.scenario)
        if "sessions" not in changes:  # another model may price more of them
            tried.pop("sessions", None)
        return keys_of(load_scenario(tried), as_fleet="fleet" in tried)

    def answer(self, scenario: Keys, progress: Progress) -> tuple[Study[Any], type[Result]]:
        """Run the scenario as `run` or `replay` does."""
        workers = Workers(self._count, progress=progress)
        if self.logs:
            study = replay_study(self.logs, draft(scenario), workers, False, self.sources)
        else:
            study = RunStudy(draft(scenario).checked(), workers, self.sources)
        return study, RunResult if isinstance(study, RunStudy) else ReplayResult

    def compared(self, before: Keys, after: Keys, progress: Progress) -> Result:
        sides = Side(draft(before)), Side(draft(after))
        with Workers(self._count, progress=progress) as pool:
            return CompareResult(CompareStudy(*sides, {}, None, pool, self.sources))

    def job(self, job: str, scenario: Keys, progress: Progress) -> Result:
        study, result = JOBS[job]
        checked = draft(scenario, with_fleet=job == "plan").checked()
        with Workers(self._count, progress=progress) as pool:
            return result(study(checked, pool, self.sources))
