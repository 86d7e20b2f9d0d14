"""The programs that write logs: what we know of each, and finding their logs on this machine."""

import os
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, NamedTuple

from sim.scenario.clients.definition import all_clients

OTHER = "other"  # the user's own code, or a client that the log does not name


class Place(NamedTuple):
    client: str  # its title
    place: str  # as the user would write it
    paths: list[Path]


@cache
def clients() -> dict[str, dict[str, Any]]:
    """Return what each client that writes logs says of them, with its title."""
    return {
        id: {"title": each.title, **each.logs} for id, each in all_clients().items() if each.logs
    }


@cache
def never_logs() -> dict[str, str]:
    """Patterns of `folder/file` that may look like logs but are not, each with what it is."""
    return {
        key: why for each in clients().values() for key, why in each.get("never_logs", {}).items()
    }


def _filled_in(alternatives: list[str]) -> tuple[str, str] | None:
    """Return the first alternative whose variables are set, as a folder and a pattern within it."""
    variables = {name: value for name, value in os.environ.items() if value}
    for template in alternatives:
        fixed, star, rest = template.partition("*")
        folder, _, start = fixed.rpartition("/") if star else (fixed, "", "")
        if variables.keys() >= set(Template(folder).get_identifiers()):
            return Template(folder).substitute(variables), start + star + rest
    return None


def usual_places() -> list[Place]:
    """Look where each client keeps its logs, as its environment variables direct."""
    found = {}
    for client in clients().values():
        for folder, pattern in filter(None, map(_filled_in, client.get("places", []))):
            top = Path(folder).expanduser()
            paths = sorted(top.glob(pattern)) if pattern else [top]
            if paths and top.exists():
                found[top, pattern] = Place(client["title"], str(Path(folder, pattern)), paths)
    return list(found.values())
