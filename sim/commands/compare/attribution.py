"""Splitting a change in cost among the differences, in parts that add up to it.

The differences are applied one at a time, and each gets the change that it causes. That depends on
the order, so it is done forwards and backwards, and the two are averaged. This equals the Shapley
value unless three or more differences act together, and takes 2n runs where that takes 2^n.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from sim.base.errors import InputError, KeyPath
from sim.base.workers import Workers
from sim.commands.common.sources import Sources
from sim.commands.compare.differences import Difference, blend, differences, value_texts
from sim.commands.compare.measures import Change, Run
from sim.commands.compare.pairs import written_strategy
from sim.engine.comparison import Comparison, run_all
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import Load, limits_by_pool
from sim.scenario.in_client import check_as_written
from sim.scenario.loading import load_scenario
from sim.scenario.strategy import Strategy

_MEASURES = ("change_usd", "completed_change_share", "monthly_change_usd")

Keys = dict[str, Any]
Taken = frozenset[KeyPath]
Place = tuple[str, int]  # an experiment's keys as text, and a position among its variants


class Steps:
    """The scenarios between the two sides. Those that differ only in strategy run together."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._experiments: dict[str, Experiment] = {}
        self._variants: dict[str, list[Variant]] = {}

    def add(self, keys: Keys) -> Place:
        """Take a scenario with one model and one strategy, or raise if it is not valid."""
        ((name, written),) = keys["strategies"].items()
        rest = {key: value for key, value in keys.items() if key != "strategies"}
        if (text := repr(rest)) not in self._experiments:
            self._experiments[text] = Experiment(load_scenario(rest), self._sources)
        experiment, strategy = self._experiments[text], Strategy(**written)
        check_as_written(strategy, experiment.scenario.client, ())
        variant = experiment.variant(experiment.models[0], name, strategy)
        if experiment.fleet:
            variant = replace(variant, limits=limits_by_pool(variant, experiment.fleet.limits))
        self._variants.setdefault(text, []).append(variant)
        return text, len(self._variants[text]) - 1

    def run(self, places: Sequence[Place], warmup_s: float, workers: Workers) -> dict[Place, Run]:
        rows: dict[str, list[int]] = {}
        for text, row in dict.fromkeys(places):
            rows.setdefault(text, []).append(row)
        runs: dict[Place, Run] = {}
        comparisons = []
        for text, wanted in rows.items():
            experiment = self._experiments[text]
            load = Load(experiment.fleet.arrivals.per_hour, warmup_s) if experiment.fleet else None
            variants = [self._variants[text][row] for row in wanted]
            comparisons.append(Comparison(experiment, variants, load=load))
            runs |= {(text, row): Run(comparisons[-1], n) for n, row in enumerate(wanted)}
        if comparisons:
            run_all(comparisons, workers, "Finding the causes")
        return runs


def _keys_of(run: Run, shared: Keys, name: str) -> Keys:
    variant = run.variant
    model = {"model": [variant.profile.written]} if variant.profile else {}
    return model | shared | {"strategies": {name: written_strategy(run.comparison, variant)}}


class Split:
    """The differences of one pair, in groups that can each be applied alone."""

    def __init__(self, change: Change, shared: Sequence[Keys], steps: Steps) -> None:
        self._change, self._steps, name = change, steps, change.after.variant.name
        self._old = _keys_of(change.before, shared[0], name)
        self._new = _keys_of(change.after, shared[1], name)
        found = differences(self._old, self._new)
        if change.before.variant.name != name and self._new.get("fleet", {}).get("mix"):
            # A scenario that is mixed in runs its strategy of the same name.
            found = found or [Difference((), "strategies", "", change.before.variant.name, name)]
        self._all = frozenset(each.path for each in found)
        self._places: dict[Taken, Place | None] = {}
        self._groups = self._grouped(found)

    def _is_valid(self, taken: Taken) -> bool:
        if taken in (frozenset(), self._all):
            return True
        if taken not in self._places:
            self._places[taken] = None
            with suppress(InputError):
                self._places[taken] = self._steps.add(blend(self._old, self._new, taken))
        return self._places[taken] is not None

    def _can_part(self, some: Sequence[Difference]) -> bool:
        """Say whether these can be applied without the others, and the others without them."""
        taken = frozenset(each.path for each in some)
        return self._is_valid(taken) and self._is_valid(self._all - taken)

    def _grouped(self, found: list[Difference]) -> list[list[Difference]]:
        """Keys that need each other, as `turns` does the removal of `requests`, form a group."""
        tied = [each for each in found if not self._can_part([each])]
        pieces = [[each] for each in found if each not in tied]
        if tied:
            pieces.append(tied)
        groups: list[list[Difference]] = []
        for group in pieces:
            if self._can_part(list(chain(*groups))):
                groups.append(group)
            else:
                groups[-1] += group
        return groups

    def _firsts(self) -> list[Taken]:
        """What has been applied after each group, starting with nothing."""
        counts = range(len(self._groups) + 1)
        return [frozenset(each.path for each in chain(*self._groups[:n])) for n in counts]

    @property
    def places(self) -> list[Place]:
        """The steps that must be run."""
        both_ways = (each for taken in self._firsts() for each in (taken, self._all - taken))
        return list(filter(None, map(self._places.get, both_ways)))

    def rows(self, runs: dict[Place, Run]) -> Iterator[Keys]:
        change = self._change
        ends = {frozenset(): change.before, self._all: change.after}

        def measure(taken: Taken) -> list[float]:
            run = runs[place] if (place := self._places.get(taken)) else ends[taken]
            usd = run.mean_cost(change.completed)
            month = [usd * run.sessions_per_month] if run.comparison.load else []
            return [usd, run.completed_share(change.shared), *month]

        forwards = np.diff([measure(taken) for taken in self._firsts()], axis=0)
        backwards = -np.diff([measure(self._all - taken) for taken in self._firsts()], axis=0)
        model = change.after.variant.models[0]
        whole_usd = change.before.mean_cost(change.completed) or np.nan
        for group, part in zip(self._groups, (forwards + backwards) / 2, strict=True):
            before, after = zip(*(value_texts(each, model) for each in group), strict=True)
            texts: dict[str, Iterable[str]] = {
                "key": dict.fromkeys(each.key for each in group),
                "file": [each.file for each in group if each.file],
                "before": before,
                "after": after,
            }
            yield {
                **{name: ", ".join(each) for name, each in texts.items()},
                **dict(zip(_MEASURES, part, strict=False)),
                "change_share": part[0] / whole_usd,
            }
