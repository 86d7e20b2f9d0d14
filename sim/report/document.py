"""The parts of a page. They hold plain text; each renderer escapes it for its own medium."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Row = Mapping[str, Any]
Column = tuple[str, Callable[[Any], str]] | Callable[[Row], str] | str


@dataclass(frozen=True)
class Headline:
    text: str


@dataclass(frozen=True)
class Text:
    text: str
    muted: bool = False


@dataclass(frozen=True)
class Items:
    items: Sequence[str]
    warns: bool = False


@dataclass(frozen=True)
class Code:
    text: str


@dataclass(frozen=True)
class Chart:
    name: str


@dataclass(frozen=True)
class Table:
    headers: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1  # the leading columns are text, and the rest figures
    marked: Sequence[int] = ()


Part = Headline | Text | Items | Code | Chart | Table


@dataclass(frozen=True)
class Section:
    title: str
    parts: Sequence[Part] = ()
    brief: bool = True  # shown in the terminal and in a notebook, and not only in the report


def table(
    frame: "pd.DataFrame", columns: Mapping[str, Column], labels: int = 1, mark: str = ""
) -> Table:
    """Build a table. Each column is a name, a name with a format, or a function of the row."""

    def cell(row: Row, column: Column) -> str:
        if isinstance(column, str):
            return str(row[column])
        return column[1](row[column[0]]) if isinstance(column, tuple) else column(row)

    rows = frame.to_dict("records")
    marked = [number for number, row in enumerate(rows) if mark and row[mark]]
    cells = [[cell(row, column) for column in columns.values()] for row in rows]
    return Table(list(columns), cells, labels, marked)


def listed(title: str, items: Iterable[str], warns: bool = False, brief: bool = True) -> Section:
    found = list(items)
    return Section(title, [Items(found, warns)] if found else [], brief)
