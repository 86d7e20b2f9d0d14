"""`sim.explore`."""

import asyncio
import sys
from collections.abc import Mapping, Sequence
from datetime import date
from importlib.util import find_spec
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.base.errors import InputError, missing_extra
from sim.base.paths import LogsLike
from sim.base.workers import Progress, Workers
from sim.scenario.loading import ScenarioLike

if TYPE_CHECKING:
    from sim.commands.explore.web.component import Page


class Explorer:
    """The live page in a notebook. It shows itself as the last value of a cell."""

    def __init__(self, page: "Page") -> None:
        self._page = page

    @property
    def scenario(self) -> dict[str, Any]:
        """The scenario as the controls have left it. `run` and the other commands take it."""
        from copy import deepcopy

        from sim.commands.explore.scenario_keys import draft

        return deepcopy(draft(self._page.session.state.scenario).data)

    def _repr_mimebundle_(self, include: Any = None, exclude: Any = None) -> Any:
        return self._page._repr_mimebundle_(include, exclude)


def _is_in_notebook() -> bool:
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return hasattr(shell, "kernel")


def explore(
    source: ScenarioLike | LogsLike = None,
    *,
    set: Mapping[str, Any] | None = None,
    port: int = 0,
    browser: bool = True,
    out: str | PathLike[str] = "results",
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    inclusive_input: bool = False,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Explorer | None:
    """Show a live page, whose answer follows each change of its controls.

    In a notebook, it returns the page. Elsewhere it serves the page until Ctrl-C. It needs the
    `explore` extra.

    Args:
        source: A scenario as `run` takes it, or logs as `replay` takes them. Default: the presets.
        set: Keys of the scenario to change at the start, by path.
        port: Outside a notebook, the port to listen on. Default: any that is free.
        browser: Outside a notebook, open the page in a browser.
        out: Where to save reports, each in a new folder.
        since: Keep only the requests from this date or time on, in UTC.
        until: Keep only the requests up to and including this date or time.
        model: Keep only the requests whose model id contains this text, or one of these.
        prices: Profiles, or their files, for models that are not built in.
        columns: For a table, what its columns are called, as in `{"model": "engine"}`. Under
            `"ignore"`, the columns to leave out.
        inclusive_input: The input counts of tables and spans include cached tokens.
        exclusive_input: The input counts of tables and spans leave out cached tokens.
        workers: The number of cores to use. Default: all of them, if the job is long.
        progress: Called while logs are read, with a label, the tasks done and the tasks in all.
    """
    if find_spec("panel") is None:
        raise missing_extra("The live page", "explore")
    import panel

    from sim.commands.explore.subject import Subject
    from sim.commands.explore.web.component import Page
    from sim.commands.explore.web.server import listen, serve
    from sim.logs.billing.options import LogOptions

    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)

    def opened() -> Subject:
        with Workers(workers, progress=progress) as pool:
            return Subject(source, set or {}, options, pool, workers)

    if _is_in_notebook():
        if port:
            raise InputError("port: in a notebook, the page is shown in the cell and needs none.")
        subject = opened()
        panel.extension(inline=True)  # so that the notebook needs no network
        return Explorer(Page(subject, Path(out), asyncio.get_running_loop()))
    with listen(port) as listener:
        serve(listener, opened(), Path(out), browser)
    return None
