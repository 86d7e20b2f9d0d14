"""Pages as HTML that needs no network."""

from base64 import b64encode
from collections.abc import Iterable, Mapping
from functools import cache
from typing import NamedTuple

from jinja2 import Environment, PackageLoader, Template

from sim.report.document import Section


class Picture(NamedTuple):
    png: bytes
    description: str


@cache
def _template() -> Template:
    loader = PackageLoader("sim.report", ".")
    environment = Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters.update(
        kind=lambda part: type(part).__name__, base64=lambda data: b64encode(data).decode()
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
