"""Pages in a terminal."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from sim.report.document import Chart, Code, Headline, Items, Part, Section, Table, Text

_WIDEST_TEXT = 100


def _widths(part: Table, header_width: Callable[[str], int]) -> list[int]:
    return [
        max([header_width(header), *(cell_len(row[column]) for row in part.rows)])
        for column, header in enumerate(part.headers)
    ]


def _longest_words(part: Table) -> list[int]:
    """The least width of each column of labels that chops none of its words."""
    columns = list(zip(part.headers, *part.rows, strict=True))[: part.labels]
    return [max(map(cell_len, " ".join(column).split()), default=0) for column in columns]


def _split(part: Table, room: int) -> list[Table]:
    """Share the figures between two tables or more, if that saves a name from being chopped."""
    figures = _widths(part, _two_lines)[part.labels :]
    spare = room - sum(_longest_words(part)) - part.labels
    if sum(figures) + len(figures) - 1 <= spare or max(figures, default=room) > spare:
        return [part]

    def half(columns: slice) -> list[Table]:
        headers, *rows = (
            [*row[: part.labels], *row[columns]] for row in (part.headers, *part.rows)
        )
        return _split(replace(part, headers=headers, rows=rows), room)

    middle = part.labels + len(figures) // 2
    return half(slice(part.labels, middle)) + half(slice(middle, None))


def _grid(part: Table, room: int) -> RichTable:
    """Lay out a table.

    To fit, it wraps headers, then narrows the gaps, and last folds the labels.
    """
    whole, wrapped = _widths(part, cell_len), _widths(part, _two_lines)
    for widths, gap in ((whole, 2), (wrapped, 2), (wrapped, 1)):
        if sum(widths) + gap * (len(widths) - 1) <= room:
            break
    grid = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, gap - 1, 0, 0),
        header_style="dim",
    )
    for column, header in enumerate(part.headers):
        if column < part.labels:
            grid.add_column(RichText(header), overflow="fold", max_width=widths[column])
        else:
            grid.add_column(RichText(header), justify="right", width=widths[column])
    for number, row in enumerate(part.rows):
        grid.add_row(*map(RichText, row), style="bold green" if number in part.marked else None)
    return grid


def _two_lines(header: str) -> int:
    """The least width that holds a header on two lines."""
    words = header.split()
    splits = ((" ".join(words[:cut]), " ".join(words[cut:])) for cut in range(len(words) + 1))
    return min(max(map(cell_len, halves)) for halves in splits)


def _show_wrapped(
    console: Console, text: RichText, width: int, bullet: str = "", style: str = ""
) -> None:
    for number, line in enumerate(text.wrap(console, width - len(bullet))):
        line.rstrip()
        margin = " " * len(bullet) if number else bullet
        console.print(RichText(margin) + line, style=style)


def _show(console: Console, part: Part) -> None:
    width = min(console.width, _WIDEST_TEXT)
    if isinstance(part, Headline):
        _show_wrapped(console, RichText(part.text, "bold"), width)
    elif isinstance(part, Text):
        _show_wrapped(console, RichText(part.text, "dim" if part.muted else ""), width)
    elif isinstance(part, Items):
        bullet, style = ("! ", "yellow") if part.warns else ("- ", "")
        for item in part.items:
            _show_wrapped(console, RichText(item), width, bullet, style)
    elif isinstance(part, Code):  # never wrapped, so that it can be pasted
        console.print(RichText(part.text.rstrip(), "cyan"), soft_wrap=True)
    elif isinstance(part, Table):
        for number, each in enumerate(_split(part, console.width)):
            if number:
                console.line()
            console.print(_grid(each, console.width))


def _show_all(sections: Iterable[Section], console: Console) -> None:
    """Each section appears as soon as it is ready."""
    for section in sections:
        parts = [part for part in section.parts if not isinstance(part, Chart)]
        if section.brief and parts:
            if section.title:
                console.print(RichText(section.title, "bold"))
            for part in parts:
                _show(console, part)
            console.print()


def as_text(sections: Iterable[Section]) -> str:
    stream = io.StringIO()
    _show_all(sections, Console(file=stream, width=80, color_system=None, force_jupyter=False))
    return stream.getvalue().rstrip()


def _discard_output() -> None:
    """Carry on to save the result after the output's reader, such as `head`, has gone."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _discard_output()


def print_sections(sections: Iterable[Section]) -> None:
    _show_all(sections, _Console(highlight=False))


def print_line(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        _discard_output()


def print_json(document: Any) -> None:
    print_line(json.dumps(document, indent=2, allow_nan=False))
