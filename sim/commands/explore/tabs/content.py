"""What a tab holds, and drawing the report's charts for it."""

import threading
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from sim.base.workers import Progress
from sim.commands.common.pages.basics import RUN_AGAIN
from sim.commands.explore.form.controls import Control
from sim.commands.explore.slots import still_wanted
from sim.report.document import Chart, Section
from sim.report.html import Picture
from sim.results.result import Result

# Matplotlib's style is global, so only one thread may draw at a time.
DRAWING = threading.Lock()


class File(NamedTuple):
    """Something to download."""

    name: str
    text: str


@dataclass(frozen=True)
class Content:
    sections: Sequence[Section] = ()
    pictures: dict[str, Picture] = field(default_factory=dict)
    controls: Sequence[Control] = ()  # above the sections
    files: Sequence[File] = ()
    result: Result | None = None  # of a job
    last_request: int = 0  # of a session that is being stepped through


def with_charts(
    result: Result, sections: Iterable[Section], progress: Progress
) -> Iterator[Content]:
    """Yield a page as it grows. The words come first, since the charts take longer."""
    content = Content()
    for section in sections:
        if section.parts and section.title != RUN_AGAIN:
            yield (content := replace(content, sections=[*content.sections, section]))
    parts = (part for section in content.sections for part in section.parts)
    names = [part.name for part in parts if isinstance(part, Chart) and part.name in result.plot]
    for name in names:
        content = replace(content, pictures=content.pictures | drawn(result, [name], progress))
        yield content


def drawn(result: Result, names: Iterable[str], progress: Progress) -> dict[str, Picture]:
    pictures = {}
    for name in names:
        with DRAWING:
            still_wanted(progress)
            figure = result.plot(name)
            still_wanted(progress)
            pictures[name] = Picture.of(figure)
    return pictures


def charts(result: Result, progress: Progress) -> Content:
    names = ("context", "cost")
    return Content([Section("", list(map(Chart, names)))], drawn(result, names, progress))
