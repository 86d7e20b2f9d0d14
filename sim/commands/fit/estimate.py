"""Logged sessions of one kind, described as the keys of a sampled workload.

Every figure is measured on the script that `replay` runs, so the two work from the same steps.
"""

from collections.abc import Sequence
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.logs.reconstruct.growth import before, output_kept
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.models.profile import Profile
from sim.workload.logged import LONG, UNLIMITED
from sim.workload.script import owners

_SIZE_RANKS = (0, 25, 50, 75, 90, 97, 99.5, 100)
_LENGTH_RANKS = (0, 10, 25, 50, 75, 85, 92, 97, 100)
_TIME_RANKS = (0, 50, 80, 90, 95, 100)
_MOST_LISTED = 30  # up to this many values are listed, since percentiles would blur them
_STAGES = (2, 5, 15, 40, 100)  # results are largest early in a session
_LEAST_IN_STAGE = 30
_MOST_TOOLS = 4
_LEAST_POINTS = 2000
_LONGEST_WAIT = 4  # times the longest cache lifetime; any longer wait costs the same
# Any other tool's name could say something about its owner.
_PUBLIC_TOOLS = {
    *("agent", "apply_patch", "bash", "edit", "exec_command", "glob", "grep", "ls", "multiedit"),
    *("read", "shell", "skill", "task", "todowrite", "webfetch", "websearch", "write"),
    "write_stdin",
}


def tidy(value: float) -> int:
    """A whole number with three significant figures."""
    return round(float(f"{value:.3g}"))


def _as_distribution(ranks: Array, points: Array) -> Any:
    table = {
        int(rank) if rank.is_integer() else rank: tidy(point)
        for rank, point in zip(ranks.tolist(), points, strict=True)
    }
    return table[0] if table[0] == table[100] else {"percentiles": table}


def never_falling(points: Array, weights: Array) -> Array:
    """Return the nearest points that never fall, by weighted least squares (isotonic regression).

    Each is the largest, over the runs' starts, of the least mean of a run that holds it.
    """
    sums, totals = np.cumsum(np.append(0, points * weights)), np.cumsum(np.append(0, weights))
    means = (
        (sums[end:, None] - sums[:end]) / (totals[end:, None] - totals[:end])
        for end in range(1, len(sums))
    )
    return np.array([each.min(axis=0).max() for each in means])


def percentiles(values: Array, ranks: Sequence[float] = _SIZE_RANKS) -> Any:
    """Describe values by percentiles at `ranks`, or by a constant if they are all the same.

    The percentiles are fitted so as to keep the mean. The values' own would overstate a heavy tail.
    """
    if not len(values):
        return 0
    ordered = np.repeat(np.sort(values), ceil(_LEAST_POINTS / len(values)))
    at = (np.arange(len(ordered)) + 0.5) * 100 / len(ordered)
    basis = np.column_stack([np.interp(at, ranks, unit) for unit in np.eye(len(ranks))])
    points = np.linalg.solve(basis.T @ basis, basis.T @ ordered)
    points = never_falling(points, basis.sum(axis=0))
    return _as_distribution(np.array(ranks, float), points.clip(ordered[0], ordered[-1]))


def _lengths(values: Array) -> Any:
    if len(set(values)) > 1 and len(values) <= _MOST_LISTED:
        return {"values": sorted(values.tolist())}
    return percentiles(values, _LENGTH_RANKS)


def _counts(values: Array) -> Any:
    """Describe small whole numbers, so that each is drawn exactly as often as it was seen."""
    if len(set(values)) < 2:
        return int(values.max(initial=1))
    edges = np.arange(1, values.max())
    ranks = np.round([100 * (values <= edge).mean() for edge in edges], 1)
    inner = {rank: edge + 0.5 for rank, edge in zip(ranks.tolist(), edges.tolist(), strict=True)}
    points = {0: int(values.min()), **{r: e for r, e in inner.items() if 0 < r < 100}}
    return {"percentiles": points | {100: int(max(points.values()) + 0.5)}}


class Description:
    """Describes the sessions in `chosen` as a workload, with sizes counted on `model`."""

    def __init__(self, logged: LoggedSessions, chosen: Array, model: Profile) -> None:
        self.logged, self.chosen, self.model = logged, chosen, model
        requests = logged.requests
        script = logged.script_on(model)
        self.spans = script.spans[chosen]
        # Leave out the steps that a compaction caused, since a strategy will add its own.
        is_work = ~script.logged["refetches"] & (~requests["summarising"] | requests.is_first)
        self.rows = rows = np.flatnonzero(chosen[requests.session] & is_work)
        self.steps, self.marks = script.steps[rows], script.logged[rows]
        self.is_first = requests.is_first[rows]
        firsts = np.flatnonzero(self.is_first)
        self.lengths = np.diff(firsts, append=len(rows))
        self.position = np.arange(len(rows)) - np.repeat(firsts, self.lengths)

        self.kept = output_kept(script.steps, script.calls)[rows]
        self.output = self.marks["output"] + self.marks["unlogged_output"]
        self.call_counts = self.steps["end_call"] - self.steps["first_call"]
        owner = owners(script.steps["first_call"], script.steps["end_call"])
        self.calls = script.calls[np.isin(owner, rows)]
        self.step_of_call = np.repeat(np.arange(len(rows)), self.call_counts)
        # A sampled turn ends with an answer, and only a user's message can follow one.
        self.has_next = ~np.roll(self.is_first, -1)
        self.answers = np.roll(self.steps["starts_turn"], -1) | (self.call_counts == 0)
        busy_s = model.speed.first_token + self.output / model.speed.output
        self.waits_s = np.maximum(np.roll(script.steps["wait_s"], -1)[rows] - busy_s, 0)
        self.short_s, self.long_s = model.cache_rules.short, model.cache_rules.long

    def _times(self, steps: Array) -> Any:
        """Describe the waits after these steps, weighting each by the prompt that could expire.

        A percentile is placed just under each cache lifetime, so that the right share of waits
        exceeds it.
        """
        if not steps.any():
            return 0
        waits_s = np.minimum(self.waits_s[steps], _LONGEST_WAIT * max(self.short_s, self.long_s))
        weights = self.logged.requests.prompt[self.rows][steps].clip(1)
        found = np.percentile(waits_s, _TIME_RANKS, weights=weights, method="inverted_cdf")
        points: dict[float, float] = dict(zip(_TIME_RANKS, found, strict=True))
        for lifetime_s in (self.short_s, self.long_s):
            rank = round(100 * float(np.average(waits_s <= lifetime_s, weights=weights)), 2)
            if 0 < rank < 100:
                points[rank] = 0.99 * lifetime_s
        ranks = sorted(points)
        rising = np.maximum.accumulate([points[rank] for rank in ranks])
        return _as_distribution(np.array(ranks, float), rising)

    def _staying_share(self) -> float:
        """Return the share of the added tokens that the client did not later remove."""
        change = self.logged.requests.change[self.chosen[self.logged.requests.session]]
        return float(max(change.sum(), 1) / max(change.clip(0).sum(), 1))

    def _stages(self) -> tuple[list[int], Array]:
        """The steps at which results change in size, and the stage that each step is in."""
        positions, starts = self.position[~self.answers], [0]
        for start in _STAGES:
            is_later = positions >= start
            sizes = ((positions >= starts[-1]) & ~is_later).sum(), is_later.sum()
            if min(sizes) >= _LEAST_IN_STAGE:
                starts.append(start)
        return starts, np.searchsorted(starts, self.position, side="right") - 1

    def _tools(self) -> dict[str, Any]:
        """The keys `tools`, `growth_by_step` and `parallel_calls`."""
        working = ~self.answers[self.step_of_call]
        if not working.any():
            return {}
        starts, stage = self._stages()
        steps, own = self.step_of_call[working], self.calls[working]
        names = [
            name.lower() if name.lower() in _PUBLIC_TOOLS else "other" for name in self.logged.tools
        ]
        calls = pd.DataFrame(
            {
                "tool": np.take(names, own["tool"]),
                "input": self.output[steps] / self.call_counts[steps],
                "result": own["result"],
                "stage": stage[steps],
            }
        )
        # Output that the next prompt does not hold, and later shrinks, come out of the results.
        added = (self.kept[~self.answers].sum() + calls["result"].sum()) * self._staying_share()
        kept_share = (added - calls["input"].sum()) / max(calls["result"].sum(), 1)
        calls["result"] *= np.clip(kept_share, 0, 1)
        by_stage = calls.groupby("stage")["result"].sum() / np.bincount(stage[~self.answers])
        by_step = max(calls["result"].sum() / (~self.answers).sum(), 1)
        growth = (by_stage / by_step).round(2).clip(0.01)
        calls["result"] /= calls["stage"].map(growth)
        sizes = (calls["input"] + calls["result"]).groupby(calls["tool"]).sum()
        largest = sizes.nlargest(_MOST_TOOLS).index
        calls["tool"] = calls["tool"].where(calls["tool"].isin(largest), "other")
        duration = self._times(~self.answers)
        return {
            "parallel_calls": _counts(self.call_counts[~self.answers]),
            "tools": {
                name: {
                    "share": max(tidy(1000 * len(each) / len(calls)), 1),
                    "input": percentiles(each["input"].to_numpy()),
                    "result": percentiles(each["result"].to_numpy()),
                    "duration": duration,
                }
                for name, each in calls.groupby("tool")
            },
            "growth_by_step": dict(zip(starts, growth, strict=True)),
        }

    def _cache_loss(self) -> dict[str, float]:
        """The share of the history that was lost from a cache which should have held it."""
        requests, marks = self.logged.requests, self.marks
        history = (before(requests.prompt) - requests.prefix)[self.rows].clip(1)
        lost = np.where(marks["read_ceiling"] < UNLIMITED, history, -marks["read_offset"])
        unread = np.where(requests.change < 0, requests.prompt - requests["cache_read_tokens"], 0)
        lost = unread[self.rows].clip(lost.clip(0)).clip(max=history)
        lifetime_s = np.where(marks["lifetime"] == LONG, self.long_s, self.short_s)
        was_warm = (self.steps["wait_s"] < lifetime_s) & ~self.is_first & ~marks["near_compaction"]
        places = {"turn": was_warm & before(self.answers), "step": was_warm & ~before(self.answers)}
        return {
            name: round(float(lost[where].sum() / max(history[where].sum(), 1)), 4)
            for name, where in places.items()
        }

    def _opening(self) -> dict[str, Any]:
        """The keys that make up a session's first prompt."""
        spans, requests = self.spans, self.logged.requests
        shared = int(min(np.median(spans["static_prefix"]), np.percentile(spans["prefix"], 10)))
        inherited = spans["inherited_steps"] * (spans["inherited_call"] + spans["inherited_result"])
        first_read = requests["cache_read_tokens"][requests.firsts][self.chosen]
        return {
            "system_prompt": shared,
            "session_prompt": percentiles(np.maximum(spans["prefix"] - shared, 0)),
            "first_message": percentiles(self.steps["user"][self.is_first] + inherited) or 1,
            "prefix_warm": round(float(np.minimum(first_read / max(shared, 1), 1).mean()), 2),
        }

    def workload(self) -> dict[str, Any]:
        later_turns = self.answers & self.has_next
        keys = {
            **self._opening(),
            "requests": _lengths(self.lengths),
            "steps": self._turn_lengths(),
            "user_message": percentiles(np.roll(self.steps["user"], -1)[later_turns]) or 1,
            "answer": percentiles(self.output[self.answers]),
            **self._tools(),
            "cache_loss": self._cache_loss(),
            "unlogged_output": round(
                self.marks["unlogged_output"].sum() / max(self.output.sum(), 1), 3
            ),
        }
        if not self.model.soft_overflow:
            keys["max_tokens"] = min(self.model.max_output, 8000)
        pause = self._times(later_turns)
        return {key: value for key, value in keys.items() if value} | {"pause": pause}

    def _turn_lengths(self) -> Any:
        """Describe the steps in a turn. A session's last is cut short, so it is a lower bound."""
        ends = np.flatnonzero(self.answers)
        lengths, is_whole = np.diff(ends, prepend=-1), self.has_next[ends]
        longest = int(self.lengths.max())
        # The Kaplan-Meier estimate of the share of turns that are at most each length.
        ended = np.bincount(lengths[is_whole], minlength=longest + 1)
        cut_short = np.bincount(lengths[~is_whole] - 1, minlength=longest + 1)
        reached = np.cumsum((ended + cut_short)[::-1])[::-1]
        at_most = 1 - np.cumprod(1 - ended / reached.clip(1))
        ranks = np.array(_LENGTH_RANKS, float)
        points = np.searchsorted(at_most, (ranks / 100).clip(1e-9, 1 - 1e-9)).clip(1, longest)
        return _as_distribution(ranks, points)
