"""Listing the files under some paths, each to be read or else skipped for a stated reason."""

import os
from collections.abc import Iterable, Iterator
from errno import ELOOP, ENOENT, ENOTDIR
from fnmatch import fnmatch
from pathlib import Path
from stat import S_ISREG
from typing import Any, NamedTuple

from sim.base.errors import InputError
from sim.base.formats import series
from sim.base.paths import PathsLike, path_list
from sim.logs.clients import clients, never_logs, usual_places
from sim.logs.readers.request import is_id, name_parts
from sim.logs.sources.sqlite import COMPANIONS

_SAVED_RESULT = ("result.json", "summary.parquet")


class Found(NamedTuple):
    path: Path
    size: int = 0
    skipped_because: str = ""


class Search(NamedTuple):
    paths: list[Path]  # as they were given or found
    found: list[Found]
    places: list[dict[str, Any]]  # the usual places that held some, if we looked there


def _reason_to_skip(place: str, is_in_result: bool) -> str:
    """Some files look like logs, but would add spend that is not there."""
    if is_in_result:
        return "part of a result that ctxsim saved"
    return next((why for pattern, why in never_logs().items() if fnmatch(place, pattern)), "")


def _file(path: Path) -> Found:
    try:
        about = path.stat()
    except OSError as error:
        is_broken = error.errno in (ENOENT, ENOTDIR, ELOOP)
        return Found(path, 0, "a broken link" if is_broken else str(error.strerror))
    if S_ISREG(about.st_mode):
        return Found(path, about.st_size)
    return Found(path, 0, "not a regular file")


def _walk(top: Path, seen: set[str]) -> Iterator[tuple[str, Found]]:
    """Yield each file with its real path. Follow links too, but enter no folder twice."""
    errors: list[OSError] = []
    for name, inner, files in os.walk(top, onerror=errors.append, followlinks=True):
        if (real := os.path.realpath(name)) in seen:
            inner.clear()
            continue
        seen.add(real)
        inner.sort()
        folder, names = Path(name), set(files)
        for file in sorted(files):
            if file.endswith(COMPANIONS) and file.rpartition("-")[0] in names:
                continue  # it is read with its database
            path = folder / file
            why = _reason_to_skip(f"{folder.name}/{file}", names.issuperset(_SAVED_RESULT))
            own = os.path.realpath(path) if path.is_symlink() else f"{real}{os.sep}{file}"
            yield own, Found(path, 0, why) if why else _file(path)
    for error in errors:
        yield os.path.realpath(error.filename), Found(Path(error.filename), 0, str(error.strerror))


def find_files(paths: list[Path]) -> list[Found]:
    found: dict[str, Found] = {}
    seen: set[str] = set()
    for path in paths:
        if not os.path.lexists(path):
            raise InputError(f"{path}: no such file or folder.")
        if not path.is_dir():
            found.setdefault(os.path.realpath(path), _file(path))
            continue
        for real, file in _walk(path, seen):
            found.setdefault(real, file)
    return list(found.values())


def private_stems(files: Iterable[Path]) -> frozenset[str]:
    """Return the parts of file names that could be private and could become a session's name."""
    stems = set()
    for file in files:
        words = file.name.split(".")
        stems |= {".".join(words[:end]) for end in range(1, len(words) + 1)}
    stems |= {stem.removeprefix("agent-") for stem in stems}
    return frozenset(part for stem in stems for part in name_parts(stem) if not is_id(part))


def _search_usual_places() -> Search:
    places = [(place, find_files(place.paths)) for place in usual_places()]
    about = [
        {"client": p.client, "place": p.place, "files": len(files)} for p, files in places if files
    ]
    if not about:
        titles = [each["title"] for each in clients().values() if "places" in each]
        raise InputError(
            f"found no logs of {series(titles, len(titles))} in their usual places. Give the path "
            "of a log file or folder."
        )
    paths = [path for place, _ in places for path in place.paths]
    found = {file.path: file for _, files in places for file in files}
    return Search(paths, list(found.values()), about)


def search(given: PathsLike | None) -> Search:
    """Find the files under the paths that are given, or else in each client's usual place."""
    if given is None:
        return _search_usual_places()
    paths = path_list(given)
    if not (found := find_files(paths)):
        raise InputError(f"{', '.join(map(str, paths)) or 'logs'}: no log files here.")
    return Search(paths, found, [])
