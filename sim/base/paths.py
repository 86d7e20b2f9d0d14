"""One path or several, as users give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path

PathsLike = str | PathLike[str] | Iterable[str | PathLike[str]]


def path_list(paths: PathsLike) -> list[Path]:
    given = [paths] if isinstance(paths, str | PathLike) else paths
    return [Path(each).expanduser() for each in given]
