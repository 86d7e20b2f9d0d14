"""What every source offers to the readers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar
from zlib import crc32

import msgspec

Shape = TypeVar("Shape")
Record = dict[str, Any]
Rows = Iterator[tuple[int, Sequence[Any]]]
UNREADABLE = (ValueError, RecursionError)

_TEXT = (str, msgspec.Raw)
_PACKING = (".gz", ".zst", ".bz2", ".xz")


class NotALog(Exception):
    """The file cannot be read as a log. The message says why, and holds none of the file's text."""


@dataclass(frozen=True)
class Hints:
    """What the user says about logs that cannot say it themselves."""

    columns: Mapping[str, str] = field(default_factory=dict)  # by a table's own name, ours
    input_has_cache: bool | None = None


@dataclass
class Notes:
    """What a reader left out of a file, or has doubts about."""

    counts: dict[str, int] = field(default_factory=Counter)
    unused_columns: list[str] = field(default_factory=list)
    used_hints: list[str] = field(default_factory=list)
    is_companion: bool = False  # the file adds to another one, and is read with that


decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(
    partial(msgspec.json.Decoder, strict=False)
)


def embedded(value: Any, shape: type[Shape]) -> Shape | None:
    """Read a field that holds an object, or the JSON text of one. Return None if it is neither."""
    if type(value) is shape:
        return value
    try:
        if isinstance(value, _TEXT):
            return decoder(shape).decode(value)
        return None if value is None else msgspec.convert(value, shape, strict=False)
    except UNREADABLE:
        return None


def name_of(path: Path) -> str:
    """Return a file's name, with "?" for any byte that is not UTF-8."""
    return path.name.encode(errors="replace").decode()


def _stem_of(path: Path) -> str:
    name = Path(name_of(path))
    return Path(name.stem).stem if name.suffix in _PACKING else name.stem


class Source(ABC):
    """The records of one file, or of one table of a database."""

    def __init__(self, path: Path, hints: Hints, notes: Notes) -> None:
        self.path, self.hints, self.notes = path, hints, notes
        self.stem = _stem_of(path)
        self.header_line = 1

    @property
    def folder(self) -> str:
        """An id that the files of one folder share. The folder's own name may be private."""
        return str(crc32(bytes(self.path.parent)))

    def input_has_cache(self, usually: bool) -> bool:
        """Say whether input counts include cached tokens, for a format whose writers differ."""
        if self.hints.input_has_cache is None:
            return usually
        if "input_has_cache" not in self.notes.used_hints:
            self.notes.used_hints.append("input_has_cache")
        return self.hints.input_has_cache

    @abstractmethod
    def opening(self) -> Iterator[Record]:
        """Yield the first records, by which a reader knows its format. Long lists may be cut."""

    @abstractmethod
    def records(self, shape: type[Shape]) -> Iterator[Shape]:
        """Yield each record as a `shape`, and count those that are broken."""

    @abstractmethod
    def header(self) -> list[str]:
        """The names of the columns, when the records are seen as a table."""

    @abstractmethod
    def rows(self) -> Rows:
        """Yield each record's line or number, and its cells in the order of the header."""
