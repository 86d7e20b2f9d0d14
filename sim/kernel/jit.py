"""How the kernel is compiled."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, event
from numba.core.caching import FunctionCache
from numba.core.dispatcher import Dispatcher
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., Any])

# Reference counting makes small helpers 25 times slower. Without it, nothing may allocate.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_CACHE_LINE_BYTES = 64
_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:16]
_SPECIALISED: dict[object, Any] = {}


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells the user, once, that the first run is slow because it compiles."""

    said = False

    def on_start(self, compiling: Any) -> None:
        if not self.said and compiling.data["dispatcher"].__module__.startswith(__package__):
            self.said = True
            print("Compiling the simulator; later runs skip these few seconds.", file=sys.stderr)

    def on_end(self, compiling: Any) -> None:
        """Nothing to add."""


event.register("numba:compile", _Notice())


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache that compiles again if its file is damaged or cannot be written."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # unpickling a broken file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def helper(function: Function) -> Function:
    """Compile a function that only other kernel functions call."""
    compiled = numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def rare(function: Function) -> Function:
    """Compile a helper that few steps call. Left out of line, it does not slow the others."""
    compiled = numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)
    return cast(Function, compiled)


def entry(function: Function) -> Function:
    """Compile a function that Python calls, and cache it on disk."""
    # numba notices edits only to the function's own file, so put a hash of all files in its name.
    function.__qualname__ += f"_{_DIGEST}"
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if isinstance(compiled, Dispatcher):
        with suppress(RuntimeError):  # no cache folder can be written
            compiled._cache = _ForgivingCache(function)  # type: ignore[attr-defined]
    return cast(Function, compiled)


@intrinsic  # type: ignore[untyped-decorator]
def _prefetch(typing: Any, record: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        options = [cgutils.int32_t(value) for value in (0, 3, 1)]  # to read, kept close, as data
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for offset in (*range(0, record.size, _CACHE_LINE_BYTES), record.size - 1):
            address = cgutils.pointer_add(builder, arguments[0], offset, cgutils.voidptr_t)
            builder.call(hint, [address, *options])

    return numba.void(record), build


# Starts loading a record that will soon be needed. docs/performance.md has what this gains.
prefetch = id if numba.config.DISABLE_JIT else _prefetch


def _kind(value: object) -> object:
    """Return all that decides an argument's numba type. This is far quicker than `typeof`."""
    if isinstance(value, np.ndarray):
        return value.dtype, value.ndim, value.flags.num
    return (type(value), *map(_kind, value)) if isinstance(value, tuple) else type(value)


def specialised(function: Function, *example: object) -> Function:
    """Return an entry for arguments typed like `example`, which skips numba's slow type check."""
    if not isinstance(function, Dispatcher):  # the JIT is off
        return function
    if (key := (function, _kind(example))) not in _SPECIALISED:
        _SPECIALISED[key] = function.compile(tuple(map(numba.typeof, example)))
    return cast(Function, _SPECIALISED[key])
