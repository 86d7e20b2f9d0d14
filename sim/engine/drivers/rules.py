"""Strategies and models, translated into the kernel's records."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

from sim.engine.config import PING_SHARE_OF_LIFETIME, SessionConfig
from sim.engine.drivers import edit_records
from sim.engine.drivers.edit_records import or_unlimited
from sim.kernel import codes
from sim.kernel.codes import UNLIMITED
from sim.kernel.history import rework
from sim.kernel.records import EDIT, MODEL, PRICE, SETUP, TOOL, Array, copied, record, stack
from sim.models.images import image_tokens, most_images
from sim.models.profile import TOKEN_KINDS, Price, Profile
from sim.models.quotas import Platform, Quota, quota_for
from sim.scenario.compatibility import size_ratio, thinking_mode
from sim.scenario.edits import Compact

_CLOCK_SLACK_S = 1e-6  # so that rounding never expires an entry at the very end of its lifetime
# The messages that a response with tool calls counts as: itself, its text, and each call.
_MESSAGES = {"results": (1, 0, 1), "api": (2, 0, 0), "items": (0, 1, 2)}


def _price(price: Price) -> Array:
    return record(PRICE, **{kind: getattr(price, kind) / 1e6 for kind in TOKEN_KINDS})


@dataclass(frozen=True)
class _ModelInUse:
    """All that a model's record depends on. Settings cannot be hashed, so their ids stand in."""

    model_id: int
    max_tokens: int | None
    image_size: tuple[int, int]
    platform_id: int
    model: Profile = field(compare=False)  # while it is held here, no other can have its id
    platform: Platform | None = field(compare=False)


@lru_cache(maxsize=256)
def _translated(used: _ModelInUse) -> tuple[Quota, Array]:
    """Return a model's quota rules and its record. Most variants share their models."""
    model = used.model
    cache, speed = model.cache_rules, model.speed
    return quota_for(model, used.max_tokens, used.platform), record(
        MODEL,
        window=model.window,
        max_input=model.largest_prompt,
        price=_price(model.require_price()),
        long_price=_price(model.long_price or model.require_price()),
        long_above=model.long_price.above if model.long_price else UNLIMITED,
        min_cacheable=model.min_cacheable,
        cache_step=cache.step,
        lookback_blocks=or_unlimited(cache.lookback_blocks),
        lookback_calls=or_unlimited(cache.lookback_calls),
        automatic_cache=cache.automatic,
        charges_writes=cache.charges_writes,
        short_s=cache.short + _CLOCK_SLACK_S,
        long_s=cache.long + _CLOCK_SLACK_S,
        first_token_s=speed.first_token,
        prefill_s=1 / speed.prefill,
        output_s=1 / speed.output,
        max_images=most_images(used.image_size, model),
        max_bytes=model.max_request_bytes,
        binds_thinking=model.binds_thinking,
        soft_overflow=model.soft_overflow,
        context_aware=model.context_aware,
    )


def _rework(config: SessionConfig) -> dict[str, int]:
    flat, factor = config.workload.rework, config.workload.rework_factor
    return {
        "flat_redo": rework.BY_AGE if isinstance(flat, str) else round(flat * rework.ONE),
        "rework_factor": round(factor * rework.ONE),
    }


def _thinking_turns(config: SessionConfig) -> int:
    keeps = [
        UNLIMITED if edit.keep == "all" else edit.keep for edit in config.strategy.clear_thinking
    ]
    # A log already shows what its model dropped by default.
    return min(
        keeps, default=UNLIMITED if config.model.keeps_thinking or config.workload.logs else 1
    )


def _optional_features(config: SessionConfig) -> dict[str, Any]:
    workload, strategy = config.workload, config.strategy
    fields: dict[str, Any] = {
        "ping_limit_s": -1.0,
        "least_cap": UNLIMITED,
        "common_prefix": UNLIMITED,
    }
    if capping := strategy.cap_results:
        fields.update(least_cap=min(capping.caps), preview=or_unlimited(capping.preview))
    if strategy.clear_tool_uses:
        clearing = strategy.clear_tool_uses[0]
        fields.update(
            clears=True, placeholder=clearing.placeholder, keeps_originals=clearing.stateless
        )
    if workload.tenants:
        fields.update(
            tenants=workload.tenants.count, common_prefix=config.prefix - config.tenant_prefix
        )
    if not strategy.steady_prefix:
        fields.update(prefix_changes=codes.PREFIX_CHANGES.index(workload.prefix_changes))
    if (loss := strategy.cache_loss) and not workload.was_set("cache_loss"):
        fields.update(loss_at_turn=loss.turn, loss_in_turn=loss.step)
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
            pings_after_end=config.pings_after_end,
        )
    return fields


class Rules:
    """Some configs, as the kernel's records. A span's `setup` is the position of its config."""

    def __init__(
        self,
        configs: Sequence[SessionConfig],
        exposure: Sequence[int] = (),
        platform: Platform | None = None,
    ) -> None:
        self._platform = platform
        self.quotas: list[Quota] = []  # for each model
        self.model_names: list[str] = []
        self.pools: dict[str, Quota] = {}  # by name, the rules of its first model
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
        self.models["cache_id"] = [self.model_names.index(name) for name in self.model_names]
        self.models["pool"] = [list(self.pools).index(quota.pool) for quota in self.quotas]
        self.tools = stack(TOOL, self._tools)
        self.makes_extra_steps = any(
            config.strategy.removes_results or config.workload.logs for config in configs
        )
        # A summary that keeps the newest messages may need a free unit in front of the history.
        self.summaries_per_step = max(
            sum(bool(edit.keep) for edit in config.strategy.compact) + bool(config.strategy.custom)
            for config in configs
        )

    def with_rework_of(self, configs: Sequence[SessionConfig]) -> "Rules":
        """Copy these rules for configs that differ from their own only in the rework."""
        rules = copy(self)
        rules.setups = copied(self.setups)
        for setup, config in zip(rules.setups, configs, strict=True):
            for name, value in _rework(config).items():
                setup[name] = value
        return rules

    def _add_model(self, model: Profile, config: SessionConfig) -> int:
        workload = config.workload
        used = _ModelInUse(
            id(model),
            workload.max_tokens,
            workload.image_size,
            id(self._platform),
            model,
            self._platform,
        )
        quota, figures = _translated(used)
        self.quotas.append(quota)
        self.pools.setdefault(quota.pool, quota)
        self.model_names.append(model.name)
        self._models.append(figures)
        return len(self._models) - 1

    def _compaction(self, edit: Compact, config: SessionConfig) -> list[Array]:
        if not edit.model or edit.model.name == config.model.name:
            return edit_records.compaction(edit, config)
        billing = [option for option in config.strategy.billing or () if option != "fast"]
        writer = self._add_model(edit.model.billed(billing), config)
        return edit_records.compaction(edit, config, writer, size_ratio(config.model, edit.model))

    def _setup(self, config: SessionConfig, exposure: list[int]) -> Array:
        workload, strategy, cache = config.workload, config.strategy, config.strategy.cache
        models = [self._add_model(model, config) for model in config.models]
        first_edit, first_tool = len(self._edits), sum(map(len, self._tools))
        clearings = [edit_records.clearing(edit, config) for edit in strategy.clear_tool_uses]
        clears_last = any(edit.stateless for edit in strategy.clear_tool_uses)
        if not clears_last:
            self._edits += clearings
        self._edits += [edit_records.fifo(edit, config) for edit in strategy.fifo]
        first_compact = len(self._edits)
        self._edits += [
            each for edit in strategy.compact for each in self._compaction(edit, config)
        ]
        end_compact = len(self._edits)
        if clears_last:
            self._edits += clearings
        self._tools.append(edit_records.tools(config))
        for_calls, for_text, per_call = _MESSAGES[strategy.messages_are]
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
            end_compact=end_compact,
            compacts_idle=any(edit.when == "idle" for edit in strategy.compact),
            end_is_unknown=config.end_is_unknown,
            ping_share=PING_SHARE_OF_LIFETIME,
            counts_messages=any(map(edit_records.counts_messages, self._edits[first_edit:])),
            breaks_cache=bool(strategy.cache_loss) or workload.prefix_changes == "turn",
            messages_for_calls=for_calls,
            messages_for_text=for_text,
            messages_per_call=per_call,
            custom=strategy.custom is not None,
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
            **_rework(config),
            **_optional_features(config),
        )
