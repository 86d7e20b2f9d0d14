"""Starting the program, and ending it without a traceback.

This file imports nothing heavy, so that Ctrl-C is handled from the first moment.
"""

import _thread
import atexit
import gc
import signal
import sys
import threading
from typing import Any, NoReturn


class _Stop(KeyboardInterrupt):
    """Raised for Ctrl-C.

    A KeyboardInterrupt that passes through `eval` makes Python kill itself.
    """


class _Interrupts:
    """Handles Ctrl-C, and remembers it, since libraries may swallow the exception or replace it."""

    def __init__(self) -> None:
        self.happened = self._is_ending = False
        if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, self._raise)
        sys.unraisablehook = self._on_swallowed

    def _raise(self, *_: object) -> None:
        self.happened = True
        if not self._is_ending:
            raise _Stop

    def _on_swallowed(self, report: Any) -> None:
        if not self.happened:
            sys.__unraisablehook__(report)
        elif report.exc_type is _Stop:
            threading.Timer(0.05, _thread.interrupt_main).start()

    def end(self) -> None:
        """Ignore Ctrl-C from now on, since it would only interrupt the cleaning up."""
        self._is_ending = True
        signal.signal(signal.SIGINT, signal.SIG_IGN)


def _fail(message: str, status: int) -> NoReturn:
    # Names from files and flags may hold control characters, which a terminal would obey.
    shown = "".join(each if each.isprintable() or each == "\n" else "?" for each in message)
    print(f"error: {shown}", file=sys.stderr, flush=True)
    sys.exit(status)


def _run() -> None:
    from sim.base.errors import InputError
    from sim.cli.app import app

    try:
        app(prog_name="ctxsim")
    except InputError as error:
        _fail(str(error), 2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        _fail(f"{place}{error.strerror or error}.", 1)
    except MemoryError:
        _fail(
            "out of memory. Use fewer --workers, or simulate less at once: fewer strategies or "
            "`sessions`, or in a fleet a shorter `duration` or fewer arrivals.",
            1,
        )


def _collect_garbage_seldom() -> None:
    """Most objects come from imports and never become garbage, so collect none until those end."""
    gc.set_threshold(600_000)
    gc.callbacks.append(lambda *_: gc.set_threshold(100_000))
    atexit.register(gc.freeze)


def main() -> None:
    interrupts = _Interrupts()
    try:
        sys.stdout.reconfigure(errors="replace")  # type: ignore[union-attr]
        _collect_garbage_seldom()
        _run()
    except BaseException:
        interrupts.end()
        if not interrupts.happened:
            raise
        sys.exit("Stopped.")
