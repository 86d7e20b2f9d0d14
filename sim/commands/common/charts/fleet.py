"""Charts of a fleet: its use of the limits, and its queue, over time."""

from math import ceil
from typing import Any

from matplotlib.axes import Axes

from sim.base.formats import count, duration, percent
from sim.commands.common.charts.series import cut_note, leading, rows_of, series_of
from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.pages.fleet import limits_in
from sim.report.style import LEAST_FILLED, Canvas, draw_limit, label_axis
from sim.results.study import Study

_MOST_POINTS = 240


def _over_time(
    study: Study[ComparisonFindings], canvas: Canvas, panels: list[Axes], columns: list[str]
) -> None:
    timeline, series = study.table("timeline"), series_of(study.table("summary"), canvas)
    minutes = timeline["minute"].max() + 1
    width = ceil(minutes / _MOST_POINTS)
    unit, units = (60, "hours") if minutes > 120 else (1, "minutes")
    for axes, column in zip(panels, columns, strict=True):
        handles = []
        for each in series:
            own = rows_of(timeline, each)
            points = own.groupby(own["minute"] // width)[["minute", column]].mean()
            look = {"linewidth": 1.1, "marker": "o" if len(own) < 3 else "", **each["style"]}
            handles += axes.plot(points["minute"] / unit, points[column], **look)
        axes.set_ylim(bottom=0)
    averaged = f", in means of {width} minutes" if width > 1 else ""
    label_axis(panels[-1].xaxis, f"{units} into the first replication{averaged}", count, 8)
    canvas.legend(handles, [each["label"] for each in series])


def _recommended(study: Study[ComparisonFindings], canvas: Canvas) -> dict[str, Any]:
    return leading(series_of(study.table("summary"), canvas))


def limits(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    best, timeline = _recommended(study, canvas), study.table("timeline")
    names = limits_in(study.table("summary"))
    limited = [timeline[f"{name}_use_share"].count() > 0 for name in names]
    tightest = max(names, key=lambda name: best[f"{name}_use_share"])
    peak, kind = ("peak_itpm", "input tokens") if "itpm" in names else ("peak_tpm", "tokens")
    claim = f"{best['label']} peaks at {count(best[peak])} counted {kind} a minute"
    note = cut_note(study.table("summary"))
    if any(limited):
        note = "Each strategy is shown against the limits that it runs under." + note
        use = percent(best[f"{tightest}_use_share"])
        claim = f"On average, {best['label']} needs {use} of its {tightest.upper()} limit"
    if best.get("peak_reserved_tokens"):
        note += " The lines include reservations that are later refunded; the average does not."
    height = 1.6 + 1.2 * len(names)
    panels = canvas.start(claim, note.strip(), height, (len(names), 1), sharex=True)
    pairs = zip(names, limited, strict=True)
    shown = [(name, has) for name, has in pairs if len(panels) > 1 or name == tightest]
    _over_time(study, canvas, panels, [f"{name}_use_share" if has else name for name, has in shown])
    for axes, (name, has_limit) in zip(panels, shown, strict=True):
        label = f"{name.upper()} used" if has_limit else name.upper()
        label_axis(axes.yaxis, label, percent if has_limit else count, 3)
        if has_limit:
            highest = axes.dataLim.ymax
            axes.set_ylim(top=1.25 * (highest if 0 < highest < LEAST_FILLED else max(highest, 1)))
            draw_limit(axes, 1, "limit 100%")


def queue(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    best = _recommended(study, canvas)
    if not best["stable"]:
        waits = "waits keep growing"
    elif best["queue_mean_s"] == 0:
        waits = "no request waits"
    else:
        waits = f"requests wait {duration(best['queue_mean_s'])} on average"
    claim = (
        f"With {best['label']}, {count(best['in_flight_mean'])} sessions are in flight, and {waits}"
    )
    note = cut_note(study.table("summary")).strip()
    panels = canvas.start(claim, note, 4.2, (2, 1), sharex=True)
    _over_time(study, canvas, panels, ["queue_mean_s", "in_flight"][: len(panels)])
    for axes, label in zip(panels, ("mean wait (s)", "sessions in flight"), strict=False):
        axes.set_ylim(top=max(1.1 * axes.get_ylim()[1], 1))
        label_axis(axes.yaxis, label, count, 3)
