"""The tables of sessions and of requests."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.base.workers import Workers
from sim.engine.batches import Batch, blocks, play_batch
from sim.engine.columns import named, parents, renumber_models, request_columns, requests_frame
from sim.engine.comparison import Comparison
from sim.engine.drivers.memory import new_rows
from sim.engine.replication import member_of
from sim.kernel import codes
from sim.kernel.records import Array, Rows, stack
from sim.kernel.state import STATE

MAX_REQUEST_ROWS = 2_000_000

_OWN_TO_A_SESSION = ("peak_context_tokens", "duration_s", "retained_share", "outcome", "arrival_s")


def repeated(names: Sequence[str], times: Array | int) -> pd.Categorical:
    numbers, distinct = pd.factorize(np.array(names, object))
    numbers = numbers.astype(np.int8 if len(distinct) < 127 else np.int32)
    return named(np.repeat(numbers, times), list(distinct))


def _labels(comparison: Comparison, times: Array | int) -> dict[str, Any]:
    return {
        "model": repeated([variant.model for variant in comparison.variants], times),
        "strategy": repeated([variant.name for variant in comparison.variants], times),
    }


def _with_children(comparison: Comparison, table: pd.DataFrame) -> pd.DataFrame:
    """Add a row for each sub-agent, and subtract its figures from its parent's."""
    table = table.assign(total_cost_usd=table["cost_usd"], parent=0)
    frames, sessions = [], len(comparison.ids)
    for row, variant in enumerate(comparison.variants):
        own = table.iloc[row * sessions : (row + 1) * sessions].copy()
        states = stack(STATE, comparison.children[row])
        totals, owners = states["total"], np.searchsorted(comparison.ids, states["parent"] - 1)
        children = own.iloc[owners].assign(session=states["id"], total_cost_usd=totals["cost_usd"])
        children["parent"] = states["parent"]
        children["outcome"] = named(states["outcome"], codes.OUTCOMES)
        children["retained_share"] = totals["retained"] / totals["steps"].clip(1)
        for name in comparison.columns.keys() & set(totals.dtype.names or ()):
            children[name] = totals[name].astype(own[name].dtype)
            if name not in _OWN_TO_A_SESSION:
                own[name] -= np.bincount(owners, totals[name], sessions).astype(own[name].dtype)
        if comparison.load:
            children["arrival_s"] = states["arrival_s"]
        children["agent_model"] = np.take(variant.rules.model_names, states["model"])
        frames += [own, children]
    whole = pd.concat(frames, ignore_index=True)
    whole.insert(3, "parent", parents(whole.pop("parent").to_numpy()))
    return whole


def sessions_table(comparison: Comparison) -> pd.DataFrame:
    experiment, ids, variants = comparison.experiment, comparison.ids, len(comparison.variants)
    figures = {name: column.ravel() for name, column in comparison.columns.items()}
    columns = {**_labels(comparison, len(ids)), "session": np.tile(ids, variants)}
    columns["outcome"] = named(figures.pop("outcome"), codes.OUTCOMES)
    for name in ("requests", "cost_usd", "peak_context_tokens", "compactions", "duration_s"):
        columns[name] = figures.pop(name)
    columns.update(figures)
    if comparison.load:
        numbers = np.repeat(
            np.arange(len(comparison.batches)), [len(batch.ids) for batch in comparison.batches]
        )
        columns["replication"] = np.tile(numbers, variants)
    if experiment.others:
        names = [member.scenario.name for member in (experiment, *experiment.others)]
        columns["scenario"] = np.tile(np.take(names, member_of(experiment, ids)), variants)
    elif (labels := experiment.population.labels(np.tile(ids, variants))) is not None:
        columns["log_session"] = labels
    table = pd.DataFrame(columns, copy=False)
    return _with_children(comparison, table) if experiment.has_agents else table


def sessions_within(comparison: Comparison, most_rows: int) -> int:
    """Count the first sessions whose requests fit in `most_rows` rows. It is at least one."""
    rows = np.cumsum(comparison.columns["requests"].sum(axis=0))
    return max(int(np.searchsorted(rows, most_rows, side="right")), 1)


def _write_rows(
    job: tuple[Comparison, Rows, range], task: tuple[Batch, list[int], list[int]]
) -> None:
    (comparison, rows, wanted), (batch, chosen, firsts) = job, task
    tables = [rows._replace(cursor=np.array([first])) for first in firsts]
    play_batch(
        comparison.experiment, [comparison.played_as[row] for row in chosen], batch, tables, wanted
    )


def _request_rows(comparison: Comparison, places: range, workers: Workers) -> tuple[Rows, Array]:
    """Return the requests of the sessions at `places`, and how many each variant made.

    The sessions are simulated again. That is cheaper than always keeping rows that few users need.
    """
    counts = comparison.columns["requests"][:, places.start : places.stop]
    ids = comparison.ids[places.start : places.stop]
    firsts = np.concatenate([[0], np.cumsum(counts)])[:-1].reshape(counts.shape)
    wanted, everyone = range(ids[0], ids[-1] + 1), list(range(len(counts)))
    if comparison.load:
        batches = [
            (batch, chosen)
            for batch, chosen in comparison.tasks()
            if len(batch.ids) and batch.ids[0] <= ids[-1] and batch.ids[-1] >= ids[0]
        ]
    else:
        batches = [(batch, everyone) for batch in blocks(ids, comparison.experiment.mean_steps)]
    tasks = [
        (batch, chosen, firsts[chosen, np.searchsorted(ids, batch.ids[0])].tolist())
        for batch, chosen in batches
    ]
    rows = new_rows(int(counts.sum()))
    # Other processes could not write to these rows, and a replication takes much memory.
    workers = workers if comparison.runs_ahead and not comparison.load else workers.single()
    job, seconds = (comparison, rows, wanted), counts.sum() / 10e6
    for _ in workers.map(_write_rows, job, tasks, "Listing requests", seconds, local=True):
        pass
    return rows, counts.sum(axis=1)


def requests_table(comparison: Comparison, places: range, workers: Workers) -> pd.DataFrame:
    rows, lengths = _request_rows(comparison, places, workers)
    models = list(dict.fromkeys(name for v in comparison.variants for name in v.rules.model_names))
    billed = np.split(rows.codes[-1], np.cumsum(lengths)[:-1])
    for variant, own in zip(comparison.variants, billed, strict=True):
        renumber_models(own, variant.rules.model_names, models)
    columns = request_columns(rows, models, with_parents=comparison.experiment.has_agents)
    table = requests_frame(_labels(comparison, lengths) | columns)
    table.attrs.update(sessions_held=len(places), sessions=len(comparison.ids))
    return table
