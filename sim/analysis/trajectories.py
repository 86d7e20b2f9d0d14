"""How context and cost grow from step to step, across sessions."""

from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.comparison import Comparison
from sim.analysis.tables import request_rows, sessions_within
from sim.base.workers import Workers
from sim.kernel.codes import MESSAGE
from sim.kernel.records import ROW_COUNTS, ROW_REALS, Array
from sim.scenario.schema import MAX_SESSIONS
from sim.workload.agents import parent_ids

_MOST_ROWS = 1_000_000
_MOST_POINTS = 400
_BANDS = {"context_p5_tokens": 0.05, "context_p50_tokens": 0.5, "context_p95_tokens": 0.95}
_COLUMNS = ("model", "strategy", "step", "sessions", *_BANDS, "cumulative_cost_usd")


def _by_step(steps: Array, context: Array) -> dict[str, Any]:
    ordered = np.sort((steps.astype(np.int64) << 32) | context) & (2**32 - 1)
    sessions = np.bincount(steps)
    shown = np.unique(np.linspace(0, len(sessions) - 1, _MOST_POINTS).astype(int))
    firsts, sessions = (np.cumsum(sessions) - sessions)[shown], sessions[shown]
    bands = {
        name: ordered[firsts + np.rint(rank * (sessions - 1)).astype(int)]
        for name, rank in _BANDS.items()
    }
    return {"step": shown, "sessions": sessions, **bands}


def _parent_steps(ids: Array, starts_s: Array, steps: Array) -> Array:
    """Each call's step. A sub-agent's calls belong to the step of its parent that started it."""
    parents = parent_ids(ids)
    if (parents < 0).all():
        return steps
    in_time = np.lexsort((starts_s, np.where(parents < 0, ids, parents)))
    latest_own = np.maximum.accumulate(np.where(parents[in_time] < 0, np.arange(len(ids)), 0))
    found = np.empty_like(steps)
    found[in_time] = steps[in_time][latest_own]
    return found


def trajectory_table(comparison: Comparison, workers: Workers) -> pd.DataFrame:
    """At each step, the sessions still running and their prompts, and the mean cost so far."""
    held = sessions_within(comparison, _MOST_ROWS)
    if comparison.load:
        held = min(held, max(len(comparison.parts[0].ids), 1))
    rows, lengths = request_rows(comparison, range(held), workers)
    ids, context = rows.counts[0], rows.counts[ROW_COUNTS.index("context_tokens")]
    steps, cost = rows.small[0], rows.reals[ROW_REALS.index("cost_usd")]
    starts_s, frames = rows.reals[ROW_REALS.index("start_s")], []
    for variant, end, length in zip(comparison.variants, np.cumsum(lengths), lengths, strict=True):
        own = slice(end - length, end)
        is_parent = ids[own] < MAX_SESSIONS
        chosen = is_parent & (rows.codes[0, own] == MESSAGE)
        if chosen.any():
            columns = _by_step(steps[own][chosen], context[own][chosen])
            spent = (
                np.cumsum(
                    np.bincount(_parent_steps(ids[own], starts_s[own], steps[own]), cost[own])
                )
                / held
            )
            labels = {"model": variant.model, "strategy": variant.name}
            frames.append(
                pd.DataFrame({**labels, **columns, "cumulative_cost_usd": spent[columns["step"]]})
            )
    table = pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(_COLUMNS))
    table.attrs.update(sessions_held=held, sessions=len(comparison.ids))
    return table


def example_place(comparison: Comparison) -> int:
    """A long session but no outlier: the one at the 90th percentile of requests."""
    requests = comparison.columns["requests"].max(axis=0)[:10_000]
    return int(np.argsort(requests, kind="stable")[round(0.9 * (len(requests) - 1))])
