"""The script of some sessions, as flat arrays with offsets."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from sim.kernel.codes import NONE
from sim.kernel.history.rework import LEAST_THRASHING_CALLS
from sim.kernel.records import CALL, LOGGED, SIDE_CALL, SPAN, STEP, Array, copied, stack


@dataclass(frozen=True)
class Script:
    """Steps and tool calls. Each span is a session or a sub-agent, and points to its steps."""

    spans: Array
    steps: Array
    calls: Array
    logged: Array = field(default_factory=lambda: np.zeros(0, LOGGED))
    parents: Array | None = None  # each span's parent span, or NONE
    side_calls: Array = field(default_factory=lambda: np.zeros(0, SIDE_CALL))

    @property
    def lengths(self) -> Array:
        return self.spans["end_step"] - self.spans["first_step"]

    @property
    def most_extra_steps(self) -> Array:
        """The most extra steps that each session can take before it ends as `thrashing`."""
        return np.maximum(self.lengths, LEAST_THRASHING_CALLS)

    @property
    def parent_slots(self) -> Array:
        return np.full(len(self.spans), NONE) if self.parents is None else self.parents


class Shape(NamedTuple):
    """The ways in which a model and a strategy change the script itself."""

    ratios: tuple[float, ...] = ()  # tokenizer ratios: the session's, then each sub-agent's
    inline: bool = False
    rework: str | float = "by_age"  # for logs: the rework assumed after their own compactions
    rework_factor: float = 1.0


def owners(firsts: Array, ends: Array) -> Array:
    """Given consecutive ranges of items, return for each item the number of its range."""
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
    side_calls = stack(SIDE_CALL, (script.side_calls for script in scripts))
    span = step = call = side_call = 0
    for script in scripts:
        own_spans = slice(span, span + len(script.spans))
        for name in ("first_step", "end_step"):
            spans[name][own_spans] += step
        for name in ("first_side_call", "end_side_call"):
            spans[name][own_spans] += side_call
        side_call += len(script.side_calls)
        for name in ("first_call", "end_call"):
            steps[name][step : step + len(script.steps)] += call
        for slots in (calls["child"][call : call + len(script.calls)], parents[own_spans]):
            slots[slots != NONE] += span
        logged[step : step + len(script.logged)] = script.logged
        span, step, call = own_spans.stop, step + len(script.steps), call + len(script.calls)
    return Script(
        spans, steps, calls, logged, parents if (parents != NONE).any() else None, side_calls
    )


def chances(ids: Array, seed: int) -> Array:
    """Draw a number from 0 to 1 for each session. It depends only on the session's id."""
    from pandas.util import hash_array

    return hash_array(hash_array(ids) ^ np.uint64(seed)) / 2.0**64


def drawn_among(ids: Array, shares: Sequence[float], seed: int) -> Array:
    """Draw a kind for each session, with these shares."""
    chance = chances(ids, seed)
    return np.searchsorted(np.cumsum(shares)[:-1] / sum(shares), chance, side="right")


def rescaled(sizes: Array, ratio: float | Array) -> Array:
    """Convert sizes to another tokenizer. No size above 0 is rounded down to 0."""
    return np.maximum((sizes * ratio + 0.5).astype(np.int64), sizes > 0)


def retokenized(script: Script, ratios: Sequence[float]) -> Script:
    """The script with each session's text scaled by the ratio for its setup."""
    if all(ratio == 1 for ratio in ratios) or not len(script.spans):
        return script
    steps, calls = copied(script.steps), copied(script.calls)
    by_step: float | Array = ratios[0]
    by_call: float | Array = ratios[0]
    if len(set(ratios)) > 1:
        by_step = np.repeat(np.take(ratios, script.spans["setup"]), script.lengths)
        by_call = np.repeat(by_step, steps["end_call"] - steps["first_call"])
    for name in ("user", "retrieved", "thinking", "text"):
        steps[name] = rescaled(steps[name], by_step)
    for name in ("input", "result"):
        calls[name] = rescaled(calls[name], by_call)
    spans = copied(script.spans)
    spans["prefix"] = rescaled(
        spans["prefix"], np.resize(ratios, spans["setup"].max() + 1)[spans["setup"]]
    )
    return replace(script, spans=spans, steps=steps, calls=calls)
