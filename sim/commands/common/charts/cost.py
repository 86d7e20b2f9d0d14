"""Charts of cost: over a session, by kind of token, and against what is retained."""

import numpy as np
import pandas as pd

from sim.base.formats import count, interval_name, percent, usd
from sim.commands.common.charts.context import sample_note
from sim.commands.common.charts.series import cut_note, leading, rows_of, series_of
from sim.commands.common.pages.basics import KINDS, shown_summary
from sim.report.style import Canvas, dollars, label_axis, marker, stacked_bars
from sim.results.findings import Findings
from sim.results.study import Study

KIND_COLOURS = ("#999999", "#56B4E9", "#E69F00", "#D55E00", "#009E73", "#CC79A7", "#F0E442")


def _unfinished_note(summary: pd.DataFrame) -> str:
    return " Sessions that end early stop paying." if (summary["completed_share"] < 1).any() else ""


def cumulative(study: Study[Findings], canvas: Canvas) -> None:
    summary, table = study.table("summary"), study.table("trajectories")
    series = series_of(summary, canvas)
    curves = [(rows_of(table, each), each) for each in series]
    curves = [(own, each) for own, each in curves if len(own)]
    ends = [(own["cumulative_cost_usd"].iloc[-1], each) for own, each in curves]
    ends.sort(key=lambda end: end[0])
    extremes = [ends[0], ends[-1]] if len(ends) > 1 else ends
    claim = "A session's requests cost " + ", and ".join(
        f"{usd(end)} with {each['label']}" for end, each in extremes
    )
    claim = claim if ends else "Every session was refused before its first request"
    note = "The mean over all sessions, ended or not." if series[0]["sessions"] > 1 else ""
    if "unlogged_mean_usd" in summary and summary["unlogged_mean_usd"].any():
        note += " Our estimate of what the logs omit is left out."
    note += _unfinished_note(summary) + sample_note(table) + cut_note(summary)
    (axes,) = canvas.start(claim, note, max(3.4, 0.3 * len(series)))
    for own, each in curves:
        dots = "o" if len(own) < 3 else ""
        axes.plot(own["step"], own["cumulative_cost_usd"], marker=dots, **each["style"])
    top = 1.05 * max([end for end, _ in ends], default=0) or 1
    gaps = np.arange(len(ends)) * 0.062 * top  # names are pushed apart, and kept under the top
    heights = np.maximum.accumulate(np.array([end for end, _ in ends]) - gaps)
    heights = np.minimum(heights, top - gaps.max(initial=0)) + gaps
    for height, (_, each) in zip(heights, ends, strict=True):
        look = {"va": "center", "size": 9.5, "color": each["style"]["color"]}
        axes.text(1.01, height / top, each["label"], transform=axes.transAxes, **look)
    axes.set_ylim(0, top)
    axes.margins(x=0.01)
    label_axis(axes.xaxis, "step", count, whole=True)
    label_axis(axes.yaxis, "cost so far (USD)", dollars)


def by_kind(study: Study[Findings], canvas: Canvas) -> None:
    summary = shown_summary(study)
    series = series_of(summary, canvas)
    parts = {
        title: np.array([each.get(f"{kind}_mean_usd", 0) for each in series])
        for kind, title in (KINDS | {"unlogged": "not logged (estimated)"}).items()
    }
    largest, total = max(parts, key=lambda title: parts[title][0]), series[0]["cost_mean_usd"]
    share = percent(parts[largest][0] / (total or 1))
    claim = f"With {series[0]['label']}, {share} of the cost is {largest}"
    note = _unfinished_note(summary) + cut_note(summary)
    (axes,) = canvas.start(claim, note.strip(), 1.25 + 0.33 * len(series))
    stacked_bars(canvas, axes, [each["label"] for each in series], parts, KIND_COLOURS)
    label_axis(axes.xaxis, "mean cost of a session (USD)", dollars)


def tradeoff(study: Study[Findings], canvas: Canvas) -> None:
    summary = shown_summary(study)
    series = series_of(summary, canvas)
    best = leading(series)
    retained, cost = percent(best["retained_share"]), usd(best["cost_mean_usd"])
    claim = f"{best['label']} retains {retained} of the history for {cost} a session"
    note = (
        f"Lower and further right is better. Bars: the {interval_name(best['sessions'])} of the "
        "mean, from sampling noise. Hollow: set aside."
    )
    (axes,) = canvas.start(claim, note + cut_note(summary), 3.5 + 0.07 * len(series))
    handles = []
    for each in series:
        colour, place = each["style"]["color"], each["retained_share"]
        hollow = bool(each["set_aside"])
        interval = [each["cost_ci_low_usd"], each["cost_ci_high_usd"]]
        axes.plot([place] * 2, interval, color=colour, linewidth=1)
        face = "white" if hollow else colour
        look = {"color": colour, "markerfacecolor": face, "markersize": 8}
        handles += axes.plot(place, each["cost_mean_usd"], marker(each["number"]), **look)
    axes.set_xlim(0, 1.04)
    axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
    label_axis(axes.xaxis, "history retained word for word", percent)
    label_axis(axes.yaxis, "mean cost of a session (USD)", dollars)
    canvas.legend(handles, [each["label"] for each in series])
