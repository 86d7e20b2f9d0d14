"""What a reader must be told about a run: warnings, and the assumptions that it rests on."""

from collections.abc import Iterator, Sequence

from sim.base.formats import count, percent, series
from sim.commands.common.prompt_files import configs_of, file_notes, file_warnings
from sim.commands.common.quota_notes import quota_figures, quota_sources, quota_warnings
from sim.commands.common.unused import unused_keys
from sim.engine.config import REWORK_WEIGHTS, SessionConfig
from sim.engine.experiment import Experiment, Variant
from sim.models.images import image_tokens
from sim.models.profile import Profile
from sim.models.quotas import ANTHROPIC
from sim.models.tiers import BATCH_POOL, FAST_POOL
from sim.scenario.compatibility import thinks
from sim.scenario.context_management import OPENAI_ASSUMED, is_accepted, is_openais
from sim.scenario.workload import Workload

_MOST_CLIENTS_IN_FULL = 2
SAMPLING_ONLY = (
    "Intervals cover the sampling of sessions, not errors in the workload's description."
)
_ALWAYS_ASSUMED = (
    "Every strategy does the same work equally well. We do not price worse answers.",
    SAMPLING_ONLY,
    "The speed of a model is an estimate, unless its profile gives one. It matters only where a "
    "cache is about to expire.",
)


def _strategy_warnings(config: SessionConfig, prefix: int) -> Iterator[str]:
    strategy, model = config.strategy, config.model
    client_clears = any(not edit.on_server(model) for edit in strategy.clear_tool_uses)
    client_edits = strategy.fifo or strategy.custom or client_clears
    if model.binds_thinking and thinks(config.workload, model) and client_edits:
        yield (
            f"gets a 400 on {model.name} unless the client also drops all thinking after what it "
            "edits. It is simulated as if it did."
        )
    lacks_on_demand = any(e.on_demand for e in strategy.compact) and not model.server_compaction
    if lacks_on_demand or not is_accepted(strategy.edits or (), model):
        yield f"gets a 400 on {model.name}, which lacks these edits. They run in the client here."
    for compact in strategy.compact:
        left = prefix + compact.summary + compact.reattach
        sizes = [each.tokens for each in compact.triggers if each.tokens and not each.messages]
        trigger = min(sizes, default=None)
        if trigger is not None and prefix + compact.most_left >= trigger:
            verb = "can never" if left >= trigger else "may never"
            yield (
                f"{verb} get under its trigger of {count(trigger)}: the prefix and what a "
                f"compaction leaves come to {count(prefix + compact.most_left)}, so it compacts at "
                "every step."
            )
        if compact.summary > (most := (compact.model or model).max_output):
            yield f"gets a 400: its summary is over the model's limit of {count(most)} tokens."
        window = min(model.largest_prompt, (compact.model or model).largest_prompt)
        if isinstance(compact.trigger, int) and compact.trigger > window and compact.when != "idle":
            yield (
                f"compacts at {count(compact.trigger)}, past the window of {count(window)}, so it "
                "overflows first."
            )
    floors = [edit.trigger for edit in strategy.clear_tool_uses if isinstance(edit.trigger, int)]
    floors += [edit.trigger for edit in strategy.fifo if isinstance(edit.trigger, int)]
    for floor in floors:
        if floor <= prefix:
            reason = f"the prefix alone is {count(prefix)}"
            yield f"can never get under its trigger of {count(floor)}: {reason}."
    wraps_up = strategy.wrap_up_below or config.workload.wrap_up_below
    if wraps_up and not (model.context_aware or config.workload.task_budget):
        yield f"never wraps up: {model.name} is not told what remains. Give it a task_budget."


def _cache_warnings(experiment: Experiment, variants: Sequence[Variant]) -> Iterator[str]:
    """A scenario's `cache` is easily left in when a client is added, and can hide a cost."""
    given = experiment.scenario.cache
    if not given or given.history == "off":
        return
    for variant in variants:
        found, own = variant.strategy.in_client, experiment.strategies.get(variant.name)
        if found and own and own.cache is None and found.keys().get("cache") == "off":
            yield (
                f"The scenario's `cache` turns on caching, which {found.client.title} does not do "
                "by default. If your agent does not cache, remove that key."
            )


def _models(variants: Sequence[Variant]) -> list[Profile]:
    configs = configs_of(variants)
    writers = [edit.model for config in configs for edit in config.strategy.compact if edit.model]
    models = [model for config in configs for model in config.models]
    return list({model.name: model for model in [*models, *writers]}.values())


def warnings(experiment: Experiment, variants: Sequence[Variant]) -> list[str]:
    found = [
        f"{variant.name} {text}"
        for variant in variants
        for config in variant.configs
        for text in _strategy_warnings(config, config.prefix + experiment.population.least_prefix)
    ]
    found += [
        f"{m.name}: {m.status}." for m in experiment.scenario.model if m.status.startswith("retire")
    ]
    found += [
        *_cache_warnings(experiment, variants),
        *unused_keys(experiment, variants),
        *file_warnings(variants),
    ]
    if experiment.fleet:
        found += quota_warnings(experiment.fleet, variants)
    return list(dict.fromkeys([*experiment.population.problems, *found]))


def assumed_figures(experiment: Experiment, variants: Sequence[Variant]) -> list[str]:
    """The unpublished figures of each model that this run used."""
    configs = configs_of(variants)
    unused = {
        "binds_thinking": not any(
            r.strategy.fifo or r.strategy.clear_tool_uses or r.strategy.custom for r in configs
        ),
        "context_aware": not any(config.workload.wrap_up_below for config in configs),
        "fast_mode": not any("fast" in (config.strategy.billing or ()) for config in configs),
        "image_limit": not any(config.has_media for config in configs),
        "limits_reads": not experiment.fleet,
        "rate_limit_pool": not (
            experiment.fleet and any(ANTHROPIC in v.platform for v in variants)
        ),
        "task_budgets": not any(config.workload.task_budget for config in configs),
        "thinking_modes": not any(config.workload.thinking.mode == "off" for config in configs),
        "tokenizer_ratio": True,  # `_tokenizers` gives the ratios that were used
        "tool_prompt": not any(c.strategy.tool_search or c.workload.tool_files for c in configs),
    }
    found = []
    for model in _models(variants):
        if used := [f"{key} ({why})" for key, why in model.assumed.items() if not unused.get(key)]:
            found.append(f"{model.name} has assumed figures: {'; '.join(used)}.")
    others = [
        *_clients(configs),
        *_fleet_figures(experiment, variants),
        *_tokenizers(variants),
        *file_notes(variants),
    ]
    return found + list(dict.fromkeys(others))


def _clients(configs: Sequence[SessionConfig]) -> Iterator[str]:
    used = [config.strategy.in_client.client for config in configs if config.strategy.in_client]
    if len({client.id for client in used}) > _MOST_CLIENTS_IN_FULL:
        yield "Each client is approximated in places. `ctxsim clients ID` says where."
    else:
        for client in used:
            yield f"{client.title} is as of {client.version}. {' '.join(client.approximated)}"


def _fleet_figures(experiment: Experiment, variants: Sequence[Variant]) -> Iterator[str]:
    if not experiment.fleet:
        return
    yield from quota_figures(experiment.fleet, variants)
    for variant in variants:
        if any(pool.endswith(BATCH_POOL) for pool in variant.rules.pools):
            yield (
                "Batches do not count toward the rate limits of other requests. Their own limits, "
                "and their wait of up to a day, are not simulated."
            )
        if any(pool.endswith(FAST_POOL) for pool in variant.rules.pools):
            yield "Fast mode has rate limits of its own. We assume that they equal the usual ones."


def _tokenizers(variants: Sequence[Variant]) -> Iterator[str]:
    for variant in variants:
        has_files = any(c.workload.prompt_files or c.workload.tool_files for c in variant.configs)
        but = ", except in the files" if has_files else ""
        for config in variant.configs:
            others = [model for model in config.counted_on if model.name != config.model.name]
            own_ratio = config.model.tokenizer_ratio
            unknown = [model.name for model in others if not (model.tokenizer_ratio and own_ratio)]
            if unknown and variant.profile:
                yield (
                    f"Text is assumed to take as many tokens on {config.model.name} as on "
                    f"{series(unknown)} (ratio 1){but}."
                )
        if ratios := sorted({round(ratio, 2) for ratio in variant.shapes[0].ratios} - {1}):
            factors = series([f"{ratio:g}" for ratio in ratios])
            yield f"Sizes on {variant.model} use an assumed tokenizer ratio of {factors}{but}."


def _feature_assumptions(config: SessionConfig) -> Iterator[str]:
    workload, strategy = config.workload, config.strategy
    if not workload.logs and not workload.tokenizer and config.ratio == 1:
        yield (
            f"Sizes are taken as counted on {config.model.name}. If they were counted on another "
            "model, name it in workload.tokenizer."
        )
    if any(not edit.was_set("placeholder") for edit in strategy.clear_tool_uses):
        yield "Cleared results stay cleared, as 10-token placeholders (the docs do not say)."
    if strategy.compact and not (workload.logs or strategy.in_client):
        sizes = series(sorted({count(edit.summary) for edit in strategy.compact}))
        yield f"A summary is {sizes} tokens, whatever it summarises."
    if workload.tenants:
        yield "Tenants are equally busy, and the shared prefix has a cache breakpoint of its own."
    if is_openais(strategy.edits):
        yield OPENAI_ASSUMED
    if any(edit.on_demand for edit in strategy.compact):
        yield "A session waits for on-demand compaction, and its next request is cached as usual."
    if config.has_media:
        width, height = workload.image_size
        yield (
            f"An image of {width}x{height} is {image_tokens(workload.image_size, config.model):,} "
            f"tokens on {config.model.name}, and {count(workload.encoded_image_bytes)}B in a "
            "request. A cleared image stops counting toward the request's limits, so the client "
            "must not resend it."
        )
    if search := strategy.tool_search:
        yield (
            f"A tool search is a request with {search.query} output tokens. It loads "
            f"{search.results} definitions."
        )
    if strategy.keep_alive:
        verb = "go on" if config.pings_after_end else "stop"
        yield f"Pings {verb} after a session's last answer."
    if strategy.billing:
        yield (
            f"Token prices under {series(strategy.billing)} are "
            f"{config.model.price_factor(strategy.billing):g} times the list prices."
        )
    if workload.retrieved:
        where = (
            "stay in the history" if workload.retrieved.keep else "are uncached, and last one turn"
        )
        yield f"Retrieved passages {where}."
    if workload.task_budget:
        yield (
            f"The task budget of {count(workload.task_budget)} covers a whole session's output and "
            "tool results."
        )
    if "batch" in (strategy.billing or ()):
        yield (
            "Batches are assumed to hit the cache and take as long as other requests. Real "
            "batches hit it 30-98% of the time, and can take a day."
        )


def _rework_assumption(workload: Workload) -> str:
    rework, factor = workload.rework, workload.rework_factor
    if not rework or not factor:
        return "An agent fetches nothing again after losing it, as the scenario says."
    if not isinstance(rework, str):
        return (
            f"An agent fetches again {percent(rework * factor)} of the results that it loses, each "
            "in an extra step, as the scenario says."
        )
    cleared, dropped = (weight * factor for weight in REWORK_WEIGHTS)
    return (
        f"An agent that loses a new tool result takes {cleared:.2g} extra steps to fetch it again "
        f"if a placeholder or a summary is left, and {dropped:.2g} if nothing is. For a result "
        "that is 6 steps old it takes half as many, and at 50 steps a seventh. "
        + ("This is fitted to published experiments." if factor == 1 else "The scenario scales it.")
    )


def assumptions(experiment: Experiment, variants: Sequence[Variant]) -> list[str]:
    configs = configs_of(variants)
    found = [_rework_assumption(each.workload) for each in configs if each.strategy.removes_results]
    found += _ALWAYS_ASSUMED
    found += [text for config in configs for text in _feature_assumptions(config)]
    for model in _models(variants):
        date = f", as of {model.checked}" if model.checked else ""
        found.append(f"{model.name}: figures from {model.source}{date}.")
    if experiment.fleet:
        found += quota_sources(experiment.fleet, variants)
    return list(dict.fromkeys(found))
