"""Which controls the page has, and in what order."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from sim.base import units
from sim.base.errors import Problem
from sim.commands.explore.form import keys
from sim.commands.explore.form.controls import Control, Group, Item, fold_id, one_of
from sim.commands.explore.form.spec import Key, named, scenario_schema, settings_schema
from sim.commands.explore.form.values import as_text, is_number
from sim.commands.explore.scenario_keys import AS_FLEET, Keys, client_of
from sim.commands.replay.search import COMBINED
from sim.models.catalog import built_in
from sim.scenario.clients.definition import NO_CLIENT, simulated_clients

_MORE_SIZES = "More (sizes are in tokens)"
_OWN_CALLS = "my own API calls"
_PLACED_ELSEWHERE = ("model", "client", "workload", "strategies", "fleet", "optimize")


def _key(name: str) -> Key:
    return Key(name, scenario_schema()["properties"][name])


def _model_names(models: list[Any]) -> str:
    names = (m if isinstance(m, str) else m.get("name") or f"{m['base']}, changed" for m in models)
    return ", ".join(names)


def _model(scenario: Keys, opened_with: Keys) -> Control:
    """The models that the scenario came with stay on offer, whatever they are."""
    own = [each.get("model") for each in (opened_with, scenario)]
    choices: dict[str, Any] = {"each session's own": None} if None in own else {}
    choices |= {name: [name] for name, model in built_in().items() if model.price}
    choices |= {_model_names(models): models for models in own if models}
    return keys.select(_key("model"), ("model",), own[1], choices, "The model to run.")


def _client(path: tuple[str, ...], id: str | None) -> Control:
    choices: dict[str, Any] = {"the scenario's": None, _OWN_CALLS: NO_CLIENT}
    choices = choices if path[0] == "strategies" else {_OWN_CALLS: None}
    choices |= {client.title: client.id for client in simulated_clients().values()}
    return keys.select(_key("client"), path, id, choices)


def _name_control(name: str, strategies: Keys) -> Control:
    def renamed(text: str) -> Keys:
        new = str(units.text(text.strip()))
        if new != name and new in strategies:
            raise Problem("another strategy has this name.")
        return {new if old == name else old: own for old, own in strategies.items()}

    return Control(
        ("strategies",), "Name", "text", name, renamed, role=f"name-{[*strategies].index(name)}"
    )


def _button(path: tuple[str, ...], label: str, value: Any, role: str) -> Control:
    return Control(path, label, "button", "", one_of({"": value}), role=role)


def _strategy_controls(name: str, scenario: Keys) -> list[Item]:
    path, strategies = ("strategies", name), scenario["strategies"]
    own, client = strategies[name], client_of(scenario, name)
    split = keys.group(named("Strategy"), path, own, leave_out=["client"])
    picker = _client((*path, "client"), own.get("client"))
    if client:  # its settings come first, since they are what its user can change
        settings = keys.group(settings_schema(client), (*path, "settings"), own.get("settings"))
        ours = Group(path, "Edits of your own", lambda: split.folded(path), "more")
        items = [*settings.folded((*path, "settings"), "More of its settings"), picker, ours]
    else:
        items = keys.Split(split.main, [picker, *split.more]).folded((*path, ""))
    items.append(_name_control(name, strategies))
    if name != next(iter(strategies)) and "logs" not in scenario["workload"]:
        first = {name: own} | strategies
        items.append(
            _button(
                ("strategies",),
                "Measure savings against this",
                first,
                f"first-{[*strategies].index(name)}",
            )
        )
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


def _strategies(scenario: Keys, opened_with: Keys, noun: str) -> list[Item]:
    folds = [_strategy_fold(name, scenario, opened_with) for name in scenario["strategies"]]
    return [*folds, add_strategy(scenario, "mine", {}, f"Add a {noun}")]


def _general(scenario: Keys, opened_with: Keys) -> list[Item]:
    schema = scenario_schema() | {"name": "Scenario"}
    split = keys.group(schema, (), scenario, leave_out=_PLACED_ELSEWHERE)
    by_id = {"label": "Another model, by its id", "description": "`ctxsim models WORD` finds ids."}
    main: list[Item] = [_model(scenario, opened_with)]
    if "logs" not in scenario["workload"]:
        main.append(_client(("client",), scenario.get("client")))
    more = [keys.text(Key("model", by_id), ("model",), None, "id"), *split.more]
    return keys.Split(main + split.main, more).folded(())


def sidebar(scenario: Keys, opened_with: Keys) -> Iterator[Item]:
    """`opened_with` is the scenario as it was before any change."""
    workload = keys.group(named("Workload"), ("workload",), scenario["workload"])
    noun, title = "strategy", "Strategies"
    if has_logs := "logs" in scenario["workload"]:
        noun, title = "what-if", "What-ifs"
    yield Group((), "For every session", lambda: _general(scenario, opened_with), "section")
    if not has_logs:
        yield Group(
            ("workload",),
            "Workload",
            lambda: workload.folded(("workload",), _MORE_SIZES),
            "section",
        )
    yield Group(("strategies",), title, lambda: _strategies(scenario, opened_with, noun), "section")
    if has_logs:
        yield Group(("workload",), "What forgetting costs", lambda: workload.more)


def fleet(scenario: Keys) -> list[Item]:
    about = {
        "label": "Simulate this fleet in every answer",
        "description": "This is slower. Otherwise only the plan uses the fleet.",
    }
    split = keys.group(named("Fleet"), ("fleet",), scenario["fleet"])
    split.main.append(keys.checkbox(Key(AS_FLEET, about), (AS_FLEET,), scenario[AS_FLEET]))
    return split.folded(("fleet",))


def search(scenario: Keys) -> list[Item]:
    split = keys.group(named("Optimize"), ("optimize",), scenario.get("optimize"))
    return [Group(("optimize",), "Constraints", lambda: split.more, "more")]
