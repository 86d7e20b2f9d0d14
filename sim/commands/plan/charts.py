"""The charts of `plan`, which include a fleet at other loads."""

from collections.abc import Callable

import numpy as np
from matplotlib.lines import Line2D

from sim.base.formats import count, usd
from sim.commands.common.charts import cost, fleet
from sim.commands.common.charts.series import cut_note, leading, rows_of, series_of
from sim.commands.common.findings import ComparisonFindings
from sim.commands.plan.findings import REMOTE
from sim.commands.plan.page_overload import collapse_phrase, own_curve
from sim.report.document import Row
from sim.report.style import Canvas, dollars, label_axis
from sim.results.plots import Charts
from sim.results.study import Study


def _against_load(
    study: Study[ComparisonFindings],
    canvas: Canvas,
    claim: str,
    column: str,
    label: str,
    write: Callable[[float | None], str],
) -> None:
    curves, summary = study.table("curves"), study.table("summary")
    note = "Solid: the strategy's own cache. Dotted: a one-hour cache. Hollow: overloaded."
    (axes,) = canvas.start(claim, note + cut_note(summary), 4)
    series = [each for each in series_of(summary, canvas) if len(own_curve(curves, each))]
    for each in series:
        colour = each["style"]["color"]
        for own_cache, curve in rows_of(curves, each).groupby("own_cache"):
            dashes = "-" if own_cache else ":"
            axes.plot(curve["sessions_per_hour"], curve[column], color=colour, linestyle=dashes)
            faces = np.where(curve["stable"], colour, "white")
            axes.scatter(
                curve["sessions_per_hour"], curve[column], 16, faces, edgecolors=colour, zorder=3
            )
    axes.set_ylim(bottom=0)
    axes.set_xlim(left=0)
    label_axis(axes.xaxis, "sessions arriving an hour", count)
    label_axis(axes.yaxis, label, write)
    handles = [Line2D([], [], color=each["style"]["color"]) for each in series]
    canvas.legend(handles, [each["label"] for each in series])


def _no_curve(best: Row, with_no_limits: str) -> str:
    if best["max_sessions_per_hour"] == np.inf:
        return with_no_limits
    return f"With {best['label']}, overload lies beyond {REMOTE} times this load, and is not drawn"


def throughput(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    best = leading(series_of(study.table("summary"), canvas))
    claim = _no_curve(best, "With no limits, every session is served")
    if len(own := own_curve(study.table("collapse"), best)):
        row = own.iloc[0]
        levels = f"levels off at {count(row['best_served_per_hour'])} sessions an hour"
        falls = not np.isnan(row["collapsed_served_per_hour"])
        claim = f"With {best['label']}, throughput {collapse_phrase(row) if falls else levels}"
    _against_load(study, canvas, claim, "served_per_hour", "sessions' worth served an hour", count)


def load_cost(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    best, curves = leading(series_of(study.table("summary"), canvas)), study.table("curves")
    claim = _no_curve(best, "With no limits, load does not change the cost")
    if len(own := own_curve(curves, best)):
        first, last = map(usd, own["cost_mean_usd"].iloc[[0, -1]])
        claim = f"With {best['label']}, overload takes a session from {first} to {last}"
    _against_load(study, canvas, claim, "cost_mean_usd", "mean cost of a session (USD)", dollars)


def charts(study: Study[ComparisonFindings]) -> Charts:
    over_time: Charts = {"limits": fleet.limits, "queue": fleet.queue}
    return over_time | {"throughput": throughput, "load_cost": load_cost, "tokens": cost.by_kind}
