"""Settings that are each valid, but that the API would reject together on a model."""

from collections.abc import Collection, Iterator
from itertools import filterfalse

from sim.base.errors import KeyPath, Problem, suggestion
from sim.base.formats import duration
from sim.models.data import facts
from sim.models.profile import Profile
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload


def thinking_mode(workload: Workload, model: Profile) -> str:
    return workload.thinking.mode or model.thinking_modes[0]


def thinks(workload: Workload, model: Profile) -> bool:
    """Say whether the model thinks. For logs we assume that it does, since few of them say."""
    wants = (
        workload.thinking.tokens or workload.logs or any(s.thinking for s in workload.script or ())
    )
    return bool(wants or workload.thinking.mode) and thinking_mode(workload, model) != "off"


def pings_are_rejected(workload: Workload, model: Profile) -> bool:
    return (
        not workload.logs and thinks(workload, model) and thinking_mode(workload, model) == "manual"
    )


def ping_lifetime_s(strategy: Strategy, model: Profile) -> float:
    """Return the cache lifetime that pings renew. If it is as logged, return the longest."""
    cache = strategy.cache
    lifetime = cache and (cache.prefix if cache.history == "off" else cache.history)
    return model.cache_rules.short if lifetime == "5m" else model.cache_rules.long


def size_ratio(tokenizer: Profile | None, model: Profile) -> float:
    """Return the factor that converts `tokenizer`'s counts to `model`'s; 1 if either is unknown."""
    if tokenizer and tokenizer.tokenizer_ratio and model.tokenizer_ratio:
        return model.tokenizer_ratio / tokenizer.tokenizer_ratio
    return 1.0


def check_workload(workload: Workload, model: Profile, path: KeyPath) -> None:
    thinking, max_tokens = workload.thinking, workload.max_tokens or model.max_output
    if max_tokens > model.max_output:
        message = f"{model.name} allows at most {model.max_output:,}. Lower it, or leave it out."
        raise Problem(message, *path, "max_tokens")
    if thinking.mode and thinking.mode not in model.thinking_modes:
        offered = " or ".join(model.thinking_modes)
        message = f"the API rejects {thinking.mode!r} on {model.name}. Use {offered}."
        raise Problem(message, *path, "thinking", "mode")
    if thinking.mode == "manual" and thinking.budget is not None:
        least = facts("platform")["least_thinking_budget"]
        if thinking.budget < least:
            raise Problem(f"a manual budget is at least {least:,}.", *path, "thinking", "budget")
        if thinking.budget >= max_tokens and not (thinking.interleaved and model.interleaves):
            message = f"without interleaving, a manual budget is under max_tokens ({max_tokens:,})."
            raise Problem(message, *path, "thinking", "budget")
    if workload.task_budget and not model.task_budgets:
        message = f"{model.name} has no task budgets. Remove it, or use a model that has them."
        raise Problem(message, *path, "task_budget")


def check_billing(options: Collection[str], model: Profile, path: KeyPath) -> None:
    for option in filterfalse(model.offers, options):
        raise Problem(f"{model.name} has no {option} mode.", *path)
    if "us_only" in options and not model.us_only:
        raise Problem(f"{model.name} has no US-only inference; it came with Claude 4.6.", *path)


def _tools_named(strategy: Strategy) -> Iterator[tuple[str, KeyPath]]:
    for position, edit in enumerate(strategy.clear_tool_uses):
        place = ("edits",) if strategy.edits else ("clear_tool_uses", position)
        inputs = edit.clear_tool_inputs if isinstance(edit.clear_tool_inputs, list) else []
        for key, names in (("exclude_tools", edit.exclude_tools), ("clear_tool_inputs", inputs)):
            yield from ((name, (*place, key)) for name in names)
    for name in strategy.cap_results.tools if strategy.cap_results else []:
        yield name, ("cap_results", "tools")
    for name in strategy.tool_search.always_loaded if strategy.tool_search else []:
        yield name, ("tool_search", "always_loaded")


def named_tools(strategy: Strategy) -> set[str]:
    return {name for name, _ in _tools_named(strategy)}


def check_tools(strategy: Strategy, tools: Collection[str], path: KeyPath) -> None:
    for name, place in _tools_named(strategy):
        if name not in tools:
            message = f"the workload has no tool {name!r}. {suggestion(name, tools)}"
            raise Problem(message, *path, *(["settings"] if strategy.in_client else place))


def check_strategy(
    strategy: Strategy, workload: Workload, model: Profile, prefix: int, path: KeyPath
) -> None:
    """Check a strategy, whose cache and billing have been filled in from the scenario."""
    room = min(model.window - (workload.max_tokens or model.max_output), model.largest_prompt)
    for position, fifo in enumerate(strategy.fifo):
        if fifo.trigger is None and room <= prefix:
            raise Problem(
                f"the default trigger on {model.name}, its window less max_tokens ({room:,}), "
                "leaves no room for a history. Set `trigger`, or `workload.max_tokens`.",
                *(*path, "fifo", position),
            )
        sizes = [each for each in (fifo.trigger, fifo.target) if isinstance(each, int)]
        if sizes != sorted(sizes, reverse=True):
            message = f"on {model.name}, this is above the trigger ({sizes[0]:,}). Lower it."
            raise Problem(message, *path, "fifo", position, "target")
        if fifo.trigger is None and isinstance(fifo.target, int) and fifo.target > room:
            message = f"above the default trigger on {model.name} ({room:,}). Lower it."
            raise Problem(message, *path, "fifo", position, "target")
    if strategy.keep_alive:
        obstacles = {
            "a batch": "batch" in (strategy.billing or ()),
            "manual thinking": pings_are_rejected(workload, model),
            "the cache off": strategy.cache
            and strategy.cache.prefix == strategy.cache.history == "off",
        }
        for obstacle in filter(obstacles.get, obstacles):
            raise Problem(f"pings cannot be used with {obstacle}.", *path, "keep_alive")
        if (strategy.keep_alive.every or 0) > (lifetime_s := ping_lifetime_s(strategy, model)):
            message = f"the cache lasts {duration(lifetime_s)}, so each ping would find it expired."
            raise Problem(f"{message} Lower it, or leave it out.", *path, "keep_alive", "every")
    if strategy.tool_search and not workload.definitions[0]:
        raise Problem("there are no workload.tool_definitions to defer.", *path, "tool_search")
