"""The section of a plan about loads that its limits cannot carry."""

import pandas as pd

from sim.base.formats import count, series, times
from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.pages import basics
from sim.report.document import Chart, Items, Row, Section, Text
from sim.results.study import Study

_FAR = 3  # times the planned load; trouble beyond that gets only a line


def collapse_phrase(row: Row) -> str:
    safe, sure = (count(row[f"{name}_per_hour"]) for name in ("safe", "collapse"))
    if pd.isna(row["collapse_per_hour"]):
        return f"may collapse above {safe} sessions an hour"
    if pd.isna(row["safe_per_hour"]):
        return f"collapses by {sure} sessions an hour"
    return f"collapses somewhere between {safe} and {sure} sessions an hour"


def _collapse(row: Row, with_model: bool) -> str:
    name = f"{basics.row_name(row, with_model)}, {row['cache']} cache"
    tried = f"up to {count(row['highest_tried_per_hour'])} sessions an hour"
    if pd.isna(row["collapsed_served_per_hour"]):
        start = row["expiring_per_hour"]
        expiring = f"waits expire caches from {count(start)} an hour, but " if start > 0 else ""
        return f"{name}: {expiring}no collapse was seen {tried}."
    return (
        f"{name}: {collapse_phrase(row)}. Waits expire caches, and throughput falls from "
        f"{count(row['best_served_per_hour'])} to as little as "
        f"{count(row['collapsed_served_per_hour'])}."
    )


def own_curve(table: pd.DataFrame, row: Row) -> pd.DataFrame:
    """A strategy's rows with its own cache, in the table of curves or of collapses."""
    if not len(table):
        return table
    is_its = (table["model"] == row["model"]) & (table["strategy"] == row["strategy"])
    return table[is_its & table["own_cache"]]


def _calm_per_hour(curves: pd.DataFrame, row: Row) -> float:
    """The highest load up to which a strategy, with its own cache, was always stable."""
    own = own_curve(curves, row)
    if not len(own):  # its limits are too far off to have a curve
        return float(row["max_sessions_per_hour"])
    return float(own["sessions_per_hour"][own["stable"].cummin()].to_numpy().max(initial=0))


def past_the_limits(study: Study[ComparisonFindings]) -> Section:
    findings, summary = study.findings, study.table("summary")
    title, with_model = "What happens past the limits", basics.has_several_models(summary)
    rows = study.table("collapse").to_dict("records")
    advised = [summary.iloc[each.row] for each in findings.verdicts]
    calm = min(_calm_per_hour(study.table("curves"), row) for row in advised)
    if calm == float("inf") or not findings.fleet:
        return Section(title)
    if (planned := findings.fleet.arrivals["per_hour"]) and calm >= _FAR * planned:
        names = series([basics.row_name(row, with_model) for row in advised])
        text = (
            f"With {names}, throughput does not collapse up to {count(calm)} sessions an hour, "
            f"which is {times(calm / planned)} this load."
        )
        # Other strategies may be much nearer to theirs. With no safe load, the figure is NaN.
        near = [
            _collapse(row, with_model)
            for row in rows
            if pd.notna(row["collapsed_served_per_hour"])
            and not row["safe_per_hour"] >= _FAR * planned
        ]
        return Section(title, [Items([text, *near])]) if near else Section("", [Text(text)])
    collapses = Items([_collapse(row, with_model) for row in rows])
    return Section(title, [collapses, Chart("throughput"), Chart("load_cost")])
