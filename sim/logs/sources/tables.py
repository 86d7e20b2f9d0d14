"""Records that are the rows of a table: in CSV, Parquet or a DataFrame."""

import csv
import re
from collections.abc import Iterator
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from sim.base.errors import InputError
from sim.logs.sources.json_text import MAX_RECORD_BYTES
from sim.logs.sources.source import Hints, NotALog, Notes, Record, Rows, Shape, Source
from sim.logs.sources.streams import open_bytes

if TYPE_CHECKING:
    import pandas as pd

_TITLE_LINES, _SEVERAL = 20, 4
_HEADER_WORDS = re.compile(r"token|model|session|time|date|usage|input|output|span", re.IGNORECASE)
_BATCH_ROWS = 4096
_IN_JSON = {int, str, bool, list, dict, type(None)}  # a float may be NaN


class Table(Source):
    def opening(self) -> Iterator[Record]:
        yield dict.fromkeys(self.header())

    def records(self, shape: type[Shape]) -> Iterator[Shape]:
        header = self.header()
        for _, row in self.rows():
            cells = zip(header, row, strict=False)
            given = {name: cell for name, cell in cells if cell is not None and cell != ""}
            try:
                yield msgspec.convert(given, shape, strict=False)
            except msgspec.ValidationError:
                self.notes.counts["broken_lines"] += 1


class Csv(Table):
    """CSV as a program writes it or a spreadsheet saves it."""

    def __init__(self, path: Path, hints: Hints, notes: Notes, head: bytes) -> None:
        """The header is the first line that has several names of a log's columns."""
        super().__init__(path, hints, notes)
        if b"\0" in head:
            is_text = head.startswith((b"\xff\xfe", b"\xfe\xff"))
            raise NotALog("not UTF-8 text. Save it as CSV UTF-8" if is_text else "not text")

        def names_in(line: str, separator: str) -> int:
            cells = (cell.strip(' "\r') for cell in line.split(separator))
            return sum(cell in hints.columns or bool(_HEADER_WORDS.search(cell)) for cell in cells)

        lines = re.split(r"\r\n?|\n", head.decode("utf-8-sig", "replace"))[:_TITLE_LINES]
        places = [(number, separator) for number in range(len(lines)) for separator in ",;\t|"]
        found = {(number, mark): names_in(lines[number], mark) for number, mark in places}
        # The first line with several names wins, and on it the separator that shows the most.
        best = min(places, key=lambda p: (-min(found[p], _SEVERAL), p[0], -found[p]))
        self._title_lines, self._separator = best
        self._header, self.header_line = lines[self._title_lines], self._title_lines + 1

    def _lines(self) -> Iterator[str]:
        with open_bytes(self.path, self.notes) as file:
            text = TextIOWrapper(file, "utf-8-sig", "replace", newline="")
            yield from iter(partial(text.readline, MAX_RECORD_BYTES), "")

    def _parsed(self, lines: Iterator[str]) -> Any:
        csv.field_size_limit(MAX_RECORD_BYTES)  # a cell may hold a whole prompt
        return csv.reader(lines, delimiter=self._separator, skipinitialspace=True)

    def header(self) -> list[str]:
        return next(self._parsed(iter([self._header])), [])

    def rows(self) -> Rows:
        reader = self._parsed(islice(self._lines(), self._title_lines, None))
        try:
            header = next(reader)
            for cells in reader:
                if len(cells) > len(header) and "".join(cells[len(header) :]).strip():
                    raise csv.Error(f"{len(cells)} cells, but the header has {len(header)}")
                if cells != header and any(map(str.strip, cells)):
                    yield self._title_lines + reader.line_num, cells
        except csv.Error as error:
            line = self._title_lines + reader.line_num
            raise InputError(f"{self.path.name}:{line}: {error}.") from None


def _plain(cell: Any) -> Any:
    """Convert a typed cell to what JSON could hold."""
    if isinstance(cell, date):
        return cell.isoformat()
    if isinstance(cell, Decimal | float):
        return None if cell != cell else float(cell)
    return cell.tolist() if hasattr(cell, "tolist") else cell


class Parquet(Table):
    def __init__(self, path: Path, hints: Hints, notes: Notes, unpacked: Path) -> None:
        super().__init__(path, hints, notes)
        self._unpacked = unpacked

    @cached_property
    def _file(self) -> Any:
        import pyarrow.parquet

        try:
            return pyarrow.parquet.ParquetFile(self._unpacked)
        except (ValueError, OSError, pyarrow.ArrowException):
            raise NotALog("damaged Parquet") from None

    def header(self) -> list[str]:
        return list(self._file.schema_arrow.names)

    def rows(self) -> Rows:
        import pyarrow

        def cells(column: Any) -> list[Any]:
            values = column.to_pylist()
            return values if set(map(type, values)) <= _IN_JSON else list(map(_plain, values))

        try:
            batches = self._file.iter_batches(_BATCH_ROWS, use_threads=False)
            rows = (row for each in batches for row in zip(*map(cells, each.columns), strict=True))
            yield from enumerate(rows, 1)
        except (ValueError, OSError, OverflowError, pyarrow.ArrowException):
            raise NotALog("damaged Parquet") from None


class Frame(Table):
    NAME = "DataFrame"  # stands in for a path

    def __init__(self, frame: "pd.DataFrame", hints: Hints, notes: Notes) -> None:
        super().__init__(Path(self.NAME), hints, notes)
        indexes = [name for name in frame.index.names if name is not None and name not in frame]
        self._frame = frame.reset_index(indexes) if indexes else frame

    def header(self) -> list[str]:
        return list(map(str, self._frame.columns))

    def rows(self) -> Rows:
        for first in range(0, len(self._frame), _BATCH_ROWS):
            part = self._frame.iloc[first : first + _BATCH_ROWS].astype(object)
            cells = part.where(part.notna(), None).to_numpy().tolist()
            for number, row in enumerate(cells, first + 1):
                yield number, [cell if type(cell) in _IN_JSON else _plain(cell) for cell in row]
