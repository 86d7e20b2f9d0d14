"""What we know of each client. docs/clients.md describes the format of its file."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from importlib.resources import files
from typing import Any

from sim.base.errors import Problem, suggestion
from sim.models.data import facts

NO_CLIENT = "none"
_PACKAGE = "sim.scenario.clients"


@dataclass(frozen=True)
class Client:
    """A program or framework, with what it does to context and what its user can set."""

    id: str
    title: str
    version: str = ""
    read_on: str = ""
    sources: list[str] = field(default_factory=list)
    by_default: str = ""
    usual_model: str = ""  # for `init`, where that is not Claude
    approximated: list[str] = field(default_factory=list)
    # Its settings, by their dotted names.
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)
    optional: list[str] = field(default_factory=list)  # groups of them that are off unless given
    aliases: dict[str, str] = field(default_factory=dict)
    refused: dict[str, str] = field(default_factory=dict)  # those we cannot model, and why
    agents_share_settings: bool = True
    strategy: dict[str, Any] = field(default_factory=dict)  # a template, over those settings
    search: dict[str, Any] = field(default_factory=dict)  # the values that `optimize` tries
    paste: dict[str, str] = field(default_factory=dict)
    logs: dict[str, Any] = field(default_factory=dict)

    @property
    def has_own_summariser(self) -> bool:
        """Whether its summarising request has another prefix, and so cannot read the cache."""
        return any("summariser" in edit for edit in self.strategy.get("compact", []))

    def reads(self, key: str) -> set[str]:
        """Return the settings, or groups of them, that one key of its strategy depends on."""
        words = set(re.findall(r"\w+", json.dumps(self.strategy.get(key))))
        return {name for name in (*self.settings, *self.optional) if set(name.split(".")) <= words}


@cache
def _ids() -> list[str]:
    paths = files(_PACKAGE).joinpath("data").iterdir()
    return sorted(path.name.removesuffix(".yaml") for path in paths)


def all_clients() -> dict[str, Client]:
    """Every client, including those that we know only by their logs."""
    return {id: client_named(id) for id in _ids()}


@cache
def client_named(id: str) -> Client:
    keys = dict(facts(f"data/{id}", _PACKAGE))
    refused = {name: why for why, names in keys.pop("refused", {}).items() for name in names}
    return Client(id, **keys, refused=refused)


def simulated_clients() -> dict[str, Client]:
    return {id: client for id, client in all_clients().items() if client.strategy}


def client_id(value: object) -> str:
    """Read a client's id or title, in any case."""
    from sim.base import units  # it loads pydantic, which finding logs does not need

    word = units.word(value)
    if word in (NO_CLIENT, "off"):
        return NO_CLIENT
    typed = re.sub(r"[ _]", "-", str(word))
    if typed in _ids() and client_named(typed).strategy:  # with no need to read the other files
        return typed
    known = simulated_clients()
    for id, client in known.items():
        if typed == client.title.lower().replace(" ", "-"):
            return id
    hint = suggestion(typed, known)
    raise Problem(f"unknown client {str(value)[:60]!r}. {hint} `ctxsim clients` lists them.")


def chosen_clients(id: str | None) -> list[Client]:
    """Return the client with this id, or all of them if there is none."""
    known = simulated_clients()
    if id and client_id(id) == NO_CLIENT:
        raise Problem("that stands for your own calls to the API, which have no defaults to show.")
    return [known[client_id(id)]] if id else list(known.values())
