"""A logged bill by model, day, project and person. These need no simulation."""

from functools import partial

import numpy as np
import pandas as pd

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


def by_model(logs: Logs) -> pd.DataFrame:
    table = with_cost(logs)
    listed = np.array([*(tariff.model.name for tariff in logs.tariffs), ""], object)
    names = np.where(table["tariff"] < 0, table["model"].astype(str), listed[table["tariff"]])
    costs = {f"{kind}_usd": usd for kind, usd in costs_by_kind(table, logs.tariffs).items()}
    rows = table[["requests", *TOKEN_COLUMNS]].assign(**costs, fee_usd=table["fee_usd"])
    sums = (
        rows.assign(cost_usd=table["cost_usd"], model=names).groupby("model", as_index=False).sum()
    )
    return sums.sort_values("cost_usd", ascending=False, ignore_index=True)


def _summed(table: pd.DataFrame, key: pd.Series) -> pd.DataFrame:
    columns = {name: (name, "sum") for name in ("requests", "cost_usd")}
    groups = table.assign(session=table["session"].cat.codes).groupby(key, observed=True)
    return groups.agg(sessions=("session", "nunique"), **columns).reset_index()


def by_day(logs: Logs) -> pd.DataFrame:
    table = with_cost(logs)
    sums = _summed(table, _days(table).rename("day"))
    return sums.assign(day=sums["day"].to_numpy(np.int64).astype("datetime64[D]").astype(str))


def by_name(logs: Logs, column: str) -> pd.DataFrame:
    """Sum the bill for each project or each person. The table is empty if the logs name none."""
    table = with_cost(logs)
    sums = _summed(table, table[column]).astype({column: str})
    sums = sums.head(len(sums) * bool((sums[column] != "").any())).replace(
        {column: {"": NOT_NAMED}}
    )
    return sums.sort_values("cost_usd", ascending=False, ignore_index=True)


def table_makers(logs: Logs) -> TableMakers:
    return {
        "by_model": partial(by_model, logs),
        "by_day": partial(by_day, logs),
        "by_project": partial(by_name, logs, "project"),
        "by_person": partial(by_name, logs, "person"),
    }
