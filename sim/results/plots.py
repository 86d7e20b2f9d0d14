"""The charts of a result, as `result.plot`."""

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from sim.base.errors import InputError, suggestion
from sim.results.study import Study

if TYPE_CHECKING:
    from sim.report.style import Canvas

Charts = dict[str, Callable[[Any, "Canvas"], None]]  # by name; each draws a study on a canvas


class Plots:
    """Call this for the main chart, or call one of its attributes, as in `result.plot.cost()`."""

    def __init__(self, study: Study[Any], charts: Charts) -> None:
        self._study, self._charts = study, charts

    def __call__(
        self,
        name: str | None = None,
        *,
        ax: Any = None,
        strategy: str | Sequence[str] | None = None,
    ) -> Any:
        """Draw a chart.

        Args:
            name: One of `list(result.plot)`. Default: the first.
            ax: The matplotlib axes to draw on. A chart with several panels also takes one for each.
                Default: a new figure.
            strategy: The name of a strategy to show, or a list of names. Default: all.

        Returns:
            `ax` if it was given, and otherwise the new figure.
        """
        from sim.report.style import Canvas

        name = name or next(iter(self._charts))
        if name not in self._charts:
            raise InputError(f"this result has no plot {name!r}. {suggestion(name, self._charts)}")
        with Canvas(ax, strategy) as canvas:
            self._charts[name](self._study, canvas)
        return canvas.figure if ax is None else ax

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_") or name not in self._charts:
            raise AttributeError(f"this result has no plot {name!r}")

        def draw(*, ax: Any = None, strategy: str | Sequence[str] | None = None) -> Any:
            """Draw this chart. See `result.plot` for the parameters."""
            return self(name, ax=ax, strategy=strategy)

        draw.__qualname__ = f"plot.{name}"
        return draw

    def __iter__(self) -> Iterator[str]:
        return iter(self._charts)

    def __dir__(self) -> list[str]:
        return list(self._charts)

    def __repr__(self) -> str:
        return f"<plots: {', '.join(self._charts)}>"
