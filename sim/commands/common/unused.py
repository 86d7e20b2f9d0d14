"""Keys that are valid, but that another setting leaves with no effect in this run.

A key that could never have an effect is refused when the scenario is read. These are reported
instead, since a sweep or a `--set` may rightly pass through such a combination.
"""

from collections.abc import Iterator, Sequence

from sim.base.formats import duration
from sim.base.units import Settings
from sim.commands.common.prompt_files import configs_of
from sim.engine.config import PING_SHARE_OF_LIFETIME, SessionConfig
from sim.engine.experiment import Experiment, Variant
from sim.models.tiers import BATCH_POOL
from sim.scenario.compatibility import ping_lifetime_s, thinking_mode
from sim.scenario.edits import ClearToolUses, Compact

Unused = Iterator[tuple[str, str]]  # a key, and why it has no effect


def _given(settings: Settings, place: str, keys: str, why: str) -> Unused:
    """Yield each of the space-separated `keys` that the user wrote."""
    return ((f"{place}{key}", why) for key in keys.split() if settings.was_set(key))


def _in_workload(config: SessionConfig) -> Unused:
    workload, place = config.workload, "workload."
    if workload.steps and workload.steps.constant == 1:
        keys = "text parallel_calls growth_by_step" + (" tools" if workload.tools else "")
        yield from _given(workload, place, keys, "a turn of one step calls no tool")
    if not config.has_media:
        yield from _given(
            workload, place, "image_size image_bytes page_text", "there are no images"
        )
    if not workload.rework and workload.rework_factor != 1:
        yield from _given(workload, place, "rework_factor", "rework is 0")
    if thinking_mode(workload, config.model) == "off":
        keys, why = "tokens budget interleaved", f"thinking is off on {config.model.name}"
        yield from _given(workload.thinking, f"{place}thinking.", keys, why)
    elif workload.script:
        why = "a script gives each step's thinking"
        yield from _given(workload.thinking, f"{place}thinking.", "budget", why)
    for name in workload.agents:
        why = "a sub-agent's session sets it"
        yield from _given(workload.tools[name], f"{place}tools.{name}.", "result", why)


def _in_strategy(config: SessionConfig, place: str) -> Unused:
    strategy, model, rules = config.strategy, config.model, config.model.cache_rules
    if not strategy.delegate and not config.workload.agents:
        yield f"{place}delegate", "the workload has no sub-agents"
    edits: list[ClearToolUses | Compact] = [*strategy.clear_tool_uses, *strategy.compact]
    is_refused = any(e.was_set("client") and not e.client and not e.on_server(model) for e in edits)
    if is_refused and not strategy.context_management(model):
        yield f"{place}client: false", f"the API cannot make that edit on {model.name}"
    if (cache := strategy.cache) and cache.history == "1h" and rules.long == rules.short:
        yield f"{place}cache: 1h", f"{model.name} has only one cache lifetime"
    if (pings := strategy.keep_alive) and cache:
        first_s = pings.every or PING_SHARE_OF_LIFETIME * ping_lifetime_s(strategy, model)
        if first_s > pings.limit:
            why = f"the first ping is due after {duration(first_s)}, past its limit"
            yield f"{place}keep_alive", why
    for edit in strategy.edits or ():
        for key in edit.keys() & {"instructions", "pause_after_compaction"}:
            yield f"{place}edits.{key}", "it is not simulated"


def _idle_settings(variant: Variant) -> list[str]:
    """List the client's settings that change nothing for the main agent or for any sub-agent."""
    idle: set[str] = set()
    used: set[str] = set()
    for found in filter(None, (config.strategy.in_client for config in variant.configs)):
        own = set(found.idle_settings())
        idle, used = idle | own, used | (found.given.keys() - own)
    return sorted(idle - used)


def _in_variant(experiment: Experiment, variant: Variant) -> Unused:
    strategy, place = variant.strategy, f"In {variant.name}, "
    delegates = experiment.workload.agents and strategy.delegate
    if strategy.agents and not (delegates or experiment.population.has_subagent_sessions):
        yield f"{place}agents", "no sub-agent runs"
    if strategy.steady_prefix and not experiment.population.prefix_changes:
        yield f"{place}steady_prefix", "the prefix does not change"
    for name in _idle_settings(variant):
        yield f"{place}settings.{name}", "the edits and the cache are the same without it here"
    for config in variant.configs:
        yield from _in_workload(config)
        yield from _in_strategy(config, place)


def _in_fleet(experiment: Experiment, variants: Sequence[Variant]) -> Unused:
    scenario, fleet = experiment.scenario, experiment.fleet
    if fleet is None:
        if scenario.fleet:
            yield "fleet", "sessions run alone here"
        if (scenario.sessions or 0) > experiment.sessions:
            yield "sessions", f"the logs hold only {experiment.sessions:,}"
        return
    yield from _given(scenario, "", "sessions", "a fleet runs the sessions that arrive")
    workloads = [config.workload for config in configs_of(variants)]
    if any(each.prefix_warm for w in workloads for each in (w, *(w.script or ()))):
        yield "prefix_warm", "in a fleet, it is the simulated sessions that keep the prefix cached"
    if fleet.arrivals.burst:
        yield from _given(fleet, "fleet.", "duration warmup hours_per_month", "this is a burst")
    else:
        yield from _given(fleet, "fleet.", "runs_per_month", "this is not a burst")
    if fleet.on_limit != "retry":
        yield from _given(fleet, "fleet.", "max_retries", "on_limit is not retry")
    pools = [pool for variant in variants for pool in variant.rules.pools]
    if all(pool.endswith(BATCH_POOL) for pool in pools) and not isinstance(fleet.limits, str):
        why = "batches have rate limits of their own, which are not simulated"
        yield from _given(fleet, "fleet.", "limits", why)


def unused_uncertain(experiment: Experiment) -> list[str]:
    """For a command that takes the inputs as given."""
    text = "uncertain has no effect: only `sensitivity` and `plan` use it."
    return [text] if experiment.scenario.uncertain else []


def unused_keys(experiment: Experiment, variants: Sequence[Variant]) -> list[str]:
    found = list(_in_fleet(experiment, variants))
    for variant in variants:
        found += _in_variant(experiment, variant)
    return [f"{key} has no effect: {why}." for key, why in dict.fromkeys(found)]
