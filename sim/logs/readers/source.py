"""A log file as a stream of JSON records, read in chunks and decoded only as far as needed."""

import json
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from sim.base.errors import InputError

Shape = TypeVar("Shape")

MAX_RECORD_BYTES = 512 * 2**20  # one line, or one whole JSON document
_CHUNK_BYTES = 2**18  # small enough to be decoded from the processor's cache
_SIGNS_OF_A_REQUEST = (b'"usage"', b"_usage", b".usage.")
_UNREADABLE = (ValueError, RecursionError)


_decoder: Callable[[Any], msgspec.json.Decoder[Any]] = cache(
    partial(msgspec.json.Decoder, strict=False)
)


class Source:
    def __init__(self, path: Path, exclusive_input: bool = False) -> None:
        self.path = path
        self.exclusive_input = exclusive_input  # spans give input without the cached tokens
        self.broken_lines = 0
        self._is_document = False

    def _chunks(self, size: int) -> Iterator[bytes]:
        """Yield large pieces of the file, each ending at the end of a line."""
        with self.path.open("rb") as file:
            if file.read(len(BOM_UTF8)) != BOM_UTF8:
                file.seek(0)
            while chunk := file.read(size):
                chunk += file.readline(MAX_RECORD_BYTES)
                if len(chunk) > MAX_RECORD_BYTES:
                    raise self._too_large()
                yield chunk

    def _too_large(self) -> InputError:
        limit = MAX_RECORD_BYTES // 2**20
        return InputError(f"{self.path.name}: one JSON value is over the limit of {limit} MB.")

    def _decode(self, text: bytes, shape: Any) -> list[Any]:
        """Decode `text` as a record or a list of records. Return no records if it is broken."""
        shape = list[shape] if text.lstrip().startswith(b"[") else shape
        try:
            try:
                decoded = _decoder(shape).decode(text)
            except msgspec.ValidationError:
                raise
            except ValueError:  # real logs hold stray bytes and half surrogate pairs
                mended = json.dumps(json.loads(text.decode(errors="replace")), ensure_ascii=False)
                decoded = _decoder(shape).decode(mended.encode(errors="replace"))
        except msgspec.ValidationError:  # a kind of line that we do not know, unless it has usage
            self.broken_lines += any(sign in text for sign in _SIGNS_OF_A_REQUEST)
            return []
        except _UNREADABLE:
            self.broken_lines += 1
            return []
        return decoded if isinstance(decoded, list) else [decoded]

    def _document(self, shape: Any) -> list[Any]:
        if self.path.stat().st_size > MAX_RECORD_BYTES:
            raise self._too_large()
        return self._decode(self.path.read_bytes().removeprefix(BOM_UTF8), shape)

    def opening(self, lines: int) -> Iterator[dict[str, Any]]:
        """The first records, by which a reader knows its format."""
        for chunk in self._chunks(1):
            for line in filter(bytes.strip, chunk.split(b"\n")):
                if line.strip() in (b"{", b"[", b"[{"):
                    self._is_document = True
                    yield from self._document(dict[str, Any])[:lines]
                    return
                yield from self._decode(line, dict[str, Any])
                if (lines := lines - 1) == 0:
                    return

    def records(self, shape: type[Shape]) -> Iterator[Shape]:
        self.broken_lines = 0
        if self._is_document:
            yield from self._document(shape)
            return
        for chunk in self._chunks(_CHUNK_BYTES):
            try:
                batch = _decoder(shape).decode_lines(chunk)
            except _UNREADABLE:
                lines = filter(bytes.strip, chunk.split(b"\n"))
                batch = [record for line in lines for record in self._decode(line, shape)]
            yield from batch
