"""Pages in a terminal."""

import io
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text as RichText

from sim.report.document import Answer, Code, Items, Part, Section, Table, Text

_WIDEST_TEXT = 100


def _grid(part: Table) -> RichTable:
    grid = RichTable(
        box=box.SIMPLE_HEAD,
        show_edge=False,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        header_style="dim",
    )
    for number, header in enumerate(part.headers):
        is_label = number < part.labels
        longest = max(map(len, [*header.split(), *(row[number] for row in part.rows)]), default=0)
        grid.add_column(
            RichText(header),
            justify="left" if is_label else "right",
            overflow="fold",
            width=None if is_label else longest,
            no_wrap=False,
        )
    for number, row in enumerate(part.rows):
        grid.add_row(*map(RichText, row), style="bold green" if number in part.marked else None)
    return grid


def _show(console: Console, part: Part) -> None:
    width = min(console.width, _WIDEST_TEXT)
    if isinstance(part, Answer | Text):
        style = "bold" if isinstance(part, Answer) else "dim" if part.muted else ""
        for line in RichText(part.text, style).wrap(console, width):
            line.rstrip()
            console.print(line)
    elif isinstance(part, Items):
        for item in part.items:
            for number, line in enumerate(RichText(item).wrap(console, width - 2)):
                line.rstrip()
                bullet = "  " if number else "! " if part.warns else "- "
                console.print(RichText(bullet) + line, style="yellow" if part.warns else "")
    elif isinstance(part, Code):  # never wrapped, so that it can be pasted
        console.print(RichText(part.text.rstrip(), "cyan"), soft_wrap=True)
    elif isinstance(part, Table):
        console.print(_grid(part))


def show(sections: Iterable[Section], console: Console) -> None:
    """Each section appears as soon as it is ready."""
    for section in sections:
        parts = [
            part for part in section.parts if isinstance(part, Answer | Text | Items | Code | Table)
        ]
        if section.brief and parts:
            if section.title:
                console.print(RichText(section.title, "bold"))
            for part in parts:
                _show(console, part)
            console.print()


def as_text(sections: Iterable[Section]) -> str:
    stream = io.StringIO()
    show(sections, Console(file=stream, width=80, color_system=None, force_jupyter=False))
    return stream.getvalue().rstrip()
