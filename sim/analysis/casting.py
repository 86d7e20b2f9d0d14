"""The roles that a strategy on a model comes to, checked against what the API would accept."""

from typing import TYPE_CHECKING, Any

from sim.base.errors import KeyPath, Problem
from sim.engine.rules import Role
from sim.models.profile import Profile
from sim.scenario import compatibility
from sim.scenario.edits import Compact
from sim.scenario.schema import Scenario
from sim.scenario.strategy import Cache, Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Shape

if TYPE_CHECKING:
    from sim.logs.sessions import LoggedSessions

Cast = tuple[list[Role], Shape]


def filled(strategy: Strategy, **defaults: Any) -> Strategy:
    """With each default that is given, where the strategy has no value of its own."""
    missing = {k: v for k, v in defaults.items() if v is not None and getattr(strategy, k) is None}
    return strategy.model_copy(update=missing) if missing else strategy


def _role(
    scenario: Scenario,
    workload: Workload,
    tools: list[str],
    model: Profile,
    strategy: Strategy,
    at_workload: KeyPath,
    at_strategy: KeyPath,
) -> Role:
    strategy, billing = filled(strategy, cache=Cache.model_construct()), strategy.billing or []
    inlined = [] if strategy.delegate else [agent.workload for agent in workload.agents.values()]
    made = Role(
        workload,
        strategy,
        [model.billed(billing)],
        tools,
        compatibility.size_ratio(workload.tokenizer or scenario.tokenizer, model),
        has_media=any(each.has_media for each in (workload, *inlined)),
        end_is_unknown=at_strategy[0] == "strategies" and workload.pause is not None,
    )
    at_billing = ("billing",) if billing == scenario.billing else (*at_strategy, "billing")
    compatibility.check_workload(workload, model, at_workload)
    compatibility.check_billing(billing, model, at_billing)
    compatibility.check_strategy(strategy, workload, model, made.prefix, at_strategy)
    return made


def _triggered_at(edit: Compact, trigger: int | None) -> Compact:
    is_given = edit.was_set("trigger") or trigger is None
    return edit if is_given else edit.model_copy(update={"trigger": trigger})


def mixed_cast(
    scenario: Scenario, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
) -> Cast:
    """A role for each group of a mix. With no `model`, each keeps its own."""
    roles = []
    for position, group in enumerate(workload.groups()):
        own = filled(strategy, cache=group.cache, billing=group.billing)
        own = own.model_copy(
            update={"compact": [_triggered_at(edit, group.compact_at) for edit in own.compact]}
        )
        sized = group.workload.model_copy(
            update={"tokenizer": group.model or group.workload.tokenizer}
        )
        runs_on, place = model or group.model, ("workload", "mix", position, "workload")
        assert runs_on
        roles.append(_role(scenario, sized, sized.tool_names, runs_on, own, place, path))
    compatibility.check_tools(strategy, [name for role in roles for name in role.tools], path)
    return roles, Shape(tuple(role.ratio for role in roles))


def described_cast(
    scenario: Scenario,
    workload: Workload,
    tools: list[str],
    model: Profile,
    strategy: Strategy,
    path: KeyPath,
) -> Cast:
    """The session's own role, and one for each sub-agent."""

    def role(workload: Workload, model: Profile, strategy: Strategy, *places: KeyPath) -> Role:
        compatibility.check_tools(strategy, tools, places[1])
        return _role(scenario, workload, tools, model, strategy, *places)

    roles = [role(workload, model, strategy, ("workload",), path)]
    for tool, agent in workload.agents.items() if strategy.delegate else ():
        place, own_model = ("workload", "tools", tool, "agent"), agent.model or model
        billing = [each for each in strategy.billing or () if each != "fast" or own_model.fast_mode]
        own = filled(agent.strategy, cache=scenario.cache, billing=billing)
        roles.append(
            role(
                agent.workload.with_rework_of(workload),
                own_model,
                own,
                (*place, "workload"),
                (*place, "strategy"),
            )
        )
    return roles, Shape(tuple(each.ratio for each in roles), inline=not strategy.delegate)


def _sized(edit: Compact, summary: int, reattach: int) -> Compact:
    """A compaction that gives no sizes leaves as much behind as the logged ones did."""
    if edit.was_set("summary") or edit.was_set("reattach"):
        return edit
    return edit.model_copy(update={"summary": summary, "reattach": reattach})


def logged_cast(
    logged: "LoggedSessions",
    workload: Workload,
    model: Profile | None,
    strategy: Strategy,
    path: KeyPath,
) -> Cast:
    """With no `model`, each step keeps its own."""
    if strategy.clear_thinking and not logged.knows_thinking:
        message = "these logs do not count thinking apart, so it cannot be cleared."
        raise Problem(message, *path, "clear_thinking")
    if sizes := logged.summary_sizes:
        compactions = [_sized(edit, *sizes) for edit in strategy.compact]
        strategy = strategy.model_copy(update={"compact": compactions})
    billing = strategy.billing or []
    models = [model.billed(billing)] if model else logged.billed_models(strategy.billing)
    compatibility.check_tools(strategy, logged.tools, path)
    for each in models if model else logged.conversation_models:
        compatibility.check_billing(billing, each, (*path, "billing"))
        compatibility.check_strategy(strategy, workload, each, 0, path)
    ratios = tuple(compatibility.size_ratio(own, model) for own in logged.models) if model else ()
    shape = Shape(ratios, False, bool(model), workload.rework, workload.rework_factor)
    logged.script(shape)  # built now, so that threads need not race to
    return [Role(workload, strategy, models, logged.tools, end_is_unknown=True)], shape
