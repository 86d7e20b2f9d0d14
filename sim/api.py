"""The public functions that belong to no one command."""

from collections.abc import Mapping, Sequence
from datetime import date
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from sim import commands
from sim.base.documents import Origin
from sim.base.errors import warn_of
from sim.base.paths import LogsLike
from sim.base.workers import Progress, Workers
from sim.report.client_list import described
from sim.results import loading
from sim.results.result import Result
from sim.results.study import Study
from sim.scenario.clients.definition import chosen_clients
from sim.scenario.loading import load_scenario


def read_logs(
    paths: LogsLike = None,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    inclusive_input: bool = False,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Read logs into a table with a row for each billed request, and its cost.

    Args:
        paths: A log file or folder, a list of those, or a DataFrame. Default: the usual place of
            each client on this machine.
        since: Keep only the requests from this date or time on, in UTC.
        until: Keep only the requests up to and including this date or time.
        model: Keep only the requests whose model id contains this text, or one of these.
        prices: Profiles, or their files, for models that are not built in.
        columns: For a table, what its columns are called, as in `{"model": "engine"}`. Under
            `"ignore"`, the columns to leave out.
        inclusive_input: The input counts of tables and spans include cached tokens.
        exclusive_input: The input counts of tables and spans leave out cached tokens.
        workers: The number of cores to use. Default: all of them, if the job is long.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.

    Returns:
        The table. Anything that was left out is a warning, and is counted in `.attrs`.
    """
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read

    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)
    with Workers(workers, progress=progress) as pool:
        logs = read(paths, options, pool)
    warn_of(logs.problems)
    return logs.requests()


def init(request: str | PathLike[str], out: str | PathLike[str] | None = None) -> Path:
    """Write a scenario from one captured API request, and return its path. Nothing is overwritten.

    The request's system prompt and tools go into files beside it. Anything that the request has and
    the scenario lacks is a warning.

    Args:
        request: A JSON file with the body of a request to Anthropic's or OpenAI's API.
        out: The scenario's file, or a folder for it. Default: the request's name, ending in .yaml.
    """
    from sim.commands.common.starter.scenario import start_from

    files, notes = start_from(Path(request).expanduser(), Path(out).expanduser() if out else None)
    warn_of(notes)
    return files[0]


def _result_type(command: str) -> type[Result]:
    if command in commands.NAMES:
        import_module(f"sim.commands.{command}.api")
    return {each.command: each for each in Result.__subclasses__()}[command]


def _run_again(scenario: dict[str, Any]) -> Study[Any]:
    from sim.commands.run.study import RunStudy

    return RunStudy(load_scenario(scenario), Workers())


def load(folder: str | PathLike[str]) -> Result:
    """Open a result that `.save` or the command line wrote.

    Args:
        folder: The result's folder, or a folder that holds just one result.
    """
    command, study = loading.load(Path(folder), lambda c: _result_type(c).findings_type, _run_again)
    return _result_type(command)(study)


def clients(id: str | None = None) -> pd.DataFrame:
    """Return the clients that a scenario can name, a row each, with their defaults and settings.

    Args:
        id: One client's id. Default: all of them.
    """
    with Origin().located():
        return pd.DataFrame(map(described, chosen_clients(id)))
