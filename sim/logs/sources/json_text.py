"""JSON, as lines or as one document, read in chunks and decoded only as far as needed."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from io import BufferedReader
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import Any

import msgspec
from msgspec import Raw

from sim.base.errors import InputError
from sim.logs.sources.source import (
    UNREADABLE,
    Hints,
    NotALog,
    Notes,
    Record,
    Rows,
    Shape,
    Source,
    decoder,
    embedded,
)
from sim.logs.sources.streams import open_bytes

MAX_RECORD_BYTES = 512 * 2**20  # one line, or one whole JSON document
MAX_KEYS = 2000
_CHUNK_BYTES = 2**18  # small enough to be decoded from the processor's cache
_OPENING_RECORDS = 500
_WHOLE_BYTES, _FIRST_ITEMS, _DEEPEST = 2**16, 20, 8  # how much of a record a reader is shown
_SIGNS_OF_A_REQUEST = (b'"usage', b"_usage", b".usage.", b"okens", b"okenCount")
_LINE = re.compile(rb"\S[^\n]*")
_OPENS_A_DOCUMENT = re.compile(rb"\s*(\{|\[|\[\s*\{)\s*\n")
_END_OF_A_DOCUMENT = re.compile(rb"\n}\s*(?={)")
_TIME_BEFORE_JSON = re.compile(rb"^\d{4}-\d\d-\d\dT\S+ (?=\{)")  # as CloudWatch exports lines


def looks_like_json(head: bytes) -> bool:
    """Say whether a file opens with JSON, or has a line of it after some other output."""
    pattern = rb'\A\s*(\{|\[\s*[{\[\]])|^(\d{4}-\S+ )?\{"'
    return re.search(pattern, head.removeprefix(BOM_UTF8), re.MULTILINE) is not None


def _abridged(text: Raw, depth: int = 0) -> Any:
    """Decode a value, but keep only the first items of a large list."""
    if len(text) < _WHOLE_BYTES:
        return msgspec.json.decode(text)
    first = memoryview(text)[0] if depth < _DEEPEST else None
    if first == ord("["):
        return [_abridged(x, depth + 1) for x in decoder(list[Raw]).decode(text)[:_FIRST_ITEMS]]
    if first == ord("{"):
        return {k: _abridged(x, depth + 1) for k, x in decoder(dict[str, Raw]).decode(text).items()}
    return "" if depth else None


def _abridged_records(text: bytes) -> list[Any]:
    """Return the first records of a large value, or none if the text is small or not one value."""
    with suppress(*UNREADABLE):
        if len(text) >= _WHOLE_BYTES:
            value = _abridged(Raw(text.lstrip()))
            return value if isinstance(value, list) else [value]
    return []


def flattened(record: Record, path: str = "") -> Record:
    """Return a record with no other inside it, by joining nested keys with dots."""
    if not path and dict not in map(type, record.values()):
        return record
    flat: Record = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat |= flattened(value, f"{path}{key}.")
        else:
            flat[path + key] = value
    return flat


def _mended(text: bytes) -> bytes:
    """Rewrite JSON that a strict parser refuses. Real logs hold stray bytes, NaN and half pairs."""
    value = json.loads(text.decode(errors="replace"), parse_constant=lambda _: None)
    return json.dumps(value, ensure_ascii=False).encode(errors="replace")


class JsonText(Source):
    def __init__(self, path: Path, hints: Hints, notes: Notes, head: bytes) -> None:
        super().__init__(path, hints, notes)
        self._is_document = _OPENS_A_DOCUMENT.match(head.removeprefix(BOM_UTF8)) is not None

    @contextmanager
    def _opened(self) -> Iterator[BufferedReader]:
        with open_bytes(self.path, self.notes) as file:
            if file.peek(len(BOM_UTF8)).startswith(BOM_UTF8):
                file.read(len(BOM_UTF8))
            yield file

    def _within_limit(self, text: bytes) -> bytes:
        if len(text) > MAX_RECORD_BYTES:
            limit = f"the limit of {MAX_RECORD_BYTES // 2**20} MB"
            raise InputError(f"{self.path.name}: one JSON value is over {limit}.")
        return text

    @cached_property
    def _document(self) -> bytes:
        with self._opened() as file:
            # Asking for far more than there is takes time.
            size = self.path.stat().st_size if file.seekable() else MAX_RECORD_BYTES
            return self._within_limit(file.read(min(size, MAX_RECORD_BYTES) + 1))

    def _chunks(self, size: int) -> Iterator[bytes | memoryview]:
        """Yield a whole document, or large pieces that each end at the end of a line."""
        if self._is_document:
            yield self._document
            return
        with self._opened() as file:
            while chunk := file.read(size):
                end = chunk.rfind(b"\n") + 1
                yield memoryview(chunk)[:end]  # so that only the last line is copied
                yield self._within_limit(chunk[end:] + file.readline(MAX_RECORD_BYTES + 1))

    def _pieces(self, chunk: bytes | memoryview) -> Iterator[bytes]:
        """Split a chunk into its values. Indented ones start and end in the first column."""
        if not self._is_document:
            yield from (_TIME_BEFORE_JSON.sub(b"", line[0]) for line in _LINE.finditer(chunk))
            return
        start, chunk = 0, bytes(chunk)
        for end in _END_OF_A_DOCUMENT.finditer(chunk):
            yield chunk[start : end.end()]
            start = end.end()
        yield chunk[start:]

    def _decode(self, text: bytes, shape: Any) -> list[Any]:
        """Decode a record or a list of records. Leave out, and count, any that is broken."""
        is_list = re.match(rb"\s*\[", text) is not None
        decode = decoder(list[shape] if is_list else shape).decode
        try:
            try:
                decoded = decode(text)
            except msgspec.ValidationError:
                raise
            except ValueError:
                text = _mended(text)
                decoded = decode(text)
        except msgspec.ValidationError:
            if is_list and (items := self._decode(text, Raw)):
                objects = (item for item in map(bytes, items) if item.startswith(b"{"))
                return [record for item in objects for record in self._decode(item, shape)]
            # This is a kind of record that we do not know, which matters only if it has usage.
            if any(sign in text for sign in _SIGNS_OF_A_REQUEST):
                self.notes.counts["broken_lines"] += 1
            return []
        except UNREADABLE:
            self.notes.counts["broken_lines"] += 1
            return []
        return decoded if is_list else [decoded]

    def _first_records(self) -> Iterator[list[Any]]:
        """Yield the records of each of the first values."""
        # Most documents are one value, and then there is no need to look for their pieces.
        if self._is_document and (records := _abridged_records(self._document)):
            yield records
            return
        pieces = (piece for chunk in self._chunks(2**13) for piece in self._pieces(chunk))
        for text in islice(pieces, _OPENING_RECORDS):
            yield _abridged_records(text) or self._decode(text, Any)

    def opening(self) -> Iterator[Record]:
        for records in self._first_records():
            yield from (each for each in records[:_OPENING_RECORDS] if isinstance(each, dict))

    def records(self, shape: type[Shape]) -> Iterator[Shape]:
        self.notes.counts["broken_lines"] = 0
        for chunk in self._chunks(_CHUNK_BYTES):
            try:
                is_list = self._is_document and re.match(rb"\s*\[", chunk)
                whole = decoder(list[shape]).decode if is_list else decoder(shape).decode_lines  # type: ignore[valid-type]
                batch = whole(chunk)
            except UNREADABLE:
                batch = [each for text in self._pieces(chunk) for each in self._decode(text, shape)]
            yield from batch

    @cached_property
    def _names(self) -> list[str]:
        """The keys of all the records, since any record may bring one of its own."""
        names: dict[str, Any] = {}
        for record in self.records(dict[str, Any]):
            names |= flattened(record)
            if len(names) > MAX_KEYS:
                raise NotALog(f"over {MAX_KEYS:,} different keys, which is the limit for a table")
        return list(names)

    def header(self) -> list[str]:
        return self._names

    def rows(self) -> Rows:
        for number, record in enumerate(self.records(dict[str, Any]), 1):
            yield number, list(map(flattened(record).get, self._names))


def read_beside(path: Path, shape: type[Shape]) -> Shape | None:
    """Read a small JSON file that adds to a log. Return None if it is absent or broken."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if S_ISREG((about := path.stat()).st_mode) and about.st_size <= MAX_RECORD_BYTES:
            return embedded(Raw(path.read_bytes()), shape)
    return None
