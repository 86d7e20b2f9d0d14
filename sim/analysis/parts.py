"""The unit of work: some sessions of an experiment under some variants, as a pure function."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sim.analysis.experiment import Experiment, Variant
from sim.analysis.shifts import Load, Reading, play_shift
from sim.engine.alone import play
from sim.kernel.codes import NONE
from sim.kernel.records import TOTALS, Array, Rows
from sim.workload.agents import parent_ids
from sim.workload.script import Script

STEPS_PER_PART = 50_000
# The totals of a sub-agent that count toward its parent's are those before this field.
_FIRST_OWN_TOTAL = TOTALS.fields["steps"][1] // 8  # type: ignore[index]


@dataclass(frozen=True)
class Part:
    """A block of sessions, or one replication of a fleet."""

    ids: Array
    replication: int = 0
    load: Load | None = None


class Tally(NamedTuple):
    """Of one variant on one part, in the order of the ids. `totals` include sub-agents'."""

    totals: Array
    outcomes: Array
    arrivals_s: Array
    children: Array | None = None  # the states of the sub-agents that ran
    reading: Reading | None = None


def blocks(ids: Array, mean_steps: float) -> list[Part]:
    """The split depends on the scenario alone, so sums come out the same on any workers."""
    size = int(np.clip(STEPS_PER_PART / mean_steps, 1, 5000))
    return [Part(ids[first : first + size]) for first in range(0, len(ids), size)]


def as_matrix(totals: Array) -> Array:
    """A view of TOTALS records with a column for each number."""
    return totals[:, None].view(np.float64)


def _tally(
    script: Script, states: Array, slots: Array | None, reading: Reading | None = None
) -> Tally:
    children = None
    if script.parents is not None:
        slots = np.flatnonzero(script.parents == NONE) if slots is None else slots
        ran = np.isin(script.parents, slots) & (states["end_step"] > 0)
        matrix = as_matrix(states["total"])[:, :_FIRST_OWN_TOTAL]
        np.add.at(matrix, script.parents[ran], matrix[ran])
        children = states[ran][np.argsort(states["id"][ran])]
    own = slice(None) if slots is None else slots
    columns = (np.ascontiguousarray(states[name][own]) for name in ("outcome", "arrival_s"))
    totals = np.ascontiguousarray(as_matrix(states["total"])[own]).view(TOTALS)[:, 0]
    return Tally(totals, *columns, children, reading)  # type: ignore[call-arg,arg-type]


def _sort_by_session(rows: Rows, first: int) -> None:
    """Interleaved calls go session by session, each followed by its sub-agents."""
    written = slice(first, int(rows.cursor[0]))
    ids = rows.counts[0, written]
    parents = parent_ids(ids)
    order = np.lexsort((ids, np.where(parents < 0, ids, parents)))
    for columns in rows[1:]:
        columns[:, written] = columns[:, written][:, order]


def play_part(
    experiment: Experiment,
    variants: Sequence[Variant],
    part: Part,
    tables: Sequence[Rows] = (),
    wanted: range | None = None,
) -> list[Tally]:
    """With `tables`, each variant also writes its calls; in a fleet, those of `wanted` sessions."""
    if not part.load:
        scripts = experiment.population.scripts(
            part.ids, {variant.shapes[0] for variant in variants}
        )
    tallies = []
    for index, variant in enumerate(variants):
        rows = tables[index] if tables else None
        first_row = int(rows.cursor[0]) if rows else 0
        if part.load:
            played = play_shift(
                experiment, variant, part.load, part.replication, part.ids, rows, wanted
            )
            tallies.append(_tally(*played))
        else:
            script = scripts[variant.shapes[0]]
            tallies.append(_tally(script, play(variant.rules, script, rows), None))
        if rows and (part.load or tallies[-1].children is not None or any(variant.rules.functions)):
            _sort_by_session(rows, first_row)
    return tallies
