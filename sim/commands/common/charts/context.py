"""Charts of the context: across sessions, and inside one."""

from collections.abc import Collection
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.base.formats import count, plural
from sim.commands.common.charts.series import cut_note, rows_of, series_of
from sim.commands.common.findings import ComparisonFindings
from sim.report.style import LEAST_FILLED, Canvas, draw_limit, label_axis, panel_grid, short
from sim.results.study import Study

_LEAST_RUNNING = 0.03  # after this share of sessions is left, percentiles are mostly noise
_MOST_POINTS = 2000
_NEAR_WINDOW = 1.3  # a window within this factor of the highest band is kept in view
_BLOCKS = {
    "prefix": ("prefix", "#bbbbbb"),
    "definitions": ("loaded tools", "#777777"),
    "summary": ("summary", "#D55E00"),
    "user": ("user", "#F0E442"),
    "retrieved": ("retrieved", "#8c6d31"),
    "thinking": ("thinking", "#CC79A7"),
    "text": ("text", "#009E73"),
    "call": ("tool calls", "#E69F00"),
    "result": ("tool results", "#56B4E9"),
    "image": ("images", "#0072B2"),
}


def sample_note(table: pd.DataFrame) -> str:
    held, sessions = table.attrs.get("sessions_held"), table.attrs.get("sessions")
    return f" From the first {held:,} of {sessions:,} sessions." if held != sessions else ""


def _tops(peaks: list[float], windows: Collection[int]) -> list[float]:
    """Choose the top of each panel's scale. Panels share one for as long as they can be read."""
    tops, top = {}, np.inf
    for peak in sorted(peaks, reverse=True):
        if peak < LEAST_FILLED * top:
            top = max([peak, *(size for size in windows if size <= _NEAR_WINDOW * peak)])
        tops[peak] = 1.15 * top
    return [tops[peak] for peak in peaks]


def trajectories(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    summary, table = study.table("summary"), study.table("trajectories")
    series = series_of(summary, canvas)
    windows = {each.model: each.window for each in study.findings.verdicts if each.window}
    table = table[table["sessions"] >= _LEAST_RUNNING * table.attrs["sessions_held"]]
    first, best = series[0], next((each for each in series[1:] if each["recommended"]), None)
    subject = "The p95 session" if first["sessions"] > 1 else "The session"
    claim = (
        f"{subject} peaks at {count(first['peak_context_p95_tokens'])} tokens with {first['label']}"
    )
    if best:
        claim += f", and at {count(best['peak_context_p95_tokens'])} with {best['label']}"
    note = "Line: the median of the sessions still running. Band: their p5 to p95."
    note = note if first["sessions"] > 1 else ""
    rows, columns = (1, 1) if canvas.has_one_panel else panel_grid(len(series))
    curves = [rows_of(table, each) for each in series]
    peaks = [own["context_p95_tokens"].to_numpy(float).max(initial=1) for own in curves]
    tops = _tops(peaks, windows.values())
    is_rescaled = min(tops) < max(tops)
    if is_rescaled:
        note += f" The scales differ. Dotted: the median with {first['label']}."
    note += sample_note(table) + cut_note(summary)
    height_in = max(0.7 + 1.55 * rows, 3.2)
    panels = canvas.start(claim, note.strip(), height_in, (rows, columns), sharex=True)
    if panels[0].get_shared_y_axes().joined(panels[0], panels[-1]) or canvas.has_one_panel:
        tops, is_rescaled = [max(tops)] * len(tops), False
    lines = []
    for axes, each, own, top in zip(cycle(panels), series, curves, tops):
        colour = each["style"]["color"]
        names = ("step", *(f"context_p{rank}_tokens" for rank in (5, 50, 95)))
        steps, low, middle, high = (own[name].to_numpy(float) for name in names)
        alpha = 0.22 if len(panels) >= len(series) else 0.08
        axes.fill_between(steps, low, high, color=colour, alpha=alpha, linewidth=0)
        lines += axes.plot(steps, middle, color=colour, marker="o" if len(own) < 3 else "")
        if is_rescaled and each is not first:
            look = {"color": first["style"]["color"], "linestyle": ":", "linewidth": 1}
            axes.plot(curves[0]["step"], curves[0]["context_p50_tokens"], **look)
        axes.set_ylim(0, top)
        if not canvas.has_one_panel:
            axes.set_title(short(each["label"], 60 // columns))
        if (window := windows.get(each["model"])) and len(lines) <= len(panels):
            draw_limit(axes, window, f"window {count(window)}")
    for place in range(len(series), len(panels)):
        panels[place].set_visible(False)
        panels[place - columns].tick_params(labelbottom=True)
    if canvas.has_one_panel:
        canvas.legend(lines, [each["label"] for each in series])
    _label_panels(canvas, panels)


def _label_panels(canvas: Canvas, panels: list[Axes]) -> None:
    """Label the axes of a lone panel. Several share one pair of labels."""
    across, up = "step", "prompt (tokens)"
    for axes in panels:
        label_axis(axes.xaxis, across if canvas.has_one_panel else "", count, 4, whole=True)
        label_axis(axes.yaxis, up if canvas.has_one_panel else "", count, 4)
    if not canvas.has_one_panel:
        canvas.figure.supxlabel(across, size=10.5)
        canvas.figure.supylabel(up, size=10.5, y=0.45)


def _example(
    study: Study[ComparisonFindings], canvas: Canvas
) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Choose the requests to draw: the recommended strategy's, or else one's that made an edit."""
    table = study.table("example")
    table = table[table["session"] == table["session"].min()]
    edits = table.loc[table["edit"].notna(), ["model", "strategy"]]
    edited = set(edits.itertuples(index=False, name=None))
    chosen = max(
        series_of(study.table("summary"), canvas),
        key=lambda each: ((each["model"], each["strategy"]) in edited, each["recommended"]),
    )
    return rows_of(table, chosen), chosen


def prompt(study: Study[ComparisonFindings], canvas: Canvas) -> None:
    calls, series = _example(study, canvas)
    which = ", at the p90 of length" if series["sessions"] > 1 else ""
    draw_prompt(canvas, calls[calls["kind"] != "keep_alive"], series["label"], which)


def draw_prompt(
    canvas: Canvas, calls: pd.DataFrame, strategy: str, which: str = "", at: int | None = None
) -> None:
    """Draw one session's prompts. `which` says how it was chosen, and `at` marks one request."""
    edited, missed = calls["edit"].notna().to_numpy(), calls["cache_miss"].notna().to_numpy()
    sizes = {kind: calls[f"prompt_{kind}_tokens"].to_numpy() for kind in _BLOCKS}
    sizes = {kind: values for kind, values in sizes.items() if values.any()}
    if not sizes:
        canvas.start("This session was refused before its first request")
        return
    largest = max(sizes, key=lambda kind: sizes[kind].sum())
    share = sizes[largest].sum() / sum(values.sum() for values in sizes.values())
    kind = _BLOCKS[largest][0]
    claim = f"In one session with {strategy}, {share:.0%} of all that is sent is {kind}"
    edits = plural(int(edited.sum()), "edit")
    misses = plural(int(missed.sum()), "cache miss", "cache misses")
    note = f"Session {calls['session'].iloc[0]}{which}: {edits} and {misses}."
    (axes,) = canvas.start(claim, note, 3.9)
    shown = np.unique(np.linspace(0, len(calls) - 1, _MOST_POINTS).astype(int))
    edges, held = np.append(shown, len(calls)) - 0.5, np.append(shown, shown[-1])
    layers = [values[held] for values in sizes.values()]
    colours = [_BLOCKS[kind][1] for kind in sizes]
    handles: list[Any] = axes.stackplot(edges, layers, colors=colours, step="post", linewidth=0)
    labels, context = [_BLOCKS[kind][0] for kind in sizes], calls["context_tokens"].to_numpy()
    for marked, label, shape, height in (
        (edited, "edit", "v", np.full(len(calls), 1.07 * context.max())),
        (missed, "cache miss", "x", context),
    ):
        if marked.any():
            places = np.flatnonzero(marked), height[marked]
            handles.append(axes.scatter(*places, 26, "#111111", marker=shape, linewidths=1.1))
            labels.append(label)
    if at is not None:
        axes.axvline(at, color="#111111", linewidth=1.2)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.12 * context.max()))
    label_axis(axes.xaxis, "request", count, 6, whole=True)
    label_axis(axes.yaxis, "prompt (tokens)", count)
    canvas.legend(handles, labels)
