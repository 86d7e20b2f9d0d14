"""Strategies and models, translated into the kernel's records."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sim.kernel import codes, rework
from sim.kernel.codes import NONE, UNLIMITED
from sim.kernel.records import EDIT, MODEL, PRICE, SETUP, TOOL, Array, record, stack
from sim.models.images import image_tokens, most_images
from sim.models.profile import TOKEN_KINDS, Price, Profile
from sim.models.tiers import pool_name
from sim.scenario.compatibility import size_ratio, thinking_mode
from sim.scenario.edits import ClearToolUses, Compact, Fifo, ToolUses
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload

PING_SHARE_OF_LIFETIME = 0.9
_CLOCK_SLACK_S = 1e-6  # an entry lives to the very end of its lifetime, however the clock rounds


@dataclass(frozen=True)
class Role:
    """One kind of session: a workload on a model under a strategy."""

    workload: Workload
    strategy: Strategy  # with its cache filled in, unless that is as logged
    models: Sequence[Profile]  # as billed; logged steps choose among them
    tools: Sequence[str]
    ratio: float = 1.0
    has_media: bool = False
    end_is_unknown: bool = False  # the client cannot tell a last answer from a pause

    @property
    def model(self) -> Profile:
        return self.models[0]

    @property
    def max_tokens(self) -> int:
        return self.workload.max_tokens or self.model.max_output

    @property
    def pings_after_end(self) -> bool:
        chosen = self.strategy.keep_alive and self.strategy.keep_alive.after_last_turn
        return self.end_is_unknown if chosen is None else bool(chosen)

    def scaled(self, size: float) -> int:
        return int(size * self.ratio + 0.5)

    @property
    def deferred_tokens(self) -> int:
        search = self.strategy.tool_search
        if search is None:
            return 0
        total, each = self.workload.definitions
        kept = self.model.tool_prompt + self.scaled(len(set(search.always_loaded)) * each)
        return max(self.scaled(total) - kept, 0)

    @property
    def prefix(self) -> int:
        whole = self.scaled(self.workload.system_prompt) + self.scaled(self.workload.definitions[0])
        search = self.strategy.tool_search
        return whole - self.deferred_tokens + (search.search_tool if search else 0)


def _price(price: Price) -> Array:
    return record(PRICE, **{kind: getattr(price, kind) / 1e6 for kind in TOKEN_KINDS})


def _or_unlimited(limit: int | None) -> int:
    return UNLIMITED if limit is None else limit


def _thinking_turns(role: Role) -> int:
    keeps = [
        UNLIMITED if edit.keep == "all" else edit.keep for edit in role.strategy.clear_thinking
    ]
    # A log already shows what its model dropped by default.
    return min(keeps, default=UNLIMITED if role.model.keeps_thinking or role.workload.logs else 1)


def _clearing(edit: ClearToolUses, role: Role) -> Array:
    return record(
        EDIT,
        kind=codes.CLEAR_TOOL_USES,
        when=codes.GATES.index(edit.when),
        counts_uses=isinstance(edit.trigger, ToolUses),
        trigger=edit.trigger.tool_uses if isinstance(edit.trigger, ToolUses) else edit.trigger,
        keep=edit.keep,
        at_least=edit.clear_at_least,
        sliding=edit.sliding,
        client=not edit.on_server(role.model),
    )


def _fifo(edit: Fifo, role: Role) -> Array:
    room = min(role.model.window - role.max_tokens, role.model.largest_prompt)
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


def _tool_flags(role: Role) -> Array:
    """For each tool, and last for the calls of extra steps, which no list of tools names."""
    strategy, names = role.strategy, [*role.tools, None]
    flags = np.zeros(len(names), TOOL)
    for edit in strategy.clear_tool_uses[:1]:
        inputs = edit.clear_tool_inputs
        flags["clearable"] = [name not in edit.exclude_tools for name in names]
        flags["clears_input"] = [n in inputs for n in names] if isinstance(inputs, list) else inputs
    if strategy.tool_search:
        flags["deferred"] = [name not in strategy.tool_search.always_loaded for name in names]
    return flags


def _optional_features(role: Role) -> dict[str, Any]:
    workload, strategy = role.workload, role.strategy
    fields: dict[str, Any] = {"ping_limit_s": -1.0}
    if role.has_media:
        image = image_tokens(workload.image_size, role.model)
        fields.update(
            image_tokens=image,
            page_tokens=image + role.scaled(workload.page_text),
            image_bytes=workload.encoded_image_bytes,
        )
    if search := strategy.tool_search:
        fields.update(
            deferred_tokens=role.deferred_tokens,
            search_query=search.query,
            search_result=max(role.scaled(search.results * workload.definitions[1]), 1),
        )
    if pings := strategy.keep_alive:
        fields.update(
            ping_limit_s=pings.limit,
            ping_every_s=pings.every or 0,
            ping_share=PING_SHARE_OF_LIFETIME,
            pings_after_end=role.pings_after_end,
        )
    return fields


class Rules:
    """The kernel's view of some roles; a span's `setup` is the index of its role."""

    def __init__(self, roles: Sequence[Role], exposure: Sequence[int] = ()) -> None:
        self.model_names: list[str] = []
        self.pools: list[str] = []
        self.functions: list[Callable[..., Any] | None] = [role.strategy.custom for role in roles]
        self.tool_names = [[*role.tools, None] for role in roles]
        self._models: list[Array] = []
        self._edits: list[Array] = []
        self._tools: list[Array] = []
        self.setups = stack(SETUP, [self._setup(role, sorted(exposure)) for role in roles])
        self.models, self.edits = stack(MODEL, self._models), stack(EDIT, self._edits)
        self.tools = stack(TOOL, self._tools)
        self.makes_extra_steps = any(
            role.strategy.removes_results or role.workload.logs for role in roles
        )
        # Each summary that keeps a tail may need a place in front of the history.
        self.summaries_per_step = max(
            sum(edit.keep > 0 for edit in role.strategy.compact) + bool(role.strategy.custom)
            for role in roles
        )

    def _add_model(self, model: Profile, role: Role) -> int:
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
                max_images=most_images(role.workload.image_size, model),
                max_bytes=model.max_request_bytes,
                pool=self.pools.index(pool_name(model)),
                binds_thinking=model.binds_thinking,
                soft_overflow=model.soft_overflow,
                context_aware=model.context_aware,
                limits_reads=model.limits_reads,
            )
        )
        return len(self._models) - 1

    def _compaction(self, edit: Compact, role: Role) -> Array:
        writer = edit.model if edit.model and edit.model.name != role.model.name else None
        billing = [option for option in role.strategy.billing or () if option != "fast"]
        return record(
            EDIT,
            kind=codes.COMPACT,
            when=codes.GATES.index(edit.when),
            trigger=edit.trigger,
            summary=edit.summary,
            reattach=edit.reattach,
            keep=edit.keep,
            client=not edit.on_server(role.model),
            reads_cache=edit.reads_cache and not writer,
            model=self._add_model(writer.billed(billing), role) if writer else NONE,
            model_scale=size_ratio(role.model, writer) if writer else 1.0,
        )

    def _setup(self, role: Role, exposure: list[int]) -> Array:
        workload, strategy, cache = role.workload, role.strategy, role.strategy.cache
        models = [self._add_model(model, role) for model in role.models]
        first_edit, first_tool = len(self._edits), sum(map(len, self._tools))
        self._edits += [_clearing(edit, role) for edit in strategy.clear_tool_uses]
        self._edits += [_fifo(edit, role) for edit in strategy.fifo]
        first_compact = len(self._edits)
        self._edits += [self._compaction(edit, role) for edit in strategy.compact]
        self._tools.append(_tool_flags(role))
        wrap_up_below = strategy.wrap_up_below
        return record(
            SETUP,
            model=models[0],
            prefix=role.prefix,
            max_tokens=role.max_tokens,
            thinks=bool(workload.logs) or thinking_mode(workload, role.model) != "off",
            interleaves=bool(workload.logs)
            or (role.model.interleaves and workload.thinking.interleaved),
            thinking_turns=_thinking_turns(role),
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
            tool_count=len(role.tools),
            keeps_retrieved=bool(workload.retrieved and workload.retrieved.keep),
            task_budget=workload.task_budget or 0,
            wrap_up_below=workload.wrap_up_below if wrap_up_below is None else wrap_up_below,
            unlogged_share=workload.unlogged_output,
            logged=bool(workload.logs),
            replaces_compactions=strategy.bounds_history,
            exposure=exposure + [UNLIMITED] * (codes.MAX_EXPOSURES - len(exposure)),
            **_optional_features(role),
        )
