"""How context and cost grow from step to step, across sessions."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.workers import Workers
from sim.engine.comparison import Comparison
from sim.engine.tables import requests_table, sessions_within

_MOST_ROWS = 1_000_000
_MOST_POINTS = 400
_BANDS = {"context_p5_tokens": 0.05, "context_p50_tokens": 0.5, "context_p95_tokens": 0.95}
_COLUMNS = ("model", "strategy", "step", "sessions", *_BANDS, "cumulative_cost_usd")


def _by_step(steps: Array, context: Array) -> dict[str, Any]:
    # One sort orders the sizes by step and then by size, with the step held in the upper bits.
    ordered = np.sort((steps.astype(np.int64) << 32) | context) & (2**32 - 1)
    sessions = np.bincount(steps)
    shown = np.unique(np.linspace(0, len(sessions) - 1, _MOST_POINTS).astype(int))
    firsts, sessions = (np.cumsum(sessions) - sessions)[shown], sessions[shown]
    bands = {
        name: ordered[firsts + np.rint(rank * (sessions - 1)).astype(int)]
        for name, rank in _BANDS.items()
    }
    return {"step": shown, "sessions": sessions, **bands}


def _cost_by_step(requests: pd.DataFrame) -> Array:
    """Return the cost at each step. A sub-agent's cost goes to the step that started it."""
    if "parent" in requests:
        top = requests["parent"].fillna(requests["session"])
        requests = requests.assign(top=top).sort_values(["top", "start_s"], kind="stable")
        requests["step"] = requests["step"].where(requests["parent"].isna()).ffill().astype(int)
        requests = requests.sort_index()
    return np.bincount(requests["step"], requests["cost_usd"])


def trajectory_table(comparison: Comparison, workers: Workers) -> pd.DataFrame:
    """At each step: the sessions still running, their prompts, and the mean cost so far."""
    held = sessions_within(comparison, _MOST_ROWS)
    if comparison.load:
        held = min(held, max(len(comparison.batches[0].ids), 1))
    requests, frames = requests_table(comparison, range(held), workers), []
    lengths = comparison.columns["requests"][:, :held].sum(axis=1)
    for variant, end, length in zip(comparison.variants, np.cumsum(lengths), lengths, strict=True):
        own = requests.iloc[end - length : end]
        chosen = ((own["kind"] == "message") & pd.isna(own.get("parent"))).to_numpy()
        if chosen.any():
            columns = _by_step(
                own["step"].to_numpy()[chosen], own["context_tokens"].to_numpy()[chosen]
            )
            columns["cumulative_cost_usd"] = np.cumsum(_cost_by_step(own))[columns["step"]] / held
            frames.append(pd.DataFrame(variant.labels | columns))
    table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(_COLUMNS))
    table.attrs.update(sessions_held=held, sessions=len(comparison.ids))
    return table


def example_place(comparison: Comparison) -> int:
    """Choose a long but typical session: the one at the 90th percentile of requests."""
    requests = comparison.columns["requests"].max(axis=0)[:10_000]
    return int(np.argsort(requests, kind="stable")[round(0.9 * (len(requests) - 1))])
