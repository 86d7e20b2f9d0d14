"""Replaying what a log shows: its compactions, model switches, removals and cache reads."""

import numpy as np

from sim.kernel.codes import AS_LOGGED, COMPACT, MODEL_SWITCH, NONE, SHRINK, ZERO
from sim.kernel.history.compaction import order_summary
from sim.kernel.history.edits import requeue_clearable
from sim.kernel.history.units import count_unit, count_use, prompt_tokens
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Memory, Record


@helper
def scaled(size: int, seen: int, share: float) -> int:
    """Scale a size so that rounding errors cancel. `seen` is the sum of the sizes before it."""
    return int((seen + size) * share + 0.5) - int(seen * share + 0.5)


@helper
def shrink_history(memory: Memory, state: Record, share: float) -> None:
    """Shrink every block by the same share, since a log does not say what its client removed."""
    seen, verbatim = ZERO, state["verbatim"]
    for index in range(state["first"], state["end"]):
        unit = memory.units[index]
        count_unit(state, unit, -1)
        text, thinking = unit["text"], unit["thinking"]
        unit["text"] = scaled(text, seen, share)
        unit["thinking"] = scaled(thinking, seen + text, share)
        unit["verbatim"] = min(unit["verbatim"], unit["text"])
        seen += text + thinking
        count_unit(state, unit, 1)
        for position in range(unit["first_use"], unit["end_use"]):
            use = memory.uses[position]
            count_use(state, use, -1)
            call, result = use["call"], use["result"]
            use["call"] = scaled(call, seen, share)
            use["result"] = scaled(result, seen + call, share)
            use["verbatim_call"] = min(use["verbatim_call"], use["call"])
            use["verbatim_result"] = min(use["verbatim_result"], use["result"])
            seen += call + result
            count_use(state, use, 1)
    state["unedited"] -= verbatim - state["verbatim"]  # do not count this against a strategy
    for index in range(state["entries_base"], state["entries_end"]):
        entry = memory.entries[index]
        entry["tokens"] -= int(max(entry["tokens"] - state["prefix"], 0) * (1 - share))
    state["edited"] = SHRINK


@helper
def skip_refetching(inputs: Inputs, state: Record) -> None:
    """Skip logged steps that fetched again what a compaction removed, if we skipped that too."""
    while state["off_the_log"] and inputs.logged[state["step"]]["refetches"]:
        state["step"] += 1


@helper
def order_logged_compaction(state: Record, logged: Record) -> None:
    order_summary(state, logged["summary"], logged["compacted_to"])
    state["order"]["reads_cache"] = logged["summary_reads_cache"]
    state["order"]["server"] = state["off_the_log"] and logged["writes_twice"]
    state["postponed"] = NONE


@helper
def meet_logged_compaction(inputs: Inputs, state: Record, setup: Record) -> None:
    """Compact as the log did, or postpone that until the prompt is as large as it was then."""
    logged = inputs.logged[state["step"]]
    if logged["compact_at"] != NONE:
        state["postponed_at"] = logged["compact_at"]
        state["off_the_log"] = (
            setup["replaces_compactions"] or prompt_tokens(state) < logged["compact_at"]
        )
        if state["off_the_log"] and logged["summarising"] and not logged["omits_summary"]:
            state["step"] += 1
            logged = inputs.logged[state["step"]]
    if logged["compacted_to"] == NONE:
        return
    if not state["off_the_log"]:
        order_logged_compaction(state, logged)
        state["order"]["output"] *= logged["omits_summary"]  # else it was logged, and is billed
        state["order"]["estimated"], state["order"]["free"] = True, not logged["owes_rework"]
    elif not setup["replaces_compactions"]:
        state["postponed"] = state["step"]


@helper
def begin_logged_step(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> None:
    meet_logged_compaction(inputs, state, setup)
    logged = inputs.logged[state["step"]]
    model = setup["model"] + logged["model"]
    if inputs.models[model]["cache_id"] != inputs.models[state["model"]]["cache_id"]:
        state["entries_end"] = state["entries_base"]
        memory.prefixes[state["prefix_entry"]]["expires_s"] = -np.inf
        state["broken_by"] = MODEL_SWITCH
    state["model"] = model
    if setup["history_lifetime"] == AS_LOGGED:
        state["prefix_lifetime"] = state["history_lifetime"] = logged["lifetime"]
    if logged["kept_share"] < 1:
        shrink_history(memory, state, logged["kept_share"])
        if setup["clears"]:
            requeue_clearable(memory, state, setup, inputs.tools)


@helper
def follows_log(state: Record, logged: Record) -> bool:
    """Say whether the logged cache read applies. It does not near a compaction that we skipped."""
    return not (state["off_the_log"] and logged["near_compaction"])


@helper
def logged_read(
    memory: Memory, state: Record, setup: Record, logged: Record, read: int, warm: int
) -> int:
    """Adjust the cache read that the rules give by the differences that the log showed here."""
    request = state["pending"]
    revived = logged["revived"] and not (logged["pinged"] and setup["replaces_pings"])
    if state["broken_by"] == NONE and state["entries_end"] > state["entries_base"]:
        if request["found"] != NONE:
            lost = int((read - warm) * logged["loss_rate"])
            read = max(read + logged["read_offset"] - lost, min(warm, read))
        elif revived and request["history_lifetime"] >= logged["lifetime"]:
            read = memory.entries[state["entries_end"] - 1]["tokens"] + logged["read_offset"]
    floor = logged["read_floor"]
    if state["edited"] not in (NONE, SHRINK) and not (
        state["edited"] == COMPACT and logged["near_compaction"]
    ):
        floor = min(floor, state["static_prefix"])  # a strategy has since edited the history
    return max(min(read, logged["read_ceiling"]), floor)
