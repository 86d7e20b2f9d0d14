"""`sim.replay`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

import pandas as pd

from sim.base.errors import warn_of
from sim.base.paths import PathsLike, path_list
from sim.base.workers import Progress, Workers
from sim.commands.replay.findings import ReplayFindings
from sim.commands.run.api import RunResult
from sim.results.findings import plain
from sim.results.result import Result
from sim.scenario.loading import draft_of


class ReplayResult(Result):
    command, findings_type = "replay", ReplayFindings
    in_json = ("summary", "by_model", "misses", "tools", "dearest")


def replay(
    paths: PathsLike,
    *,
    strategies: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    validate: bool = False,
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Explain the bill in some logs, and try other strategies on the same sessions.

    Args:
        paths: A log file or folder, or a list of those.
        strategies: The strategies to try, by name. Default: those that the logs' client offers.
        set: Scenario keys to set, by path. `{"model": ID}` runs the sessions on another model.
        validate: Also predict each cache read without seeing it, and score the predictions.
        since: Keep only the requests from this date or time on, in UTC.
        until: Keep only the requests up to and including this date or time.
        model: Keep only the requests whose model id contains this text, or one of these.
        prices: Profiles, or their files, for models that are not built in.
        exclusive_input: The input counts of OpenTelemetry spans leave out cached tokens.
        workers: The number of cores to use. Default: all of them, if the job is long.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.replay.study import ReplayStudy, replay_study
    from sim.logs.billing.reading import read_as_asked

    paths = path_list(paths)
    given = {} if strategies is None else {"strategies": strategies}
    draft = draft_of({"name": "replay", "workload": {"logs": paths}, **given}).changed(set or {})
    logs = read_as_asked(paths, since, until, model, prices, exclusive_input, workers, progress)
    with Workers(workers, progress=progress) as pool:
        study = replay_study(logs, draft, pool, validate)
    return ReplayResult(study) if isinstance(study, ReplayStudy) else RunResult(study)


def validate(
    paths: PathsLike,
    *,
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Predict how much each logged request read from the cache, without seeing that.

    Args:
        paths: A log file or folder, or a list of those.
        since: Keep only the requests from this date or time on, in UTC.
        until: Keep only the requests up to and including this date or time.
        model: Keep only the requests whose model id contains this text, or one of these.
        prices: Profiles, or their files, for models that are not built in.
        exclusive_input: The input counts of OpenTelemetry spans leave out cached tokens.
        workers: The number of cores to use. Default: all of them, if the job is long.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.

    Returns:
        A row for each request, with the logged and the predicted read. `.attrs` has the scores.
    """
    from sim.commands.replay.validation import scores, validation_table
    from sim.logs.billing.reading import read_as_asked
    from sim.logs.reconstruct.sessions import LoggedSessions

    logs = read_as_asked(paths, since, until, model, prices, exclusive_input, workers, progress)
    warn_of(logs.problems)
    table = validation_table(LoggedSessions(logs))
    table.attrs = plain(scores(table))
    return table
