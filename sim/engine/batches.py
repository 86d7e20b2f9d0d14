"""Running a batch: the piece of work that one worker does at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sim.engine.drivers.independent import play
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import Load, ReplicationStats, play_replication
from sim.kernel.codes import COMPLETED, NONE
from sim.kernel.records import TOTALS, Array, Rows, taken
from sim.workload.script import Script

STEPS_PER_BATCH = 50_000
# The totals of a sub-agent that count toward its parent's are those before this field.
_FIRST_OWN_TOTAL = TOTALS.fields["steps"][1] // 8  # type: ignore[index]


@dataclass(frozen=True)
class Batch:
    """A block of sessions, or one replication of a fleet."""

    ids: Array
    replication: int = 0
    load: Load | None = None


class BatchTotals(NamedTuple):
    """One variant's results on one batch, in order of session. `totals` include sub-agents."""

    totals: Array
    outcomes: Array
    arrivals_s: Array
    children: Array | None = None  # the states of the sub-agents that ran
    stats: ReplicationStats | None = None


def blocks(ids: Array, mean_steps: float) -> list[Batch]:
    """Split sessions into batches. The split ignores the workers, so sums never depend on them."""
    size = int(np.clip(STEPS_PER_BATCH / mean_steps, 1, 5000))
    return [Batch(ids[first : first + size]) for first in range(0, len(ids), size)]


def as_matrix(totals: Array) -> Array:
    """View TOTALS records as a matrix, with a column for each field."""
    return totals[:, None].view(np.float64)


def _totals(
    script: Script, states: Array, slots: Array | None, stats: ReplicationStats | None = None
) -> BatchTotals:
    children = None
    if script.parents is not None:
        slots = np.flatnonzero(script.parents == NONE) if slots is None else slots
        ran = np.isin(script.parents, slots) & (states["end_step"] > 0)
        matrix = as_matrix(states["total"])[:, :_FIRST_OWN_TOTAL]
        np.add.at(matrix, script.parents[ran], matrix[ran])
        children = taken(states, np.flatnonzero(ran)[np.argsort(states["id"][ran])])
    own = slice(None) if slots is None else slots
    outcomes = np.ascontiguousarray(states["outcome"][own])
    arrivals_s = np.ascontiguousarray(states["arrival_s"][own])
    totals = np.ascontiguousarray(as_matrix(states["total"])[own]).view(TOTALS)[:, 0]
    return BatchTotals(totals, outcomes, arrivals_s, children, stats)


def sort_by_session(rows: Rows, first: int) -> None:
    """Sort the rows from `first` on by session, with sub-agents after their parent."""
    written = slice(first, int(rows.cursor[0]))
    ids, parents = rows.counts[0, written], rows.counts[-1, written] - 1
    order = np.lexsort((ids, np.where(parents < 0, ids, parents)))
    for columns in rows[1:]:
        for column in columns:
            column[written] = column[written].take(order)


def play_batch(
    experiment: Experiment,
    variants: Sequence[Variant],
    batch: Batch,
    tables: Sequence[Rows] = (),
    wanted: range | None = None,
) -> list[BatchTotals]:
    """Run a batch under each variant. With `tables`, also write each variant's requests there.

    In a fleet, only the requests of the `wanted` sessions are written.
    """
    if not batch.load:
        scripts = experiment.population.scripts(
            batch.ids, {variant.shapes[0] for variant in variants}
        )
    results = []
    for index, variant in enumerate(variants):
        rows = tables[index] if tables else None
        first_row = int(rows.cursor[0]) if rows else 0
        if batch.load:
            played = play_replication(
                experiment, variant, batch.load, batch.replication, batch.ids, rows, wanted
            )
            results.append(_totals(*played))
        else:
            script = scripts[variant.shapes[0]]
            results.append(_totals(script, play(variant.rules, script, rows), None))
        has_agents = results[-1].children is not None
        is_interleaved = batch.load or has_agents or any(variant.rules.functions)
        if rows and is_interleaved:
            sort_by_session(rows, first_row)
    return results


def play_sessions(
    experiment: Experiment, variants: Sequence[Variant], ids: Array
) -> list[tuple[Any, Array, Array]]:
    """Return for each variant: its grand totals, each session's totals, and which completed."""
    played = [play_batch(experiment, variants, each) for each in blocks(ids, experiment.mean_steps)]
    found = []
    for batches in zip(*played, strict=True):
        each = np.concatenate([as_matrix(batch.totals) for batch in batches])
        completed = np.concatenate([batch.outcomes for batch in batches]) == COMPLETED
        found.append((each.sum(axis=0).view(TOTALS)[0], each.view(TOTALS)[:, 0], completed))
    return found
