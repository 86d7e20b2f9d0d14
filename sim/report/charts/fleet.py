"""Charts of a fleet: over time, and against load."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from sim.analysis.study import Study
from sim.base.formats import count, duration, percent, usd
from sim.models.tiers import RATE_LIMITS
from sim.report.charts.style import (
    LIMIT,
    Plot,
    cut_note,
    dollars,
    label_axis,
    leading,
    legend_below,
    new_plot,
    rows_of,
    series_of,
)
from sim.report.pages.plan import collapse_phrase

_MOST_POINTS = 240


def _over_time(study: Study, plot: Plot, panels: list[Axes], columns: list[str]) -> None:
    timeline, series = study.table("timeline"), series_of(study.table("summary"))
    minutes = timeline["minute"].max() + 1
    width, unit = -(-minutes // _MOST_POINTS), 60 if minutes > 120 else 1
    for axes, column in zip(panels, columns, strict=True):
        handles = []
        for each in series:
            own = rows_of(timeline, each)
            points = own.groupby(own["minute"] // width)[["minute", column]].mean()
            handles += axes.plot(
                points["minute"] / unit,
                points[column],
                linewidth=1.1,
                marker="o" if len(own) < 3 else "",
                **each["style"],
            )
        axes.set_ylim(bottom=0)
    averaged = f", in means of {width} minutes" if width > 1 else ""
    label_axis(
        panels[-1].xaxis,
        f"{'hours' if unit == 60 else 'minutes'} into the first replication{averaged}",
        count,
        8,
    )
    legend_below(plot, handles, [each["label"] for each in series])


def _recommended(study: Study) -> dict[str, Any]:
    return leading(series_of(study.table("summary")))


def limits(study: Study) -> Plot:
    best, timeline = _recommended(study), study.table("timeline")
    limited = [timeline[f"{name}_use_share"].notna().any() for name in RATE_LIMITS]
    tightest = max(RATE_LIMITS, key=lambda name: best[f"{name}_use_share"])
    claim = f"{best['label']} peaks at {count(best['peak_itpm'])} counted input tokens a minute"
    if any(limited):
        claim = (
            f"On average, {best['label']} needs {percent(best[f'{tightest}_use_share'])} of its "
            f"{tightest.upper()} limit"
        )
    note = (
        "Each strategy is shown against the limits that it runs under." if any(limited) else ""
    ) + cut_note(study.table("summary"))
    plot, panels = new_plot(claim, note, 5.2, (3, 1), sharex=True)
    _over_time(
        study,
        plot,
        panels,
        [
            name + ("_use_share" if has else "")
            for name, has in zip(RATE_LIMITS, limited, strict=True)
        ],
    )
    for axes, name, has_limit in zip(panels, RATE_LIMITS, limited, strict=True):
        label_axis(
            axes.yaxis,
            name.upper() + (" used" if has_limit else ""),
            percent if has_limit else count,
            3,
        )
        if has_limit:
            axes.axhline(1, **LIMIT)
            axes.set_ylim(top=max(axes.get_ylim()[1], 1.1))
    return plot


def queue(study: Study) -> Plot:
    best = _recommended(study)
    waits = (
        f"calls wait {duration(best['queue_mean_s'])} on average"
        if best["stable"]
        else "waits keep growing"
    )
    if best["queue_mean_s"] == 0:
        waits = "no call waits"
    claim = (
        f"With {best['label']}, {count(best['in_flight_mean'])} sessions are in flight, and {waits}"
    )
    plot, (above, below) = new_plot(
        claim, cut_note(study.table("summary")).strip(), 4.2, (2, 1), sharex=True
    )
    _over_time(study, plot, [above, below], ["queue_mean_s", "in_flight"])
    above.set_ylim(top=max(above.get_ylim()[1], 1))
    below.set_ylim(top=1.1 * below.get_ylim()[1])
    label_axis(above.yaxis, "mean wait (s)", count, 3)
    label_axis(below.yaxis, "sessions in flight", count, 3)
    return plot


def _against_load(
    study: Study, claim: str, column: str, label: str, write: Callable[[float | None], str]
) -> Plot:
    curves, summary = study.table("curves"), study.table("summary")
    note = (
        "Solid: the strategy's own cache. Dotted: a one-hour cache. Hollow: overloaded, so a "
        "backlog grows."
    )
    plot, (axes,) = new_plot(claim, note + cut_note(summary), 4)
    series = series_of(summary) if len(curves) else []
    for each in series:
        colour = each["style"]["color"]
        for own_cache, curve in rows_of(curves, each).groupby("own_cache"):
            axes.plot(
                curve["sessions_per_hour"],
                curve[column],
                color=colour,
                linestyle="-" if own_cache else ":",
            )
            faces = np.where(curve["stable"], colour, "white")
            axes.scatter(
                curve["sessions_per_hour"], curve[column], 16, faces, edgecolors=colour, zorder=3
            )
    axes.set_ylim(bottom=0)
    axes.set_xlim(left=0)
    label_axis(axes.xaxis, "sessions arriving an hour", count)
    label_axis(axes.yaxis, label, write)
    handles = [Line2D([], [], color=each["style"]["color"]) for each in series]
    legend_below(plot, handles, [each["label"] for each in series])
    return plot


def throughput(study: Study) -> Plot:
    best, collapse = _recommended(study), study.table("collapse")
    own = rows_of(collapse, best).query("own_cache") if len(collapse) else collapse
    claim = "With no limits, every session is served"
    if len(own):
        row = own.iloc[0]
        levels = f"levels off at {count(row['best_served_per_hour'])} sessions an hour"
        falls = row["collapsed_served_per_hour"] >= 0
        claim = f"With {best['label']}, throughput {collapse_phrase(row) if falls else levels}"
    return _against_load(study, claim, "served_per_hour", "sessions' worth served an hour", count)


def load_cost(study: Study) -> Plot:
    best, curves = _recommended(study), study.table("curves")
    claim = "With no limits, load does not change the cost"
    if len(curves) and len(costs := rows_of(curves, best).query("own_cache")["cost_mean_usd"]):
        claim = (
            f"With {best['label']}, overload takes a session from {usd(costs.iloc[0])} to "
            f"{usd(costs.iloc[-1])}"
        )
    return _against_load(study, claim, "cost_mean_usd", "mean cost of a session (USD)", dollars)
