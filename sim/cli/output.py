"""Showing a result, and saving it."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rich.console import Console

from sim.report.document import Section
from sim.report.terminal import show

if TYPE_CHECKING:
    from sim.results.result import Result

_IN_JSON = (
    "summary",
    "by_model",
    "misses",
    "tools",
    "dearest",
    "frontier",
    "outlook",
    "collapse",
    "curves",
)


def _discard_output() -> None:
    """Whoever was reading has gone, as `head` does. The result must still be saved."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


class _Console(Console):
    def on_broken_pipe(self) -> None:
        _discard_output()


def print_line(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        _discard_output()


def print_json(document: Any) -> None:
    print_line(json.dumps(document, indent=2, allow_nan=False))


def print_sections(sections: Iterable[Section]) -> None:
    show(sections, _Console(highlight=False))


def _save(result: "Result", parent: Path) -> Path:
    from sim.results.store import save_under

    try:
        return save_under(result.study, parent)
    except OSError as error:
        cause = f"the result was not saved ({error.strerror or error}). Use --out or --no-save"
        raise OSError(error.errno, cause, str(parent)) from None


def present(result: "Result", parent: Path | None, as_json: bool) -> None:
    """The answer comes first, before the slower work of drawing and saving."""
    from sim.analysis.study import plain
    from sim.results.result import OptimizeResult, partial_note

    if not as_json:
        print_sections(result.sections())
    folder = parent and _save(result, parent)
    if as_json:
        tables = {
            name: result.study.table(name).to_dict("records")
            for name in _IN_JSON
            if name in result.tables
        }
        best = ("best", "context_management", "betas") if isinstance(result, OptimizeResult) else ()
        head = {"command": result.study.kind, "folder": folder and str(folder)}
        print_json(
            plain(
                {**head, **{name: getattr(result, name) for name in best}, **tables, **result.facts}
            )
        )
    elif folder:
        note = partial_note(result.study.table("requests"))
        print_line(f"{note} Report: {folder / 'report.html'}".lstrip())
