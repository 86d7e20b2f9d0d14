"""The sections on a scenario's files: their sizes, and what each tool's definition costs."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import percent, usd
from sim.commands.common.findings import ComparisonFindings
from sim.report.document import Column, Part, Row, Section, Text, table
from sim.results.study import Study

_MOST_TOOLS = 8


def _tokens(row: Row) -> str:
    return f"{'~' if row['estimated'] else ''}{row['tokens']:,}"


def _varying(rows: pd.DataFrame, *names: str) -> dict[str, Column]:
    return {name: name for name in names if rows[name].nunique() > 1}


def _sizes(sizes: pd.DataFrame) -> Section:
    labels = _varying(sizes, "model", "workload") | {"file": "file"}
    parts: list[Part] = [table(sizes, labels | {"tokens": _tokens}, len(labels))]
    if sizes["estimated"].any():
        parts.append(Text("~ marks an estimate.", muted=True))
    return Section("Sizes from files", parts)


def _costs(rows: pd.DataFrame) -> Iterator[Part]:
    column, period = "session_usd", "session"
    if "monthly_usd" in rows:
        column, period = "monthly_usd", "month"
    yield Text(
        f"With {rows['strategy'].iloc[0]} on {rows['model'].iloc[0]}, tool definitions cost "
        f"{usd(rows[column].sum())} a {period}, which is {percent(rows['cost_share'].sum())} of "
        "the bill."
    )
    labels = _varying(rows, "workload") | {"tool": "tool"}
    figures: dict[str, Column] = {
        "tokens": _tokens,
        f"cost a {period}": (column, usd),
        "share of the bill": ("cost_share", percent),
    }
    yield table(rows.nlargest(_MOST_TOOLS, column), labels | figures, len(labels))
    if len(rows) > _MOST_TOOLS:
        note = f"These are the {_MOST_TOOLS} that cost most, of {len(rows):,}."
        yield Text(f"{note} The table tool_costs has them all, for every strategy.", muted=True)


def files_and_tools(study: Study[ComparisonFindings]) -> Iterator[Section]:
    if "file_sizes" in study.table_makers():
        yield _sizes(study.table("file_sizes"))
    if "tool_costs" in study.table_makers():
        costs, summary = study.table("tool_costs"), study.table("summary")
        parts: list[Part] = []
        for verdict in study.findings.verdicts:  # the baseline is what its user runs today
            labels = summary.iloc[verdict.baseline_row][["model", "strategy"]]
            rows = costs[(costs[labels.index] == labels).all(axis=1)]
            if len(rows):
                parts += _costs(rows)
        yield Section("What each tool's definition costs", parts)
