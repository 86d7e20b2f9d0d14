"""Filling in a client's strategy from its settings.

In the template, a text that starts with `=` is a Jinja expression. A mapping with `if` is left out
where that is false, one with `for` is repeated for `each` item, and a key with no value is dropped.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

from sim.base.errors import Problem


@dataclass(frozen=True)
class Run:
    """What a template knows of the run, as `run`."""

    model: str
    window: int
    max_input: int
    max_output: int
    caches_itself: bool  # the vendor caches prompts that have no breakpoints
    compacts: bool  # the vendor's API can write a summary
    chars: float  # in a token
    tools: tuple[str, ...]
    is_agent: bool

    def tokens(self, size: Mapping[str, Any] | None, chars: float | None = None) -> float | None:
        """Convert a size that a client counts at `chars` characters a token, or else exactly."""
        size = size or {}
        counted = max(size.get("tokens", 0), int(size.get("fraction", 0) * self.window))
        return counted * (chars or self.chars) / self.chars if counted else None

    def for_tools(self, values: Mapping[str, Any]) -> dict[str, Any]:
        """Give each of the workload's tools the value of the first pattern that its name fits."""
        found: dict[str, Any] = {}
        for patterns, value in values.items():
            for tool in self.tools:
                if any(fnmatchcase(tool.lower(), each) for each in patterns.split()):
                    found.setdefault(tool, round(value) if isinstance(value, float) else value)
        return found

    def refuse(self, why: str) -> None:
        raise Problem(why)


@cache
def _compiled(expression: str) -> Callable[..., Any]:
    from jinja2 import Environment

    return Environment().compile_expression(expression)


def _repeated(node: Any, names: dict[str, Any]) -> list[Any]:
    if not isinstance(node, dict) or "for" not in node:
        return [filled_in(node, names)]
    return [filled_in(node, names | {"each": each}) for each in filled_in(node["for"], names) or []]


def filled_in(node: Any, names: dict[str, Any]) -> Any:
    if isinstance(node, str) and node.startswith("="):
        value = _compiled(node[1:])(names)
        return round(value) if isinstance(value, float) else value
    if isinstance(node, list):
        items = [item for each in node for item in _repeated(each, names)]
        return [item for item in items if item is not None] or None
    if not isinstance(node, dict):
        return node
    if not filled_in(node.get("if", True), names):
        return None
    values = {key: filled_in(node[key], names) for key in node if key not in ("if", "for")}
    return {key: value for key, value in values.items() if value is not None}
