"""Finding log files, and reading each with the reader that knows it."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from zlib import crc32

import msgspec
from msgspec import Struct

from sim.base.errors import InputError
from sim.base.paths import PathsLike, path_list
from sim.logs.readers import JSON_READERS, table
from sim.logs.readers.request import Chain, name_parts
from sim.logs.readers.source import Source

_ENDINGS = (".jsonl", ".ndjson", ".json", *table.ENDINGS)
_OPENING_LINES = 500


class LogFile(Struct):
    """One file's requests. Its folder's name is not kept, since that often holds a private path."""

    name: str
    client: str = ""
    chains: list[Chain] = []
    broken_lines: int = 0
    skipped_because: str = ""
    folder: int = 0  # the same for the files of one folder


def find_files(paths: PathsLike) -> list[Path]:
    found: dict[Path, Path] = {}
    given = path_list(paths)
    for path in given:
        if not path.exists():
            raise InputError(f"{path}: no such file or folder.")
        inside = (
            f for f in sorted(path.rglob("*")) if f.suffix.lower() in _ENDINGS and f.is_file()
        )
        for file in inside if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    if not found:
        names = ", ".join(map(str, given)) or "logs"
        raise InputError(f"{names}: no log files here; they end in {', '.join(_ENDINGS)}.")
    return list(found.values())


def private_stems(files: Iterable[Path]) -> frozenset[str]:
    """Return the parts of file names that could be private and could become a session's name."""
    stems = {
        stem
        for file in files
        for stem in (file.stem, file.stem.removeprefix("agent-"), file.name.partition(".")[0])
    }
    parts = {part for stem in stems for part in name_parts(stem)}
    return frozenset(part for part in parts if not re.fullmatch(r"a?[0-9a-f-]{7,}", part))


def _read(source: Source) -> LogFile:
    name = source.path.name
    if source.path.suffix.lower() in table.ENDINGS:
        return LogFile(name, table.NAME, table.read(source), source.broken_lines)
    for record in source.opening(_OPENING_LINES):
        for reader in JSON_READERS:
            if reader.claims(record):
                chains, folder = reader.read(source), crc32(bytes(source.path.parent))
                return LogFile(name, reader.NAME, chains, source.broken_lines, folder=folder)
    broken = "not valid JSON in UTF-8, or cut off"
    return LogFile(
        name, skipped_because=f"{name}: {broken if source.broken_lines else 'no known log format'}."
    )


def read_file(path: Path, exclusive_input: bool) -> LogFile:
    try:
        return _read(Source(path, exclusive_input))
    except table.NotALog as error:
        reason = str(error)
    except OSError as error:
        reason = f"{path.name}: {error.strerror}."
    except RecursionError:
        reason = f"{path.name}: nested too deep to be a log."
    return LogFile(path.name, skipped_because=reason)


def read_packed(exclusive_input: bool, paths: Sequence[Path]) -> bytes:
    """Read files in a worker.

    The result is msgpack, which is several times faster than a pickle.
    """
    return msgspec.msgpack.encode([read_file(path, exclusive_input) for path in paths])


def unpack(packed: bytes) -> list[LogFile]:
    return msgspec.msgpack.decode(packed, type=list[LogFile])
