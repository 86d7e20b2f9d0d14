"""Charts of the context: across sessions, and inside one."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from sim.analysis.study import Study
from sim.base.formats import count, plural
from sim.kernel.records import BLOCK_KINDS
from sim.report.charts.style import (
    LIMIT,
    Plot,
    cut_note,
    label_axis,
    legend_below,
    new_plot,
    panel_grid,
    rows_of,
    series_of,
    short,
)

_LEAST_RUNNING = 0.03  # past the step that this share of sessions reaches, percentiles are noise
_MOST_POINTS = 2000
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


def _draw_window(axes: Axes, window: int, top: float) -> None:
    if window <= top:
        axes.axhline(window, **LIMIT)
    place = (0.02, window / top - 0.03) if window <= top else (0.02, 0.99)
    text = f"window {count(window)}" + (" ↑" if window > top else "")
    axes.text(*place, text, transform=axes.transAxes, va="top", size=8.5, color=LIMIT["color"])


def trajectories(study: Study) -> Plot:
    summary, table = study.table("summary"), study.table("trajectories")
    series = series_of(summary)
    windows = {each["model"]: each["window"] for each in study.facts["verdicts"] if each["window"]}
    table = table[table["sessions"] >= _LEAST_RUNNING * table.attrs["sessions_held"]]
    first, best = series[0], next((each for each in series[1:] if each["recommended"]), None)
    subject = "The p95 session" if first["sessions"] > 1 else "The session"
    claim = (
        f"{subject} peaks at {count(first['peak_context_p95_tokens'])} tokens with {first['label']}"
    )
    claim += (
        f", and at {count(best['peak_context_p95_tokens'])} with {best['label']}" if best else ""
    )
    note = (
        "Line: the median of the sessions still running. Band: their p5 to p95."
        if first["sessions"] > 1
        else ""
    )
    rows, columns = panel_grid(len(series))
    plot, panels = new_plot(
        claim,
        note + sample_note(table) + cut_note(summary),
        max(0.7 + 1.55 * rows, 3.2),
        (rows, columns),
        sharex=True,
        sharey=True,
    )
    highest = max(table["context_p95_tokens"].to_numpy().max(initial=0), 1)
    top = 1.08 * max([highest, *(window for window in windows.values() if window <= 2.5 * highest)])
    for axes, each in zip(panels, series, strict=False):
        own, colour = rows_of(table, each), each["style"]["color"]
        steps, low, middle, high = (
            own[name].to_numpy(float)
            for name in ("step", *(f"context_p{p}_tokens" for p in (5, 50, 95)))
        )
        axes.fill_between(steps, low, high, color=colour, alpha=0.22, linewidth=0)
        axes.plot(steps, middle, color=colour, marker="o" if len(own) < 3 else "")
        axes.set_title(short(each["label"], 66 // columns))
        if each["model"] in windows:
            _draw_window(axes, windows[each["model"]], top)
    for place in range(len(series), len(panels)):
        panels[place].set_visible(False)
        panels[place - columns].tick_params(labelbottom=True)
    panels[0].set_ylim(0, top)
    label_axis(panels[0].xaxis, "", count, 4, whole=True)
    label_axis(panels[0].yaxis, "", count, 4)
    plot.supxlabel("step", size=10.5)
    plot.supylabel("prompt (tokens)", size=10.5, y=0.45)
    return plot


def _example(study: Study) -> tuple[pd.DataFrame, dict[str, Any]]:
    """The recommended strategy's calls, or if it made no edit, those of one that did."""
    table = study.table("example")
    table = table[table["session"] == table["session"].min()]
    choices = [(rows_of(table, each), each) for each in series_of(study.table("summary"))]
    return max(
        choices, key=lambda choice: (choice[0]["edit"].notna().any(), choice[1]["recommended"])
    )


def prompt(study: Study) -> Plot:
    calls, series = _example(study)
    calls = calls[calls["kind"] != "keep_alive"]
    edited, missed = calls["edit"].notna().to_numpy(), calls["cache_miss"].notna().to_numpy()
    sizes = {kind: calls[f"prompt_{kind}_tokens"].to_numpy() for kind in BLOCK_KINDS}
    sizes = {kind: values for kind, values in sizes.items() if values.any()}
    if not sizes:
        return new_plot("This session was refused before its first call")[0]
    largest = max(sizes, key=lambda kind: sizes[kind].sum())
    share = sizes[largest].sum() / sum(values.sum() for values in sizes.values())
    which = ", at the p90 of length" if series["sessions"] > 1 else ""
    plot, (axes,) = new_plot(
        (
            f"In one session with {series['label']}, {share:.0%} of all that is sent is "
            f"{_BLOCKS[largest][0]}"
        ),
        f"Session {calls['session'].iloc[0]}{which}: {plural(int(edited.sum()), 'edit')} and "
        f"{plural(int(missed.sum()), 'cache miss', 'cache misses')}.",
        3.9,
    )
    shown = np.unique(np.linspace(0, len(calls) - 1, _MOST_POINTS).astype(int))
    edges, held = np.append(shown, len(calls)) - 0.5, np.append(shown, shown[-1])
    layers, colours = (
        [values[held] for values in sizes.values()],
        [_BLOCKS[kind][1] for kind in sizes],
    )
    handles: list[Any] = axes.stackplot(edges, layers, colors=colours, step="post", linewidth=0)
    labels, context = [_BLOCKS[kind][0] for kind in sizes], calls["context_tokens"].to_numpy()
    for marked, label, shape, height in (
        (edited, "edit", "v", np.full(len(calls), 1.07 * context.max())),
        (missed, "cache miss", "x", context),
    ):
        if marked.any():
            handles.append(
                axes.scatter(
                    np.flatnonzero(marked),
                    height[marked],
                    26,
                    "#111111",
                    marker=shape,
                    linewidths=1.1,
                )
            )
            labels.append(label)
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, 1.12 * context.max()))
    label_axis(axes.xaxis, "call", count, 6, whole=True)
    label_axis(axes.yaxis, "prompt (tokens)", count)
    legend_below(plot, handles, labels)
    return plot
