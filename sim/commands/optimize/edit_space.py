"""The strategies that `optimize` builds from our own edits, and the values that it tries."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

import numpy as np

from sim.base.arrays import Array
from sim.base.formats import exact
from sim.commands.optimize.space import BASELINE, Candidate, Space, spread
from sim.engine.experiment import Experiment, Variant
from sim.models.profile import Profile
from sim.scenario.compatibility import pings_are_rejected
from sim.scenario.strategy import Strategy

USUAL_EDITS = ("compact", "clear_tool_uses", "clear_thinking", "cache")
LAST_RESORTS = ("fifo", "cap_results")

_SIZES = [
    *range(1_000, 20_000, 1_000),
    *range(20_000, 130_000, 5_000),
    *range(130_000, 200_000, 10_000),
    *range(200_000, 300_000, 20_000),
    *range(300_000, 1_000_000, 50_000),
]
_KEEPS = (3, 4, 5, 6, 8, 10, 12, 15, 20, 25, 30, 40, 50, 75, 100)
_AT_LEAST = (0, 5_000, 10_000, 15_000, 20_000, 30_000, 40_000, 50_000, 75_000, 100_000, 150_000)
_CAPS = (2_000, 4_000, 8_000, 15_000, 25_000, 50_000)
_PING_LIMITS = ("10m", "20m", "30m", "1h", "2h")
_MIXED_CACHE = "1h prefix"

_EDIT_FIELDS = (
    *("thinking", "compact", "cold_compact", "clear", "fifo", "cap", "keep_alive", "tool_search"),
    "keeps_baseline",
)
_CLIENT_EDITS = ("fifo", "custom", "cap_results", "keep_alive")
_FACTS_OF_A_CLIENT = {"adds_prefix", "cache_loss"}  # they hold whatever edits are used
# Of each edit, the settings that the search varies. It takes the others from the scenario.
_SEARCHED_SETTINGS = {
    "compact": {"trigger", "when"},
    "clear_tool_uses": {"trigger", "keep", "clear_at_least"},
    "fifo": {"trigger", "target"},
    "keep_alive": {"limit"},
    "tool_search": set(),
}

SETTING_NAMES = {
    "cache": "cache",
    "thinking": "clear_thinking.keep",
    "compact": "compact.trigger",
    "cold_compact": "compact.trigger (cache_cold)",
    "clear": "clear_tool_uses.trigger",
    "keep": "clear_tool_uses.keep",
    "at_least": "clear_tool_uses.clear_at_least",
    "fifo": "fifo.trigger",
    "cap": "cap_results.max",
    "keep_alive": "keep_alive.limit",
}


def _fixed_settings(experiment: Experiment, baseline: Strategy) -> dict[str, dict[str, Any]]:
    """For each edit, the settings that are not searched.

    They are the baseline's. Facts about the agent, such as the size of a summary or the tools to
    leave alone, may also come from the scenario's other strategies or from the logs.
    """
    fixed: dict[str, dict[str, Any]] = {key: {} for key in _SEARCHED_SETTINGS}
    fixed["compact"] = experiment.population.compaction_settings()
    strategies = list(experiment.scenario.strategies.values())
    for strategy in reversed(strategies):
        for edit in reversed(strategy.compact):
            facts = {"summary", "reattach", "reads_cache"}
            fixed["compact"] |= edit.model_dump(include=facts, exclude_unset=True)
        if strategy.tool_search:
            fixed["tool_search"] = strategy.tool_search.model_dump(exclude_unset=True)
    excluded = {name for s in strategies for e in s.clear_tool_uses for name in e.exclude_tools}
    if excluded:
        fixed["clear_tool_uses"]["exclude_tools"] = sorted(excluded)
    for key, searched in _SEARCHED_SETTINGS.items():
        edits = getattr(baseline, key)
        if edits:
            last = edits[-1] if isinstance(edits, list) else edits
            fixed[key] |= last.model_dump(exclude=searched, exclude_unset=True)
    return {key: _as_typed(settings) for key, settings in fixed.items()}


def _as_typed(value: Any) -> Any:
    """Rewrite dumped settings as a person would type them: 80k, and one edit without a list."""
    if isinstance(value, dict):
        if value.keys() == {"prefix", "history"} and value["prefix"] == value["history"]:
            return value["prefix"]
        return {
            k: item if k in ("model", "settings") else _as_typed(item) for k, item in value.items()
        }
    if isinstance(value, list):
        items = list(map(_as_typed, value))
        return items[0] if len(items) == 1 and isinstance(items[0], dict) else items
    return exact(value) if type(value) is int else value


def default_edits(experiment: Experiment) -> list[str]:
    """List the edits to search. On logs, they are those that the client has a setting for.

    Pings and tool search are included only if the scenario uses them.
    """
    scenario = experiment.scenario
    strategies = scenario.strategies.values()
    own = [key for key in ("keep_alive", "tool_search") if any(getattr(s, key) for s in strategies)]
    usual = [edit for edit in USUAL_EDITS if edit == "cache" or experiment.population.offers(edit)]
    return [*usual, *own, *(LAST_RESORTS if scenario.allow_lossy else ())]


class EditSpace(Space):
    def __init__(
        self,
        experiment: Experiment,
        profile: Profile | None,
        baseline: Variant,
        edits: Sequence[str],
        largest: int,
        server_only: bool,
    ) -> None:
        """`largest` is the largest prompt seen without edits: no higher trigger would fire."""
        super().__init__(experiment, profile, baseline)
        self.edits, self.server_only = edits, server_only
        own = experiment.strategies.get(baseline.name, Strategy.model_construct())
        self.baseline_keys = _as_typed(own.model_dump(exclude_unset=True))
        self._inherited = self._keys_to_inherit()
        self._fixed = _fixed_settings(experiment, own)
        self.plain = plain = self.variant(Candidate(), "none")
        ids = np.arange(int(np.clip(100_000 / experiment.mean_steps, 1, experiment.sessions)))
        script = experiment.population.scripts(ids, {plain.shapes[0]})[plain.shapes[0]]
        prefix = plain.configs[0].prefix + int(np.median(script.spans["prefix"]))
        sample = Strategy.model_validate({"compact": self._fixed["compact"]}).compact[0]
        if sample.summary > (most := min(each.max_output for each in plain.models)):
            self._fixed["compact"]["summary"] = most
        least = max(prefix + sample.most_left + 1, experiment.population.least_trigger)
        highest = min(largest, 0.95 * max(each.largest_prompt for each in plain.models))
        self.sizes = [size for size in _SIZES if least <= size <= highest]
        self.ladders = self._ladders(script.steps)

    def _ladders(self, steps: Array) -> dict[str, list[Any]]:
        """List the values to try for each setting. `steps` are those of some sessions."""
        config, sizes, offers = self.plain.configs[0], self.sizes, self.experiment.population.offers
        has_calls = (steps["end_call"] > steps["first_call"]).any()
        keeps_thinking = config.model.keeps_thinking or bool(config.workload.logs)
        thinks = keeps_thinking and steps["thinking"].any()
        is_batch = "batch" in (config.strategy.billing or ())
        can_ping = not is_batch and not pings_are_rejected(config.workload, config.model)
        can_keep = self._inherited != self.baseline_keys and not self.baseline.strategy.in_client

        def ladder(
            edit: str, values: Sequence[Any], possible: object = True, client: bool = False
        ) -> list[Any]:
            allowed = edit in self.edits and possible and not (client and self.server_only)
            return [None, *values] if allowed else [None]

        lifetimes = [each for each in ("5m", _MIXED_CACHE, "1h", "off") if offers(f"cache_{each}")]
        has_lifetime = "cache" in self.edits and self.plain.strategy.cache
        return {
            "cache": lifetimes if has_lifetime else ladder("cache", lifetimes),
            "thinking": ladder("clear_thinking", [1, 2, 3, 5, 10], thinks),
            "compact": ladder("compact", sizes),
            "cold_compact": ladder("compact", sizes, offers("cold_compact"), client=True),
            "clear": ladder("clear_tool_uses", sizes, has_calls),
            "keep": list(_KEEPS),
            "at_least": list(_AT_LEAST),
            "fifo": ladder("fifo", sizes, client=True),
            "fifo_share": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
            "cap": ladder("cap_results", _CAPS, has_calls, client=True),
            "tool_search": ladder("tool_search", [True], config.workload.definitions[0]),
            "keep_alive": ladder("keep_alive", _PING_LIMITS, can_ping, client=True),
            "keeps_baseline": [False, True] if can_keep else [False],
        }

    def _keys_to_inherit(self) -> dict[str, Any]:
        left_out = {*self.edits, *(_CLIENT_EDITS if self.server_only else ())} - {"cache"}
        in_client = {}
        if self.baseline.strategy.in_client:  # these edits take the place of the client's own
            left_out |= {"settings", "agents"}
            facts = self.baseline.strategy.model_dump(
                include=_FACTS_OF_A_CLIENT, exclude_unset=True
            )
            in_client = facts | {"client": "none"}
        kept = {key: value for key, value in self.baseline_keys.items() if key not in left_out}
        return kept | in_client

    def tuned(self, c: Candidate) -> dict[str, str]:
        idle = () if c.clear else ("keep", "at_least")
        names = [name for name in SETTING_NAMES if self.value(c, name) is not None]
        return {name: SETTING_NAMES[name] for name in names if name not in idle}

    def value(self, c: Candidate, name: str) -> Any:
        return getattr(c, name)

    def lines(self, c: Candidate) -> Iterator[Candidate]:
        return (each for name in SETTING_NAMES for each in self.along(c, name))

    def tidy(self, c: Candidate) -> Candidate:
        """Reset the settings that have no effect, so that equal strategies are equal candidates."""
        if c == BASELINE:
            return c
        never_fires = c.cold_compact and c.compact and c.cold_compact >= c.compact
        if c.clear and c.compact and c.clear > c.compact:
            c = c._replace(clear=None)
        return c._replace(
            cold_compact=None if never_fires else c.cold_compact,
            keep=(c.keep or self.ladders["keep"][0]) if c.clear else 0,
            at_least=c.at_least if c.clear else 0,
            fifo_share=(c.fifo_share or 0.5) if c.fifo else 0.0,
            keep_alive=None if c.cache == "off" else c.keep_alive,
            keeps_baseline=c.keeps_baseline and len(self.ladders["keeps_baseline"]) > 1,
        )

    def coarse(self) -> set[Candidate]:
        def some(name: str, count: int) -> list[Any]:
            return [None, *spread(self.ladders[name][1:], count)]

        caches = [cache for cache in self.ladders["cache"] if cache not in (_MIXED_CACHE, "off")]
        clears = product(
            some("clear", 4)[:-1] or [None], spread(self.ladders["keep"][:8], 2), (0, 30_000)
        )
        thinking, cold = self.ladders["thinking"][:2], self.ladders["cold_compact"][:2]
        crossed = product(caches, thinking, some("compact", 6), cold, list(clears))
        grid = [Candidate(*first, *clear) for *first, clear in crossed]
        for cache, fifo, cap in product(caches, some("fifo", 6), some("cap", 3)):
            grid += [
                Candidate(cache, compact=compact, fifo=fifo, cap=cap)
                for compact in some("compact", 3)
            ]
        if len(self.ladders["keeps_baseline"]) > 1:
            grid += [BASELINE._replace(cache=cache) for cache in caches]
        return {BASELINE, *map(self.tidy, grid)}

    def without_each_edit(self, c: Candidate) -> list[Candidate]:
        simpler = [c._replace(**{name: Candidate._field_defaults[name]}) for name in _EDIT_FIELDS]
        if Strategy.model_validate(self.written(c)).cache != self.plain.strategy.cache:
            simpler.append(c._replace(cache=None))
        return [each for each in dict.fromkeys(map(self.tidy, simpler)) if each != c]

    def along(self, c: Candidate, name: str) -> list[Candidate]:
        line = (self.tidy(c._replace(**{name: value})) for value in self.ladders[name])
        return list(dict.fromkeys(line))

    def _steps(self, c: Candidate, name: str, reach: Sequence[int]) -> Iterator[Any]:
        ladder, value = self.ladders[name], getattr(c, name)
        if value is not None and value in ladder:
            places = (ladder.index(value) + sign * step for step in reach for sign in (-1, 1))
            yield from (ladder[place] for place in places if 0 <= place < len(ladder))

    def around(self, c: Candidate) -> set[Candidate]:
        moves = []
        for name, ladder in self.ladders.items():
            values = [*self._steps(c, name, (1, 2, 3, 5, 8)), ladder[0], *spread(ladder[1:], 5)]
            moves += [c._replace(**{name: value}) for value in values]
        tunable = ("compact", "cold_compact", "clear", "keep", "at_least", "thinking", "fifo")
        for first, second in combinations(tunable, 2):
            pairs = product(self._steps(c, first, (1,)), self._steps(c, second, (1, 3)))
            moves += [c._replace(**{first: one, second: other}) for one, other in pairs]
        return set(map(self.tidy, moves))

    def written(self, c: Candidate) -> dict[str, Any]:
        fixed = self._fixed
        compactions = [
            {"trigger": exact(trigger), **when, **fixed["compact"]}
            for trigger, when in ((c.cold_compact, {"when": "cache_cold"}), (c.compact, {}))
            if trigger
        ]
        keys = dict(self.baseline_keys if c.keeps_baseline else self._inherited)
        if c.tool_search:
            keys["tool_search"] = fixed["tool_search"]
        if c.thinking:
            keys["clear_thinking"] = {"keep": c.thinking}
        if c.clear:
            at_least = {"clear_at_least": exact(c.at_least)} if c.at_least else {}
            searched = {"trigger": exact(c.clear), "keep": c.keep, **at_least}
            keys["clear_tool_uses"] = searched | fixed["clear_tool_uses"]
        if c.fifo:
            target = round(c.fifo * c.fifo_share / 1000) * 1000
            keys["fifo"] = {"trigger": exact(c.fifo), "target": exact(target), **fixed["fifo"]}
        if compactions:
            keys["compact"] = compactions[0] if len(compactions) == 1 else compactions
        if c.cap:
            keys["cap_results"] = {"max": exact(c.cap)}
        if c.keep_alive:
            keys["keep_alive"] = {"limit": c.keep_alive, **fixed["keep_alive"]}
        if c.cache:
            keys["cache"] = (
                {"prefix": "1h", "history": "5m"} if c.cache == _MIXED_CACHE else c.cache
            )
        return keys
