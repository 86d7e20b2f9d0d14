"""Which controls the page has, and in what order."""

from collections.abc import Iterator
from typing import Any

from sim.commands.explore.form import keys
from sim.commands.explore.form.controls import Control, Group, Item
from sim.commands.explore.form.spec import (
    Key,
    named,
    scenario_key,
    scenario_schema,
)
from sim.commands.explore.form.strategies import client_control, strategy_folds
from sim.commands.explore.scenario_keys import AS_FLEET, Keys
from sim.models.catalog import built_in

_MORE_SIZES = "More (sizes are in tokens)"
_PLACED_ELSEWHERE = ("model", "client", "workload", "strategies", "fleet", "optimize")


def _model_names(models: list[Any]) -> str:
    names = (m if isinstance(m, str) else m.get("name") or f"{m['base']}, changed" for m in models)
    return ", ".join(names)


def _model(scenario: Keys, opened_with: Keys) -> Control:
    """The models that the scenario came with stay on offer, whatever they are."""
    own = [each.get("model") for each in (opened_with, scenario)]
    choices: dict[str, Any] = {"each session's own": None} if None in own else {}
    choices |= {name: [name] for name, model in built_in().items() if model.price}
    choices |= {_model_names(models): models for models in own if models}
    return keys.select(scenario_key("model"), ("model",), own[1], choices, "The model to run.")


def _general(scenario: Keys, opened_with: Keys) -> list[Item]:
    schema = scenario_schema() | {"name": "Scenario"}
    split = keys.group(schema, (), scenario, leave_out=_PLACED_ELSEWHERE)
    by_id = {"label": "Another model, by its id", "description": "`ctxsim models WORD` finds ids."}
    main: list[Item] = [_model(scenario, opened_with)]
    if "logs" not in scenario["workload"]:
        main.append(client_control(("client",), scenario.get("client")))
    more = [keys.text(Key("model", by_id), ("model",), None, "id"), *split.more]
    return keys.Split(main + split.main, more).folded(())


def sidebar(scenario: Keys, opened_with: Keys) -> Iterator[Item]:
    """`opened_with` is the scenario as it was before any change."""
    workload = keys.group(named("Workload"), ("workload",), scenario["workload"])
    has_logs = "logs" in scenario["workload"]
    noun, title = ("what-if", "What-ifs") if has_logs else ("strategy", "Strategies")
    yield Group((), "For every session", lambda: _general(scenario, opened_with), "section")
    if not has_logs:
        sizes = workload.folded(("workload",), _MORE_SIZES)
        yield Group(("workload",), "Workload", lambda: sizes, "section")
    folds = strategy_folds(scenario, opened_with, noun)
    yield Group(("strategies",), title, lambda: folds, "section")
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
