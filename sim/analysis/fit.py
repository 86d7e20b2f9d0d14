"""`fit`: a sampled scenario that costs what the logs did."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from sim.analysis import statistics
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import Experiment
from sim.analysis.fitting import Description, tidy
from sim.analysis.study import Facts
from sim.kernel.records import Array
from sim.logs.reading import Logs
from sim.logs.sessions import LoggedSessions
from sim.scenario.loading import load_scenario

STATISTICS = ("mean", "p50", "p90")
_TOLERANCES = np.array([0.01, 0.03, 0.03])
_BENT_AT = (0, 50, 90, 100)  # percentiles of the session length
_STIFFNESS = np.array([1.5, 2.5, 4.0, 3.0, 3.0, 3.0])  # sizes give way before lengths do
_STEPS = 1_000_000  # of the fitted scenario; more sessions would not bring it nearer


@dataclass(frozen=True)
class Fit:
    data: dict[str, Any]
    facts: Facts


def _figures(costs: Array) -> Array:
    return np.array([costs.mean(), *np.quantile(costs, [0.5, 0.9])])


def _bent(given: Any, factors: Array, least: int) -> Any:
    """A distribution scaled by `factors`, which are spread over _BENT_AT."""
    if not isinstance(given, dict):
        return max(tidy(given * factors[1]), least)
    points = given["percentiles"]
    bent = np.maximum.accumulate(list(points.values()) * np.interp(list(points), _BENT_AT, factors))
    figures = (max(float(f"{each:.3g}"), least) for each in bent)
    return {"percentiles": {r: int(f) if f == int(f) else f for r, f in zip(points, figures, strict=True)}}


def _adjusted(data: dict[str, Any], knobs: Array) -> dict[str, Any]:
    """With tool results and first prompts scaled, and session lengths bent."""
    data, factors = deepcopy(data), np.exp(knobs)
    workload = data["workload"]
    growth = workload.get("growth_by_step", {})
    growth.update({step: max(round(float(each * factors[0]), 3), 0.001) for step, each in growth.items()})
    for name in workload.keys() & {"system_prompt", "first_message"}:
        workload[name] = _bent(workload[name], np.full(len(_BENT_AT), factors[1]), 1)
    if isinstance(workload["requests"], dict):
        workload["requests"] = _bent(workload["requests"], factors[2:], 1)
    return data


def _simulated(data: dict[str, Any]) -> Array:
    experiment = Experiment(load_scenario(data))
    return _figures(Comparison(experiment, experiment.variants).run().columns["cost_usd"][0])


def fit(logs: Logs, name: str) -> Fit:
    """Independent draws lose how sizes, lengths and models go together, so a few keys are tuned."""
    logged = LoggedSessions(logs)
    description = Description(logged)
    described = description.scenario(name)
    described["sessions"] = int(np.clip(tidy(_STEPS / logged.mean_steps) // 1000 * 1000, 1000, 5000))
    costs = np.add.reduceat(logged.requests["cost_usd"], logged.requests.firsts)
    target = _figures(costs).clip(1e-12)

    def residuals(shifted: Array) -> Array:
        knobs = shifted - 10  # away from 0, where a relative step would vanish
        errors = np.log(_simulated(_adjusted(described, knobs)).clip(1e-12) / target)
        return np.concatenate([errors / _TOLERANCES, knobs * _STIFFNESS / 2])

    start = np.full(len(_STIFFNESS), 10.0)
    tuned = least_squares(residuals, start, bounds=(5, 12), diff_step=0.008, max_nfev=20, ftol=0.01)
    knobs = tuned.x - 10
    data = _adjusted(described, knobs)
    mean = statistics.mean(costs)
    return Fit(
        data,
        {
            "sessions": logged.size,
            "requests": len(logged.requests.table),
            "model": description.model.name,
            "other_models": sorted({model.name for model in logged.models} - {description.model.name}),
            "logged_usd": dict(zip(STATISTICS, target, strict=True)),
            "fitted_usd": dict(zip(STATISTICS, _simulated(data), strict=True)),
            "mean_uncertainty_share": mean.high / mean.value - 1 if mean.value else np.nan,
            "result_factor": np.exp(knobs[0]),
            "prompt_factor": np.exp(knobs[1]),
            "length_factors": [np.exp(knobs[2:].min()), np.exp(knobs[2:].max())],
            "inexact_outputs": logs.counts["inexact_outputs"],
            "warnings": logs.problems,
        },
    )
