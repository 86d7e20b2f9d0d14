"""Strategies and models, translated into the kernel's records."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from sim.engine.config import PING_SHARE_OF_LIFETIME, SessionConfig
from sim.kernel import codes
from sim.kernel.codes import NONE, UNLIMITED
from sim.kernel.history import rework
from sim.kernel.records import EDIT, MODEL, PRICE, SETUP, TOOL, Array, record, stack
from sim.models.images import image_tokens, most_images
from sim.models.profile import TOKEN_KINDS, Price, Profile
from sim.models.tiers import pool_name
from sim.scenario.compatibility import size_ratio, thinking_mode
from sim.scenario.edits import ClearToolUses, Compact, Fifo, ToolUses

_CLOCK_SLACK_S = 1e-6  # so that rounding never expires an entry at the very end of its lifetime


def _price(price: Price) -> Array:
    return record(PRICE, **{kind: getattr(price, kind) / 1e6 for kind in TOKEN_KINDS})


def _or_unlimited(limit: int | None) -> int:
    return UNLIMITED if limit is None else limit


def _thinking_turns(config: SessionConfig) -> int:
    keeps = [
        UNLIMITED if edit.keep == "all" else edit.keep for edit in config.strategy.clear_thinking
    ]
    # A log already shows what its model dropped by default.
    return min(
        keeps, default=UNLIMITED if config.model.keeps_thinking or config.workload.logs else 1
    )


def _clearing(edit: ClearToolUses, config: SessionConfig) -> Array:
    return record(
        EDIT,
        kind=codes.CLEAR_TOOL_USES,
        when=codes.GATES.index(edit.when),
        counts_uses=isinstance(edit.trigger, ToolUses),
        trigger=edit.trigger.tool_uses if isinstance(edit.trigger, ToolUses) else edit.trigger,
        keep=edit.keep,
        at_least=edit.clear_at_least,
        sliding=edit.sliding,
        client=not edit.on_server(config.model),
    )


def _fifo(edit: Fifo, config: SessionConfig) -> Array:
    room = min(config.model.window - config.max_tokens, config.model.largest_prompt)
    trigger = room if edit.trigger is None else edit.trigger
    return record(
        EDIT,
        kind=codes.FIFO,
        when=codes.GATES.index(edit.when),
        trigger=trigger,
        target=trigger if edit.target is None else edit.target,
        keep_turns=_or_unlimited(edit.keep_turns),
        keep_first=edit.keep_first,
        client=True,
    )


def _tool_flags(config: SessionConfig) -> Array:
    """Return the flags of each tool. The last is the unnamed tool that extra steps call."""
    strategy, names = config.strategy, [*config.tools, None]
    flags = np.zeros(len(names), TOOL)
    for edit in strategy.clear_tool_uses[:1]:
        inputs = edit.clear_tool_inputs
        flags["clearable"] = [name not in edit.exclude_tools for name in names]
        flags["clears_input"] = [n in inputs for n in names] if isinstance(inputs, list) else inputs
    if strategy.tool_search:
        flags["deferred"] = [name not in strategy.tool_search.always_loaded for name in names]
    return flags


def _optional_features(config: SessionConfig) -> dict[str, Any]:
    workload, strategy = config.workload, config.strategy
    fields: dict[str, Any] = {"ping_limit_s": -1.0}
    if config.has_media:
        image = image_tokens(workload.image_size, config.model)
        fields.update(
            image_tokens=image,
            page_tokens=image + config.scaled(workload.page_text),
            image_bytes=workload.encoded_image_bytes,
        )
    if search := strategy.tool_search:
        fields.update(
            deferred_tokens=config.deferred_tokens,
            search_query=search.query,
            search_result=max(config.mean_definitions(search.results), 1),
        )
    if pings := strategy.keep_alive:
        fields.update(
            ping_limit_s=pings.limit,
            ping_every_s=pings.every or 0,
            ping_share=PING_SHARE_OF_LIFETIME,
            pings_after_end=config.pings_after_end,
        )
    return fields


class Rules:
    """Some configs, as the kernel's records. A span's `setup` is the position of its config."""

    def __init__(self, configs: Sequence[SessionConfig], exposure: Sequence[int] = ()) -> None:
        self.model_names: list[str] = []
        self.pools: list[str] = []
        self.functions: list[Callable[..., Any] | None] = [
            config.strategy.custom for config in configs
        ]
        self.tool_names = [[*config.tools, None] for config in configs]
        self._models: list[Array] = []
        self._edits: list[Array] = []
        self._tools: list[Array] = []
        distinct = {id(config): config for config in configs}
        made = {key: self._setup(config, sorted(exposure)) for key, config in distinct.items()}
        self.setups = stack(SETUP, [made[id(config)] for config in configs])
        self.models, self.edits = stack(MODEL, self._models), stack(EDIT, self._edits)
        self.tools = stack(TOOL, self._tools)
        self.makes_extra_steps = any(
            config.strategy.removes_results or config.workload.logs for config in configs
        )
        # A summary that keeps the newest messages may need a free unit in front of the history.
        self.summaries_per_step = max(
            sum(edit.keep > 0 for edit in config.strategy.compact) + bool(config.strategy.custom)
            for config in configs
        )

    def _add_model(self, model: Profile, config: SessionConfig) -> int:
        cache, speed = model.cache_rules, model.speed
        if pool_name(model) not in self.pools:
            self.pools.append(pool_name(model))
        self.model_names.append(model.name)
        self._models.append(
            record(
                MODEL,
                window=model.window,
                max_input=model.largest_prompt,
                price=_price(model.require_price()),
                long_price=_price(model.long_price or model.require_price()),
                long_above=model.long_price.above if model.long_price else UNLIMITED,
                min_cacheable=model.min_cacheable,
                cache_id=self.model_names.index(model.name),
                cache_step=cache.step,
                lookback_blocks=_or_unlimited(cache.lookback_blocks),
                lookback_calls=_or_unlimited(cache.lookback_calls),
                automatic_cache=cache.automatic,
                charges_writes=cache.charges_writes,
                short_s=cache.short + _CLOCK_SLACK_S,
                long_s=cache.long + _CLOCK_SLACK_S,
                first_token_s=speed.first_token,
                prefill_s=1 / speed.prefill,
                output_s=1 / speed.output,
                max_images=most_images(config.workload.image_size, model),
                max_bytes=model.max_request_bytes,
                pool=self.pools.index(pool_name(model)),
                binds_thinking=model.binds_thinking,
                soft_overflow=model.soft_overflow,
                context_aware=model.context_aware,
                limits_reads=model.limits_reads,
            )
        )
        return len(self._models) - 1

    def _compaction(self, edit: Compact, config: SessionConfig) -> Array:
        writer = edit.model if edit.model and edit.model.name != config.model.name else None
        billing = [option for option in config.strategy.billing or () if option != "fast"]
        return record(
            EDIT,
            kind=codes.COMPACT,
            when=codes.GATES.index(edit.when),
            trigger=edit.trigger,
            summary=edit.summary,
            reattach=edit.reattach,
            keep=edit.keep,
            client=not edit.on_server(config.model),
            reads_cache=edit.reads_cache and not writer,
            model=self._add_model(writer.billed(billing), config) if writer else NONE,
            model_scale=size_ratio(config.model, writer) if writer else 1.0,
        )

    def _setup(self, config: SessionConfig, exposure: list[int]) -> Array:
        workload, strategy, cache = config.workload, config.strategy, config.strategy.cache
        models = [self._add_model(model, config) for model in config.models]
        first_edit, first_tool = len(self._edits), sum(map(len, self._tools))
        self._edits += [_clearing(edit, config) for edit in strategy.clear_tool_uses]
        self._edits += [_fifo(edit, config) for edit in strategy.fifo]
        first_compact = len(self._edits)
        self._edits += [self._compaction(edit, config) for edit in strategy.compact]
        self._tools.append(_tool_flags(config))
        wrap_up_below = strategy.wrap_up_below
        return record(
            SETUP,
            model=models[0],
            prefix=config.prefix,
            max_tokens=config.max_tokens,
            thinks=bool(workload.logs) or thinking_mode(workload, config.model) != "off",
            interleaves=bool(workload.logs)
            or (config.model.interleaves and workload.thinking.interleaved),
            thinking_turns=_thinking_turns(config),
            prefix_lifetime=codes.LIFETIMES.index(cache.prefix) if cache else codes.AS_LOGGED,
            history_lifetime=codes.LIFETIMES.index(cache.history) if cache else codes.AS_LOGGED,
            first_edit=first_edit,
            first_compact=first_compact,
            end_edit=len(self._edits),
            clears=bool(strategy.clear_tool_uses),
            custom=strategy.custom is not None,
            result_cap=strategy.cap_results.max if strategy.cap_results else UNLIMITED,
            flat_redo=rework.BY_AGE
            if isinstance(workload.rework, str)
            else round(workload.rework * rework.ONE),
            rework_factor=round(workload.rework_factor * rework.ONE),
            first_tool=first_tool,
            tool_count=len(config.tools),
            keeps_retrieved=bool(workload.retrieved and workload.retrieved.keep),
            task_budget=workload.task_budget or 0,
            wrap_up_below=workload.wrap_up_below if wrap_up_below is None else wrap_up_below,
            unlogged_share=workload.unlogged_output,
            logged=bool(workload.logs),
            replaces_compactions=strategy.bounds_history,
            replaces_pings=strategy.was_set("keep_alive") or bool(cache and cache.history == "off"),
            steady_prefix=strategy.steady_prefix,
            exposure=exposure + [UNLIMITED] * (codes.MAX_EXPOSURES - len(exposure)),
            **_optional_features(config),
        )
