"""`run`: compare a scenario's strategies."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis import caveats, tables
from sim.analysis.comparison import Comparison, scenario_load
from sim.analysis.experiment import Experiment, log_reader
from sim.analysis.queues import timeline_table
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.summary import summary_table
from sim.analysis.trajectories import example_place, trajectory_table
from sim.analysis.verdicts import verdicts
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.scenario.schema import FORMAT_VERSION, Scenario


def resolved(experiment: Experiment) -> dict[str, Any]:
    """The scenario with nothing left to a default or a file that could change its sessions."""
    scenario = experiment.scenario
    data = {
        "format": FORMAT_VERSION,
        "name": scenario.name,
        "seed": scenario.seed,
        **scenario.written(),
    }
    if not experiment.fleet:
        data["sessions"] = experiment.sessions
    if experiment.logged:
        data["workload"]["logs"] = list(experiment.log_paths)
    for mixed, other in zip(data.get("fleet", {}).get("mix", []), experiment.others, strict=False):
        mixed["scenario"] = resolved(other)
    return data


def common_facts(comparison: Comparison) -> Facts:
    experiment, variants = comparison.experiment, comparison.variants
    used = {
        model.name: model for variant in variants for role in variant.roles for model in role.models
    }
    facts = {
        "name": experiment.scenario.name,
        "sessions": len(comparison.ids),
        "seed": experiment.scenario.seed,
        "exposure": sorted(experiment.scenario.exposure),
        "warnings": caveats.warnings(experiment, variants),
        "assumed": caveats.assumed_figures(experiment, variants),
        "assumptions": caveats.assumptions(experiment, variants),
        "models": [used[name].model_dump(exclude_none=True) for name in used],
    }
    if (fleet := experiment.fleet) and (load := comparison.load):
        facts["fleet"] = {
            **fleet.model_dump(exclude={"mix"}),
            "duration": fleet.measured_s,
            "warmup": load.warmup_s,
            "scale": load.scale,
        }
    return facts


def trace(comparison: Comparison, workers: Workers, session: int) -> pd.DataFrame:
    if (
        not isinstance(session, int | np.integer)
        or not (places := np.flatnonzero(comparison.ids == session)).size
    ):
        raise InputError(
            f"there is no session {session!r}: they run from 0 to {comparison.ids[-1]:,}."
        )
    return tables.requests_table(comparison, range(places[0], places[0] + 1), workers)


def first_requests(comparison: Comparison, workers: Workers, most_rows: int = 0) -> pd.DataFrame:
    held = tables.sessions_within(comparison, most_rows or tables.MAX_REQUEST_ROWS)
    return tables.requests_table(comparison, range(held), workers)


def table_makers(comparison: Comparison, workers: Workers) -> TableMakers:
    return {
        "summary": partial(summary_table, comparison),
        "sessions": partial(tables.sessions_table, comparison),
        "requests": partial(first_requests, comparison, workers),
    }


def study_of(comparison: Comparison, workers: Workers) -> Study:
    later = workers.local()
    makers = table_makers(comparison, later)
    makers["trajectories"] = partial(trajectory_table, comparison, later)
    makers["example"] = lambda: trace(comparison, later, comparison.ids[example_place(comparison)])
    if comparison.load:
        makers["timeline"] = partial(timeline_table, comparison)

    def facts() -> Facts:
        return {
            **common_facts(comparison),
            "verdicts": verdicts(comparison, stress=not comparison.load),
        }

    return Study(
        "run",
        resolved(comparison.experiment),
        makers,
        facts,
        partial(trace, comparison, later),
        comparison.experiment.logs_read,
    )


def prepared(experiment: Experiment) -> Comparison:
    return Comparison(experiment, experiment.variants, load=scenario_load(experiment))


def run(scenario: Scenario, workers: Workers) -> Study:
    return study_of(prepared(Experiment(scenario, log_reader(workers))).run(workers), workers)
