"""The scenario as plain keys, which is how the page holds it and changes it."""

from pathlib import Path
from typing import Any

from sim.base.documents import Origin
from sim.base.errors import KeyPath
from sim.scenario.clients.definition import NO_CLIENT, client_named
from sim.scenario.clients.settings import as_typed, checked
from sim.scenario.loading import Draft
from sim.scenario.schema import Scenario, baseline_name

Keys = dict[str, Any]

AS_FLEET = "as_fleet"  # the page's own key: whether `fleet` is for every answer, or only for a plan
_FOR_EVERY_STRATEGY = ("model", "cache", "billing")
_FLEET_TO_START_FROM = {"arrivals": {"per_hour": 100}}


def client_of(scenario: Keys, strategy: str) -> str | None:
    id = scenario["strategies"][strategy].get("client") or scenario.get("client")
    return None if id == NO_CLIENT else id


def draft(scenario: Keys, with_fleet: bool = False) -> Draft:
    """Return the keys as a command takes them."""
    left_out = [AS_FLEET] if with_fleet or scenario[AS_FLEET] else [AS_FLEET, "fleet"]
    return Draft({k: v for k, v in scenario.items() if k not in left_out}, Origin(), Path())


def _tidy(value: Any) -> Any:
    """Write a value as a person would, since it ends up in the YAML that they take away."""
    if isinstance(value, list):
        return list(map(_tidy, value))
    if not isinstance(value, dict):
        return int(value) if isinstance(value, float) and value.is_integer() else value
    if value.keys() == {"prefix", "history"} and value["prefix"] == value["history"] != {}:
        return value["prefix"]
    return {_tidy(key): _tidy(item) for key, item in value.items()}


def keys_of(scenario: Scenario, as_fleet: bool) -> Keys:
    """Write a checked scenario with one spelling for each key, and with no file left to read."""
    keys: Keys = _tidy(scenario.written()) | {AS_FLEET: as_fleet}
    keys["fleet"] = keys.get("fleet") or _FLEET_TO_START_FROM
    usual: Keys = {} if scenario.workload.logs else {baseline_name(scenario.client): {}}
    keys["strategies"] = keys.get("strategies") or usual
    for name, own in keys["strategies"].items():
        if (id := client_of(keys, name)) and (settings := own.get("settings")):
            own["settings"] = as_typed(client_named(id), checked(client_named(id), settings))
    return keys


def _with_value(node: Any, path: KeyPath, value: Any) -> Any:
    """Copy `node` with one key set, or removed if the value is None."""
    if not path:
        return value
    key, rest = path[0], path[1:]
    if isinstance(key, int):
        return [*node[:key], _with_value(node[key], rest, value), *node[key + 1 :]]
    group = node if isinstance(node, dict) else {}
    if value is None and not rest:
        return {name: item for name, item in group.items() if name != key}
    return group | {key: _with_value(group.get(key), rest, value)}


def changed(scenario: Keys, path: KeyPath, value: Any) -> Keys:
    new = _with_value(scenario, path, value)
    workload, models = new["workload"], scenario.get("model")
    if path == ("model",) and models and "logs" not in workload:
        # The sizes were counted with the old model, and stay so.
        new["workload"] = {"tokenizer": models[0], **workload}
    if "logs" in workload and path[0] in _FOR_EVERY_STRATEGY and value:
        new["strategies"] = {"none": {}} | new["strategies"]  # to show that change by itself
    if path == ("client",) and value:  # or a preset's cache would hide what that client does
        new = _with_value(new, ("cache",), None)
    for name in new["strategies"].keys() & scenario["strategies"].keys():
        if path[-1] == "client" and client_of(new, name) != client_of(scenario, name):
            new = _with_value(new, ("strategies", name, "settings"), None)  # the old client's
    return new


def fingerprint(scenario: Keys, with_fleet: bool = False) -> str:
    """Return text that is equal for scenarios with the same answer. The order of keys counts."""
    return repr(draft(scenario, with_fleet).data)
