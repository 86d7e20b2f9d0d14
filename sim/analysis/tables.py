"""The tables of sessions and of requests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis.comparison import Comparison
from sim.analysis.parts import Part, blocks, play_part
from sim.analysis.shifts import member_of
from sim.base.workers import Workers
from sim.engine.memory import new_rows
from sim.kernel import codes
from sim.kernel.records import ROW_COUNTS, ROW_REALS, ROW_SMALL, STATE, Array, Rows, stack
from sim.workload.agents import parent_ids

MAX_REQUEST_ROWS = 2_000_000

_REQUEST_COLUMNS = (
    *("model", "strategy", "session", "step", "turn", "kind", "start_s", "queue_s", "duration_s"),
    *ROW_COUNTS[1:],
    *("cost_usd", "stop_reason", "cache_miss", "edit"),
)
_OWN_TO_A_SESSION = ("peak_context_tokens", "duration_s", "retained_share", "outcome", "arrival_s")


def _named(numbers: Array, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(numbers, pd.Index(names), validate=False)


def repeated(names: Sequence[str], times: Array | int) -> pd.Categorical:
    numbers, distinct = pd.factorize(np.array(names, object))
    return _named(
        np.repeat(numbers.astype(np.int8 if len(distinct) < 127 else np.int32), times),
        list(distinct),
    )


def _labels(comparison: Comparison, times: Array | int) -> dict[str, Any]:
    return {
        "model": repeated([variant.model for variant in comparison.variants], times),
        "strategy": repeated([variant.name for variant in comparison.variants], times),
    }


def _parents(ids: Array) -> Any:
    parents = parent_ids(ids)
    return pd.arrays.IntegerArray(parents, parents < 0)


def _with_children(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """Sub-agents get rows of their own, which are taken out of their parents' own figures."""
    table = table.assign(total_cost_usd=table["cost_usd"])
    frames, sessions = [], len(comparison.ids)
    for row, variant in enumerate(comparison.variants):
        own = table.iloc[row * sessions : (row + 1) * sessions].copy()
        states = stack(STATE, comparison.children[row])
        totals, parents = states["total"], np.searchsorted(comparison.ids, parent_ids(states["id"]))
        children = own.iloc[parents].assign(session=states["id"], total_cost_usd=totals["cost_usd"])
        children["outcome"] = _named(states["outcome"], codes.OUTCOMES)
        children["retained_share"] = totals["retained"] / totals["steps"].clip(1)
        for name in comparison.columns.keys() & set(totals.dtype.names or ()):
            children[name] = totals[name].astype(own[name].dtype)
            if name not in _OWN_TO_A_SESSION:
                own[name] -= np.bincount(parents, totals[name], sessions).astype(own[name].dtype)
        if comparison.load:
            children["arrival_s"] = states["arrival_s"]
        children["agent_model"] = np.take(variant.rules.model_names, states["model"])
        frames += [own, children]
    whole = pd.concat(frames, ignore_index=True)
    whole.insert(3, "parent", _parents(whole["session"].to_numpy()))
    return whole


def sessions_table(comparison: Comparison) -> pd.DataFrame:
    experiment, ids, variants = comparison.experiment, comparison.ids, len(comparison.variants)
    figures = {name: column.ravel() for name, column in comparison.columns.items()}
    columns = {**_labels(comparison, len(ids)), "session": np.tile(ids, variants)}
    columns["outcome"] = _named(figures.pop("outcome"), codes.OUTCOMES)
    columns.update(
        {
            name: figures.pop(name)
            for name in ("requests", "cost_usd", "peak_context_tokens", "compactions", "duration_s")
        }
    )
    columns.update(figures)
    if comparison.load:
        numbers = np.repeat(
            np.arange(len(comparison.parts)), [len(part.ids) for part in comparison.parts]
        )
        columns["replication"] = np.tile(numbers, variants)
    if experiment.others:
        names = [member.scenario.name for member in (experiment, *experiment.others)]
        columns["scenario"] = np.tile(np.take(names, member_of(experiment, ids)), variants)
    elif logged := experiment.logged:
        columns["log_session"] = _named(
            np.tile(logged.index_of(ids), variants), list(logged.labels)
        )
    table = pd.DataFrame(columns, copy=False)
    return _with_children(comparison, table) if experiment.has_agents else table


def sessions_within(comparison: Comparison, most_rows: int) -> int:
    """How many of the first sessions fit in a table of that many rows; at least one."""
    rows = np.cumsum(comparison.columns["requests"].sum(axis=0))
    return max(int(np.searchsorted(rows, most_rows, side="right")), 1)


def _write_rows(
    job: tuple[Comparison, Rows, range], task: tuple[Part, list[int], list[int]]
) -> None:
    (comparison, rows, wanted), (part, chosen, firsts) = job, task
    tables = [rows._replace(cursor=np.array([first])) for first in firsts]
    play_part(
        comparison.experiment, [comparison.variants[row] for row in chosen], part, tables, wanted
    )


def request_rows(comparison: Comparison, places: range, workers: Workers) -> tuple[Rows, Array]:
    """The calls of the sessions at `places`, and how many each variant made.

    They are simulated again, which costs less than keeping rows that few ask for.
    """
    counts = comparison.columns["requests"][:, places.start : places.stop]
    ids = comparison.ids[places.start : places.stop]
    firsts = np.concatenate([[0], np.cumsum(counts)])[:-1].reshape(counts.shape)
    wanted, everyone = range(ids[0], ids[-1] + 1), list(range(len(counts)))
    if comparison.load:
        parts = [
            (p, r)
            for p, r in comparison.tasks()
            if len(p.ids) and p.ids[0] <= ids[-1] and p.ids[-1] >= ids[0]
        ]
    else:
        parts = [(part, everyone) for part in blocks(ids, comparison.experiment.mean_steps)]
    tasks = [
        (part, chosen, firsts[chosen, np.searchsorted(ids, part.ids[0])].tolist())
        for part, chosen in parts
    ]
    rows = new_rows(int(counts.sum()))
    workers = workers if comparison.runs_ahead else workers.single()
    job, seconds = (comparison, rows, wanted), counts.sum() / 10e6
    for _ in workers.map(_write_rows, job, tasks, "Listing requests", seconds, local=True):
        pass
    return rows, counts.sum(axis=1)


def requests_table(comparison: Comparison, places: range, workers: Workers) -> pd.DataFrame:
    rows, lengths = request_rows(comparison, places, workers)
    kind, stop, miss, edit, billed = rows.codes
    models = list(dict.fromkeys(name for v in comparison.variants for name in v.rules.model_names))
    for variant, own in zip(
        comparison.variants, np.split(billed, np.cumsum(lengths)[:-1]), strict=True
    ):
        numbers = [models.index(name) for name in variant.rules.model_names]
        own[:] = np.take(numbers, own) if len(numbers) > 1 else numbers[0]
    columns: dict[str, Any] = {
        **_labels(comparison, lengths),
        **dict(zip(ROW_COUNTS, rows.counts, strict=True)),
        **dict(zip(ROW_REALS, rows.reals, strict=True)),
        **dict(zip(ROW_SMALL, rows.small, strict=True)),
        "kind": _named(kind, codes.CALL_KINDS),
        "stop_reason": _named(stop, codes.STOP_REASONS),
        "cache_miss": _named(miss, codes.CAUSES),
        "edit": _named(edit, codes.CAUSES),
        "billed_model": _named(billed, models),
    }
    if comparison.experiment.has_agents:
        columns["parent"] = _parents(columns["session"])
    table = pd.DataFrame(
        {name: columns.pop(name) for name in _REQUEST_COLUMNS} | columns, copy=False
    )
    table.attrs.update(sessions_held=len(places), sessions=len(comparison.ids))
    return table
