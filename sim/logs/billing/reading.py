"""Files, folders or a DataFrame of logs, as one table with a row for each billed request.

This file imports neither pandas nor pydantic, so that they can load while workers read the files.
"""

from importlib import import_module
from itertools import accumulate, groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.base.paths import LogsLike
from sim.base.workers import Workers
from sim.logs.billing.files import (
    SAVED_RESULT,
    LogFile,
    is_stored,
    read_files,
    read_sources,
    without_collection,
)
from sim.logs.billing.finding import Found, Search, search
from sim.logs.billing.options import LogOptions
from sim.logs.sources.source import Hints, NotALog, Notes
from sim.logs.sources.tables import Frame

if TYPE_CHECKING:
    from sim.logs.billing.logs import Logs

_BYTES_PER_S = 30e6  # the rate for a table, which is the slowest
_BYTES_PER_TASK = 8e6


def _read_files(found: list[Found], hints: Hints, workers: Workers) -> list[LogFile]:
    if len(found) == 1 and is_stored(found[0].path):
        return [LogFile(found[0].path.name, SAVED_RESULT)]
    skipped = [
        LogFile(f.path.name, skipped_because=f.skipped_because) for f in found if f.skipped_because
    ]
    if not (wanted := [each for each in found if not each.skipped_because]):
        return skipped
    ends = list(accumulate(each.size for each in wanted))
    groups = groupby(zip(wanted, ends, strict=True), lambda pair: pair[1] // _BYTES_PER_TASK)
    tasks = [[each.path for each, _ in group] for _, group in groups]
    seconds = ends[-1] / _BYTES_PER_S
    files: list[LogFile] = []
    parts = workers.map(
        read_files, hints, tasks, "Reading logs", seconds, compiled=False, local=True
    )
    for part in parts:
        files += part
        import_module("sim.logs.billing.assembling")  # the first time, while the workers read on
    return files + skipped


def _read_frame(frame: Any, hints: Hints) -> LogFile:
    source = Frame(frame, hints, Notes())
    try:
        return read_sources(source.path.name, [source], source.notes)
    except NotALog as error:
        return LogFile(source.path.name, skipped_because=str(error))


def read(given: LogsLike, options: LogOptions, workers: Workers) -> "Logs":
    prices, hints = options.profiles(), options.hints()
    with without_collection():
        if hasattr(given, "columns"):  # a DataFrame
            where, files = Search([Path(Frame.NAME)], [], []), [_read_frame(given, hints)]
        else:
            where = search(given)
            files = _read_files(where.found, hints, workers)
        from sim.logs.billing.assembling import assemble

        return assemble(where, files, options, prices)
