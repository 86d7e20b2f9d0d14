"""The strategies that a chart shows, each with the same label and style in every chart."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from sim.commands.common.pages.basics import has_several_models, row_name
from sim.report.style import MOST_SERIES, Canvas, line_style, short


def series_of(summary: pd.DataFrame, canvas: Canvas) -> list[dict[str, Any]]:
    """The rows to draw, each with its label and the style that it has in every chart."""
    chosen, with_model = canvas.chosen(summary), has_several_models(summary)
    rows = chosen.to_dict("records")
    for number, row in zip(chosen.index, rows, strict=True):
        row.update(number=number, label=short(row_name(row, with_model)), style=line_style(number))
    shown = sorted(rows, key=lambda row: (row["number"] > 0, not row["recommended"]))[:MOST_SERIES]
    return sorted(shown, key=lambda row: row["number"])


def leading(series: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The strategy that a chart's title speaks of: the recommended one, or else the baseline."""
    return next((each for each in series if each["recommended"]), series[0])


def cut_note(summary: pd.DataFrame) -> str:
    note = f" {MOST_SERIES} of {len(summary)} strategies are shown."
    return note if len(summary) > MOST_SERIES else ""


def rows_of(table: pd.DataFrame, series: dict[str, Any]) -> pd.DataFrame:
    return table[(table["model"] == series["model"]) & (table["strategy"] == series["strategy"])]
