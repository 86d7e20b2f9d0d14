"""The Panel component that connects a session to its page."""

import asyncio
from pathlib import Path
from typing import Any

from panel.custom import JSComponent

from sim.commands.explore.session import Session
from sim.commands.explore.subject import Subject

_HERE = Path(__file__).parent


class Page(JSComponent):  # type: ignore[misc]
    """Its controls are the browser's own, since Panel's sliders have no name for screen readers."""

    _esm = (_HERE / "page.js").read_text("utf-8")
    _stylesheets = [(_HERE / "page.css").read_text("utf-8")]  # noqa: RUF012

    def __init__(self, subject: Subject, out: Path, loop: asyncio.AbstractEventLoop) -> None:
        """`loop` is the server's, or the notebook's."""
        super().__init__(sizing_mode="stretch_width", margin=0)
        self.session, self._loop = Session(subject, out, self._send_in_order), loop

    def _handle_msg(self, data: Any) -> None:
        self.session.handle(data)

    def _send_in_order(self, message: dict[str, Any]) -> None:
        """Any thread may send, so the messages pass through the event loop's one queue."""
        if not self._loop.is_closed():
            self._loop.call_soon_threadsafe(self._send_msg, message)
