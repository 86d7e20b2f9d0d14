"""Background work in which only the newest request counts."""

import logging
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, Generic, TypeVar

from sim.base.errors import InputError
from sim.base.workers import Progress

Value = TypeVar("Value")
# It yields its value, perhaps several times as that grows. Its calls to `Progress` raise an
# exception once it is no longer wanted, and so stop it.
Work = Callable[[Progress], Iterable[Value]]


class _Unwanted(Exception):
    pass


class Slot(Generic[Value]):
    """A value that a thread computes for the present inputs. Use it only while holding `lock`."""

    def __init__(self, lock: threading.RLock, on_change: Callable[[], None]) -> None:
        self._lock, self._on_change = lock, on_change
        self.value: Value | None = None  # the last good one, which may be for older inputs
        self.problem = ""
        self.progress = "", 0.0
        self.is_outdated = self.was_cancelled = False
        self._key: Any = None
        self._wanted: Work[Value] | None = None
        self._thread: threading.Thread | None = None

    @property
    def is_running(self) -> bool:
        return self._wanted is not None

    @property
    def is_idle(self) -> bool:
        return self._thread is None

    @property
    def current(self) -> Value | None:
        return None if self.is_outdated or self.problem else self.value

    def want(self, key: Any, work: Work[Value] | None) -> None:
        """Say which inputs the value should be for. With no `work`, it stays outdated for now."""
        if key != self._key:
            self._key = key
            self.reset()
        if work and self.is_outdated and not (self.is_running or self.was_cancelled):
            self._wanted, self.progress = work, ("", 0.0)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def reset(self) -> None:
        self._wanted, self.is_outdated, self.was_cancelled = None, True, False

    def cancel(self) -> None:
        self._wanted, self.is_outdated, self.was_cancelled = None, True, True

    def _run(self) -> None:
        while True:
            with self._lock:
                if (work := self._wanted) is None:
                    self._thread = None
                    return
            with suppress(_Unwanted):
                self._do(work)

    def _do(self, work: Work[Value]) -> None:
        def update(**attributes: Any) -> None:
            with self._lock:
                if self._wanted is not work:
                    raise _Unwanted
                vars(self).update(attributes)
                if attributes:
                    self._on_change()

        def report(label: str, done: int, total: int) -> None:
            if not is_finished:  # a result keeps this function, for tables that it makes later
                update(**{"progress": (label, done / total)} if label and total else {})

        is_finished = False
        try:
            for value in work(report):
                update(value=value, problem="", is_outdated=False)
            update(_wanted=None)
        except _Unwanted:
            raise
        except (InputError, OSError, MemoryError) as error:
            update(problem=str(error) or "Out of memory.", is_outdated=False, _wanted=None)
        except Exception as error:  # nobody would see it, if the page did not show it
            logging.getLogger(__name__).exception("ctxsim explore failed")
            update(problem=f"It failed: {error!r}.", is_outdated=False, _wanted=None)
        finally:
            is_finished = True


def still_wanted(progress: Progress) -> None:
    """Stop here if the work is no longer wanted."""
    progress("", 0, 0)
