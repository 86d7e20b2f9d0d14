"""The history, and running totals of its size. Edits can only shrink, drop and summarise.

The history is `units[first:end]`. A cache entry always ends between two units, and thinking always
comes first in a unit. So the index of a changed unit tells us which cache entries and which signed
thinking are no longer valid.
"""

from sim.kernel.codes import COMPACT, DEFINITIONS, GONE, NONE, ONCE, SUMMARY, USER
from sim.kernel.history.rework import WITH_TRACE, WITHOUT_TRACE, owe
from sim.kernel.jit import helper
from sim.kernel.records import Array, Memory, Record


@helper
def prompt_tokens(state: Record) -> int:
    return state["prefix"] + state["history"] + state["passages"]


@helper
def reset_unit(unit: Record, state: Record, kind: Record) -> None:
    unit["kind"] = kind
    unit["step"] = state["step"]
    unit["turn"] = state["turn"]
    unit["sendings_before"] = state["sendings"]
    unit["text"] = unit["extra"] = unit["media"] = unit["images"] = 0
    unit["thinking"] = unit["verbatim"] = unit["positions"] = 0
    unit["messages"] = 1
    unit["first_use"] = unit["end_use"] = state["uses_end"]
    unit["previous_thought"] = NONE
    unit["first_message"] = False


@helper
def count_unit(state: Record, unit: Record, sign: int) -> None:
    """Add a unit's own blocks to the totals, or with a `sign` of -1 take them out."""
    text, extra = sign * unit["text"], sign * unit["extra"]
    if unit["kind"] == USER:
        state["user"] += text
        state["retrieved"] += extra
        state["image"] += sign * unit["media"]
        state["images"] += sign * unit["images"]
    elif unit["kind"] == SUMMARY:
        state["summary"] += text
    elif unit["kind"] == DEFINITIONS:
        state["definitions"] += text
        state["call"] += extra
    else:
        state["text"] += text
        state["thinking"] += sign * unit["thinking"]
    state["history"] += text + extra + sign * (unit["media"] + unit["thinking"])
    state["verbatim"] += sign * (unit["verbatim"] + unit["thinking"])
    state["positions"] += sign * unit["positions"]
    state["messages"] += sign * unit["messages"]


@helper
def count_use(state: Record, use: Record, sign: int) -> None:
    state["call"] += sign * use["call"]
    state["result"] += sign * use["result"]
    state["image"] += sign * use["media"]
    state["images"] += sign * use["images"]
    state["history"] += sign * (use["call"] + use["result"] + use["media"])
    state["verbatim"] += sign * (use["verbatim_call"] + use["verbatim_result"])
    state["hidden"] += sign * use["hidden"]
    state["uses_held"] += sign
    if use["cleared"]:
        state["uses_cleared"] += sign


@helper
def invalidate(entries: Array, state: Record, index: int, cause: Record) -> None:
    """Discard every cache entry that includes unit `index`, which is about to change."""
    state["edited"] = cause
    while state["entries_end"] > state["entries_base"]:
        if index > state["first"] and entries[state["entries_end"] - 1]["end"] <= index:
            break
        state["entries_end"] -= 1
        state["broken_by"] = cause


@helper
def lose_result(state: Record, setup: Record, unit: Record, lost: int, weight: int) -> None:
    owe(state, setup, weight, state["sendings"] - unit["sendings_before"], lost, ONCE)


@helper
def shrink_result(memory: Memory, state: Record, setup: Record, use: Record, size: int) -> None:
    lost = use["result"] + use["media"] - size
    if lost > 0:
        lose_result(state, setup, memory.units[use["unit"]], lost, WITH_TRACE)
        count_use(state, use, -1)
        use["result"] = size
        use["media"] = use["images"] = use["verbatim_result"] = 0
        use["hidden"] += lost
        count_use(state, use, 1)


@helper
def shrink_call(state: Record, use: Record, size: int) -> None:
    lost = use["call"] - size
    if lost > 0:
        count_use(state, use, -1)
        use["call"] = size
        use["verbatim_call"] = 0
        use["hidden"] += lost
        use["hidden_call"] += lost
        count_use(state, use, 1)


@helper
def drop_thinking(memory: Memory, state: Record, index: int, cause: Record) -> None:
    unit = memory.units[index]
    tokens = unit["thinking"]
    if tokens > 0:
        invalidate(memory.entries, state, index, cause)
        state["thinking"] -= tokens
        state["history"] -= tokens
        state["verbatim"] -= tokens
        state["positions"] -= 1
        unit["positions"] -= 1
        unit["thinking"] = 0


@helper
def unbind_thinking(memory: Memory, state: Record, changed: int, cause: Record) -> None:
    """Drop all thinking after unit `changed`. A client's edit there has broken its signatures."""
    while state["last_thought"] > changed:
        drop_thinking(memory, state, state["last_thought"], cause)
        state["last_thought"] = memory.units[state["last_thought"]]["previous_thought"]


@helper
def drop_unit(memory: Memory, state: Record, setup: Record, index: int, cause: Record) -> None:
    unit = memory.units[index]
    invalidate(memory.entries, state, index, cause)
    weight = WITH_TRACE if cause == COMPACT else WITHOUT_TRACE
    for position in range(unit["first_use"], unit["end_use"]):
        use = memory.uses[position]
        lose_result(state, setup, unit, use["result"] + use["media"], weight)
        count_use(state, use, -1)
        head = state["clearable_head"]
        if head < state["clearable_end"] and memory.clearable[head]["use"] == position:
            state["clearable_head"] += 1
    count_unit(state, unit, -1)
    unit["kind"] = GONE
    unit["text"] = unit["extra"] = unit["media"] = unit["images"] = 0
    unit["thinking"] = unit["verbatim"] = unit["positions"] = unit["messages"] = 0
    unit["end_use"] = unit["first_use"]


@helper
def find_oldest(units: Array, state: Record) -> None:
    """Note the step of the oldest unit that is still there as it was written."""
    state["oldest_step"] = state["step"]
    for index in range(state["first"], state["end"]):
        kind = units[index]["kind"]
        if kind != GONE and kind != SUMMARY:
            state["oldest_step"] = units[index]["step"]
            break
