"""The sessions of a workload that a scenario describes: sampled, or written out."""

import numpy as np

from sim.base.errors import Problem
from sim.kernel import sampling
from sim.kernel.codes import NONE
from sim.kernel.records import CALL, SPAN, STEP, Array
from sim.scenario.workload import Step, Tool, Workload
from sim.workload.agents import inlined, with_children
from sim.workload.sampling_tables import SamplingTables
from sim.workload.script import Script, Shape, retokenized

MAX_SCRIPT_ITEMS = 20_000_000  # steps and calls held at once; about 1.5 GB
MAX_SESSION_STEPS = 1_000_000
_PROBE_SESSIONS = 200


def _too_long() -> Problem:
    return Problem(
        f"sessions are too long: the limit is {MAX_SESSION_STEPS:,} requests on average, and "
        f"{MAX_SCRIPT_ITEMS:,} requests and tool calls in memory at once. Lower `requests`, "
        "`turns`, `steps` or `parallel_calls`, or give them a `max`.",
        "workload",
    )


class _Source:
    """Draws the sessions of one workload, leaving out its sub-agents."""

    def __init__(self, workload: Workload, seed: int, first_tool: int) -> None:
        self.tables = SamplingTables(workload, seed, first_tool)
        self.written = workload.script and _written(workload, workload.script, first_tool)

    @property
    def is_random(self) -> bool:
        chances = self.tables.workload_draws[["prefix_warm", "loss_at_turn", "loss_in_turn"]].item()
        chooses_tools = not self.written and len(self.tables.tools) > 1
        has_distribution = len(self.tables.table) > sampling.CELLS
        return has_distribution or chooses_tools or any(0 < each < 1 for each in chances)

    def count(self, spans: Array, most: int) -> tuple[int, int]:
        """Set each span's range of steps, and return the total steps and tool calls."""
        if not self.written:
            with np.errstate(over="ignore"):  # hashing overflows by design
                return sampling.count_script(
                    self.tables.table, self.tables.workload_draws, spans, most
                )
        steps, calls = map(len, self.written)
        spans["first_step"] = np.arange(len(spans)) * steps
        spans["end_step"], spans["call_count"] = spans["first_step"] + steps, calls
        return steps * len(spans), calls * len(spans)

    def draw(self, ids: Array) -> Script:
        tables, spans = self.tables, np.zeros(len(ids), SPAN)
        spans["id"] = ids
        step_count, call_count = self.count(spans, MAX_SCRIPT_ITEMS)
        if step_count + call_count > MAX_SCRIPT_ITEMS:
            raise _too_long()
        steps, calls = np.empty(step_count, STEP), np.empty(call_count, CALL)
        with np.errstate(over="ignore"):
            if self.written:
                for whole, one in zip((steps, calls), self.written, strict=True):
                    whole.view(np.uint8).reshape(len(ids), one.nbytes)[:] = one.view(np.uint8)
                offsets = np.repeat(
                    np.arange(len(ids)) * len(self.written[1]), len(self.written[0])
                )
                steps["first_call"] += offsets
                steps["end_call"] += offsets
            else:
                workload = tables.table, tables.workload_draws, tables.tools, tables.growth
                sampling.fill_script(*workload, spans, steps, calls)
            if tables.has_extras:
                sampling.fill_extras(tables.table, tables.workload_draws, spans, steps)
        return Script(spans, steps, calls)

    def mean_steps(self) -> float:
        for sessions in (_PROBE_SESSIONS, 2):
            spans = np.zeros(sessions, SPAN)
            spans["id"] = np.arange(sessions)
            steps, calls = self.count(spans, MAX_SCRIPT_ITEMS)
            if steps + calls <= MAX_SCRIPT_ITEMS and steps <= sessions * MAX_SESSION_STEPS:
                return steps / sessions
        raise _too_long()


def _written(workload: Workload, script: list[Step], first_tool: int) -> tuple[Array, Array]:
    steps = np.zeros(len(script), STEP)
    for name in ("user", "images", "pages", "thinking", "text", "prefix_warm"):
        steps[name] = [getattr(step, name) for step in script]
    steps["wait_s"] = [step.wait for step in script]
    steps["starts_turn"] = steps["user"] > 0
    steps["end_call"] = np.cumsum([len(step.calls) for step in script])
    steps["first_call"][1:] = steps["end_call"][:-1]

    written = [call for step in script for call in step.calls]
    ids = {name: first_tool + index for index, name in enumerate(workload.tool_names)}
    free = Tool.model_construct()
    calls = np.zeros(len(written), CALL)
    for name in ("input", "result", "images", "pages"):
        calls[name] = [getattr(call, name) or 0 for call in written]
    calls["tool"], calls["child"] = [ids[call.tool] for call in written], NONE
    calls["fee_usd"] = [
        workload.tools.get(call.tool, free).fee if call.fee is None else call.fee
        for call in written
    ]
    return steps, calls


class SyntheticSessions:
    """Draws a workload's sessions. Setup 0 is the main agent's; sub-agent tools have the rest."""

    def __init__(self, workload: Workload, seed: int) -> None:
        self.tools = workload.tool_names
        self._own = _Source(workload, seed, 0)
        self._agents: dict[int, _Source] = {}
        self.mean_steps = own_steps = self._own.mean_steps()
        for name, agent in workload.agents.items():
            own_seed = seed ^ ((len(self._agents) + 1) << 56)  # each kind draws independently
            source = _Source(agent.workload, own_seed, len(self.tools))
            self._agents[self.tools.index(name)] = source
            self.tools = self.tools + agent.workload.tool_names
        self.is_fixed = not any(source.is_random for source in (self._own, *self._agents.values()))
        if self._agents:
            sessions = int(np.clip(50_000 / own_steps, 1, _PROBE_SESSIONS))
            called = self._own.draw(np.arange(sessions)).calls["tool"]
            for tool, source in self._agents.items():
                self.mean_steps += (called == tool).sum() / sessions * source.mean_steps()

    def _draw(self, ids: Array) -> Script:
        script = self._own.draw(ids)
        if not self._agents:
            return script
        return with_children(script, {tool: source.draw for tool, source in self._agents.items()})

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        script = self._draw(ids)
        return {s: retokenized(inlined(script) if s.inline else script, s.ratios) for s in shapes}
