"""Running sessions side by side: in a fleet, with sub-agents, or under a Python strategy.

SimPy handles what happens between sessions: arrivals, a cap on concurrency, and waiting for sub-
agents. Between two of its events, the kernel serves all the requests that fall due.
"""

from collections.abc import Iterator

import numpy as np
import simpy

from sim.engine.drivers.clock import Process, until
from sim.engine.drivers.custom import History, encode
from sim.engine.drivers.limits import Sharing, new_traffic
from sim.engine.drivers.memory import allocate, inputs
from sim.engine.drivers.rules import Rules
from sim.kernel import scheduler
from sim.kernel.codes import AGENT_FAILED, ANSWERED, ASKING, COMPLETED, FINISHED, NONE
from sim.kernel.jit import specialised
from sim.kernel.records import ACTION, Array, Rows
from sim.kernel.state import STATE
from sim.models.tiers import Limits
from sim.workload.script import Script


class Interleaved:
    def __init__(
        self, rules: Rules, script: Script, rows: Rows, sharing: Sharing | None = None
    ) -> None:
        self.rules, self.script, self.rows = rules, script, rows
        self.inputs = inputs(rules, script)
        self.memory, self.places = allocate(
            rules, script, share_prefix=sharing is not None, scale=sharing.scale if sharing else 1
        )
        self.states = np.zeros(len(script.spans), STATE)
        self.traffic = new_traffic(
            sharing or Sharing([Limits.model_construct()] * len(rules.pools), 0),
            rules,
            len(script.spans),
        )
        self._world = (self.inputs, self.memory, self.traffic, self.states)
        self._arrive = specialised(
            scheduler.arrive, *self._world, script.spans, self.places, 0, 0.0
        )
        self._endings: dict[int, simpy.Event] = {}
        self._phases, self._ended_s = self.states["phase"], self.states["ended_s"]
        self._agent_failed: list[int] = []
        if any(rules.functions):
            self._apply = specialised(
                scheduler.strategy_answered, *self._world, 0, np.zeros(0, ACTION)
            )

    def run(self, slots: Array, times_s: Array, concurrency: int | None = None) -> Array:
        """Start the sessions in `slots` at `times_s`, in order, and return all final states."""
        self.env = env = simpy.Environment(float(times_s.min(initial=0)))
        waiting = zip(slots.tolist(), times_s.tolist(), strict=True)
        if concurrency is None:
            env.process(self._arrivals(waiting))
        for _ in range(min(concurrency or 0, len(slots))):
            env.process(self._worker(waiting))

        world = (self.inputs, self.memory, self.rows, self.traffic, self.states)
        serve = specialised(scheduler.serve, *world, 0.0)
        while True:
            next_event_s = float(env.peek())
            if (slot := serve(*world, next_event_s)) >= 0:
                self._attend(slot)
            elif next_event_s == simpy.core.Infinity:
                break
            else:
                env.step()
        outcomes = self.states["outcome"]
        outcomes[[slot for slot in self._agent_failed if outcomes[slot] == COMPLETED]] = (
            AGENT_FAILED
        )
        return self.states

    def _arrivals(self, waiting: Iterator[tuple[int, float]]) -> Process:
        for slot, time_s in waiting:
            if time_s > self.env.now:
                yield until(self.env, time_s)
            self._arrive(*self._world, self.script.spans, self.places, slot, time_s)

    def _worker(self, waiting: Iterator[tuple[int, float]]) -> Process:
        for slot, time_s in waiting:
            yield from self._session(slot, max(time_s, self.env.now))

    def _session(self, slot: int, start_s: float) -> Process:
        """Run a session to its end, for a process that waits on it."""
        self.states["watched"][slot] = True
        self._arrive(*self._world, self.script.spans, self.places, slot, start_s)
        self._endings[slot] = self.env.event()
        yield self._endings[slot]
        yield until(self.env, float(self._ended_s[slot]))

    def _delegate(self, slot: int) -> Process:
        """Start a response's sub-agents together, and resume the parent when the last one ends."""
        state = self.states[slot]
        response = self.memory.units[state["end"] - 1]
        first = self.script.steps["first_call"][state["step"] - 1]
        made = self.script.calls["child"][
            first : first + response["end_use"] - response["first_use"]
        ]
        children, start_s = made[made != NONE].tolist(), float(state["ended_s"])
        yield until(self.env, start_s)
        yield self.env.all_of(
            [self.env.process(self._session(child, start_s)) for child in children]
        )
        if any(self.states["outcome"][child] not in ANSWERED for child in children):
            self._agent_failed.append(slot)
        end_s = float(max(self._ended_s[child] for child in children))
        scheduler.agents_answered(self.traffic, self.states, slot, end_s)

    def _attend(self, slot: int) -> None:
        phase = self._phases[slot]
        if phase == ASKING:
            history = History(self.rules, self.inputs, self.memory, self.states[slot])
            self._apply(*self._world, slot, encode(history))
        elif phase == FINISHED:
            self._endings.pop(slot).succeed()
        else:
            self.env.process(self._delegate(slot))
