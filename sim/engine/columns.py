"""The requests that the kernel wrote, as columns with names."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.engine.config import SessionConfig
from sim.engine.drivers.independent import play
from sim.engine.drivers.memory import new_rows
from sim.engine.drivers.rules import Rules
from sim.kernel import codes
from sim.kernel.records import ROW_COUNTS, ROW_REALS, ROW_SMALL, Rows
from sim.workload.script import Script

Columns = dict[str, Any]

_LEADING = (
    *("model", "strategy", "session", "step", "turn", "kind", "start_s", "queue_s", "duration_s"),
    *ROW_COUNTS[1:-1],
    *("cost_usd", "stop_reason", "cache_miss", "edit"),
)


def named(numbers: Array, names: Sequence[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(numbers, pd.Index(names), validate=False)


def parents(stored: Array) -> Any:
    """The kernel stores a parent's number plus 1, so that 0 can stand for none."""
    return pd.arrays.IntegerArray(stored - 1, stored == 0)


def request_columns(rows: Rows, models: Sequence[str], with_parents: bool = False) -> Columns:
    """Name the columns of `rows`. Their model numbers are positions in `models`."""
    kind, stop, miss, edit, billed = rows.codes
    columns: Columns = {
        **dict(zip(ROW_COUNTS, rows.counts, strict=True)),
        **dict(zip(ROW_REALS, rows.reals, strict=True)),
        **dict(zip(ROW_SMALL, rows.small, strict=True)),
        "kind": named(kind, codes.CALL_KINDS),
        "stop_reason": named(stop, codes.STOP_REASONS),
        "cache_miss": named(miss, codes.CAUSES),
        "edit": named(edit, codes.CAUSES),
        "billed_model": named(billed, models),
    }
    stored = columns.pop("parent")
    return columns | ({"parent": parents(stored)} if with_parents else {})


def requests_frame(columns: Columns) -> pd.DataFrame:
    return pd.DataFrame({name: columns[name] for name in _LEADING} | columns, copy=False)


def renumber_models(billed: Array, own: Sequence[str], models: Sequence[str]) -> None:
    """Change model numbers from positions in `own` to positions in `models`."""
    numbers = [models.index(name) for name in own]
    billed[:] = np.take(numbers, billed) if len(numbers) > 1 else numbers[0]


def written_columns(rows: Rows, rules: Rules, with_parents: bool = False) -> Columns:
    """The rows written so far under one set of rules. Their models are renumbered in place."""
    models = list(dict.fromkeys(rules.model_names))
    renumber_models(rows.codes[-1], rules.model_names, models)
    columns = request_columns(rows, models, with_parents)
    return {name: column[: rows.cursor[0]] for name, column in columns.items()}


def play_requests(configs: Sequence[SessionConfig], script: Script, most: int) -> Columns:
    """Run a script, and return its requests. `most` is a bound on their number."""
    rows, rules = new_rows(most), Rules(configs)
    play(rules, script, rows)
    return written_columns(rows, rules)
