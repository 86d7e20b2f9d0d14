"""Varying a key that names files. A result holds each file's name and counts, never its path."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from sim.base.documents import inline_yaml
from sim.base.formats import told_apart

_FILES_KEY = re.compile(r".*\b(system_prompt|tool_definitions)(\.\d+)?")


class VariedFiles(NamedTuple):
    labels: list[str]  # for each value
    again: str  # a `--vary` that gives the same sizes without the files


def _at(node: Any, path: str) -> Any:
    """Follow a path as `--vary` does: a name may hold dots, and a lone item needs no position."""
    if not path:
        return node
    children = dict(enumerate(node)) if isinstance(node, list) else node
    if not isinstance(children, dict):
        return None
    for key, child in children.items():
        if f"{path}.".startswith(f"{key}."):
            return _at(child, path[len(f"{key}.") :])
    return _at(node[0], path) if isinstance(node, list) and len(node) == 1 else None


def _named(node: Any) -> Any:
    """Replace each file's counts with its name."""
    if isinstance(node, list):
        return [_named(item) for item in node]
    if not isinstance(node, dict):
        return node
    is_file = isinstance(node.get("name"), str) and node.keys() & {"tokens", "tools"}
    return node["name"] if is_file else {key: _named(item) for key, item in node.items()}


def _label(named: Any) -> str:
    parts = named if isinstance(named, list) else [named]
    return " + ".join(part if isinstance(part, str) else inline_yaml(part) for part in parts)


def varied_files(key: str, scenarios: Sequence[dict[str, Any]]) -> VariedFiles | None:
    """`scenarios` has a checked one for each of the key's values. None if no value names a file."""
    key = key.replace("[", ".").replace("]", "")
    if match := _FILES_KEY.match(key):
        key = match[0]
    values = [_at(scenario, key) for scenario in scenarios]
    if _named(values) == values:
        return None
    labels = list(told_apart(map(_label, _named(values))))  # files in two folders may share a name
    return VariedFiles(labels, f"{key}={', '.join(map(inline_yaml, values))}")
