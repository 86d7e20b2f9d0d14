"""A strategy's edits, translated into the kernel's records."""

from typing import Any

import numpy as np

from sim.engine.config import SessionConfig
from sim.kernel import codes
from sim.kernel.codes import NONE, UNLIMITED
from sim.kernel.records import EDIT, KEEP, SUMMARISER, TOOL, TRIGGER, Array, record
from sim.scenario.edits import ClearToolUses, Compact, Fifo
from sim.scenario.measures import Messages

_FIELD_NAMES = {"tool_uses": "uses"}


def or_unlimited(limit: int | None) -> int:
    return UNLIMITED if limit is None else limit


def _measures(given: Any, plain: str) -> dict[str, Any]:
    """Return a number, or a group of measures, as fields. A number is the field `plain`."""
    if isinstance(given, int):
        return {plain: given}
    return {_FIELD_NAMES.get(name, name): value for name, value in given if value is not None}


def _once_over(trigger: Any) -> Array:
    """The kernel fires on reaching a trigger, but these edits wait until it is passed."""
    return record(TRIGGER, **{name: at + 1 for name, at in _measures(trigger, "tokens").items()})


def clearing(edit: ClearToolUses, config: SessionConfig) -> Array:
    return record(
        EDIT,
        kind=codes.CLEAR_TOOL_USES,
        when=codes.GATES.index(edit.when),
        trigger=_once_over(edit.trigger),
        keep=record(KEEP, **_measures(edit.keep, "uses")),
        keeps_by_measure=not isinstance(edit.keep, int),
        at_least=edit.clear_at_least,
        stop_after=or_unlimited(edit.stop_after),
        sliding=edit.sliding or edit.stateless,
        client=not edit.on_server(config.model),
    )


def fifo(edit: Fifo, config: SessionConfig) -> Array:
    room = min(config.model.window - config.max_tokens, config.model.largest_prompt)
    trigger = room if edit.trigger is None else edit.trigger
    target = trigger if edit.target is None else edit.target
    return record(
        EDIT,
        kind=codes.FIFO,
        when=codes.GATES.index(edit.when),
        trigger=_once_over(trigger),
        target=UNLIMITED if isinstance(target, Messages) else target,
        target_messages=target.messages if isinstance(target, Messages) else UNLIMITED,
        keep_turns=or_unlimited(edit.keep_turns),
        keep_first=edit.keep_first,
        whole_turns=edit.whole_turns,
        client=True,
    )


def compaction(
    edit: Compact, config: SessionConfig, writer: int = NONE, writer_scale: float = 1.0
) -> list[Array]:
    """Return a record for each trigger. `writer` is another model that writes the summary."""
    summariser = record(SUMMARISER)
    if own := edit.summariser:
        limits = {"last": or_unlimited(own.last), "result_cap": or_unlimited(own.max_result)}
        summariser = record(
            SUMMARISER, prompt=own.prompt, calls=own.calls, writes_cache=own.writes_cache, **limits
        )
    return [
        record(
            EDIT,
            kind=codes.COMPACT,
            when=codes.GATES.index(edit.when),
            trigger=record(TRIGGER, **_measures(trigger, "tokens")),
            alternatives=len(edit.triggers) - position,
            summary=edit.summary,
            reattach=edit.reattach,
            keep=record(KEEP, **_measures(edit.keep, "tokens")),
            keeps_by_measure=not isinstance(edit.keep, int),
            summariser=summariser,
            dropped_only=edit.dropped_only and not own,
            client=not edit.on_server(config.model),
            reads_cache=edit.reads_cache and writer == NONE and not own,
            model=writer,
            model_scale=writer_scale,
        )
        for position, trigger in enumerate(edit.triggers, 1)
    ]


def tools(config: SessionConfig) -> Array:
    """Return how each tool is treated. The last is the unnamed tool that extra steps call."""
    strategy, names = config.strategy, [*config.tools, ""]
    found = np.zeros(len(names), TOOL)
    for edit in strategy.clear_tool_uses[:1]:
        inputs = edit.clear_tool_inputs
        found["clearable"] = [name not in edit.exclude_tools for name in names]
        found["clears_input"] = [n in inputs for n in names] if isinstance(inputs, list) else inputs
    if strategy.tool_search:
        found["deferred"] = [name not in strategy.tool_search.always_loaded for name in names]
    if capping := strategy.cap_results:
        caps = [capping.tools.get(name, capping.max) for name in names]
        found["result_cap"] = [cap if isinstance(cap, int) else UNLIMITED for cap in caps]
    return found


def counts_messages(edit: Array) -> bool:
    own = edit[0]
    has_target = 0 < own["target_messages"] < UNLIMITED
    return bool(
        has_target
        or own["trigger"]["messages"]
        or own["keep"]["messages"]
        or own["keep"]["message_share"]
    )
