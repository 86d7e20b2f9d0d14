"""`sim.replay`."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.errors import warn_of
from sim.base.paths import LogsLike
from sim.base.workers import Progress, Workers
from sim.commands.replay.findings import ReplayFindings
from sim.commands.run.api import RunResult
from sim.results.findings import plain
from sim.results.result import Result
from sim.scenario.loading import draft_of

if TYPE_CHECKING:
    from sim.logs.billing.logs import Logs


class ReplayResult(Result):
    command, findings_type = "replay", ReplayFindings
    in_json = (
        *("summary", "levers", "other_models", "by_model", "by_day", "by_project", "by_person"),
        *("misses", "tools", "dearest"),
    )


def replay(
    paths: LogsLike = None,
    *,
    strategies: Mapping[str, Any] | None = None,
    set: Mapping[str, Any] | None = None,
    validate: bool = False,
    since: str | date | None = None,
    until: str | date | None = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    columns: Mapping[str, str | Sequence[str]] | None = None,
    inclusive_input: bool = False,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Explain the bill in some logs, and try other strategies on the same sessions.

    Args:
        paths: A log file or folder, a list of those, or a DataFrame. Default: the usual place of
            each client on this machine.
        strategies: The strategies to try, by name. Default: the large levers, alone and together.
        set: Scenario keys to set, by path. `{"model": ID}` runs the sessions on another model.
        validate: Also predict each cache read without seeing it, and score the predictions.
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
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read

    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)
    with Workers(workers, progress=progress) as pool:
        logs = read(paths, options, pool)
    return replay_logs(logs, strategies, set or {}, validate, Workers(workers, progress=progress))


def replay_logs(
    logs: "Logs",
    strategies: Mapping[str, Any] | None,
    changes: Mapping[str, Any],
    validate: bool,
    workers: Workers,
) -> Result:
    """Replay logs that have been read."""
    from sim.commands.replay.study import replay_study
    from sim.commands.run.study import RunStudy

    given = {} if strategies is None else {"strategies": strategies}
    keys = {"name": "replay", "workload": {"logs": list(logs.paths)}, **given}
    with workers:
        study = replay_study(logs, draft_of(keys).changed(changes), workers, validate)
    return RunResult(study) if isinstance(study, RunStudy) else ReplayResult(study)


def validate(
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
    """Predict how much each logged request read from the cache, without seeing that.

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
        A row for each request, with the logged and the predicted read. `.attrs` has the scores.
    """
    from sim.commands.replay.validation import scores, validation_table
    from sim.logs.billing.options import LogOptions
    from sim.logs.billing.reading import read
    from sim.logs.reconstruct.sessions import LoggedSessions

    options = LogOptions(since, until, model, prices, columns, inclusive_input, exclusive_input)
    with Workers(workers, progress=progress) as pool:
        logs = read(paths, options, pool)
    warn_of(logs.problems)
    table = validation_table(LoggedSessions(logs))
    table.attrs = plain(scores(table))
    return table
