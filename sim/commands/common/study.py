"""The tables and findings that every comparison of strategies has."""

from copy import copy
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.commands.common import caveats
from sim.commands.common.prompt_files import configs_of
from sim.commands.common.queues import timeline_table
from sim.commands.common.sources import Sources, full_paths
from sim.commands.common.summary import summary_table
from sim.commands.common.trajectories import example_place, trajectory_table
from sim.commands.common.unused import unused_uncertain
from sim.engine import tables
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.results.study import Found, Study, TableMakers
from sim.scenario.schema import FORMAT_VERSION


def resolved(experiment: Experiment) -> dict[str, Any]:
    """Return the scenario with its defaults and full paths filled in, so that it can run again."""
    scenario = experiment.scenario
    data = {"format": FORMAT_VERSION, "name": scenario.name, "seed": scenario.seed}
    whole: dict[str, Any] = data | scenario.written()
    if not scenario.fleet:
        whole.pop("fleet", None)  # it may be written as null
    if not experiment.fleet:
        whole["sessions"] = experiment.sessions
    if scenario.workload.logs:
        whole["workload"]["logs"] = list(full_paths(scenario.workload.logs))
    for mixed, other in zip(whole.get("fleet", {}).get("mix", []), experiment.others, strict=False):
        mixed["scenario"] = resolved(other)
    return whole


def basic_findings(comparison: Comparison, uses_uncertain: bool = False) -> dict[str, Any]:
    """The fields of `Findings`, for a command to add its own to."""
    experiment, variants = comparison.experiment, comparison.variants
    used = {model.name: model for config in configs_of(variants) for model in config.models}
    unused = [] if uses_uncertain else unused_uncertain(experiment)
    fields = {
        "name": experiment.scenario.name,
        "sessions": len(comparison.ids),
        "seed": experiment.scenario.seed,
        "exposure": sorted(experiment.scenario.exposure),
        "warnings": caveats.warnings(experiment, variants) + unused,
        "assumed": caveats.assumed_figures(experiment, variants),
        "assumptions": caveats.assumptions(experiment, variants),
        "models": [model.model_dump(exclude_none=True) for model in used.values()],
    }
    if (fleet := experiment.fleet) and (load := comparison.load):
        simulated = {"duration": fleet.measured_s, "warmup": load.warmup_s, "scale": load.scale}
        fields["fleet"] = fleet.model_dump(exclude={"mix"}) | simulated
    return fields


def trace(comparison: Comparison, workers: Workers, session: int) -> pd.DataFrame:
    if not isinstance(session, int | np.integer) or session not in comparison.ids:
        last = comparison.ids[-1]
        raise InputError(f"there is no session {session!r}: they run from 0 to {last:,}.")
    place = np.flatnonzero(comparison.ids == session)[0]
    return tables.requests_table(comparison, range(place, place + 1), workers)


def first_requests(comparison: Comparison, workers: Workers, most_rows: int = 0) -> pd.DataFrame:
    held = tables.sessions_within(comparison, most_rows or tables.MAX_REQUEST_ROWS)
    return tables.requests_table(comparison, range(held), workers)


class ComparisonStudy(Study[Found]):
    """A study of one comparison that has been run."""

    def __init__(self, comparison: Comparison, sources: Sources, workers: Workers) -> None:
        super().__init__(resolved(comparison.experiment), sources.logs)
        self.comparison, self.workers = comparison, workers.local()
        self.stress = not comparison.load  # whether to simulate what would change the answer

    def preview(self) -> Self:
        """Return a copy with the same tables and verdicts, but without the slower stress tests."""
        quick = copy(self)
        quick.stress = False
        return quick

    def table_makers(self) -> TableMakers:
        comparison = self.comparison
        return {
            "summary": partial(summary_table, comparison),
            "sessions": partial(tables.sessions_table, comparison),
            "requests": partial(first_requests, comparison, self.workers),
            **({"timeline": partial(timeline_table, comparison)} if comparison.load else {}),
        }

    def step_by_step(self) -> TableMakers:
        """The tables behind the charts of how sessions grow."""
        comparison = self.comparison
        return {
            "trajectories": partial(trajectory_table, comparison, self.workers),
            "example": lambda: self.trace(comparison.ids[example_place(comparison)]),
        }

    def trace(self, session: int) -> pd.DataFrame:
        return trace(self.comparison, self.workers, session)
