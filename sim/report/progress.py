"""Progress on stderr: a bar in a terminal, and an occasional line elsewhere."""

import time
from typing import TYPE_CHECKING, Self

from rich.console import Console

if TYPE_CHECKING:
    from rich.progress import Progress

_QUIET_S = 0.7  # a quick job shows nothing
_BETWEEN_LINES_S = 5.0


class ProgressBar:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False)
        self._bar: Progress | None = None
        self._due_s = time.monotonic() + _QUIET_S

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def __call__(self, label: str, done: int, total: int) -> None:
        if done == total:
            self.__exit__()
        elif not done or time.monotonic() < self._due_s:
            return
        elif not self._console.is_terminal:
            self._console.print(f"{label}: {done / total:.0%}", markup=False)
            self._due_s = time.monotonic() + _BETWEEN_LINES_S
        else:
            if self._bar is None:
                from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

                columns = TextColumn("{task.description}"), BarColumn(), TaskProgressColumn()
                self._bar = Progress(
                    *columns, console=self._console, transient=True, redirect_stdout=False
                )
                self._bar.add_task(label)
                self._bar.start()
            self._bar.update(self._bar.task_ids[0], description=label, completed=done, total=total)
