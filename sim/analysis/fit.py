"""`fit`: a sampled scenario that costs what the logs did."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from sim.analysis import statistics
from sim.analysis.comparison import Comparison
from sim.analysis.experiment import Experiment
from sim.analysis.fitting import Description, models_by_spend, tidy
from sim.analysis.study import Facts, plain
from sim.kernel.records import Array
from sim.logs.reading import Logs
from sim.logs.sessions import LoggedSessions
from sim.scenario.loading import load_scenario

STATISTICS = ("mean", "p50", "p90")
_TOLERANCES = np.array([0.01, 0.03, 0.03])
_CLOSE_ENOUGH = 3  # tolerances
_MOST_MODELS = 3
_BENT_AT = (0, 50, 90, 100)  # percentiles of the session length
_STIFFNESS = np.array([0.75, 1.25, 2.0, 1.5, 1.5, 1.5])  # sizes give way before lengths do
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
    return {
        "percentiles": {
            r: int(f) if f == int(f) else f for r, f in zip(points, figures, strict=True)
        }
    }


def _adjusted(data: dict[str, Any], knobs: Array) -> dict[str, Any]:
    """With tool results and first prompts scaled, and session lengths bent."""
    data, factors = deepcopy(data), np.exp(knobs)
    workload = data["workload"]
    growth = workload.get("growth_by_step", {})
    growth.update(
        {step: max(round(float(each * factors[0]), 3), 0.001) for step, each in growth.items()}
    )
    for name in workload.keys() & {"system_prompt", "first_message"}:
        workload[name] = _bent(workload[name], np.full(len(_BENT_AT), factors[1]), 1)
    if isinstance(workload["requests"], dict):
        workload["requests"] = _bent(workload["requests"], factors[2:], 1)
    return data


def _simulated(data: dict[str, Any]) -> Array:
    experiment = Experiment(load_scenario(data))
    return _figures(Comparison(experiment, experiment.variants).run().columns["cost_usd"][0])


def _errors(figures: Array, target: Array) -> Array:
    return np.log(figures.clip(1e-12) / target) / _TOLERANCES


def _tuned_knobs(described: dict[str, Any], target: Array) -> Array:
    """Make up for independent draws, which lose how sizes, lengths and models go together."""
    origin = 10.0  # away from 0, where a relative step would vanish

    def residuals(shifted: Array) -> Array:
        knobs = shifted - origin
        figures = _simulated(_adjusted(described, knobs))
        return np.concatenate([_errors(figures, target), knobs * _STIFFNESS])

    start, bounds = np.full(len(_STIFFNESS), origin), (origin - 5, origin + 2)
    return (
        least_squares(residuals, start, bounds=bounds, diff_step=0.008, max_nfev=20, ftol=0.01).x
        - origin
    )


def fit(logs: Logs, name: str) -> Fit:
    """On the model with the most spend; if that cannot match the logs, on the next."""
    logged = LoggedSessions(logs)
    costs = logged.requests.session_costs_usd
    target, models, attempts = _figures(costs).clip(1e-12), models_by_spend(logged), []
    for model in models[:_MOST_MODELS]:
        described = Description(logged, model).scenario(name)
        described["sessions"] = int(np.clip(_STEPS / logged.mean_steps // 1000 * 1000, 1000, 5000))
        knobs = _tuned_knobs(described, target)
        data = _adjusted(described, knobs)
        figures = _simulated(data)
        worst = np.abs(_errors(figures, target)).max()
        attempts.append((worst, model.name, data, figures, np.exp(knobs)))
        if worst <= _CLOSE_ENOUGH:
            break
    _, model_name, data, figures, factors = min(attempts, key=lambda attempt: attempt[0])
    mean = statistics.mean(costs)
    facts = {
        "sessions": logged.size,
        "requests": len(logged.requests.table),
        "model": model_name,
        "other_models": [model.name for model in models if model.name != model_name],
        "logged_usd": dict(zip(STATISTICS, target, strict=True)),
        "fitted_usd": dict(zip(STATISTICS, figures, strict=True)),
        "mean_uncertainty_share": mean.high / target[0] - 1,
        "result_factor": factors[0],
        "prompt_factor": factors[1],
        "length_factors": [factors[2:].min(), factors[2:].max()],
        "inexact_outputs": logs.counts["inexact_outputs"],
        "warnings": logs.problems,
    }
    return Fit(data, plain(facts))
