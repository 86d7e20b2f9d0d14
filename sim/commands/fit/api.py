"""`sim.fit`."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from sim.base.errors import warn_of
from sim.base.paths import PathsLike
from sim.base.workers import Progress
from sim.scenario.loading import load_scenario
from sim.scenario.schema import Scenario


def fit(
    paths: PathsLike,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Scenario:
    """Describe logged sessions as a scenario that holds numbers only.

    Args:
        paths: A log file or folder, or a list of those.
        since: Keep only the requests from this date or time on, in UTC.
        until: Keep only the requests up to and including this date or time.
        model: Keep only the requests whose model id contains this text, or one of these.
        prices: Profiles, or their files, for models that are not built in.
        exclusive_input: The input counts of OpenTelemetry spans leave out cached tokens.
        workers: The number of cores to use. Default: all of them, if the job is long.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.fit.page import misses
    from sim.commands.fit.scenario import fitted_scenario
    from sim.logs.billing.reading import read_as_asked

    logs = read_as_asked(paths, since, until, model, prices, exclusive_input, workers, progress)
    data, findings = fitted_scenario(logs)
    warn_of([*misses(findings), *findings.warnings])
    return load_scenario(data)
