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
from sim.engine.drivers.limits import Sharing, new_traffic, set_limited
from sim.engine.drivers.memory import allocate_rooms, inputs, share_prefixes
from sim.engine.drivers.rules import Rules
from sim.kernel import scheduler
from sim.kernel.codes import ASKING
from sim.kernel.jit import specialised
from sim.kernel.records import ACTION, TICKET, Array, Crowd, Rows
from sim.kernel.state import STATE
from sim.models.tiers import Limits
from sim.workload.script import Script


class Interleaved:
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
            sharing or Sharing([Limits.model_construct()] * len(rules.pools), 0),
            rules,
            len(script.spans),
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
            env.process(self._limit(env, self._sharing.limited_from_s, self._sharing.measured_s))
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

    def _limit(self, env: simpy.Environment, from_s: float, to_s: float) -> Process:
        """Apply the limits only between two times. Without them, the kernel is much faster."""
        limited = self.traffic.pools["limited"].copy()
        for time_s, applies in ((env.now, False), (from_s, True), (to_s, False)):
            yield until(env, time_s)
            set_limited(self.traffic, limited & applies)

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
