"""From logged prompt sizes to the messages and results that must have made them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from sim.kernel.codes import NONE
from sim.kernel.records import CALL, STEP, Array
from sim.logs.pricing import prompt_tokens
from sim.workload.script import owners, rescaled

# What an agent reads again after a compaction in public logs, and how much projects may differ.
USUAL_REREAD_TOKENS, _REREAD_SPREAD = 8000, 4000
_REREAD_STEPS = 10
_LARGEST_GUESS = 0.1  # of the prompt before


def before(values: Array) -> Array:
    """Each request's predecessor's value; meaningless at a session's first."""
    return np.roll(values, 1)


def running(values: Array, restarts: Array) -> Array:
    """A cumulative sum that starts again at each restart."""
    total = np.cumsum(values)
    return total - (total - values)[restarts][np.cumsum(restarts) - 1]


def split(totals: Array, weights: Array, owner: Array) -> Array:
    """Each owner's total, shared among its items by weight, in whole tokens that add up."""
    firsts = np.diff(owner, prepend=-1) > 0
    reached = running(weights, firsts) / np.bincount(owner, weights, len(totals))[owner]
    edges = (totals[owner] * reached + 0.5).astype(np.int64)
    return edges - np.where(firsts, 0, before(edges))


@dataclass(frozen=True)
class Requests:
    """Logged requests in order, with sizes scaled by `ratio` for another tokenizer."""

    table: pd.DataFrame
    ratio: float | Array = 1.0

    def __getitem__(self, name: str) -> Array:
        values = self.table[name].to_numpy()
        return (
            rescaled(values, self.ratio)
            if name.endswith("_tokens") and np.any(self.ratio != 1)
            else values
        )

    @cached_property
    def is_first(self) -> Array:
        return np.diff(self.table["session"].cat.codes.to_numpy(), prepend=-1) != 0

    @cached_property
    def firsts(self) -> Array:
        return np.flatnonzero(self.is_first)

    @cached_property
    def session(self) -> Array:
        return np.cumsum(self.is_first) - 1

    @property
    def session_costs_usd(self) -> Array:
        return np.add.reduceat(self["cost_usd"], self.firsts)

    @cached_property
    def prompt(self) -> Array:
        return rescaled(prompt_tokens(self.table), self.ratio)

    @cached_property
    def cached(self) -> Array:
        """What was read or written."""
        return np.maximum(self.prompt - self["input_tokens"], 0)

    @cached_property
    def prefixes(self) -> Array:
        """For each session, what no strategy can remove: its smallest prompt, less one token."""
        return np.maximum(np.minimum.reduceat(self.prompt, self.firsts) - 1, 0)

    @cached_property
    def prefix(self) -> Array:
        return self.prefixes[self.session]

    @cached_property
    def compacted(self) -> Array:
        return self["compacted"] & ~self.is_first

    @cached_property
    def follows_compaction(self) -> Array:
        """The second request after one, which on the server writes the history a second time."""
        return before(self.compacted) & ~self.is_first

    @cached_property
    def change(self) -> Array:
        """Against the prompt before; 0 at a session's start and at a compaction."""
        return np.where(self.is_first | self.compacted, 0, self.prompt - before(self.prompt))

    def _reread_tokens(self, growth: Array) -> int:
        """The extra growth just after these logs' compactions; if they say little, the usual."""
        fresh = self.is_first | self.compacted
        stretch, since = np.cumsum(fresh) - 1, running(np.ones(len(growth), np.int64), fresh) - 1
        settled = since > _REREAD_STEPS
        sessions = len(self.firsts)
        steps = np.bincount(self.session, settled, sessions)
        usual = (np.bincount(self.session, growth * settled, sessions) / steps.clip(1))[
            self.session
        ]
        soon_after = self.compacted[fresh][stretch] & ~fresh & ~settled & (steps[self.session] > 0)
        if not soon_after.any():
            return USUAL_REREAD_TOKENS
        excess = growth - usual
        extra = pd.Series(excess[soon_after]).groupby(stretch[soon_after]).sum()
        noise = max(extra.var(ddof=0), _REREAD_STEPS * excess[settled].var()) / len(extra)
        trust = _REREAD_SPREAD**2 / (_REREAD_SPREAD**2 + noise)
        return max(round(trust * extra.mean() + (1 - trust) * USUAL_REREAD_TOKENS), 0)

    def _crossing_growth(self, growth: Array) -> Array:
        """A guess at a step that set off a compaction: the larger it is, the likelier to have."""
        squares, totals = (np.bincount(self.session, growth**power) for power in (2.0, 1.0))
        by_size = np.rint(squares / totals.clip(1))[self.session]
        median = pd.Series(np.where(growth > 0, growth, np.nan)).groupby(self.session).median()
        most = before(self.prompt) * _LARGEST_GUESS  # one huge result must not be counted twice
        return np.maximum(median.fillna(0).to_numpy()[self.session], np.minimum(by_size, most))

    def growth(self, undo_compactions: bool) -> Array:
        """What each step added. A compaction hides its own step's."""
        growth = np.maximum(self.change, 0)
        if not self.compacted.any():
            return growth
        hidden = self.compacted & ~before(self["summarising"])
        growth[hidden] = self._crossing_growth(growth)[hidden]
        if undo_compactions:
            after_one = running(self.compacted.astype(np.int64), self.is_first) > 0
            half = np.where(after_one & ~self.compacted, growth // 2, 0)
            taken_before = running(half, self.is_first | self.compacted) - half
            growth -= np.clip(self._reread_tokens(growth) - taken_before, 0, half)
        return growth


def tool_names(table: pd.DataFrame) -> list[str]:
    used = table["tools"].cat.categories
    return sorted({name for names in used if names for name in names.split("|")})


def _calls(requests: Requests, steps: Array, inputs: Array, results: Array) -> Array:
    table, counts = requests.table, requests["tool_calls"]
    ids = {name: index for index, name in enumerate(tool_names(table))}
    kinds = [
        [ids[name] for name in names.split("|")] if names else []
        for names in table["tools"].cat.categories
    ]
    kind_starts = np.cumsum([0, *map(len, kinds)])
    owner = owners(steps["first_call"], steps["end_call"])
    nth = np.arange(len(owner)) - steps["first_call"][owner]

    calls = np.zeros(len(owner), CALL)
    calls["child"] = NONE
    flat = np.fromiter(chain.from_iterable(kinds), np.int64)
    calls["tool"] = flat[kind_starts[table["tools"].cat.codes.to_numpy()[owner]] + nth]
    calls["input"] = split(inputs, np.ones(len(owner)), owner)
    several = np.flatnonzero(counts > 1)
    logged = zip(requests["result_sizes"][several], counts[several].tolist(), strict=True)
    weights = np.ones(len(owner))
    weights[counts[owner] > 1] += list(
        chain.from_iterable(sizes or [0] * count for sizes, count in logged)
    )
    calls["result"] = split(results, weights, owner)
    return calls


def steps_and_calls(requests: Requests, undo_compactions: bool) -> tuple[Array, Array]:
    """Growth goes first to the previous output, then to a user message or to tool results."""
    is_last = np.roll(requests.is_first, -1)
    output, counts = requests["output_tokens"], requests["tool_calls"]
    following = np.where(is_last, output, np.roll(requests.growth(undo_compactions), -1))
    said = np.where(
        requests["output_exact"] | is_last, np.minimum(output, following), following // 2
    )
    rest = following - said
    to_user = (counts == 0) | np.roll(requests["new_turn"], -1)

    steps = np.zeros(len(output), STEP)
    steps["starts_turn"] = requests["new_turn"] | requests.is_first
    steps["user"] = np.where(
        requests.is_first, requests.prompt - requests.prefix, before(rest * to_user)
    )
    steps["wait_s"] = np.where(
        requests.is_first, 0, requests["time_s"] - before(requests["time_s"])
    )
    steps["thinking"] = np.minimum(requests["thinking_tokens"], said)
    steps["text"] = (said - steps["thinking"]) * (counts == 0)
    steps["end_call"] = np.cumsum(counts)
    steps["first_call"] = steps["end_call"] - counts
    return steps, _calls(requests, steps, said - steps["thinking"], rest * ~to_user)
