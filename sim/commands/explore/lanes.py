"""Background work in which only the newest request counts."""

import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any


class Superseded(Exception):
    """Raised inside work whose result nobody wants any more."""


class Ticket:
    """Lets a piece of work ask whether it is still wanted."""

    def __init__(self, key: Any) -> None:
        self.key, self.is_wanted = key, True

    def check(self) -> None:
        if not self.is_wanted:
            raise Superseded


Work = Callable[[Ticket], None]


class Lane:
    """Does one piece of work at a time. A new request replaces the one that runs or waits."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._newest: Ticket | None = None
        self._waiting: tuple[Work, Ticket] | None = None
        self._thread: threading.Thread | None = None

    def want(self, key: Any, work: Work) -> None:
        """Start `work`, unless the newest request had the same `key`."""
        with self._lock:
            if self._newest and self._newest.key == key:
                return
            self._drop()
            self._newest = Ticket(key)
            self._waiting = work, self._newest
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        with self._lock:
            self._drop()

    def _drop(self) -> None:
        if self._newest:
            self._newest.is_wanted = False
        self._newest = self._waiting = None

    def _run(self) -> None:
        while True:
            with self._lock:
                waiting, self._waiting = self._waiting, None
                if waiting is None:
                    self._thread = None
                    return
            work, ticket = waiting
            with suppress(Superseded):
                work(ticket)

    @property
    def is_idle(self) -> bool:
        return self._thread is None
