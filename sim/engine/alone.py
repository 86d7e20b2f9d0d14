"""Sessions that share nothing."""

from collections.abc import Iterator

import numpy as np
import simpy

from sim.engine.memory import allocate, inputs, new_rows
from sim.engine.rules import Rules
from sim.engine.together import Together
from sim.kernel.codes import NONE
from sim.kernel.records import STATE, Array, Rows
from sim.kernel.session import run_ahead
from sim.workload.script import Script


def _block(
    env: simpy.Environment, rules: Rules, script: Script, rows: Rows, states: Array
) -> Iterator[simpy.Event]:
    """Nothing can interrupt these sessions, so they run ahead of the clock, which catches up."""
    memory, places = allocate(rules, script, one_at_a_time=True)
    run_ahead(inputs(rules, script), memory, rows, script.spans, places, states)
    yield env.timeout(states["ended_s"].max())


def play(rules: Rules, script: Script, rows: Rows | None = None) -> Array:
    """Each session's final state; every one starts at time 0."""
    rows = rows or new_rows()
    if script.parents is not None or any(rules.functions):
        slots = np.flatnonzero(script.parent_slots == NONE)
        return Together(rules, script, rows).run(slots, np.zeros(len(slots)))
    states = np.zeros(len(script.spans), STATE)
    env = simpy.Environment()
    env.run(env.process(_block(env, rules, script, rows, states)))  # type: ignore[arg-type]
    return states
