"""`sweep`: the same sessions, with some keys of the scenario varied."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from itertools import pairwise, product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from sim.base.documents import inline_yaml
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.commands.common.findings import Verdict
from sim.commands.common.sources import Sources
from sim.commands.common.study import basic_findings, first_requests, resolved, trace
from sim.commands.common.summary import summary_table
from sim.commands.common.verdicts import verdicts
from sim.commands.sweep.files import varied_files
from sim.commands.sweep.findings import Flip, SweepFindings
from sim.engine import tables
from sim.engine.comparison import Comparison, check_size, run_all
from sim.engine.experiment import Experiment
from sim.results.study import Study, TableMakers
from sim.scenario.loading import Draft
from sim.scenario.scaling import is_factor

MAX_POINTS = 2500


def _label(value: Any) -> Any:
    """A value as a cell of a table."""
    if value is None or isinstance(value, dict | list | tuple):
        return inline_yaml(value)
    return value if isinstance(value, int | float | str) else str(value)


def _grid(vary: Mapping[str, Any]) -> dict[str, list[Any]]:
    if not isinstance(vary, Mapping) or not vary:
        raise InputError("vary: name a key and its values, as in --vary cache=5m,1h.")
    for key, values in vary.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Sized):
            raise InputError(f"vary {key}: give a list of values.")
        if not len(values):
            raise InputError(f"vary {key}: the list of values is empty.")
    if (points := prod(len(values) for values in vary.values())) > MAX_POINTS:
        raise InputError(f"vary: the grid has {points:,} points, and the limit is {MAX_POINTS:,}.")
    plain = {
        key: [v.item() if isinstance(v, np.generic) else v for v in values]
        for key, values in vary.items()
    }
    return {
        key: list({_label(value): value for value in values}.values())
        for key, values in plain.items()
    }


def _column(labels: list[Any]) -> pd.Series:
    """Numbers stay numbers; mixed with words, they become text."""
    numeric = all(isinstance(label, int | float) for label in labels)
    return pd.Series(labels if numeric else list(map(str, labels)))


def _long(frames: Sequence[pd.DataFrame], points: pd.DataFrame) -> pd.DataFrame:
    table = pd.concat(frames, ignore_index=True)
    point_of_row = np.repeat(np.arange(len(frames)), [len(frame) for frame in frames])
    keys = points.iloc[point_of_row].reset_index(drop=True)
    return pd.concat([keys.drop(columns=table.columns, errors="ignore"), table], axis=1)


def _verdicts(comparisons: Sequence[Comparison]) -> Iterator[Verdict]:
    """Each point's verdicts, with their rows counted in the summary of all points."""
    first_row = 0
    for point, comparison in enumerate(comparisons):
        for verdict in verdicts(comparison, stress=False):
            rows = {key: getattr(verdict, key) for key in ("row", "baseline_row", "cautious_row")}
            moved = {key: first_row + row for key, row in rows.items() if row is not None}
            yield verdict.model_copy(update=moved | {"point": point})
        first_row += len(comparison.variants)


def _flips(found: Sequence[Verdict], points: pd.DataFrame) -> Iterator[Flip]:
    """Neighbouring points, along any one key, that recommend different strategies."""
    by_model: dict[str, dict[int, str]] = {}
    for each in found:
        if each.outcome != "nothing_completes":
            model = "" if "model" in points else each.model
            by_model.setdefault(model, {})[each.point] = each.strategy
    for (model, best), key in product(by_model.items(), points):
        others = [other for other in points if other != key]
        for _, line in points.groupby(others, sort=False) if others else [((), points)]:
            for first, second in pairwise(line.index):
                if first in best and second in best and best[first] != best[second]:
                    yield Flip(
                        model=model,
                        key=key,
                        between=[points[key][first], points[key][second]],
                        strategies=[best[first], best[second]],
                        where={other: points[other][first] for other in others},
                    )


class SweepStudy(Study[SweepFindings]):
    """A point is one combination of the varied values. Each has a comparison of its own."""

    def __init__(self, draft: Draft, vary: Mapping[str, Iterable[Any]], workers: Workers) -> None:
        grid, sources = _grid(vary), Sources(workers)
        settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        scenarios = [draft.changed(values, "--vary").checked() for values in settings]
        self.comparisons: list[Comparison] = []
        for scenario in scenarios:
            comparison = Comparison.of(Experiment(scenario, sources))
            check_size([comparison] * (1 if self.comparisons else len(scenarios)))
            self.comparisons.append(comparison)
        run_all(self.comparisons, workers, "Sweeping")
        labels = {key: _column([_label(values[key]) for values in settings]) for key in grid}
        self.vary_again: dict[str, str] = {}
        for key in (key for key, values in grid.items() if not all(map(is_factor, values))):
            places = pd.factorize(labels[key])[0]
            firsts = np.unique(places, return_index=True)[1]
            if files := varied_files(key, [scenarios[first].written() for first in firsts]):
                labels[key] = pd.Series(files.labels).take(places).reset_index(drop=True)
                self.vary_again[key] = files.again
        self.points, self.workers = pd.DataFrame(labels), workers.local()
        super().__init__(resolved(self.comparisons[0].experiment), sources.logs)

    def _of_each(self, make: Callable[[Comparison], pd.DataFrame]) -> pd.DataFrame:
        return _long(list(map(make, self.comparisons)), self.points)

    def _requests(self) -> pd.DataFrame:
        most_rows = max(tables.MAX_REQUEST_ROWS // len(self.comparisons), 1)
        frames = [first_requests(each, self.workers, most_rows) for each in self.comparisons]
        worst = min(frames, key=lambda each: each.attrs["sessions_held"] / each.attrs["sessions"])
        table = _long(frames, self.points)
        table.attrs = dict(worst.attrs)
        return table

    def table_makers(self) -> TableMakers:
        return {
            "summary": partial(self._of_each, summary_table),
            "sessions": partial(self._of_each, tables.sessions_table),
            "requests": self._requests,
        }

    def trace(self, session: int) -> pd.DataFrame:
        return self._of_each(lambda comparison: trace(comparison, self.workers, session))

    def find(self) -> SweepFindings:
        each, found = list(map(basic_findings, self.comparisons)), list(_verdicts(self.comparisons))
        merged: dict[str, Any] = {
            key: list(dict.fromkeys(text for one in each for text in one[key]))
            for key in ("warnings", "assumed", "assumptions")
        }
        if self.vary_again:
            merged["vary_again"] = self.vary_again
        return SweepFindings(
            **each[0] | merged,
            vary={key: self.points[key].unique().tolist() for key in self.points},
            session_counts=sorted({one["sessions"] for one in each}),
            verdicts=found,
            flips=list(_flips(found, self.points)),
        )
