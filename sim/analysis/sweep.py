"""`sweep`: the same sessions, with some keys of the scenario varied."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Sized
from functools import partial
from itertools import product
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from sim.analysis import run, tables
from sim.analysis.comparison import Comparison, check_size, run_all
from sim.analysis.experiment import Experiment, log_reader
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.summary import summary_table
from sim.analysis.verdicts import verdicts
from sim.base.documents import inline_yaml
from sim.base.errors import InputError
from sim.base.workers import Workers
from sim.scenario.loading import Draft

MAX_POINTS = 2500


def _label(value: Any) -> Any:
    """A value as a cell of a table."""
    if isinstance(value, dict | list | tuple):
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
    keys = points.iloc[np.repeat(np.arange(len(frames)), list(map(len, frames)))].reset_index(
        drop=True
    )
    return pd.concat([keys.drop(columns=table.columns, errors="ignore"), table], axis=1)


def _verdicts(comparisons: Sequence[Comparison]) -> Iterator[Facts]:
    """Each point's verdicts, with their rows counted in the summary of all points."""
    first_row = 0
    for point, comparison in enumerate(comparisons):
        for verdict in verdicts(comparison, stress=False):
            rows = [key for key in verdict if key.endswith("row") and verdict[key] is not None]
            yield verdict | {key: first_row + verdict[key] for key in rows} | {"point": point}
        first_row += len(comparison.variants)


def _winners(found: Sequence[Facts], summary: pd.DataFrame) -> pd.DataFrame:
    """The strategy to run at each point, on each model. On a tie, that is the baseline."""
    return pd.DataFrame(
        [
            (each["point"], each["model"], summary["strategy"][each["row"]])
            for each in found
            if each["outcome"] != "nothing_completes"
        ],
        columns=["point", "model", "strategy"],
    )


def _flips(winners: pd.DataFrame, points: pd.DataFrame) -> list[Facts]:
    """Neighbouring points, along any one key, that recommend different strategies."""
    found = []
    groups = [("", winners)] if "model" in points else winners.groupby("model", sort=False)
    for model, rows in groups:
        best = dict(zip(rows["point"], rows["strategy"], strict=True))
        for key in points:
            others = [other for other in points if other != key]
            for _, line in points.groupby(others, sort=False) if others else [((), points)]:
                for first, second in zip(line.index, line.index[1:], strict=False):
                    if first in best and second in best and best[first] != best[second]:
                        found.append(
                            {
                                "model": model,
                                "key": key,
                                "between": [points[key][first], points[key][second]],
                                "strategies": [best[first], best[second]],
                                "where": {other: points[other][first] for other in others},
                            }
                        )
    return found


def sweep(draft: Draft, vary: Mapping[str, Iterable[Any]], workers: Workers) -> Study:
    grid = _grid(vary)
    settings = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
    scenarios = [draft.changed(values, "--vary").checked() for values in settings]
    read_once = log_reader(workers)
    comparisons: list[Comparison] = []
    for scenario in scenarios:
        comparisons.append(run.prepared(Experiment(scenario, read_once)))
        check_size(comparisons[:1] * len(scenarios) if len(comparisons) == 1 else comparisons[-1:])
    run_all(comparisons, workers, "Sweeping")

    points = pd.DataFrame(
        {key: _column([_label(values[key]) for values in settings]) for key in grid}
    )
    summaries, later = [summary_table(each) for each in comparisons], workers.local()

    def requests() -> pd.DataFrame:
        most_rows = max(tables.MAX_REQUEST_ROWS // len(comparisons), 1)
        frames = [run.first_requests(each, later, most_rows) for each in comparisons]
        worst = min(
            (frame.attrs for frame in frames),
            key=lambda held: held["sessions_held"] / held["sessions"],
        )
        table = _long(frames, points)
        table.attrs = dict(worst)
        return table

    def facts() -> Facts:
        each = [run.common_facts(comparison) for comparison in comparisons]
        merged = {
            key: list(dict.fromkeys(text for one in each for text in one[key]))
            for key in ("warnings", "assumed", "assumptions")
        }
        found = list(_verdicts(comparisons))
        values = {key: points[key].unique().tolist() for key in grid}
        return {
            **each[0],
            **merged,
            "vary": values,
            "session_counts": sorted({one["sessions"] for one in each}),
            "verdicts": found,
            "flips": _flips(_winners(found, _long(summaries, points)), points),
        }

    makers: TableMakers = {
        "summary": partial(_long, summaries, points),
        "sessions": lambda: _long([tables.sessions_table(each) for each in comparisons], points),
        "requests": requests,
    }

    def trace(session: int) -> pd.DataFrame:
        return _long([run.trace(each, later, session) for each in comparisons], points)

    logs = {key: logs for each in comparisons for key, logs in each.experiment.logs_read.items()}
    return Study("sweep", run.resolved(comparisons[0].experiment), makers, facts, trace, logs)
