"""The edits that need no call of their own: clearing thinking, clearing tool uses, and FIFO."""

from sim.kernel.codes import (
    ALWAYS,
    CLEAR_THINKING,
    CLEAR_TOOL_USES,
    FIFO,
    GONE,
    NEW_TURN,
    NONE,
    PLACEHOLDER_TOKENS,
)
from sim.kernel.history import (
    drop_thinking,
    drop_unit,
    find_oldest,
    invalidate,
    prompt_tokens,
    shrink_call,
    shrink_result,
    unbind_thinking,
)
from sim.kernel.jit import copy_into, helper
from sim.kernel.records import Array, Memory, Record


@helper
def gate_is_open(s: Record, edit: Record) -> bool:
    if edit["when"] == ALWAYS:
        return True
    if edit["when"] == NEW_TURN:
        return s["opens_turn"]
    return s["calls"] > 0 and s["clock_s"] > s["cold_s"]


@helper
def clear_thinking(m: Memory, s: Record, keep: int) -> None:
    """Keep the thinking of the current turn, and of the latest `keep - 1` that have any."""
    turn, turns = s["turn"], 1
    oldest_kept = NONE
    index = s["last_thought"]
    while index >= s["first"]:
        unit = m.units[index]
        if unit["thinking"] > 0 and unit["turn"] != turn:
            turn = unit["turn"]
            turns += 1
        if turns > keep:
            drop_thinking(m, s, index, CLEAR_THINKING)
        else:
            oldest_kept = index
        index = unit["previous_thought"]
    if oldest_kept == NONE:
        s["last_thought"] = NONE
    else:
        m.units[oldest_kept]["previous_thought"] = NONE


@helper
def offer_for_clearing(m: Memory, s: Record, tool: Record, position: int) -> None:
    """Queue a tool use if clearing it would free something."""
    use = m.uses[position]
    freeable = max(use["result"] + use["media"] - PLACEHOLDER_TOKENS, 0)
    if tool["clears_input"]:
        freeable += max(use["call"] - PLACEHOLDER_TOKENS, 0)
    if tool["clearable"] and freeable > 0:
        queued = m.clearable[s["clearable_end"]]
        queued["use"] = position
        queued["freeable_before"] = s["freeable"]
        s["freeable"] += freeable
        s["clearable_end"] += 1


@helper
def requeue_clearable(m: Memory, s: Record, setup: Record, tools: Array) -> None:
    """Rebuild the queue after a change in the middle of the history."""
    s["clearable_head"] = s["clearable_end"] = s["clearable_base"]
    for index in range(s["first"], s["end"]):
        for position in range(m.units[index]["first_use"], m.units[index]["end_use"]):
            tool = tools[setup["first_tool"] + m.uses[position]["tool"]]
            offer_for_clearing(m, s, tool, position)


@helper
def clear_tool_uses(m: Memory, s: Record, setup: Record, edit: Record, tools: Array) -> int:
    """Return the first unit changed, or NONE."""
    if edit["counts_uses"]:
        measure = s["uses_held"] - (0 if edit["sliding"] else s["uses_cleared"])
    else:
        measure = prompt_tokens(s) + (s["hidden"] if edit["sliding"] else 0)
    head, stop = s["clearable_head"], s["clearable_end"] - edit["keep"]
    if measure <= edit["trigger"] or stop <= head:
        return NONE
    freeable = m.clearable[stop]["freeable_before"] if edit["keep"] > 0 else s["freeable"]
    if freeable - m.clearable[head]["freeable_before"] < edit["at_least"]:
        return NONE

    changed = m.uses[m.clearable[head]["use"]]["unit"]
    invalidate(m.entries, s, changed, CLEAR_TOOL_USES)
    for position in range(head, stop):
        use = m.uses[m.clearable[position]["use"]]
        shrink_result(m, s, setup, use, PLACEHOLDER_TOKENS)
        if tools[setup["first_tool"] + use["tool"]]["clears_input"]:
            shrink_call(s, use, PLACEHOLDER_TOKENS)
        use["cleared"] = True
    s["uses_cleared"] += stop - head
    s["clearable_head"] = stop
    return changed


@helper
def fifo(m: Memory, s: Record, setup: Record, edit: Record) -> int:
    """Return the place of the last unit dropped, or NONE."""
    triggered = prompt_tokens(s) > edit["trigger"]
    changed = NONE
    while True:
        pinned = edit["keep_first"] and m.units[s["first"]]["first_message"]
        index = s["first"] + 1 if pinned else s["first"]
        if index >= s["end"] - 1:
            break
        too_large = triggered and prompt_tokens(s) > edit["target"]
        too_old = s["turn"] - m.units[index]["turn"] >= edit["keep_turns"]
        if not (too_large or too_old):
            break
        if m.units[index]["kind"] != GONE:
            drop_unit(m, s, setup, index, FIFO)
            changed = index
        if pinned:  # moving it up keeps the live units in one run
            copy_into(m.units[index], m.units[s["first"]])
        s["first"] += 1
    if changed != NONE:
        find_oldest(m.units, s)
    return changed


@helper
def trim(m: Memory, s: Record, setup: Record, edit: Record, model: Record, tools: Array) -> None:
    """Apply one `clear_tool_uses` or `fifo`."""
    if edit["kind"] == FIFO:
        changed = fifo(m, s, setup, edit)
    else:
        changed = clear_tool_uses(m, s, setup, edit, tools)
    if changed != NONE and edit["client"] and model["binds_thinking"]:
        unbind_thinking(m, s, changed, edit["kind"])
