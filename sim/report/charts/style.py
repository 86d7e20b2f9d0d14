"""The look that all charts share."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import wraps
from math import ceil
from typing import Any, ParamSpec

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator

from sim.base.formats import usd
from sim.report.pages.common import has_several_models, row_name

Arguments = ParamSpec("Arguments")

OKABE_ITO = ("#555555", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
LIMIT: dict[str, Any] = {"color": "#B00020", "linestyle": (0, (4, 3)), "linewidth": 1}
MOST_SERIES = 12
_DASHES = ("-", "--", ":")
_MARKERS = "osD^vP*X<>ph"
_WIDTH_IN = 7.2
_STYLE: Any = {
    "font.size": 10.5,
    "text.parse_math": False,  # a name or a price is never a formula
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#999999",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10.5,
    "axes.titlelocation": "left",
    "grid.color": "#ececec",
    "legend.frameon": False,
    "legend.fontsize": 9.5,
    "xtick.labelsize": 9.5,
    "ytick.labelsize": 9.5,
}


@contextmanager
def _in_style() -> Iterator[None]:
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


class Plot(Figure):
    """A matplotlib figure that shows itself in a notebook."""

    description = ""

    def draw(self, renderer: Any) -> None:
        with _in_style():  # ticks are made only now
            super().draw(renderer)

    def png(self) -> bytes:
        stream = io.BytesIO()
        # `savefig` would draw it twice.
        canvas: Any = FigureCanvasAgg(self)
        canvas.print_png(stream, metadata={"Software": None}, pil_kwargs={"compress_level": 3})
        return stream.getvalue()

    _repr_png_ = png


def styled(draw: Callable[Arguments, Plot]) -> Callable[Arguments, Plot]:
    @wraps(draw)
    def in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Plot:
        with _in_style():
            return draw(*args, **kwargs)

    return in_style


def short(name: object, most: int = 28) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def new_plot(
    claim: str,
    note: str = "",
    height_in: float = 3.4,
    panels: tuple[int, int] = (1, 1),
    **sharing: Any,
) -> tuple[Plot, list[Axes]]:
    """A figure under its claim and a smaller note; `height_in` is for the panels alone."""
    claim_lines, note_lines = textwrap.wrap(claim, 68), textwrap.wrap(note, 98)
    claim_in, note_in = 0.1 + 0.21 * len(claim_lines), 0.17 * len(note_lines) + 0.04
    total_in = height_in + claim_in + note_in
    plot = Plot(figsize=(_WIDTH_IN, total_in), dpi=130)
    plot.set_layout_engine("constrained", rect=(0, 0, 1, height_in / total_in))
    plot.description = f"{claim}. {note}".strip()
    plot.text(0.01, 1 - 0.07 / total_in, "\n".join(claim_lines), va="top", size=12, weight="bold")
    plot.text(
        0.01,
        1 - (claim_in + 0.02) / total_in,
        "\n".join(note_lines),
        va="top",
        size=9.5,
        color="#555555",
    )
    return plot, list(plot.subplots(*panels, squeeze=False, **sharing).flat)


def panel_grid(count: int) -> tuple[int, int]:
    columns = 1 if count <= 1 else 2 if count in (2, 4) else 3
    return max(ceil(count / columns), 1), columns


def dollars(value: float | None) -> str:
    """For ticks, which are round: $4 and $0.50, but not $4.00 or $0.500."""
    return re.sub(r"\.00$", "", re.sub(r"(\.\d\d\d*?)0+$", r"\1", usd(value)))


def label_axis(
    axis: Axis,
    label: str,
    write: Callable[[float | None], str],
    ticks: int = 5,
    whole: bool = False,
) -> None:
    axis.set_label_text(label)
    axis.set_major_locator(
        MaxNLocator(ticks, steps=[1, 2, 2.5, 5, 10], integer=whole, min_n_ticks=1)
    )
    axis.set_major_formatter(FuncFormatter(lambda value, _: write(value)))


def legend_below(plot: Plot, handles: Sequence[Any], labels: Sequence[str]) -> None:
    columns = max(min(len(labels), 76 // (max(map(len, labels), default=1) + 7)), 1)
    if labels:  # the invisible space keeps matplotlib from hiding a name that starts with "_"
        plot.legend(
            handles,
            [f"\u200b{label}" for label in labels],
            loc="outside lower center",
            ncols=columns,
            columnspacing=1.2,
        )


def line_style(number: int) -> dict[str, Any]:
    return {
        "color": OKABE_ITO[number % len(OKABE_ITO)],
        "linestyle": _DASHES[number // len(OKABE_ITO) % len(_DASHES)],
    }


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def series_of(summary: pd.DataFrame) -> list[dict[str, Any]]:
    """The rows to draw, each with its label and the style that it has in every chart."""
    rows, with_model = summary.to_dict("records"), has_several_models(summary)
    for number, row in enumerate(rows):
        row.update(
            number=number,
            label=short(row_name(row, with_model)),
            style=line_style(number),
        )
    chosen = sorted(rows, key=lambda row: (row["number"] > 0, not row["recommended"]))[:MOST_SERIES]
    return sorted(chosen, key=lambda row: row["number"])


def leading(series: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """The strategy that a chart's title speaks of: the recommended one, or else the baseline."""
    return next((each for each in series if each["recommended"]), series[0])


def cut_note(summary: pd.DataFrame) -> str:
    return (
        f" {MOST_SERIES} of {len(summary)} strategies are shown."
        if len(summary) > MOST_SERIES
        else ""
    )


def rows_of(table: pd.DataFrame, series: dict[str, Any]) -> pd.DataFrame:
    return table[(table["model"] == series["model"]) & (table["strategy"] == series["strategy"])]


def stacked_bars(
    plot: Plot, axes: Axes, names: Sequence[str], parts: dict[str, Any], colours: Sequence[str]
) -> None:
    """Horizontal bars from zero, with their totals."""
    left, handles, labels = np.zeros(len(names)), [], []
    for (label, values), colour in zip(parts.items(), colours, strict=False):
        if any(values):
            handles.append(
                axes.barh(range(len(names)), values, left=left, color=colour, height=0.7)
            )
            labels.append(label)
            left = left + values
    for place, total in enumerate(left):
        axes.annotate(
            usd(total), (total, place), (4, 0), textcoords="offset points", va="center", size=9.5
        )
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlim=(0, 1.16 * left.max(initial=0) or 1))
    axes.grid(False, axis="y")
    legend_below(plot, handles, labels)
