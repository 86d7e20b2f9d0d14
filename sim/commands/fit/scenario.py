"""Building a scenario from logs. Each key is measured, and none is tuned to match the bill."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.formats import exact
from sim.base.workers import Workers
from sim.commands.common import statistics
from sim.commands.common.sources import Sources
from sim.commands.fit.estimate import Description, tidy
from sim.commands.fit.findings import FitFindings
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.logs.billing.logs import Logs
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.models.profile import Profile
from sim.scenario.loading import load_scenario
from sim.workload.logged import LIFETIMES, NONE
from sim.workload.script import Shape

_MOST_GROUPS = 6
_LEAST_SHARE = 0.02  # a kind of session needs this share of the bill to get its own group
_NOTICEABLE = 0.05
_COMPACTS_AT = 0.8  # of the window, where the logs show no compaction
_OUTGROWN = 1.25  # a session this many times over the usual trigger had another trigger
_STEPS = 1_000_000  # in the fitted scenario; more sessions would hardly change its figures


def _usual_trigger(logged: LoggedSessions, chosen: Array) -> float | None:
    """Estimate the prompt size at which the client compacts, ignoring users' earlier `/compact`."""
    triggers = logged.script(Shape()).logged["compact_at"][chosen[logged.requests.session]]
    triggers = triggers[triggers != NONE]
    return float(np.percentile(triggers, 60)) if len(triggers) else None


def _kinds(logged: LoggedSessions) -> pd.DataFrame:
    """For each session: its main tariff and lifetime, and whether it outgrew the usual trigger."""
    requests = logged.requests
    lifetime = logged.script(Shape()).logged["lifetime"]
    columns = {"session": requests.session, "tariff": requests["tariff"], "lifetime": lifetime}
    rows = pd.DataFrame(columns).assign(tokens=requests.prompt)
    sent = rows.groupby(["session", "tariff", "lifetime"], as_index=False)["tokens"].sum()
    kinds = sent.loc[sent.groupby("session")["tokens"].idxmax(), ["tariff", "lifetime"]]
    trigger = _usual_trigger(logged, np.ones(logged.size, bool)) or np.inf
    return kinds.reset_index(drop=True).assign(outgrew=logged.requests.peaks > _OUTGROWN * trigger)


def _by_prefix(logged: LoggedSessions, chosen: Array) -> list[Array]:
    """Split off the sessions with a larger prefix, if they are also longer or shorter.

    A scenario draws a session's prefix and its length independently, which would lose that link.
    """
    prefixes, lengths = logged.requests.prefixes, np.bincount(logged.requests.session)
    by_session = prefixes[chosen].mean()
    by_request = np.average(prefixes[chosen], weights=lengths[chosen])
    if abs(by_request - by_session) <= _NOTICEABLE * by_session:
        return [chosen]
    return [chosen & (prefixes > by_session), chosen & (prefixes <= by_session)]


def _groups(logged: LoggedSessions) -> list[tuple[int, int, Array]]:
    """Return each group's tariff, cache lifetime and sessions, the costliest group first.

    A rare kind of session joins the group whose prices are nearest.
    """
    kinds, costs = _kinds(logged), pd.Series(logged.requests.session_costs_usd)
    spend = costs.groupby([kinds[name] for name in kinds]).sum().nlargest(_MOST_GROUPS)
    chosen = spend.index[spend >= min(_LEAST_SHARE * costs.sum(), spend.iloc[0])]
    prices = np.log([max(each.require_price().input, 1e-9) for each in logged.billed_models()])
    distances = [
        4 * np.abs(prices[kinds["tariff"]] - prices[tariff])
        + 2 * (kinds["outgrew"] != outgrew)
        + (kinds["lifetime"] != lifetime)
        + 0.5 * (kinds["tariff"] != tariff)
        for tariff, lifetime, outgrew in chosen
    ]
    nearest = np.argmin(distances, axis=0)
    return [
        (tariff, lifetime, part)
        for place, (tariff, lifetime, _) in enumerate(chosen)
        for part in _by_prefix(logged, nearest == place)
    ]


def _written(model: Profile, listed: Profile) -> Any:
    """The model as a scenario names it, with the larger window that the logs may have shown."""
    keys = listed.written
    if model.largest_prompt == listed.largest_prompt:
        return keys
    larger = {"window": model.window, "max_input": model.largest_prompt}
    return (keys if isinstance(keys, dict) else {"base": keys}) | larger


def _group(logged: LoggedSessions, tariff: int, lifetime: int, chosen: Array) -> dict[str, Any]:
    model, (listed, options) = logged.models[tariff], logged.tariffs[tariff]
    peak = logged.requests.peaks[chosen].max()
    trigger = _usual_trigger(logged, chosen) or _usual_trigger(logged, np.ones(logged.size, bool))
    if trigger is None or peak > _OUTGROWN * trigger:
        trigger = max(_COMPACTS_AT * model.largest_prompt, peak)
    billing = [option for option in options if option != "regional"]
    return {
        "share": int(chosen.sum()),
        "model": _written(model, listed),
        "cache": LIFETIMES[lifetime],
        **({"billing": billing} if billing else {}),
        "compact_at": exact(tidy(min(trigger, 0.95 * model.largest_prompt))),
        "workload": Description(logged, chosen, model).workload(),
    }


def _scenario(logged: LoggedSessions) -> dict[str, Any]:
    groups = [_group(logged, *each) for each in _groups(logged)]
    compact = {
        key: exact(tidy(value)) if type(value) is int else value  # sizes are rounded
        for key, value in logged.compaction_settings().items()
    }
    # What all groups share is said once.
    own = {
        key: value
        for key, value in groups[0].items()
        if key not in ("share", "workload") and all(each.get(key) == value for each in groups)
    }
    groups = [{k: v for k, v in each.items() if k not in own} for each in groups]
    if "compact_at" in own:
        compact = {"trigger": own.pop("compact_at"), **compact}
    tokenizer = {"tokenizer": own["model"]} if "model" in own else {}
    own["workload"] = tokenizer | (groups[0]["workload"] if len(groups) == 1 else {"mix": groups})
    sessions = int(np.clip(_STEPS / logged.mean_steps // 1000 * 1000, 1000, 5000))
    strategies = {"current": {"compact": compact}}
    return {"name": "fitted", "sessions": sessions, "seed": 1, **own, "strategies": strategies}


def _figures(values: Array, ranks: tuple[int, ...]) -> dict[str, float]:
    return {"mean": values.mean()} | {f"p{rank}": np.percentile(values, rank) for rank in ranks}


def fitted_scenario(logs: Logs) -> tuple[dict[str, Any], FitFindings]:
    """Return the keys of the scenario, and how near it comes to the logs."""
    logged = LoggedSessions(logs)
    data, costs = _scenario(logged), logged.billed.session_costs_usd
    experiment = Experiment(load_scenario(data), Sources(Workers(1)))
    fitted = Comparison.of(experiment).run()
    used = list(dict.fromkeys(config.model.name for config in fitted.variants[0].configs))
    mean = statistics.mean(costs)
    findings = FitFindings(
        sessions=logged.size,
        requests=len(logged.billed.table),
        model=used[0],
        models=used,
        other_models=sorted({m.name for each in logged.clients for m in each.models} - set(used)),
        logged_usd=_figures(costs, (50, 90)),
        fitted_usd=_figures(fitted.columns["cost_usd"][0], (50, 90)),
        logged_peak_tokens=_figures(logged.requests.peaks, (50, 95)),
        fitted_peak_tokens=_figures(fitted.columns["peak_context_tokens"][0], (50, 95)),
        mean_range_usd=[mean.low, mean.high],
        mean_uncertainty_share=mean.high / max(mean.value, 1e-12) - 1,
        side_calls_usd=logged.billed["cost_usd"][~logged.in_conversation].sum(),
        inexact_outputs=logs.counts["inexact_outputs"],
        warnings=logs.problems,
    )
    return data, findings
