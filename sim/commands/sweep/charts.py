"""The chart of `sweep`."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap

from sim.base.arrays import even_places
from sim.base.formats import interval_name, usd
from sim.commands.common.pages.basics import has_several_models, row_name, shown_summary
from sim.commands.sweep.findings import SweepFindings
from sim.commands.sweep.page import chosen, names_model
from sim.report.style import MOST_SERIES, Canvas, dollars, label_axis, line_style, marker, short
from sim.results.plots import Charts
from sim.results.study import Study

_PALE_BLUES = LinearSegmentedColormap.from_list("pale", ["#f4f9fd", "#56B4E9"])  # under black text
_MOST_TICKS = 10
_MOST_LABELLED_CELLS = 8  # along a side


def _ticks(axis: Axis, key: str, values: list[Any]) -> None:
    places = even_places(len(values), _MOST_TICKS)
    room = 20 if axis.axis_name == "y" else max(72 // len(places), 8)  # type: ignore[attr-defined]
    axis.set_ticks(
        places, [short(str(values[place]).removeprefix("claude-"), room) for place in places]
    )
    axis.set_label_text(short(key, 60))


def _claim(study: Study[SweepFindings]) -> str:
    flips = study.findings.flips
    if len(flips) == 1:
        (first, second), (low, high) = flips[0].strategies, flips[0].between
        return (
            f"{short(second)} takes over from {short(first)} between {short(low)} and {short(high)}"
        )
    if flips:
        return f"The recommendation changes in {len(flips)} places"
    if all(each.outcome == "nothing_completes" for each in study.findings.verdicts):
        return "No strategy completes a session at any point"
    return "The recommendation is the same at every point"


def _lines(study: Study[SweepFindings], canvas: Canvas, summary: pd.DataFrame, key: str) -> None:
    values = list(summary[key].unique())
    summary = canvas.chosen(summary)
    bands = interval_name(summary["sessions"].min())
    note = f"Bands: the {bands} of the mean, from sampling noise. Rings: the recommendation."
    (axes,) = canvas.start(_claim(study), note, 4)
    with_model = has_several_models(summary) and key != "model"
    names = summary.apply(lambda row: row_name(row, with_model), axis=1)
    places = summary[key].map({value: number for number, value in enumerate(values)})
    handles, labels = [], []
    for number, (name, own) in enumerate(list(summary.groupby(names, sort=False))[:MOST_SERIES]):
        style, x = line_style(number), places[own.index].to_numpy(float)
        low, high = own["cost_ci_low_usd"], own["cost_ci_high_usd"]
        axes.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
        handles += axes.plot(x, own["cost_mean_usd"], marker=marker(number), markersize=4, **style)
        labels.append(short(name))
    best = summary[summary["recommended"]]
    axes.scatter(
        places[best.index], best["cost_mean_usd"], 130, "none", edgecolors="#111111", zorder=3
    )
    axes.set_ylim(bottom=0)
    _ticks(axes.xaxis, key, values)
    label_axis(axes.yaxis, "mean cost of a session (USD)", dollars)
    canvas.legend(handles, labels)


def _heat_map(
    study: Study[SweepFindings],
    canvas: Canvas,
    summary: pd.DataFrame,
    across: str,
    up: str,
    note: str,
) -> None:
    columns, rows = list(summary[across].unique()), list(summary[up].unique())
    asked_for = canvas.chosen(summary)
    best = chosen(study).query("outcome != 'nothing_completes'")
    if len(asked_for) < len(summary):
        best = asked_for.sort_values("cost_mean_usd")
        what = "the cheapest of the strategies asked for"
    else:
        what = "the recommended strategy, or on a tie the baseline"
    best = best.drop_duplicates([across, up])
    x, y = best[across].map(columns.index).to_numpy(int), best[up].map(rows.index).to_numpy(int)
    costs = np.full((len(rows), len(columns)), np.nan)
    costs[y, x] = best["cost_mean_usd"]
    (axes,) = canvas.start(_claim(study), f"Each cell: {what}, and its cost.{note}", 4.2)
    image = axes.imshow(costs, cmap=_PALE_BLUES, origin="lower", aspect="auto")
    canvas.figure.colorbar(image, ax=axes, label="USD a session")
    if max(costs.shape) <= _MOST_LABELLED_CELLS:
        for column, row, name in zip(x, y, best["strategy"], strict=True):
            text = f"{short(name, 60 // len(columns))}\n{usd(costs[row, column])}"
            axes.text(column, row, text, ha="center", va="center", size=9)
    else:
        names = list(best["strategy"].unique())[:MOST_SERIES]
        picks = [(best["strategy"] == name).to_numpy() for name in names]
        handles = [
            axes.scatter(x[c], y[c], 14, line_style(n)["color"], marker=marker(n))
            for n, c in enumerate(picks)
        ]
        canvas.legend(handles, list(map(short, names)))
    axes.grid(False)
    _ticks(axes.xaxis, across, columns)
    _ticks(axes.yaxis, up, rows)


def sweep(study: Study[SweepFindings], canvas: Canvas) -> None:
    summary, (first, *others) = shown_summary(study), study.findings.vary
    if not others:
        _lines(study, canvas, summary, first)
        return
    fixed = [*others[1:], *(["model"] if names_model(study) else [])]
    note = "".join(f" At {key} {summary[key].iloc[0]}." for key in fixed)
    _heat_map(study, canvas, summary, first, others[0], note)


def charts(study: Study[SweepFindings]) -> Charts:
    return {"sweep": sweep}
