"""`sim.fit`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from sim.base.errors import warn_of
from sim.base.paths import LogsLike
from sim.base.workers import Progress, Workers
from sim.scenario.loading import load_scenario
from sim.scenario.schema import Scenario


def fit(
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
) -> Scenario:
    """Describe logged sessions as a scenario that holds numbers only.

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
    """
    from sim.commands.fit.page import misses
    from sim.commands.fit.scenario import fitted_scenario
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read

    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)
    with Workers(workers, progress=progress) as pool:
        logs = read(paths, options, pool)
    data, findings = fitted_scenario(logs)
    warn_of([*misses(findings), *findings.warnings])
    return load_scenario(data)
