"""One session as a SimPy process, which yields before each request and each tool call."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import simpy

from sim.base.errors import InputError
from sim.engine.drivers.clock import Process, until
from sim.engine.drivers.custom import History, encode
from sim.engine.drivers.memory import allocate, inputs, new_rows
from sim.engine.drivers.rules import Rules
from sim.kernel import codes, stepping
from sim.kernel.records import Array, Record, Rows
from sim.kernel.state import STATE
from sim.workload.script import Script

_SAME_TIME_S = 1e-7  # SimPy adds up delays, so its clock rounds differently from a session's


@dataclass(frozen=True)
class Request:
    """A request that is about to be sent.

    Attributes:
        session: The number of the session, or of the sub-agent, that sends it.
        kind: As in the table of requests, such as `message` or `keep_alive`.
        model: The name of the model that it goes to.
        context_tokens: The size of its whole prompt.
        output_tokens: The size that its response will have.
    """

    session: int
    kind: str
    model: str
    context_tokens: int
    output_tokens: int
    _quote: Callable[[], int] = field(repr=False)

    @property
    def cache_read_tokens(self) -> int:
        """What it would read from the cache if it were sent now. Waiting can lower this."""
        return self._quote()


@dataclass(frozen=True)
class ToolCall:
    """A tool call that is about to run.

    Attributes:
        session: The number of the session, or of the sub-agent, that makes it.
        tool: The tool's name. It is None in an extra step, which fetches a lost result again.
        duration_s: How long the scenario says that it takes.
    """

    session: int
    tool: str | None
    duration_s: float


RequestHook = Callable[[Request], Iterable[simpy.Event]]
ToolHook = Callable[[ToolCall], Iterable[simpy.Event]]


class Shared:
    """What the sessions of one variant have in common: their rules, rows and cached prefixes."""

    def __init__(self, rules: Rules, shares_prefix: bool) -> None:
        self.rules, self.shares_prefix = rules, shares_prefix
        self.rows = new_rows(1024)
        self.prefixes: Array | None = None

    def rows_with_room(self) -> Rows:
        cursor, *columns = self.rows
        if cursor[0] == self.rows.counts.shape[1]:
            self.rows = Rows(cursor, *(np.hstack([each, np.zeros_like(each)]) for each in columns))
        return self.rows


def _events(hook: Callable[[Any], Iterable[simpy.Event]], argument: object) -> Process:
    events = hook(argument)
    if not isinstance(events, Iterable):
        name = getattr(hook, "__name__", "a hook")
        raise InputError(f"{name} must `yield` SimPy events, but it returned {events!r}.")
    yield from events


def _together(env: simpy.Environment, tasks: list[Process]) -> Process:
    """Run tasks at the same time. Return the time at which the last ended, and their values."""
    if len(tasks) == 1:  # the usual case needs no more events
        value = yield from tasks[0]
        return env.now, [value]
    started = [env.process(task) for task in tasks]
    yield env.all_of(started)
    return env.now, [each.value for each in started]


class Stepwise:
    """Runs the session in a script, and its sub-agents, in the user's environment."""

    def __init__(
        self,
        env: simpy.Environment,
        shared: Shared,
        script: Script,
        before_request: RequestHook | None,
        use_tool: ToolHook | None,
    ) -> None:
        self.env, self.shared, self.script, self.rules = env, shared, script, shared.rules
        self.before_request = before_request or (lambda request: ())
        self.use_tool = use_tool or (lambda call: [env.timeout(call.duration_s)])
        memory, self.places = allocate(self.rules, script, share_prefix=shared.shares_prefix)
        if shared.shares_prefix:
            shared.prefixes = memory.prefixes if shared.prefixes is None else shared.prefixes
            memory = memory._replace(prefixes=shared.prefixes)
        self.states = np.zeros(len(script.spans), STATE)
        self.world = (inputs(self.rules, script), memory, self.states)

    def _now(self, due_s: float) -> float:
        """The time now; or exactly `due_s`, if nothing has held the session up beyond it."""
        return float(self.env.now if self.env.now > due_s + 2 * _SAME_TIME_S else due_s)

    def session(self, slot: int = 0) -> Process:
        """Run the session in `slot` of the script, and return its outcome."""
        state, agents_failed = self.states[slot], False
        stepping.begin_session(
            *self.world, slot, self.script.spans, self.places, float(self.env.now)
        )
        while state["phase"] != codes.FINISHED:
            if stepping.next_request(*self.world, slot):
                step, uses = int(state["step"]), int(state["uses_end"])
                yield from self._send(slot)
                if calls := int(state["uses_end"]) - uses:
                    agents_failed |= yield from self._run_tools(slot, step, calls)
            elif state["phase"] == codes.ASKING:
                yield until(self.env, state["clock_s"])  # a Python strategy may look at the clock
                history = History(self.rules, *self.world[:2], state)
                stepping.edit_history(*self.world, slot, encode(history))
        yield until(self.env, state["ended_s"])
        failed = agents_failed and state["outcome"] == codes.COMPLETED
        return codes.OUTCOMES[codes.AGENT_FAILED if failed else state["outcome"]]

    def _send(self, slot: int) -> Process:
        state = self.states[slot]
        pending, due_s = state["pending"], float(state["clock_s"])

        def quote() -> int:
            return stepping.quote_request(*self.world, slot, self._now(due_s))

        yield until(self.env, due_s)
        request = Request(
            int(state["id"]),
            codes.CALL_KINDS[pending["kind"]],
            self.rules.model_names[pending["model"]],
            int(pending["context"]),
            int(pending["output"]),
            quote,
        )
        yield from _events(self.before_request, request)
        stepping.send_request(*self.world, slot, self.shared.rows_with_room(), self._now(due_s))

    def _tool_calls(self, state: Record, step: int, count: int) -> tuple[list[ToolCall], list[int]]:
        """The tool calls of the latest response, and the slots of the sub-agents that it starts."""
        if state["step"] == step:  # an extra step leaves the script where it was
            return [ToolCall(int(state["id"]), None, 0.0)], []
        steps, names = self.script.steps, self.rules.tool_names[state["setup"]]
        calls = list(self.script.calls[steps["first_call"][step] :][:count])
        gap_s = max(float(state["due_s"] - state["ended_s"]), 0.0)
        durations_s = [min(float(call["duration_s"]), gap_s) for call in calls]
        # Logs and written scripts give only the time until the next step.
        in_turn = state["step"] < state["end_step"] and not steps["starts_turn"][state["step"]]
        if in_turn and not any(durations_s):
            durations_s = [gap_s] * count
        tools = [
            ToolCall(int(state["id"]), names[call["tool"]], duration_s)
            for call, duration_s in zip(calls, durations_s, strict=True)
            if call["child"] == codes.NONE
        ]
        return tools, [int(call["child"]) for call in calls if call["child"] != codes.NONE]

    def _run_tools(self, slot: int, step: int, count: int) -> Process:
        """Run a response's tools and sub-agents together. Return whether a sub-agent failed."""
        env, state = self.env, self.states[slot]
        calls, children = self._tool_calls(state, step, count)
        # In a log, the next request can be due before our estimate of this response has ended.
        start_s = float(min(state["ended_s"], state["due_s"] if state["step"] > step else np.inf))
        scripted_end_s = start_s + max((call.duration_s for call in calls), default=0)
        yield until(self.env, start_s)
        tasks = [_together(env, [_events(self.use_tool, call) for call in calls])]
        done = env.process(_together(env, [*tasks, *map(self.session, children)]))

        stepping.hold(*self.world, slot)
        while not done.triggered and stepping.next_request(*self.world, slot):  # a keep-alive ping
            yield done | until(self.env, state["clock_s"] + _SAME_TIME_S)
            if not done.triggered:
                yield from self._send(slot)
        _, ((tools_end_s, _), *_) = yield done

        delay_s = tools_end_s - scripted_end_s
        delay_s = delay_s if abs(delay_s) > _SAME_TIME_S else 0.0
        ends_s = [scripted_end_s + delay_s, *(self.states[child]["ended_s"] for child in children)]
        stepping.resume(*self.world, slot, delay_s, float(max(ends_s)))
        return any(self.states[child]["outcome"] not in codes.ANSWERED for child in children)
