"""Inferring the sizes of messages and tool results from how logged prompts grew."""

from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain

import numpy as np
import pandas as pd

from sim.base.arrays import Array, run_starts
from sim.logs.billing.pricing import prompt_tokens
from sim.models.data import facts
from sim.workload.logged import NONE, blank
from sim.workload.script import owners, rescaled

_LARGEST_GUESS = 0.1  # of the prompt before
_MOST_INHERITED_STEPS = 2000


def before(values: Array) -> Array:
    """Shift values by one request, to give each the one before. Ignore it at a session's start."""
    return np.roll(values, 1)


def running(values: Array, restarts: Array) -> Array:
    """A cumulative sum that starts again at each restart."""
    total = np.cumsum(values)
    return total - (total - values)[restarts][np.cumsum(restarts) - 1]


def split(totals: Array, weights: Array, owner: Array) -> Array:
    """Share each owner's total among its items by weight, in whole tokens that add up exactly."""
    firsts = run_starts(owner)
    reached = running(weights, firsts) / np.bincount(owner, weights, len(totals))[owner]
    edges = (totals[owner] * reached + 0.5).astype(np.int64)
    return edges - np.where(firsts, 0, before(edges))


@dataclass(frozen=True)
class Requests:
    """Logged requests in order, with sizes scaled by `ratio` for another tokenizer."""

    table: pd.DataFrame
    ratio: float | Array = 1.0
    _columns: dict[str, Array] = field(default_factory=dict, init=False, repr=False)

    def __getitem__(self, name: str) -> Array:
        if name not in self._columns:
            values = self.table[name].to_numpy()
            is_scaled = name.endswith("_tokens") and np.any(self.ratio != 1)
            self._columns[name] = rescaled(values, self.ratio) if is_scaled else values
        return self._columns[name]

    def selected(self, rows: Array) -> "Requests":
        if rows.all():
            return self
        ratio = self.ratio[rows] if isinstance(self.ratio, np.ndarray) else self.ratio
        return Requests(self.table[rows].reset_index(drop=True), ratio)

    @cached_property
    def is_first(self) -> Array:
        return run_starts(self.table["session"].cat.codes.to_numpy())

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
    def peaks(self) -> Array:
        """Each session's largest prompt."""
        return np.maximum.reduceat(self.prompt, self.firsts)

    @cached_property
    def cached(self) -> Array:
        """The tokens that were read from or written to the cache."""
        return np.maximum(self.prompt - self["input_tokens"], 0)

    @cached_property
    def prefixes(self) -> Array:
        """For each session, what no strategy can remove. Every prompt holds more than that."""
        smallest = np.minimum.reduceat(self.prompt, self.firsts)
        return np.minimum(self["prefix_tokens"][self.firsts], smallest - 1).clip(0)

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
        """The change in size from the prompt before; 0 at a session's start or a compaction."""
        return np.where(self.is_first | self.compacted, 0, self.prompt - before(self.prompt))

    def _crossing_growth(self, growth: Array) -> Array:
        """Estimate the size of a step that set off a compaction. A large step is likelier to."""
        squares, totals = (np.bincount(self.session, growth**power) for power in (2.0, 1.0))
        by_size = np.rint(squares / totals.clip(1))[self.session]
        median = pd.Series(np.where(growth > 0, growth, np.nan)).groupby(self.session).median()
        most = before(self.prompt) * _LARGEST_GUESS  # one huge result must not be counted twice
        return np.maximum(median.fillna(0).to_numpy()[self.session], np.minimum(by_size, most))

    @cached_property
    def growth(self) -> Array:
        """The tokens that each step added. This is estimated where a compaction hides it."""
        growth = np.maximum(self.change, 0)
        hidden = self.compacted & ~before(self["summarising"])
        if hidden.any():
            growth[hidden] = self._crossing_growth(growth)[hidden]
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

    calls = blank("calls", len(owner))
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


def _output_rule(names: str) -> tuple[float, float]:
    """Return the share of growth that is output after these tools, and the most that it can be."""
    called, rules = set(names.lower().split("|")), facts("outputs", "sim.logs.reconstruct")
    rule = next(each for each in rules if "tools" not in each or called & set(each["tools"]))
    return rule["share"], rule.get("most", np.inf)


def _likely_output(requests: Requests, growth: Array) -> Array:
    """Estimate, from a response's tools, how much of the growth after it was its own output."""
    tools = requests.table["tools"].cat
    share, most = np.array(list(map(_output_rule, tools.categories))).T
    return np.minimum(growth * share[tools.codes], most[tools.codes]).astype(np.int64)


def inherited_steps(requests: Requests, calls: Array) -> tuple[Array, int, int]:
    """Describe a resumed session's history as so many average tool steps of these logs.

    Return how many each session has, one step's tokens besides its result, and that result's.
    """
    results = calls["result"][calls["result"] > 0]
    if not len(results):
        return np.zeros(len(requests.firsts), np.int64), 0, 0
    result = int(results.mean())
    rest = max(int(requests.growth.sum() / len(results)) - result, 1)
    history = ((requests.prompt - requests.prefix - 1) * requests["has_history"])[requests.firsts]
    return np.clip(history // (rest + result), 0, _MOST_INHERITED_STEPS), rest, result


def steps_and_calls(requests: Requests) -> tuple[Array, Array]:
    """Build the steps. Growth is put down to the last output, and then to the user or results."""
    is_last = np.roll(requests.is_first, -1)
    output, counts = requests["output_tokens"], requests["tool_calls"]
    following = np.where(is_last, output, np.roll(requests.growth, -1))
    said = np.minimum(output, following)
    said = np.where(
        requests["output_exact"], said, np.maximum(said, _likely_output(requests, following))
    )
    rest = following - said
    to_user = (counts == 0) | np.roll(requests["new_turn"], -1)

    steps = blank("steps", len(output))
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


def output_kept(steps: Array, calls: Array) -> Array:
    """The tokens that each response added to the history."""
    owner = owners(steps["first_call"], steps["end_call"])
    inputs = np.bincount(owner, calls["input"], len(steps)).astype(np.int64)
    return steps["thinking"] + steps["text"] + inputs
