"""The charts of `compare`."""

import numpy as np
import pandas as pd

from sim.base.formats import percent, signed, usd
from sim.commands.compare import guard
from sim.commands.compare.findings import CompareFindings
from sim.commands.compare.wording import claim, hides_a_loss
from sim.report.style import MOST_SERIES, OKABE_ITO, Canvas, dollars, label_axis, name_rows, short
from sim.results.plots import Charts
from sim.results.study import Study

_BEFORE, _AFTER, _WORSE, _BETTER = "#999999", OKABE_ITO[2], OKABE_ITO[5], OKABE_ITO[3]


def _lead(study: Study[CompareFindings], rows: pd.DataFrame) -> int:
    """The row that the page explains, or else the first that the user asked for."""
    return study.findings.lead_row if study.findings.lead_row in rows.index else rows.index[0]


def _claim(summary: pd.DataFrame, number: int) -> str:
    row = summary.iloc[number].to_dict()
    name = guard.pair_name(row, summary)
    if row["only"]:
        return f"{name} is only there {row['only']} the change"
    return f"With {name}, {claim(row)}"


def _bar_label(cost_usd: float, completed_share: float) -> str:
    if completed_share < 1:
        return f"{usd(cost_usd)} ({percent(completed_share)} complete)"
    return usd(cost_usd)


def change(study: Study[CompareFindings], canvas: Canvas) -> None:
    summary = study.table("summary")
    chosen = canvas.chosen(summary)
    rows = chosen.head(2 * MOST_SERIES).to_dict("records")
    period, column = ("month", "monthly_usd") if study.findings.fleet else ("session", "usd")
    note = "At the mean cost of the sessions that complete on both sides."
    if len(rows) < len(chosen):
        note += f" The first {len(rows)} of {len(chosen)} are shown."
    (axes,) = canvas.start(_claim(summary, _lead(study, chosen)), note, 1.1 + 0.5 * len(rows))
    handles = []
    for side, shift, colour in (("before", -0.2, _BEFORE), ("after", 0.2, _AFTER)):
        costs = np.nan_to_num([row[f"{side}_{column}"] for row in rows])
        handles.append(axes.barh(np.arange(len(rows)) + shift, costs, 0.38, color=colour))
        labels = [
            _bar_label(row[f"{side}_{column}"], row[f"{side}_completed_share"]) for row in rows
        ]
        axes.bar_label(handles[-1], labels, padding=4, size=9)
    name_rows(axes, [short(guard.pair_name(row, summary), 40) for row in rows])
    axes.margins(x=0.3)
    axes.set_xlim(left=0)
    label_axis(axes.xaxis, f"cost of a {period} (USD)", dollars)
    canvas.legend(handles, ["before", "after"])


def causes(study: Study[CompareFindings], canvas: Canvas) -> None:
    summary, parts = study.table("summary"), study.table("attribution")
    lead = _lead(study, canvas.chosen(summary))
    own = parts[parts["row"] == lead].head(2 * MOST_SERIES)
    period = "month" if study.findings.fleet else "session"
    column = "monthly_change_usd" if study.findings.fleet else "change_usd"
    label = f"change in the cost of a {period} (USD)"
    loses = hides_a_loss(summary.iloc[lead].to_dict())
    write, ticks, harm = (percent, percent, -1) if loses else (usd, dollars, 1)
    if loses:
        column, label = "completed_change_share", "change in the share of sessions that complete"
    values, note = own[column].fillna(0), "Each bar is the part that one difference causes."
    (axes,) = canvas.start(_claim(summary, lead), note, 1 + 0.36 * len(own))
    colours = [_WORSE if value * harm > 0 else _BETTER for value in values]
    bars = axes.barh(range(len(own)), values, 0.7, color=colours)
    axes.bar_label(bars, list(map(signed(write), values)), padding=4, size=9.5)
    axes.axvline(0, color=OKABE_ITO[0], linewidth=1)
    name_rows(axes, [short(part["file"] or part["key"], 40) for part in own.to_dict("records")])
    axes.use_sticky_edges = False
    axes.margins(x=0.22)
    label_axis(axes.xaxis, label, ticks)


def charts(study: Study[CompareFindings]) -> Charts:
    return {"change": change, "causes": causes}
