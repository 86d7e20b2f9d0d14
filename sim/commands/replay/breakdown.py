"""A logged bill by model, day, project and person. These need no simulation."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.logs.billing.logs import Logs
from sim.logs.billing.options import DAY_S
from sim.logs.billing.pricing import costs_by_kind
from sim.models.profile import TOKEN_KINDS
from sim.results.privacy import NOT_NAMED
from sim.results.study import TableMakers

TOKEN_COLUMNS = [f"{kind}_tokens" for kind in TOKEN_KINDS]
_MOST_UNDATED = 0.01  # of the bill


def with_cost(logs: Logs) -> pd.DataFrame:
    """Return the requests that are in the bill."""
    has_cost = logs.table["cost_usd"].notna()
    return logs.table if has_cost.all() else logs.table[has_cost].reset_index(drop=True)


def _days(table: pd.DataFrame) -> pd.Series:
    """Return each request's day in UTC, counted from 1970, or NaN if it has no date."""
    known = table["start_s"].where(table["dated"]).groupby(table["session"].cat.codes)
    return known.ffill().fillna(known.bfill()) // DAY_S


def days_covered(table: pd.DataFrame) -> int:
    """Count the days from the first dated request to the last, both included."""
    times_s = table["start_s"][table["dated"]].dropna()
    return int(times_s.max() // DAY_S - times_s.min() // DAY_S + 1) if len(times_s) else 0


def days_of_pace(logs: Logs) -> int:
    """Count the days that the bill spans, or return 0 if a part of it has no dates to pace."""
    table = with_cost(logs)
    undated_usd = table["cost_usd"][_days(table).isna()].sum()
    return days_covered(table) if undated_usd <= _MOST_UNDATED * table["cost_usd"].sum() else 0


def _sums(places: Array, columns: Mapping[str, Any]) -> dict[str, Array]:
    """Sum each column over the rows that have the same place. Unknown costs count as nothing."""
    values = {name: np.asarray(column) for name, column in columns.items()}
    return {
        name: np.bincount(places, np.nan_to_num(each)).astype(each.dtype)
        for name, each in values.items()
    }


def by_model(logs: Logs) -> pd.DataFrame:
    table = with_cost(logs)
    # A model with no price has no tariff, and so keeps the name that it was logged under.
    known = [*(tariff.model.name for tariff in logs.tariffs), *table["model"].cat.categories]
    logged = len(logs.tariffs) + table["model"].cat.codes.to_numpy(np.int64)
    names = pd.Categorical(known).take(np.where(table["tariff"] < 0, logged, table["tariff"]))
    places, used = pd.factorize(names, sort=True)
    costs = {f"{kind}_usd": usd for kind, usd in costs_by_kind(table, logs.tariffs).items()}
    columns = {name: table[name] for name in ("requests", *TOKEN_COLUMNS)} | costs
    columns |= {name: table[name] for name in ("fee_usd", "cost_usd")}
    sums = pd.DataFrame({"model": list(used), **_sums(places, columns)})
    return sums.sort_values("cost_usd", ascending=False, ignore_index=True)


def _summed(table: pd.DataFrame, key: pd.Series) -> tuple[Array, dict[str, Array]]:
    """Return the values that a key has, and for each its sessions, requests and cost."""
    places, values = pd.factorize(key, sort=True)
    rows = places >= 0
    pairs = table["session"].cat.codes.to_numpy(np.int64) * len(values) + places
    sessions = np.bincount(pd.unique(pairs[rows]) % len(values))
    columns = {name: table[name].to_numpy()[rows] for name in ("requests", "cost_usd")}
    return np.asarray(values), {"sessions": sessions, **_sums(places[rows], columns)}


def by_day(logs: Logs) -> pd.DataFrame:
    table = with_cost(logs)
    days, sums = _summed(table, _days(table))
    return pd.DataFrame({"day": days.astype(np.int64).astype("datetime64[D]").astype(str), **sums})


def by_name(logs: Logs, column: str) -> pd.DataFrame:
    """Sum the bill for each project or each person. The table is empty if the logs name none."""
    table = with_cost(logs)
    names, sums = _summed(table, table[column])
    rows = pd.DataFrame({column: [name or NOT_NAMED for name in names], **sums})
    if not any(names):
        return rows.head(0)
    return rows.sort_values("cost_usd", ascending=False, ignore_index=True)


def table_makers(logs: Logs) -> TableMakers:
    return {
        "by_model": partial(by_model, logs),
        "by_day": partial(by_day, logs),
        "by_project": partial(by_name, logs, "project"),
        "by_person": partial(by_name, logs, "person"),
    }
