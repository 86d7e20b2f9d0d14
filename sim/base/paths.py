"""One path or several, as users give them."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Union

if TYPE_CHECKING:
    from pandas import DataFrame

PathsLike = str | PathLike[str] | Iterable[str | PathLike[str]]
LogsLike = Union[PathsLike, "DataFrame", None]


def path_list(paths: PathsLike) -> list[Path]:
    given = [paths] if isinstance(paths, str | PathLike) else paths
    return [Path(each).expanduser() for each in given]
