"""Running sessions side by side: in a fleet, with sub-agents, or under a Python strategy.

SimPy handles a cap on concurrency, and limits that come and go. Between two of its events, the
kernel starts the sessions that arrive and serves the requests that fall due.
"""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import simpy

from sim.engine.drivers.clock import Process, until
from sim.engine.drivers.custom import History, encode
from sim.engine.drivers.limits import NO_LIMITS, Sharing, new_traffic, set_limited
from sim.engine.drivers.memory import allocate_rooms, inputs, share_prefixes
from sim.engine.drivers.rules import Rules
from sim.kernel import scheduler
from sim.kernel.codes import ASKING
from sim.kernel.jit import specialised
from sim.kernel.records import ACTION, TICKET, Array, Crowd, Rows
from sim.kernel.state import STATE
from sim.workload.script import Script


class Interleaved:
    """The sessions of a script, ready to run once. With no `sharing`, they have no limits."""

    def __init__(
        self, rules: Rules, script: Script, rows: Rows, sharing: Sharing | None = None
    ) -> None:
        self.rules, self.script, self.rows, self._sharing = rules, script, rows, sharing
        self.inputs = inputs(rules, script)
        self.memory, self._places, self._rooms = allocate_rooms(rules, script)
        if sharing:
            share_prefixes(rules, script, self._places, sharing.scale)
        self.states = np.zeros(len(script.spans), STATE)
        self.traffic = new_traffic(
            sharing or Sharing([NO_LIMITS] * len(rules.pools), 0), rules, len(script.spans)
        )
        self._endings: dict[int, simpy.Event] = {}

    def run(self, slots: Array, times_s: Array, concurrency: int | None = None) -> Array:
        """Start the sessions in `slots` at `times_s`, in order, and return all final states."""
        arrivals = np.zeros(0 if concurrency else len(slots), TICKET)
        crowd = Crowd(self.states, self.script.spans, self._places, self._rooms, arrivals)
        world = (self.inputs, self.memory, self.traffic, crowd)
        env = simpy.Environment(float(times_s.min(initial=0)))
        if concurrency:
            arrive = partial(specialised(scheduler.arrive, *world, 0, 0.0), *world)
            waiting = zip(slots.tolist(), times_s.tolist(), strict=True)
            for _ in range(min(concurrency, len(slots))):
                env.process(self._worker(env, arrive, waiting))
        else:
            arrivals["slot"], arrivals["time_s"] = slots, times_s
        if self._sharing and self._sharing.limited_from_s is not None:
            self._limit_between(env, self._sharing.limited_from_s, self._sharing.measured_s)
        if any(self.rules.functions):
            apply = specialised(scheduler.strategy_answered, *world, 0, np.zeros(0, ACTION))

        served = (self.inputs, self.memory, self.rows, self.traffic, crowd)
        serve, phases = specialised(scheduler.serve, *served, 0.0), self.states["phase"]
        while True:
            next_event_s = float(env.peek())
            if (slot := serve(*served, next_event_s)) < 0:
                if next_event_s == simpy.core.Infinity:
                    return self.states
                env.step()
            elif phases[slot] == ASKING:
                history = History(self.rules, self.inputs, self.memory, self.states[slot])
                apply(*world, slot, encode(history))
            else:
                self._endings.pop(slot).succeed()

    def _limit_between(self, env: simpy.Environment, from_s: float, to_s: float) -> None:
        """Apply the limits only between two times. Without them, the kernel is much faster."""
        limited = self.traffic.pools["limited"].copy()
        unlimited = np.zeros_like(limited)

        def switch() -> Process:
            yield until(env, from_s)
            set_limited(self.traffic, limited)
            yield until(env, to_s)
            set_limited(self.traffic, unlimited)

        set_limited(self.traffic, unlimited)  # before any request, so that the buckets start full
        env.process(switch())

    def _worker(
        self,
        env: simpy.Environment,
        arrive: Callable[[int, float], None],
        waiting: Iterator[tuple[int, float]],
    ) -> Process:
        """Run waiting sessions one after another."""
        for slot, time_s in waiting:
            self.states["watched"][slot] = True
            arrive(slot, max(time_s, env.now))
            self._endings[slot] = env.event()
            yield self._endings[slot]
            yield until(env, float(self.states["ended_s"][slot]))
