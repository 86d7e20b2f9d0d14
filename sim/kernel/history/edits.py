"""The edits that send no request: clearing thinking, clearing tool uses, and FIFO."""

from sim.kernel import codes
from sim.kernel.history.units import (
    drop_thinking,
    drop_unit,
    find_oldest,
    invalidate,
    prompt_tokens,
    shrink_call,
    shrink_result,
    unbind_thinking,
)
from sim.kernel.jit import helper
from sim.kernel.records import Array, Memory, Record


@helper
def gate_is_open(state: Record, edit: Record) -> bool:
    if edit["when"] == codes.ALWAYS:
        return True
    if edit["when"] == codes.NEW_TURN:
        return state["opens_turn"]
    is_cold = state["requests"] > 0 and state["clock_s"] > state["cold_s"]
    return is_cold and edit["when"] == codes.CACHE_COLD


@helper
def is_triggered(state: Record, edit: Record) -> bool:
    trigger, sliding = edit["trigger"], edit["sliding"]
    return (
        prompt_tokens(state) + state["hidden"] * sliding >= trigger["tokens"]
        and state["history"] + state["hidden"] >= trigger["history"]
        and state["messages"] >= trigger["messages"]
        and state["uses_held"] - (0 if sliding else state["uses_cleared"]) >= trigger["uses"]
    )


@helper
def clear_thinking(memory: Memory, state: Record, keep: int) -> None:
    """Keep the thinking of the current turn, and of the latest `keep - 1` that have any."""
    turn, turns = state["turn"], 1
    oldest_kept = codes.NONE
    index = state["last_thought"]
    while index >= state["first"]:
        unit = memory.units[index]
        if unit["thinking"] > 0 and unit["turn"] != turn:
            turn = unit["turn"]
            turns += 1
        if turns > keep:
            drop_thinking(memory, state, index, codes.CLEAR_THINKING)
        else:
            oldest_kept = index
        index = unit["previous_thought"]
    if oldest_kept == codes.NONE:
        state["last_thought"] = codes.NONE
    else:
        memory.units[oldest_kept]["previous_thought"] = codes.NONE


@helper
def offer_for_clearing(
    memory: Memory, state: Record, setup: Record, tool: Record, position: int
) -> None:
    """Queue a tool use if clearing it would free something."""
    use = memory.uses[position]
    freeable = max(use["result"] + use["media"] - setup["placeholder"], 0)
    if tool["clears_input"]:
        freeable += max(use["call"] - setup["placeholder"], 0)
    if tool["clearable"] and freeable > 0:
        queued = memory.clearable[state["clearable_end"]]
        queued["use"] = position
        queued["freeable_before"] = state["freeable"]
        state["freeable"] += freeable
        state["clearable_end"] += 1


@helper
def requeue_clearable(memory: Memory, state: Record, setup: Record, tools: Array) -> None:
    """Rebuild the queue after a change in the middle of the history."""
    state["clearable_head"] = state["clearable_end"] = state["clearable_base"]
    for index in range(state["first"], state["end"]):
        for position in range(memory.units[index]["first_use"], memory.units[index]["end_use"]):
            tool = tools[setup["first_tool"] + memory.uses[position]["tool"]]
            offer_for_clearing(memory, state, setup, tool, position)


@helper
def freeable_before(memory: Memory, state: Record, position: int) -> int:
    if position == state["clearable_end"]:
        return state["freeable"]
    return memory.clearable[position]["freeable_before"]


@helper
def is_spared(memory: Memory, state: Record, keep: Record, position: int) -> bool:
    use = memory.clearable[position]["use"]
    return (
        state["freeable"] - freeable_before(memory, state, position) <= keep["tokens"]
        or state["uses_end"] - use <= keep["results"]
        or state["turn"] - memory.units[memory.uses[use]["unit"]]["turn"] < keep["turns"]
    )


@helper
def first_spared(memory: Memory, state: Record, edit: Record) -> int:
    """Return the place in the queue from which tool uses are kept."""
    low, high = state["clearable_head"], state["clearable_end"] - edit["keep"]["uses"]
    while edit["keeps_by_measure"] and low < high:
        middle = (low + high) // 2
        if is_spared(memory, state, edit["keep"], middle):
            high = middle
        else:
            low = middle + 1
    return high


@helper
def clear_tool_uses(
    memory: Memory, state: Record, setup: Record, edit: Record, tools: Array
) -> int:
    """Clear old tool uses if the trigger is passed. Return the first unit changed, or NONE."""
    enough = edit["stop_after"] - state["hidden"] * edit["sliding"]
    if enough <= 0 or not is_triggered(state, edit):
        return codes.NONE
    head, stop = state["clearable_head"], first_spared(memory, state, edit)
    if stop <= head:
        return codes.NONE
    already = freeable_before(memory, state, head)
    if freeable_before(memory, state, stop) - already < edit["at_least"]:
        return codes.NONE

    changed = memory.uses[memory.clearable[head]["use"]]["unit"]
    invalidate(memory.entries, state, changed, codes.CLEAR_TOOL_USES)
    for position in range(head, stop):
        use = memory.uses[memory.clearable[position]["use"]]
        shrink_result(memory, state, setup, use, setup["placeholder"])
        if tools[setup["first_tool"] + use["tool"]]["clears_input"]:
            shrink_call(state, use, setup["placeholder"])
        use["cleared"] = True
        state["uses_cleared"] += 1
        state["clearable_head"] += 1
        if freeable_before(memory, state, position + 1) - already >= enough:
            break
    return changed


@helper
def fifo(memory: Memory, state: Record, setup: Record, edit: Record) -> int:
    """Drop the oldest messages as the edit requires. Return the last unit dropped, or NONE."""
    triggered = is_triggered(state, edit)
    newest_turn = state["turn"] - (edit["when"] == codes.NEW_TURN)
    changed = codes.NONE
    while True:
        pinned = edit["keep_first"] and memory.units[state["first"]]["first_message"]
        index = state["first"] + 1 if pinned else state["first"]
        if index >= state["end"] - 1:
            break
        too_large = triggered and (
            prompt_tokens(state) > edit["target"] or state["messages"] > edit["target_messages"]
        )
        too_old = state["turn"] - memory.units[index]["turn"] >= edit["keep_turns"]
        is_cut = (triggered or changed != codes.NONE) and memory.units[index]["kind"] != codes.USER
        is_stump = is_cut and edit["whole_turns"] and memory.units[index]["turn"] < newest_turn
        if not (too_large or too_old or is_stump):
            break
        if memory.units[index]["kind"] != codes.GONE:
            drop_unit(memory, state, setup, index, codes.FIFO)
            changed = index
        if pinned:  # move the first message into the gap, so that the units stay contiguous
            memory.units[index] = memory.units[state["first"]]
        state["first"] += 1
    if changed != codes.NONE:
        find_oldest(memory.units, state)
    return changed


@helper
def trim(
    memory: Memory, state: Record, setup: Record, edit: Record, model: Record, tools: Array
) -> None:
    """Apply one `clear_tool_uses` or `fifo`."""
    if edit["kind"] == codes.FIFO:
        changed = fifo(memory, state, setup, edit)
    else:
        changed = clear_tool_uses(memory, state, setup, edit, tools)
    if changed != codes.NONE and edit["client"] and model["binds_thinking"]:
        unbind_thinking(memory, state, changed, edit["kind"])
