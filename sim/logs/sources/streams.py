"""A file's bytes, whether or not it is compressed."""

from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, RawIOBase
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from sim.base.errors import InputError
from sim.logs.sources.source import Notes

# Logs shrink 5 to 100 times. A file is refused only once it is past both limits.
MAX_EXPANSION, FREE_EXPANSION_BYTES = 500, 256 * 2**20
_BUFFER_BYTES = 2**16


class _Expanded(RawIOBase):
    """The content of a compressed file, up to the limit or to where the file is damaged."""

    def __init__(self, packed: IO[bytes], content: Any, name: str, notes: Notes) -> None:
        self._packed, self._content, self._name, self._notes = packed, content, name, notes
        self._given, self._is_damaged = 0, False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = b"" if self._is_damaged else self._content.read1(len(buffer))
        except Exception:  # each codec has errors of its own
            data, self._is_damaged = b"", True
            self._notes.counts["cut_off"] = 1
        self._given += len(data)
        if self._given > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * self._packed.tell()):
            raise InputError(
                f"{self._name}: it expands to over {FREE_EXPANSION_BYTES // 2**20} MB and over "
                f"{MAX_EXPANSION} times its size, which is the limit. If it is a log, unpack it."
            )
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def open_bytes(path: Path, notes: Notes) -> Iterator[BufferedReader]:
    """Open a file for reading. Only one that is not compressed is seekable."""
    with path.open("rb") as packed, xopen(packed, "rb", threads=0) as content:
        if content is packed:
            yield packed
        else:
            yield BufferedReader(_Expanded(packed, content, path.name, notes), _BUFFER_BYTES)
