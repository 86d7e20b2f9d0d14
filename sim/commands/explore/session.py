"""One browser tab: it takes events, and sends back the parts of the page that they change."""

import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sim.commands.explore import view
from sim.commands.explore.form.controls import CHECKED, page_key
from sim.commands.explore.results import Results
from sim.commands.explore.state import State
from sim.commands.explore.subject import Subject

Send = Callable[[dict[str, Any]], None]


class Session:
    """Events are handled at once. Results are computed in the background, and follow."""

    def __init__(self, subject: Subject, out: Path, send: Send) -> None:
        """Reports are saved under `out`."""
        self._send, self._lock = send, threading.RLock()
        self.state = State(subject)
        self.results = Results(subject, out, self._lock, self._update)
        self._sent: dict[str, str] = {}
        self._seen = ""

    def handle(self, event: Mapping[str, Any]) -> None:
        """Take `{id, text, serial}` from the page. Each reply names the last serial handled."""
        id, text = str(event.get("id")), str(event.get("text"))
        with self._lock:
            self._seen = str(event.get("serial"))
            try:
                if name := page_key(id):
                    self._act(name, text)
                else:
                    self.state.enter(id, text)
            finally:  # the page sends nothing more until it has a reply
                self._update()

    def close(self) -> None:
        with self._lock:
            for slot in self.results.slots:
                slot.cancel()

    @property
    def is_idle(self) -> bool:
        with self._lock:
            return all(slot.is_idle for slot in self.results.slots)

    def _act(self, name: str, text: str) -> None:
        state, results = self.state, self.results
        match name:
            case "hello":
                self._sent.clear()
            case "preset":
                state.choose(text)
            case "fold":
                state.opened ^= {text}
            case "tab":
                state.open_tab(text)
            case "pin":
                state.pin(text == CHECKED)
            case "discard":
                state.inputs.refused.clear()
            case "session" | "strategy" | "request":
                shown = results.view.value
                state.walk = state.walk.moved(name, text, shown.last_request if shown else 0)
            case "adopt" if best := getattr(results.finished(state.tab), "best", None):
                state.adopt(best)
            case "cancel" if state.tab in results.jobs:
                results.jobs[state.tab].cancel()
            case "again":
                results.of_tab(state.tab).reset()
            case "save":
                state.to_save = results.finished(state.tab)
                results.saved.reset()

    def _update(self) -> None:
        """Start the work that is now needed, and send the parts of the page that have changed."""
        state, results = self.state, self.results
        results.follow(state)
        parts = view.parts(state, results)
        new = {name: html for name, html in parts.items() if self._sent.get(name) != html}
        self._sent |= new
        self._send(
            {
                "seen": self._seen,
                "parts": new,
                "outdated": view.outdated(state, results),
                "last_good": bool(results.answer.problem or state.inputs.refused),
            }
        )
