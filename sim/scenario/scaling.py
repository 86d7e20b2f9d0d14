"""Scaling a number, or a whole distribution, by its key path. This is what `2x` does."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from sim.base.errors import Problem, suggestion
from sim.scenario.distributions import Distribution, SizeDistribution
from sim.scenario.files.settings import CountedPrompt, CountedTools
from sim.scenario.fleet import Arrivals
from sim.scenario.overrides import path_keys
from sim.scenario.workload import Retrieved, Thinking, ToolDefinitions, Workload

EVERY = "*"  # in a path, every item of a list or every name
MAX_FACTOR = 1e6
_FACTOR = re.compile(r"\s*(-?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?)\s*[x×]\s*", re.IGNORECASE)
# For a group of keys, the one that holds its size.
_SIZE_KEYS: dict[type, str] = {
    Thinking: "tokens",
    Retrieved: "tokens",
    ToolDefinitions: "each",
    CountedPrompt: "tokens",
    CountedTools: "tools",
}

Root = TypeVar("Root", bound=BaseModel)
Change = Callable[[Any, list[str]], Any]  # from a quantity and its keys, to a new quantity


class _Absent(Problem):
    """There is nothing to scale here. Where a path names several places, another may have it."""


def is_factor(value: object) -> bool:
    return isinstance(value, str) and bool(_FACTOR.fullmatch(value))


def factor_of(text: str) -> float:
    """Return 2.0 for `2x`."""
    if not 0 <= (factor := float(text.strip()[:-1])) <= MAX_FACTOR:
        raise Problem(f"a factor lies between 0 and {MAX_FACTOR:,.0f}, as in 0.5x or 2x.")
    return factor


def _times(value: Any, factor: float) -> Any:
    """Whole numbers stay whole, and only a factor of 0 takes them to 0."""
    if isinstance(value, Distribution):
        if isinstance(value, SizeDistribution) and value.constant and value.constant.is_integer():
            size = float(_times(int(value.constant), factor))
            return value.model_copy(update={"min": size, "max": size})
        given = {key: getattr(value, key) for key in value.model_fields_set}
        return value.model_copy(update=_times(given, factor))
    if isinstance(value, dict):
        return {key: _times(item, factor) for key, item in value.items()}
    if isinstance(value, list):
        return [_times(item, factor) for item in value]
    if isinstance(value, CountedPrompt | CountedTools):
        key = _SIZE_KEYS[type(value)]
        return value.model_copy(update={key: _times(getattr(value, key), factor)})
    if isinstance(value, int):
        return max(int(value * factor + 0.5), int(value * factor > 0))
    return value and float(f"{value * factor:.12g}")


def _children(node: Any) -> dict[Any, Any]:
    if isinstance(node, list | tuple):
        return dict(enumerate(node))
    if not isinstance(node, BaseModel):
        return node if isinstance(node, dict) else {}
    # A default of 1 for a real number must not be scaled as a whole number.
    reals = [key for key, field in type(node).model_fields.items() if field.annotation is float]
    return vars(node) | {key: float(getattr(node, key)) for key in reals}


def _with(node: Any, changed: dict[Any, Any]) -> Any:
    if isinstance(node, BaseModel):
        return node.model_copy(update=changed)
    whole = _children(node) | changed
    return whole if isinstance(node, dict) else list(whole.values())


def is_from_files(value: Any) -> bool:
    items = value if isinstance(value, list) and value else [value]
    return isinstance(items[0], CountedPrompt | CountedTools)


def _at_end(node: Any, done: list[str], change: Change) -> Any:
    if isinstance(node, Distribution) or is_from_files(node):
        return change(node, done)
    if isinstance(node, Arrivals):
        return _walk(node, ["burst" if node.burst else "per_hour"], done, change)
    if type(node) in _SIZE_KEYS:
        return _walk(node, [_SIZE_KEYS[type(node)]], done, change)
    if node is None:
        raise _Absent("the scenario does not give this, so there is nothing to scale.", *done)
    if isinstance(node, bool) or not isinstance(node, int | float):
        inner = ", ".join([str(key) for key, item in _children(node).items() if item][:8])
        hint = f" Name one of its keys: {inner}." if inner else ""
        raise Problem(f"only a number or a distribution can be scaled.{hint}", *done)
    if not node:
        raise _Absent("this is 0, so there is nothing to scale.", *done)
    return change(node, done)


def _in_each(node: Any, keys: list[str], done: list[str], change: Change) -> Any:
    changed, absent = {}, _Absent("this is empty, so there is nothing to scale.", *done)
    for key, child in _children(node).items():
        try:
            changed[key] = _walk(child, keys, [*done, str(key)], change)
        except _Absent as problem:
            absent = problem
    if not changed:
        raise absent
    return _with(node, changed)


def _walk(node: Any, keys: list[str], done: list[str], change: Change) -> Any:
    if not keys or node is None:
        return _at_end(node, done, change)
    if isinstance(node, Workload):
        if node.logs and keys[0] in Workload.model_fields and not keys[0].startswith("rework"):
            raise _Absent("this comes from the logs, and cannot be scaled.", *done, keys[0])
        if node.mix and keys[0] != "mix" and not node.was_set(keys[0]):
            keys = ["mix", EVERY, "workload", *keys]
    children = _children(node)
    if keys[0] == EVERY and not isinstance(node, BaseModel):
        return _in_each(node, keys[1:], done, change)
    if isinstance(node, list) and len(node) < 2 and not keys[0].isdecimal():
        return _in_each(node, keys, done, change)  # a lone item needs no position
    if isinstance(node, BaseModel) and keys[0] in children:
        return _with(node, {keys[0]: _walk(children[keys[0]], keys[1:], [*done, keys[0]], change)})
    names = {f"{key:g}" if isinstance(key, float) else str(key): key for key in children}
    # A name may itself hold dots.
    length = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in names), 0)
    if not length:
        raise _Absent(f"there is no {keys[0]!r}. {suggestion(keys[0], names)}", *done)
    name = ".".join(keys[:length])
    child = _walk(children[names[name]], keys[length:], [*done, name], change)
    return _with(node, {names[name]: child})


def scaled(root: Root, path: str, factor: float) -> Root:
    """Copy checked settings with the quantities at `path` scaled. The copy is not checked."""
    copy: Root = _walk(root, path_keys(path), [], lambda value, _: _times(value, factor))
    return copy


def quantities(root: BaseModel, path: str) -> dict[str, Any]:
    """Return each quantity that scaling `path` would change, by its full path."""
    found: dict[str, Any] = {}
    _walk(root, path_keys(path), [], lambda value, keys: found.setdefault(".".join(keys), value))
    return found
