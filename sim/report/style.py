"""The look that all charts share."""

import io
import re
import textwrap
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Any, Self

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox

from sim.base.errors import InputError, suggestion
from sim.base.formats import usd

OKABE_ITO = ("#555555", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#D55E00", "#56B4E9")
LIMIT: dict[str, Any] = {"color": "#B00020", "linestyle": (0, (4, 3)), "linewidth": 1}
MOST_SERIES = 12
LEAST_FILLED = 0.4  # of a panel's height; a line that stays lower needs a scale of its own
_DASHES = ("-", "--", ":")
_MARKERS = "osD^vP*X<>ph"
_WIDTH_IN = 7.2
_STILL_FITS = 0.95  # of a panel's width when it was measured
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
    "axes.titley": 1.0,  # or matplotlib measures the whole panel again to place each title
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


class _Panel(Axes):
    """Axes that measure their labels once for each drawing, where the layout asks twice."""

    measured: tuple[float, Any] | None = None  # the panel's width, and the margins around it

    def get_tightbbox(self, *arguments: Any, **options: Any) -> Any:
        if not options.get("for_layout_only"):
            return super().get_tightbbox(*arguments, **options)
        # Once a panel has narrowed, text that was inside it may stick out.
        if self.measured is None or self.bbox.width < _STILL_FITS * self.measured[0]:
            if (box := super().get_tightbbox(*arguments, **options)) is None:
                return None
            self.measured = self.bbox.width, box.get_points() - self.bbox.get_points()
        return Bbox(self.bbox.get_points() + self.measured[1])

    def draw(self, renderer: Any) -> None:
        self.measured = None  # the user may change it before it is drawn again
        super().draw(renderer)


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


def short(name: object, most: int = 28) -> str:
    text = str(name)
    return text if len(text) <= most else f"{text[: most // 2]}…{text[-(most // 2 - 1) :]}"


def _lines(text: str, width: int) -> list[str]:
    return textwrap.wrap(text, width, break_on_hyphens=False)  # models' names have hyphens


class Canvas:
    """Where a chart is drawn: on a new figure, or on the user's axes. Use it in a `with` block."""

    def __init__(self, ax: Any = None, strategy: str | Sequence[str] | None = None) -> None:
        self._given: list[Axes] = [] if ax is None else list(np.ravel(ax))
        if not all(isinstance(each, Axes) for each in self._given):
            raise InputError(f"ax: expected matplotlib axes, not {short(ax)}.")
        self._strategies = [strategy] if isinstance(strategy, str) else list(strategy or [])
        self._has_chosen, self._style = False, _in_style()
        self.figure: Any = None

    def __enter__(self) -> Self:
        self._style.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self._style.__exit__(*error)

    @property
    def has_one_panel(self) -> bool:
        """The user gave a single axes, so a chart of several panels must make do with one."""
        return len(self._given) == 1

    def chosen(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of the strategies that the user asked for."""
        self._has_chosen, names = True, list(table["strategy"].unique())
        for name in self._strategies:
            if name not in names:
                raise InputError(f"strategy: there is no {name!r}. {suggestion(str(name), names)}")
        return table[table["strategy"].isin(self._strategies)] if self._strategies else table

    def start(
        self,
        claim: str,
        note: str = "",
        height_in: float = 3.4,
        panels: tuple[int, int] = (1, 1),
        **sharing: Any,
    ) -> list[Axes]:
        """Write the chart's claim and a smaller note, and return the axes to draw on.

        `height_in` is for the panels alone.
        """
        if self._strategies and not self._has_chosen:
            raise InputError("strategy: this chart is not drawn by strategy.")
        claim_lines, note_lines = _lines(claim, 65), _lines(note, 98)
        if self._given:
            needed = panels[0] * panels[1]
            if len(self._given) not in (1, needed):
                or_more = f", or {needed}" if needed > 1 else ""
                raise InputError(f"ax: this chart takes one axes{or_more}.")
            self.figure = self._given[0].figure
            self._given[0].set_title("\n".join(_lines(claim, 52)), loc="center")
            return self._given
        claim_in, note_in = 0.1 + 0.21 * len(claim_lines), 0.17 * len(note_lines) + 0.04
        total_in = height_in + claim_in + note_in
        self.figure = plot = Plot(figsize=(_WIDTH_IN, total_in), dpi=130)
        plot.set_layout_engine("constrained", rect=(0, 0, 1, height_in / total_in))
        plot.description = f"{claim}. {note}".strip()
        claim_at, note_at = 1 - 0.07 / total_in, 1 - (claim_in + 0.02) / total_in
        plot.text(0.01, claim_at, "\n".join(claim_lines), va="top", size=12, weight="bold")
        plot.text(0.01, note_at, "\n".join(note_lines), va="top", size=9.5, color="#555555")
        kind = {"axes_class": _Panel}
        return list(plot.subplots(*panels, squeeze=False, subplot_kw=kind, **sharing).flat)

    def legend(self, handles: Sequence[Any], labels: Sequence[str]) -> None:
        # The invisible space keeps matplotlib from hiding a name that starts with "_".
        shown = [f"\u200b{label}" for label in labels]
        if shown and self._given:
            self._given[0].legend(handles, shown, frameon=True, framealpha=0.85, fontsize=8.5)
        elif shown:
            columns = max(min(len(labels), 76 // (max(map(len, labels)) + 7)), 1)
            place = "outside lower center"
            self.figure.legend(handles, shown, loc=place, ncols=columns, columnspacing=1.2)


def panel_grid(count: int) -> tuple[int, int]:
    columns = 2 if count == 4 else min(max(count, 1), 3)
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


def draw_limit(axes: Axes, value: float, name: str) -> None:
    """Draw a limit without changing the scale. If it is above the scale, point to it."""
    is_in_view = value <= axes.get_ylim()[1]
    if is_in_view:
        axes.axhline(value, **LIMIT)
    look: dict[str, Any] = {"ha": "right", "va": "top", "size": 8.5, "color": LIMIT["color"]}
    axes.text(0.99, 1, name if is_in_view else f"{name} ↑", transform=axes.transAxes, **look)


def line_style(number: int) -> dict[str, Any]:
    rounds, colour = divmod(number, len(OKABE_ITO))
    return {"color": OKABE_ITO[colour], "linestyle": _DASHES[rounds % len(_DASHES)]}


def marker(number: int) -> str:
    return _MARKERS[number % len(_MARKERS)]


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Name the rows of a chart of horizontal bars, from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.grid(False, axis="y")


def stacked_bars(
    canvas: Canvas, axes: Axes, names: Sequence[str], parts: dict[str, Any], colours: Sequence[str]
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
    name_rows(axes, names)
    axes.set_xlim(0, 1.16 * left.max(initial=0) or 1)
    canvas.legend(handles, labels)
