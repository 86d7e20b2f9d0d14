"""The controls that add, tune and remove strategies."""

from dataclasses import replace
from itertools import count
from typing import Any

from sim.base import units
from sim.base.errors import Problem
from sim.commands.explore.form import keys
from sim.commands.explore.form.controls import Control, Group, Item, fold_id, one_of
from sim.commands.explore.form.spec import named, scenario_key, settings_schema
from sim.commands.explore.form.values import as_text, is_number
from sim.commands.explore.scenario_keys import Keys, client_of
from sim.commands.replay.search import COMBINED
from sim.scenario.clients.definition import NO_CLIENT, simulated_clients

_OWN_CALLS = "my own API calls"


def client_control(path: tuple[str, ...], id: str | None) -> Control:
    choices: dict[str, Any] = {"the scenario's": None, _OWN_CALLS: NO_CLIENT}
    choices = choices if path[0] == "strategies" else {_OWN_CALLS: None}
    choices |= {client.title: client.id for client in simulated_clients().values()}
    return keys.select(scenario_key("client"), path, id, choices)


def _name_control(name: str, strategies: Keys) -> Control:
    def renamed(text: str) -> Keys:
        new = str(units.text(text.strip()))
        if new != name and new in strategies:
            raise Problem("another strategy has this name.")
        return {new if old == name else old: own for old, own in strategies.items()}

    place = list(strategies).index(name)  # unlike the name, this stays while the user types
    return Control(("strategies",), "Name", "text", name, renamed, role=f"name-{place}")


def _button(path: tuple[str, ...], label: str, value: Any, role: str) -> Control:
    return Control(path, label, "button", "", one_of({"": value}), role=role)


def _strategy_controls(name: str, scenario: Keys) -> list[Item]:
    path, strategies = ("strategies", name), scenario["strategies"]
    own, client = strategies[name], client_of(scenario, name)
    split = keys.group(named("Strategy"), path, own, leave_out=["client"])
    picker = client_control((*path, "client"), own.get("client"))
    if client:  # its settings come first, since they are what its user can change
        settings = keys.group(settings_schema(client), (*path, "settings"), own.get("settings"))
        ours = Group(path, "Edits of your own", lambda: split.folded(path), "more")
        items = [*settings.folded((*path, "settings"), "More of its settings"), picker, ours]
    else:
        items = keys.Split(split.main, [picker, *split.more]).folded((*path, ""))
    items.append(_name_control(name, strategies))
    place = list(strategies).index(name)
    if place and "logs" not in scenario["workload"]:
        label, reordered = "Measure savings against this", {name: own} | strategies
        items.append(_button(("strategies",), label, reordered, f"first-{place}"))
    return items


def _summary(strategy: Keys) -> str:
    """Say in a few words what a strategy does, as in `compact at 100k, cache 1h`."""

    def words(key: str, value: Any) -> str:
        first = value[0] if isinstance(value, list) and value else value
        if isinstance(first, dict) and is_number(first.get("trigger")):
            return f"{key} at {as_text(first['trigger'])}"
        return f"{key} {first}" if isinstance(first, str) else key

    own = strategy.get("settings", {}) | {k: v for k, v in strategy.items() if k != "settings"}
    return ", ".join(words(*pair) for pair in own.items()) or "no changes"


def add_strategy(scenario: Keys, stem: str, strategy: Keys, label: str = "Add") -> Control:
    """A button that adds a strategy, under a name that is not taken."""
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    unused = next(name for name in names if name not in scenario["strategies"])
    return _button(("strategies", unused), label, strategy, "add")


def _strategy_fold(name: str, scenario: Keys, opened_with: Keys) -> Group:
    path, own = ("strategies", name), scenario["strategies"][name]

    def build() -> list[Item]:
        is_found = "logs" in scenario["workload"] and name in opened_with["strategies"]
        # `replay` names a what-if after its value, as in compact_100k. That must stay true.
        is_fixed = is_found and any(map(str.isdigit, name))
        copier = add_strategy(scenario, f"my_{name.partition('_')[0]}", own, "Tune a copy")
        items = [] if is_fixed else _strategy_controls(name, scenario)
        place = [*scenario["strategies"]].index(name)
        return [
            *items,
            replace(copier, role=f"copy-{place}"),
            _button(path, "Remove", None, "remove"),
        ]

    return Group(path, name, build, note=_summary(own))


def open_at_first(scenario: Keys) -> set[str]:
    """On logs, the what-if that combines the others starts open, for each client."""
    if "logs" not in scenario["workload"] or COMBINED not in scenario["strategies"]:
        return set()
    path = ("strategies", COMBINED, "by_client")
    clients = [(*path, name) for name in scenario["strategies"][COMBINED].get("by_client", {})]
    return set(map(fold_id, [path[:2], path, *clients]))


def strategy_folds(scenario: Keys, opened_with: Keys, noun: str) -> list[Item]:
    folds = [_strategy_fold(name, scenario, opened_with) for name in scenario["strategies"]]
    return [*folds, add_strategy(scenario, "mine", {}, f"Add a {noun}")]
