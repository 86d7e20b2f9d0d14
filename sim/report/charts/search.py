"""Charts of a sweep and of a search."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap

from sim.analysis.study import Study
from sim.base.formats import interval_name, percent, usd
from sim.report.charts.style import (
    MOST_SERIES,
    OKABE_ITO,
    Plot,
    dollars,
    label_axis,
    legend_below,
    line_style,
    marker,
    new_plot,
    short,
)
from sim.report.pages.common import has_several_models, row_name, shown_summary
from sim.report.pages.sweep import chosen

_PALE_BLUES = LinearSegmentedColormap.from_list("pale", ["#f4f9fd", "#56B4E9"])  # under black text
_MOST_TICKS = 10
_MOST_LABELLED_CELLS = 8  # along a side


def _ticks(axis: Axis, key: str, values: list[Any]) -> None:
    places = np.unique(np.linspace(0, len(values) - 1, _MOST_TICKS).round().astype(int))
    room = 20 if axis.axis_name == "y" else max(72 // len(places), 8)  # type: ignore[attr-defined]
    axis.set_ticks(
        places, [short(str(values[place]).removeprefix("claude-"), room) for place in places]
    )
    axis.set_label_text(short(key, 60))


def _claim(study: Study) -> str:
    flips = study.facts["flips"]
    if len(flips) == 1:
        (first, second), (low, high) = flips[0]["strategies"], flips[0]["between"]
        return (
            f"{short(second)} takes over from {short(first)} between {short(low)} and {short(high)}"
        )
    return (
        f"The recommendation flips in {len(flips)} places"
        if flips
        else "The recommendation is the same at every point"
    )


def _lines(study: Study, summary: pd.DataFrame, key: str) -> Plot:
    values = list(summary[key].unique())
    bands = interval_name(summary["sessions"].min())
    note = f"Bands: the {bands} of the mean. Rings: the recommendation."
    plot, (axes,) = new_plot(_claim(study), note, 4)
    with_model = has_several_models(summary) and key != "model"
    names = summary.apply(lambda row: row_name(row, with_model), axis=1)
    places = summary[key].map({value: number for number, value in enumerate(values)})
    handles, labels = [], []
    for number, (name, own) in enumerate(list(summary.groupby(names, sort=False))[:MOST_SERIES]):
        style, x = line_style(number), places[own.index].to_numpy(float)
        axes.fill_between(
            x,
            own["cost_ci_low_usd"],
            own["cost_ci_high_usd"],
            color=style["color"],
            alpha=0.13,
            linewidth=0,
        )
        handles += axes.plot(x, own["cost_mean_usd"], marker=marker(number), markersize=4, **style)
        labels.append(short(name))
    best = summary[summary["recommended"]]
    axes.scatter(
        places[best.index], best["cost_mean_usd"], 130, "none", edgecolors="#111111", zorder=3
    )
    axes.set_ylim(bottom=0)
    _ticks(axes.xaxis, key, values)
    label_axis(axes.yaxis, "mean cost of a session (USD)", dollars)
    legend_below(plot, handles, labels)
    return plot


def _heat_map(study: Study, summary: pd.DataFrame, across: str, up: str, note: str) -> Plot:
    columns, rows = list(summary[across].unique()), list(summary[up].unique())
    best = chosen(study).drop_duplicates([across, up]).query("outcome != 'nothing_completes'")
    x, y = best[across].map(columns.index).to_numpy(int), best[up].map(rows.index).to_numpy(int)
    costs = np.full((len(rows), len(columns)), np.nan)
    costs[y, x] = best["cost_mean_usd"]
    plot, (axes,) = new_plot(
        _claim(study),
        f"Each cell: the recommended strategy, or on a tie the baseline, and its cost.{note}",
        4.2,
    )
    image = axes.imshow(costs, cmap=_PALE_BLUES, origin="lower", aspect="auto")
    plot.colorbar(image, label="USD a session")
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
        legend_below(plot, handles, list(map(short, names)))
    axes.grid(False)
    _ticks(axes.xaxis, across, columns)
    _ticks(axes.yaxis, up, rows)
    return plot


def sweep(study: Study) -> Plot:
    summary, (first, *others) = shown_summary(study), study.facts["vary"]
    if not others:
        return _lines(study, summary, first)
    fixed = [
        *others[1:],
        *(["model"] if has_several_models(summary) and "model" not in study.facts["vary"] else []),
    ]
    note = "".join(f" At {key} {summary[key].iloc[0]}." for key in fixed)
    return _heat_map(study, summary, first, others[0], note)


def frontier(study: Study) -> Plot:
    table, answer = study.table("candidates"), study.facts["answers"][0]
    table, best = table[table["model"] == answer["model"]], answer["best"]
    edge = table[table["frontier"]]
    last = edge.iloc[-1]
    claim = (
        f"{usd(best['cost_usd'])} a session retains {percent(best['retained_share'])} of the "
        "history"
    )
    if last["retained_share"] > best["retained_share"] + 0.01:
        claim += f"; retaining {percent(last['retained_share'])} takes {usd(last['cost_mean_usd'])}"
    plot, (axes,) = new_plot(
        claim, f"Strategies on {answer['model']} that finish the most sessions.", 4
    )
    tried = table[table["completed_share"] == best["completed_share"]]
    is_advice = answer["outcome"] == "switch" and not answer["unmet"]
    shape, name = (
        ("*", "best") if is_advice else ("o", "nearest" if answer["unmet"] else "baseline")
    )
    handles = [
        *axes.plot(
            tried["retained_share"], tried["cost_mean_usd"], ".", color="#cccccc", markersize=3
        ),
        *axes.plot(edge["retained_share"], edge["cost_mean_usd"], ".-", color=OKABE_ITO[2]),
        *axes.plot(best["retained_share"], best["cost_usd"], shape, c=OKABE_ITO[5], markersize=12),
    ]
    axes.set(
        xlim=(0, 1.03), ylim=(0, 1.3 * max(edge["cost_mean_usd"].max(), best["cost_usd"]) or 1)
    )
    label_axis(axes.xaxis, "history retained word for word", percent)
    label_axis(axes.yaxis, "mean cost of a session (USD)", dollars)
    legend_below(plot, handles, ["tried", "frontier", name])
    return plot
