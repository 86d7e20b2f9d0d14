"""Pages as HTML that needs no network."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from jinja2 import Environment, PackageLoader, Template

from sim.report.document import Section

if TYPE_CHECKING:
    from sim.report.style import Plot

# A browser may break a line after a hyphen, or between a number and its unit.
_BREAKABLE = re.compile(r"((?<!\S)\S*-\S+|\b[\d.]+ (?:s|min|h|days)\b)")
_LONGEST_WHOLE = 32  # characters; a phone has no room for more


class Picture(NamedTuple):
    png: bytes
    description: str

    @classmethod
    def of(cls, figure: "Plot") -> "Picture":
        return cls(figure.png(), figure.description)


def _pieces(text: str) -> Iterator[tuple[str, bool]]:
    """Split text, and mark the names, dates, flags and durations, which must stay on one line."""
    for number, piece in enumerate(_BREAKABLE.split(text)):
        yield piece, number % 2 == 1 and len(piece) <= _LONGEST_WHOLE


@cache
def _template() -> Template:
    loader = PackageLoader("sim.report", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        pieces=_pieces,
        kind=lambda part: type(part).__name__,
        base64=lambda data: b64encode(data).decode(),
    )
    return environment.get_template("page.html")


def as_html(
    sections: Iterable[Section],
    pictures: Mapping[str, Picture],
    title: str = "",
    subtitle: str = "",
) -> str:
    """Render a whole page. Without a title, render a fragment for a notebook."""
    return _template().render(sections=sections, pictures=pictures, title=title, subtitle=subtitle)
