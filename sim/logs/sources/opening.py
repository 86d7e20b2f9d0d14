"""Choosing a file's source by its first bytes, whatever its name."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from sim.logs.sources import sqlite
from sim.logs.sources.json_text import JsonText, looks_like_json
from sim.logs.sources.source import Hints, NotALog, Notes, Source
from sim.logs.sources.streams import open_bytes
from sim.logs.sources.tables import Csv, Parquet

_PARQUET, _SQLITE, _ZIP = b"PAR1", b"SQLite format 3\0", b"PK\3\4"
_HEAD_BYTES = 2**16


def _unpacked(path: Path, notes: Notes, stack: ExitStack) -> Path:
    """Return a file that can be read out of order: this one, or a temporary unpacked copy."""
    with open_bytes(path, notes) as content:
        if content.seekable():
            return path
        copy = Path(stack.enter_context(TemporaryDirectory())) / "log"
        with copy.open("wb") as file:
            shutil.copyfileobj(content, file)
    return copy


@contextmanager
def open_sources(path: Path, hints: Hints, notes: Notes) -> Iterator[Sequence[Source]]:
    """Open a file. A database has a source for each table, and any other file has one."""
    with open_bytes(path, notes) as content:
        head = content.read(_HEAD_BYTES)
    with ExitStack() as stack:
        if head.startswith(_SQLITE):
            tables = sqlite.open_tables(path, hints, notes, _unpacked(path, notes, stack))
            yield stack.enter_context(tables)
        elif head.startswith(_PARQUET):
            yield [Parquet(path, hints, notes, _unpacked(path, notes, stack))]
        elif head.startswith(_ZIP) or head[257:262] == b"ustar":
            raise NotALog("an archive or a workbook. Unpack it, or save it as CSV")
        elif not head.strip() and len(head) < _HEAD_BYTES:
            is_damaged = notes.counts.get("cut_off")
            raise NotALog("damaged, or not compressed as its name says" if is_damaged else "empty")
        elif looks_like_json(head):
            yield [JsonText(path, hints, notes, head)]
        else:
            yield [Csv(path, hints, notes, head)]
