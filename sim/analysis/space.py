"""The strategies that `optimize` chooses among: a ladder of round values for each setting."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from sim.analysis.experiment import NO_EDITS, Experiment
from sim.base.formats import exact
from sim.models.data import facts
from sim.models.profile import Profile
from sim.scenario.compatibility import pings_are_rejected
from sim.scenario.schema import Scenario
from sim.scenario.strategy import LEAST_SAFE_KEEP, Strategy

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
_MIXED_CACHE = "1h prefix"


class Candidate(NamedTuple):
    """None leaves an edit out; for `cache`, it keeps the logged lifetimes or the scenario's."""

    cache: str | None = None
    thinking: int | None = None
    compact: int | None = None
    cold_compact: int | None = None
    clear: int | None = None
    keep: int = 0
    at_least: int = 0
    fifo: int | None = None
    fifo_share: float = 0.0
    cap: int | None = None
    keep_alive: str | None = None
    tool_search: bool | None = None

    @property
    def family(self) -> tuple[object, ...]:
        """Which edits it has, whatever their settings."""
        return self.cache, *(
            bool(getattr(self, name)) for name in ("compact", "cold_compact", "clear", "fifo")
        )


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


def _spread(ladder: Sequence[Any], count: int) -> list[Any]:
    return (
        [ladder[i] for i in np.unique(np.linspace(0, len(ladder) - 1, count).round().astype(int))]
        if ladder
        else []
    )


def _workload_facts(experiment: Experiment) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the scenario's own strategies say about summaries and about tools to leave alone."""
    strategies = experiment.scenario.strategies.values()
    compact: dict[str, Any] = {}
    if experiment.logged:
        from sim.logs.clients import compaction_facts

        compact = compaction_facts(experiment.logged)
        compact.update(
            zip(("summary", "reattach"), experiment.logged.summary_sizes or (), strict=False)
        )
    for edit in reversed([edit for strategy in strategies for edit in strategy.compact]):
        compact.update(
            edit.model_dump(include={"summary", "reattach", "reads_cache"}, exclude_unset=True)
        )
    excluded = {
        name
        for strategy in strategies
        for e in strategy.clear_tool_uses
        for name in e.exclude_tools
    }
    compact = {
        key: value if isinstance(value, bool) else exact(value)
        for key, value in compact.items()
        if value is False or value
    }
    return compact, {"exclude_tools": sorted(excluded)} if excluded else {}


def default_edits(scenario: Scenario) -> list[str]:
    """Pings and tool search take work to set up, so they count only where a strategy has them."""
    own = [
        name
        for name in ("keep_alive", "tool_search")
        if any(getattr(s, name) for s in scenario.strategies.values())
    ]
    return [*USUAL_EDITS, *own, *(LAST_RESORTS if scenario.allow_lossy else ())]


class Space:
    def __init__(
        self,
        experiment: Experiment,
        model: Profile | None,
        edits: Sequence[str],
        largest: int,
        server_only: bool,
    ) -> None:
        """`largest` is the largest prompt seen without edits: no higher trigger would fire."""
        goals, plain = experiment.scenario.optimize, experiment.variant(model, "none", NO_EDITS)
        role, logged = plain.roles[0], experiment.logged
        self.compact_facts, self.clear_facts = _workload_facts(experiment)
        searches = (each.tool_search for each in experiment.scenario.strategies.values())
        self.search_facts = next((s.model_dump(exclude_unset=True) for s in searches if s), {})
        self.server_only, self.model = server_only, role.model
        window = max(each.window for each in role.models)
        prefix = role.prefix + (int(np.median(logged.requests.prefixes)) if logged else 0)
        sample = Strategy.model_validate({"compact": self.compact_facts}).compact[0]
        if sample.summary > (most := min(each.max_output for each in role.models)):
            self.compact_facts["summary"] = most
        left = prefix + sample.summary + sample.reattach
        # Below this, an agent is left too little room to work in; the API's own floor is 50k.
        self.least_trigger = max(
            min(facts("platform")["least_server_compaction"], window // 4), left + left // 4
        )
        lowest = min(self.least_trigger, max((goals.max_context or window) // 2, left + 1))
        sizes = [size for size in _SIZES if lowest <= size <= min(largest, 0.95 * window)]

        ids = np.arange(int(np.clip(100_000 / experiment.mean_steps, 1, experiment.sessions)))
        steps = experiment.population.scripts(ids, {plain.shapes[0]})[plain.shapes[0]].steps
        calls = steps["end_call"] - steps["first_call"]
        # The results of one response arrive together, and the model must see them all.
        least_keep = max(
            LEAST_SAFE_KEEP, int(np.quantile(calls[calls > 0], 0.99)) if calls.any() else 0
        )
        thinks = steps["thinking"].any() and (role.model.keeps_thinking or bool(logged))
        pings = "batch" not in (role.strategy.billing or ()) and not pings_are_rejected(
            role.workload, role.model
        )

        def ladder(
            edit: str, values: Sequence[Any], possible: object = True, client: bool = False
        ) -> list[Any]:
            allowed = edit in edits and possible and not (client and server_only)
            return [None, *values] if allowed else [None]

        own_cache = role.strategy.cache
        self.ladders: dict[str, list[Any]] = {
            "cache": ladder("cache", ["5m", _MIXED_CACHE, "1h", "off"])[
                int("cache" in edits and bool(own_cache)) :
            ],
            "thinking": ladder("clear_thinking", [1, 2, 3, 5, 10], thinks),
            "compact": ladder("compact", sizes),
            "cold_compact": ladder("compact", sizes, client=True),
            "clear": ladder("clear_tool_uses", sizes, calls.any()),
            "keep": sorted({least_keep, *(keep for keep in _KEEPS if keep > least_keep)}),
            "at_least": list(_AT_LEAST),
            "fifo": ladder("fifo", sizes, client=True),
            "fifo_share": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9],
            "cap": ladder(
                "cap_results", [2_000, 4_000, 8_000, 15_000, 25_000, 50_000], calls.any(), True
            ),
            "tool_search": ladder("tool_search", [True], role.workload.definitions[0]),
            "keep_alive": ladder(
                "keep_alive", ["10m", "20m", "30m", "1h", "2h"], pings, client=True
            ),
        }

    def tidy(self, c: Candidate) -> Candidate:
        """One spelling for each strategy: settings of edits that are left out do not count."""
        never_fires = c.cold_compact and c.compact and c.cold_compact >= c.compact
        if c.clear and c.compact and c.clear > c.compact:
            c = c._replace(clear=None)
        return c._replace(
            cold_compact=None if never_fires else c.cold_compact,
            keep=(c.keep or self.ladders["keep"][0]) if c.clear else 0,
            at_least=c.at_least if c.clear else 0,
            fifo_share=(c.fifo_share or 0.5) if c.fifo else 0.0,
            keep_alive=None if c.cache == "off" else c.keep_alive,
        )

    def coarse(self) -> set[Candidate]:
        def some(name: str, count: int) -> list[Any]:
            return [None, *_spread(self.ladders[name][1:], count)]

        caches = [cache for cache in self.ladders["cache"] if cache not in (_MIXED_CACHE, "off")]
        clears = product(
            some("clear", 4)[:-1] or [None], _spread(self.ladders["keep"][:8], 2), (0, 30_000)
        )
        crossed = product(
            caches,
            self.ladders["thinking"][:2],
            some("compact", 6),
            self.ladders["cold_compact"][:2],
            list(clears),
        )
        grid = [Candidate(*first, *clear) for *first, clear in crossed]
        for cache, fifo, cap in product(caches, some("fifo", 6), some("cap", 3)):
            grid += [
                Candidate(cache, compact=compact, fifo=fifo, cap=cap)
                for compact in some("compact", 3)
            ]
        return set(map(self.tidy, grid))

    def along(self, c: Candidate, name: str) -> list[Candidate]:
        line = (self.tidy(c._replace(**{name: value})) for value in self.ladders[name])
        return list(dict.fromkeys(line))

    def _steps(self, c: Candidate, name: str, reach: Sequence[int]) -> Iterator[Any]:
        ladder, value = self.ladders[name], getattr(c, name)
        if value is not None and value in ladder:
            places = (ladder.index(value) + sign * step for step in reach for sign in (-1, 1))
            yield from (ladder[place] for place in places if 0 <= place < len(ladder))

    def around(self, c: Candidate) -> set[Candidate]:
        """Moves along each setting, and small ones along two, which follow a constraint's edge."""
        moves = []
        for name, ladder in self.ladders.items():
            values = [*self._steps(c, name, (1, 2, 3, 5, 8)), ladder[0], *_spread(ladder[1:], 5)]
            moves += [c._replace(**{name: value}) for value in values]
        tunable = ("compact", "cold_compact", "clear", "keep", "at_least", "thinking", "fifo")
        for position, first in enumerate(tunable):
            for second in tunable[position + 1 :]:
                pairs = product(self._steps(c, first, (1,)), self._steps(c, second, (1, 3)))
                moves += [c._replace(**{first: one, second: other}) for one, other in pairs]
        return set(map(self.tidy, moves))

    def written(self, c: Candidate) -> dict[str, Any]:
        """The strategy as a scenario would hold it."""
        compactions = [
            {"trigger": exact(trigger), **extra, **self.compact_facts}
            for trigger, extra in ((c.cold_compact, {"when": "cache_cold"}), (c.compact, {}))
            if trigger
        ]
        at_least = {"clear_at_least": exact(c.at_least)} if c.at_least else {}
        keys = {
            "clear_thinking": c.thinking and {"keep": c.thinking},
            "clear_tool_uses": c.clear
            and {"trigger": exact(c.clear), "keep": c.keep, **at_least, **self.clear_facts},
            "fifo": c.fifo
            and {
                "trigger": exact(c.fifo),
                "target": exact(round(c.fifo * c.fifo_share / 1000) * 1000),
            },
            "compact": compactions[0] if len(compactions) == 1 else compactions,
            "cap_results": c.cap and {"max": exact(c.cap)},
            "keep_alive": c.keep_alive and {"limit": c.keep_alive},
            "cache": {"prefix": "1h", "history": "5m"} if c.cache == _MIXED_CACHE else c.cache,
        }
        search = {"tool_search": self.search_facts} if c.tool_search else {}
        return search | {key: value for key, value in keys.items() if value}
