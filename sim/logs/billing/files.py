"""Reading one file, with the reader that knows its format."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct, field

from sim.logs.readers import READERS, Reader, columns, openhands, table
from sim.logs.readers.counts import settle
from sim.logs.readers.request import Chain
from sim.logs.sources.json_text import JsonText, flattened
from sim.logs.sources.opening import open_sources
from sim.logs.sources.source import Hints, NotALog, Notes, Source, name_of

# The format of the copy of some logs that a saved result keeps, and the mark in its file.
SAVED_RESULT, STORED_MARK = "saved-result", "ctxsim_logs"


class LogFile(Struct):
    """One file's requests. Its folder's name is not kept, since that often holds a private path."""

    name: str
    format: str = ""
    chains: list[Chain] = []
    notes: Notes = field(default_factory=Notes)
    skipped_because: str = ""


@contextmanager
def without_collection() -> Iterator[None]:
    """Pause garbage collection. Reading makes millions of lists, and scanning them is slow."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _own_reader(source: Source) -> Reader | None:
    """Find the reader of a known format, or the table reader if the user's columns are there."""
    wanted = source.hints.columns
    for record in source.opening():
        names = list(flattened(record)) if wanted else []
        if wanted and len(columns.given_names(names, wanted)) == len(wanted):
            return table
        for reader in READERS:
            if reader.claims(record):
                return reader
    return None


def _choose(sources: Sequence[Source]) -> tuple[Reader, list[Source]]:
    for source in sources:
        if (reader := _own_reader(source)) and reader is not table:
            return reader, [source]
    reasons = {source: table.why_not(source) for source in sources}
    if tables := [source for source in sources if not reasons[source]]:
        return table, tables
    is_broken = any(isinstance(s, JsonText) and s.notes.counts["broken_lines"] for s in sources)
    reason = reasons[sources[0]] if len(sources) == 1 else columns.UNKNOWN
    raise NotALog("not valid JSON in UTF-8, or cut off" if is_broken else reason)


def read_sources(name: str, sources: Sequence[Source], notes: Notes) -> LogFile:
    reader, sources = _choose(sources)
    chains = [chain for source in sources for chain in reader.read(source)]
    requests = [request for chain in chains for request in chain.requests]
    totals = [part for chain in chains for total in chain.totals for part in total.by_model]
    settle(requests, notes.counts)
    settle(totals, notes.counts)
    for chain in chains:
        chain.client, chain.format = chain.client or reader.CLIENT, reader.NAME + chain.format
        chain.file = sources[0].stem
    is_used = requests or totals or notes.is_companion
    skipped_because = "" if is_used else "no billed request in there"
    return LogFile(name, reader.NAME, chains, notes, skipped_because)


def is_stored(path: Path) -> bool:
    """Say whether a file is the copy of some logs that a saved result keeps."""
    if path.suffix != ".parquet":
        return False
    import pyarrow.parquet

    try:
        metadata = pyarrow.parquet.read_metadata(path).metadata or {}
    except (OSError, ValueError, pyarrow.ArrowException):
        return False
    return STORED_MARK.encode() in metadata.get(b"PANDAS_ATTRS", b"")


def read_file(path: Path, hints: Hints) -> LogFile:
    name, notes = name_of(path), Notes()
    try:
        if openhands.is_read_with_its_state(path):
            return LogFile(name, openhands.NAME)
        with open_sources(path, hints, notes) as sources:
            return read_sources(name, sources, notes)
    except NotALog as error:
        reason = str(error)
    except OSError as error:
        reason = str(error.strerror)
    except RecursionError:
        reason = "nested too deep to be a log"
    return LogFile(name, skipped_because=reason)


class LogFiles(list[LogFile]):
    """A worker sends these back as msgpack, which is much faster than a pickle."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpacked, (msgspec.msgpack.encode(list(self)),)


def _unpacked(packed: bytes) -> list[LogFile]:
    return msgspec.msgpack.decode(packed, type=list[LogFile])


def read_files(hints: Hints, paths: Sequence[Path]) -> LogFiles:
    with without_collection():
        return LogFiles(read_file(path, hints) for path in paths)
