"""Running sessions that share nothing."""

from collections.abc import Iterator

import numpy as np
import simpy

from sim.engine.drivers.interleaved import Interleaved
from sim.engine.drivers.memory import allocate, inputs, new_rows
from sim.engine.drivers.rules import Rules
from sim.kernel.codes import NONE
from sim.kernel.records import Array, Rows
from sim.kernel.session import run_ahead
from sim.kernel.state import STATE
from sim.workload.script import Script


def _block(
    env: simpy.Environment, rules: Rules, script: Script, rows: Rows, states: Array
) -> Iterator[simpy.Event]:
    """Run the sessions to their ends at once, since nothing can interrupt them. Then wait."""
    memory, places = allocate(rules, script, one_at_a_time=True)
    run_ahead(inputs(rules, script), memory, rows, script.spans, places, states)
    yield env.timeout(states["ended_s"].max())


def play(rules: Rules, script: Script, rows: Rows | None = None) -> Array:
    """Run each session from time 0, and return their final states."""
    rows = rows or new_rows()
    if script.parents is not None or any(rules.functions):
        slots = np.flatnonzero(script.parent_slots == NONE)
        return Interleaved(rules, script, rows).run(slots, np.zeros(len(slots)))
    states = np.zeros(len(script.spans), STATE)
    env = simpy.Environment()
    env.run(env.process(_block(env, rules, script, rows, states)))  # type: ignore[arg-type]
    return states
