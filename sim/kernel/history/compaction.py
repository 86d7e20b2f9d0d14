"""Compaction: which messages stay, what the summariser reads, and the summary that is left."""

import numpy as np

from sim.kernel import codes
from sim.kernel.history.edits import requeue_clearable
from sim.kernel.history.units import (
    count_unit,
    count_use,
    drop_unit,
    find_oldest,
    invalidate,
    reset_unit,
)
from sim.kernel.jit import helper, rare
from sim.kernel.records import Array, Memory, Record


@helper
def unit_tokens(memory: Memory, unit: Record, uncleared: bool, result_cap: int) -> int:
    """Return a unit's size, leaving out its thinking."""
    tokens = unit["text"] + unit["extra"] + unit["media"]
    for position in range(unit["first_use"], unit["end_use"]):
        use = memory.uses[position]
        call, result = use["call"], use["result"] + use["media"]
        if uncleared:
            call, result = call + use["hidden_call"], result + use["hidden"] - use["hidden_call"]
        tokens += call + min(result, result_cap)
    return tokens


@helper
def start_of_tail(memory: Memory, state: Record, setup: Record, room: int) -> int:
    """Return the first of the newest units that together fit in `room` tokens."""
    start = state["end"] + codes.ZERO
    while room > 0 and start > state["first"]:
        unit = memory.units[start - 1]
        room -= (
            unit_tokens(memory, unit, setup["keeps_originals"], codes.UNLIMITED) + unit["thinking"]
        )
        if room >= 0:
            start -= 1
    return start


@helper
def last_message_tokens(memory: Memory, setup: Record, unit: Record, whole: int) -> int:
    if unit["end_use"] == unit["first_use"]:
        return whole
    use = memory.uses[unit["end_use"] - 1]
    hidden = (use["hidden"] - use["hidden_call"]) * setup["keeps_originals"]
    return use["result"] + use["media"] + hidden


@helper
def start_of_kept(memory: Memory, state: Record, setup: Record, keep: Record) -> int:
    """Return the first unit that `keep` spares. A result that is kept brings its whole unit."""
    stored = state["history"] + state["hidden"] * setup["keeps_originals"]
    room = max(keep["tokens"], int(keep["share"] * stored))
    most_messages = np.ceil(keep["message_share"] * state["messages"] - 1e-9)
    start, messages = state["end"] + codes.ZERO, codes.ZERO
    while start > state["first"]:
        unit = memory.units[start - 1]
        size = (
            unit_tokens(memory, unit, setup["keeps_originals"], codes.UNLIMITED) + unit["thinking"]
        )
        is_recent = messages < keep["messages"] or state["turn"] - unit["turn"] < keep["turns"]
        fits = last_message_tokens(memory, setup, unit, size) <= room
        messages += unit["messages"]
        if not (is_recent or fits or messages <= most_messages):
            break
        start, room = start - 1, room - size
    return start


@helper
def tokens_to_summarise(
    memory: Memory, state: Record, setup: Record, summariser: Record, tail: int
) -> int:
    """Count what a summariser reads of the units before `tail`: all, or the last turns that fit."""
    tokens = whole_turns = codes.ZERO
    for index in range(tail - 1, state["first"] - 1, -1):
        unit = memory.units[index]
        tokens += unit_tokens(memory, unit, setup["keeps_originals"], summariser["result_cap"])
        if tokens > summariser["last"]:
            return whole_turns
        if unit["kind"] == codes.USER or unit["kind"] == codes.SUMMARY:
            whole_turns = tokens
    return tokens


@helper
def order_summary(state: Record, output: int, size: int) -> None:
    """Order the client to compact all of the history. The caller can then change the order."""
    order = state["order"]
    order["output"], order["size"], order["tail"] = output, size, state["end"]
    order["model"], order["prompt"], order["calls_left"] = codes.NONE, 0, 1
    order["unsent_tokens"] = order["unsent_positions"] = order["unsent_thinking"] = 0
    order["server"] = order["estimated"] = order["free"] = order["writes_cache"] = False
    order["open"] = order["reads_cache"] = True


@helper
def leave_tail_unsent(memory: Memory, state: Record) -> None:
    order = state["order"]
    order["unsent_tokens"] = state["passages"]
    for index in range(order["tail"], state["end"]):
        unit = memory.units[index]
        order["unsent_tokens"] += (
            unit_tokens(memory, unit, False, codes.UNLIMITED) + unit["thinking"]
        )
        order["unsent_positions"] += unit["positions"]
        order["unsent_thinking"] += unit["thinking"]


@rare
def order_compaction(memory: Memory, state: Record, setup: Record, edit: Record) -> None:
    """Order the compaction that an edit calls for. With no `calls_left`, it needs no request."""
    order, summariser = state["order"], edit["summariser"]
    order_summary(state, edit["summary"], edit["summary"] + edit["reattach"])
    if edit["keeps_by_measure"]:
        order["tail"] = start_of_kept(memory, state, setup, edit["keep"])
    else:
        order["tail"] = start_of_tail(memory, state, setup, edit["keep"]["tokens"])
    order["server"], order["reads_cache"] = not edit["client"], edit["reads_cache"]
    order["model"], order["model_scale"] = edit["model"], edit["model_scale"]
    if edit["dropped_only"] or summariser["calls"] > 0:
        order["open"] = order["tail"] > state["first"]  # else there is nothing to drop
    if edit["dropped_only"]:
        leave_tail_unsent(memory, state)
    if summariser["calls"] > 0:
        read = tokens_to_summarise(memory, state, setup, summariser, order["tail"])
        order["prompt"], order["calls_left"] = summariser["prompt"] + read, summariser["calls"]
        order["writes_cache"] = summariser["writes_cache"]
        if read == 0:
            order["calls_left"], order["size"] = 0, codes.PLACEHOLDER_TOKENS + edit["reattach"]


@helper
def restore_cleared(memory: Memory, state: Record, setup: Record, tools: Array) -> None:
    """Put back the tool uses that stateless clearing had hidden."""
    for index in range(state["first"], state["end"]):
        for position in range(memory.units[index]["first_use"], memory.units[index]["end_use"]):
            use = memory.uses[position]
            if use["cleared"]:
                count_use(state, use, -1)
                use["call"] += use["hidden_call"]
                use["result"] += use["hidden"] - use["hidden_call"]
                if use["tool"] != setup["tool_count"]:  # what was fetched again never counted
                    use["verbatim_call"] = use["call"]
                    use["verbatim_result"] = use["result"] + use["media"]
                use["hidden"], use["hidden_call"], use["cleared"] = 0, 0, False
                count_use(state, use, 1)
    requeue_clearable(memory, state, setup, tools)


@rare
def summarise(memory: Memory, state: Record, setup: Record, tools: Array) -> None:
    """Carry out `state["order"]`: replace the history with a summary and any newest messages."""
    order = state["order"]
    tail, is_written = order["tail"], order["calls_left"] > 0
    cause = codes.COMPACT if is_written else codes.FIFO
    invalidate(memory.entries, state, state["first"], cause)
    owed_before = state["owed_tokens"], state["owed_steps"]
    for index in range(state["first"], tail):
        drop_unit(memory, state, setup, index, cause)

    state["first"] = tail - 1
    summary = memory.units[tail - 1]
    reset_unit(summary, state, codes.SUMMARY)
    summary["text"] = order["size"]
    summary["positions"] = 1
    if tail < state["end"]:
        summary["turn"] = memory.units[tail]["turn"]
    count_unit(state, summary, 1)
    find_oldest(memory.units, state)
    if setup["keeps_originals"]:
        restore_cleared(memory, state, setup, tools)

    if order["free"]:  # the log already holds what the agent fetched again
        state["owed_tokens"], state["owed_steps"] = owed_before
    state["leaves_no_entry"] |= order["server"]
    state["total"]["compactions"] += is_written
    order["open"] = False
