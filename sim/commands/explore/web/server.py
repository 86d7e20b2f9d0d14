"""Serving the page to this machine's browser, and to nobody else."""

import asyncio
import errno
import re
import signal
import socket
import sys
import threading
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import panel.io.server  # noqa: F401  (it puts Panel's request handlers in place of Bokeh's)
from bokeh.application import Application
from bokeh.application.handlers import FunctionHandler
from bokeh.server.server import BaseServer
from bokeh.server.tornado import BokehTornado
from tornado.httpserver import HTTPServer
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from tornado.routing import AnyMatches, Matcher, Rule, RuleRouter
from tornado.web import Application as WebApplication
from tornado.web import ErrorHandler, OutputTransform

from sim.base.errors import InputError
from sim.commands.explore.subject import Subject
from sim.commands.explore.web.component import Page

LOOPBACK = "127.0.0.1"
_PATHS = re.compile(r"/|/ws|/static/.+")  # Bokeh has others, for embedding in other sites
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' blob: data: 'unsafe-inline' 'unsafe-eval'; "
    "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_TEMPLATE = """{% block preamble %}
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
{% endblock %}"""
_SWITCH_S = 0.0005  # how soon a new answer's thread can take over from one that is drawing


class _OwnPage(Matcher):
    """Matches the page's own requests. Another site could reach us by a link, or a DNS trick."""

    def __init__(self, hosts: list[str]) -> None:
        self._hosts, self._origins = hosts, [None, *(f"http://{host}" for host in hosts)]

    def match(self, request: Any) -> dict[str, Any] | None:
        headers = request.headers
        is_own = (
            headers.get("Host") in self._hosts
            and headers.get("Origin") in self._origins
            and headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
        )
        return {} if is_own and _PATHS.fullmatch(request.path) else None


class _NoNetwork(OutputTransform):
    """Tells the browser to load nothing from elsewhere, and to show the page in no other site."""

    def transform_first_chunk(
        self, status_code: int, headers: Any, chunk: bytes, finishing: bool
    ) -> Any:
        headers.update(_HEADERS)
        return status_code, headers, chunk


def listen(port: int) -> socket.socket:
    """Take the port. With 0, take any that is free."""
    if not 0 <= port < 2**16:
        raise InputError(f"--port {port}: a port is a number from 1 to 65535.")
    try:
        return bind_sockets(port, LOOPBACK)[0]
    except OSError as error:
        cause = "is in use" if error.errno == errno.EADDRINUSE else f"failed ({error.strerror})"
        raise InputError(
            f"port {port} {cause}. Choose another with --port, or leave that out to take any."
        ) from None


@contextmanager
def _on_ctrl_c(stop: Callable[[], Any]) -> Iterator[None]:
    """Ctrl-C is the usual way to end a server, so it is no error here."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGINT, lambda *_: stop())
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, before)


async def _serve(listener: socket.socket, subject: Subject, out: Path, browser: bool) -> None:
    pages: set[Page] = set()
    loop, stopped = asyncio.get_running_loop(), asyncio.Event()

    def open_tab(document: Any) -> None:
        def close_tab(_: Any) -> None:
            page.session.close()
            pages.discard(page)

        pages.add(page := Page(subject, out, loop))
        page.server_doc(document, title="ctxsim explore", location=False)
        document.template = _TEMPLATE
        document.on_session_destroyed(close_tab)

    port = listener.getsockname()[1]
    hosts = [f"{name}:{port}" for name in (LOOPBACK, "localhost")]
    application = BokehTornado(
        Application(FunctionHandler(open_tab)),
        extra_websocket_origins=hosts,
        transforms=[_NoNetwork],
    )
    refusal = WebApplication([(".*", ErrorHandler, {"status_code": 403})])
    http = HTTPServer(RuleRouter([Rule(_OwnPage(hosts), application), Rule(AnyMatches(), refusal)]))
    http.add_socket(listener)
    BaseServer(IOLoop.current(), application, http).start()
    with _on_ctrl_c(lambda: loop.call_soon_threadsafe(stopped.set)):
        print(f"Open http://{hosts[0]}/ in a browser. Ctrl-C stops it.", flush=True)
        if browser:  # a browser in the terminal would not return until it was closed
            threading.Thread(
                target=webbrowser.open, args=[f"http://{hosts[0]}/"], daemon=True
            ).start()
        await stopped.wait()
    for page in pages:
        page.session.close()
    http.stop()


def serve(listener: socket.socket, subject: Subject, out: Path, browser: bool) -> None:
    """Serve until Ctrl-C."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_S)
    try:
        asyncio.run(_serve(listener, subject, out, browser))
    finally:
        sys.setswitchinterval(before)
