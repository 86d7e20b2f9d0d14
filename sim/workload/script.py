"""The script of some sessions, as flat arrays with offsets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Protocol

import numpy as np

from sim.kernel.codes import NONE
from sim.kernel.records import CALL, LOGGED, SPAN, STEP, Array, stack


@dataclass(frozen=True)
class Script:
    """Each span is a session. Sub-agents' sessions are spans too, which a call points to."""

    spans: Array
    steps: Array
    calls: Array
    logged: Array = field(default_factory=lambda: np.zeros(0, LOGGED))
    parents: Array | None = None  # each span's parent span, or NONE

    @property
    def lengths(self) -> Array:
        return self.spans["end_step"] - self.spans["first_step"]

    @property
    def parent_slots(self) -> Array:
        return np.full(len(self.spans), NONE) if self.parents is None else self.parents


class Shape(NamedTuple):
    """What a model and a strategy change about the script itself."""

    ratios: tuple[float, ...] = ()  # for the tokenizer of the session, then of each sub-agent
    inline: bool = False
    one_model: bool = False  # logs: not each step's own
    undo_compactions: bool = False  # logs


class Population(Protocol):
    """The sessions of a workload. A session's script depends on its id alone."""

    tools: list[str]
    mean_steps: float

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]: ...


def owners(firsts: Array, ends: Array) -> Array:
    """For consecutive ranges, the index of the range that holds each item."""
    return np.repeat(np.arange(len(firsts)), ends - firsts)


def joined(scripts: Sequence[Script]) -> Script:
    """One script that holds the sessions of several."""
    if len(scripts) == 1:
        return scripts[0]
    spans = stack(SPAN, (script.spans for script in scripts))
    steps = stack(STEP, (script.steps for script in scripts))
    calls = stack(CALL, (script.calls for script in scripts))
    logged = np.zeros(len(steps) if any(len(s.logged) for s in scripts) else 0, LOGGED)
    parents = np.concatenate([script.parent_slots for script in scripts])
    span = step = call = 0
    for script in scripts:
        own_spans = slice(span, span + len(script.spans))
        for name in ("first_step", "end_step"):
            spans[name][own_spans] += step
        for name in ("first_call", "end_call"):
            steps[name][step : step + len(script.steps)] += call
        for slots in (calls["child"][call : call + len(script.calls)], parents[own_spans]):
            slots[slots != NONE] += span
        logged[step : step + len(script.logged)] = script.logged
        span, step, call = own_spans.stop, step + len(script.steps), call + len(script.calls)
    return Script(spans, steps, calls, logged, parents if (parents != NONE).any() else None)


def rescaled(sizes: Array, ratio: float | Array) -> Array:
    """Sizes for another tokenizer. What exists does not round away."""
    return np.maximum((sizes * ratio + 0.5).astype(np.int64), sizes > 0)


def retokenized(script: Script, ratios: Sequence[float]) -> Script:
    """The script with each session's text scaled by the ratio for its setup."""
    if all(ratio == 1 for ratio in ratios):
        return script
    steps, calls = stack(STEP, [script.steps]), stack(CALL, [script.calls])
    by_step: float | Array = ratios[0]
    by_call: float | Array = ratios[0]
    if len(set(ratios)) > 1:
        by_step = np.repeat(np.take(ratios, script.spans["setup"]), script.lengths)
        by_call = np.repeat(by_step, steps["end_call"] - steps["first_call"])
    for name in ("user", "retrieved", "thinking", "text"):
        steps[name] = rescaled(steps[name], by_step)
    for name in ("input", "result"):
        calls[name] = rescaled(calls[name], by_call)
    return replace(script, steps=steps, calls=calls)
