"""The pages of `ctxsim clients`: a list of all, and one client in full."""

from collections.abc import Iterator
from typing import Any

from sim.base.documents import inline_yaml
from sim.report.document import Section, Text, listed
from sim.scenario.clients.definition import Client

_SHOWN = ("id", "title", "version", "read_on", "by_default", "settings", "optional", "aliases")


def described(client: Client) -> dict[str, Any]:
    """Return what users see of a client, as plain data."""
    return {key: getattr(client, key) for key in (*_SHOWN, "refused", "approximated", "sources")}


def list_page(clients: list[Client]) -> Iterator[Section]:
    lines = (f"{each.id} ({each.title} {each.version}): {each.by_default}" for each in clients)
    yield listed("What each client does by default", lines)
    yield Section("", [Text("`ctxsim clients ID` shows one client's settings.", muted=True)])


def _settings(client: Client) -> Iterator[str]:
    for name, spec in client.settings.items():
        default = "not set" if spec.get("default") is None else inline_yaml(spec["default"])
        notes = [f"one of {inline_yaml(spec['one_of'])}" if "one_of" in spec else ""]
        notes += [spec.get("help", "")]
        notes += [f"also {alias}" for alias, same in client.aliases.items() if same == name]
        said = "; ".join(filter(None, notes))
        yield f"{name}: {default} ({said})" if said else f"{name}: {default}"


def _refused(client: Client) -> Iterator[str]:
    for why in dict.fromkeys(client.refused.values()):
        names = [name for name, reason in client.refused.items() if reason == why]
        yield f"{', '.join(names)}: {why}."


def client_page(client: Client) -> Iterator[Section]:
    title = f"{client.title} {client.version}, read on {client.read_on}"
    yield Section(title, [Text(f"By default: {client.by_default}")])
    yield listed("Settings, with their defaults", _settings(client))
    if client.optional:
        optional = ", ".join(client.optional)
        yield Section("", [Text(f"These are off unless they are given: {optional}.")])
    yield listed("Approximated", client.approximated)
    yield listed("Refused, since we cannot model them", _refused(client))
    yield listed("Sources", client.sources)
