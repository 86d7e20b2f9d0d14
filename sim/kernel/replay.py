"""What a logged step brings beyond its sizes: compactions, model switches, shrinks and reads."""

import numpy as np

from sim.kernel.codes import AS_LOGGED, COMPACT, MODEL_SWITCH, NONE, SHRINK, ZERO
from sim.kernel.edits import requeue_clearable
from sim.kernel.history import count_unit, count_use, order_summary, prompt_tokens
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Memory, Record


@helper
def scaled(size: int, seen: int, share: float) -> int:
    """`size` times `share`, rounded so that the sizes after `seen` tokens add up exactly."""
    return int((seen + size) * share + 0.5) - int(seen * share + 0.5)


@helper
def shrink_history(m: Memory, s: Record, share: float) -> None:
    """The client removed something that the log does not name: take it evenly from every block."""
    seen, verbatim = ZERO, s["verbatim"]
    for index in range(s["first"], s["end"]):
        unit = m.units[index]
        count_unit(s, unit, -1)
        text, thinking = unit["text"], unit["thinking"]
        unit["text"] = scaled(text, seen, share)
        unit["thinking"] = scaled(thinking, seen + text, share)
        unit["verbatim"] = min(unit["verbatim"], unit["text"])
        seen += text + thinking
        count_unit(s, unit, 1)
        for position in range(unit["first_use"], unit["end_use"]):
            use = m.uses[position]
            count_use(s, use, -1)
            call, result = use["call"], use["result"]
            use["call"] = scaled(call, seen, share)
            use["result"] = scaled(result, seen + call, share)
            use["verbatim_call"] = min(use["verbatim_call"], use["call"])
            use["verbatim_result"] = min(use["verbatim_result"], use["result"])
            seen += call + result
            count_use(s, use, 1)
    s["unedited"] -= verbatim - s["verbatim"]  # no strategy lost this
    for index in range(s["entries_base"], s["entries_end"]):
        entry = m.entries[index]
        entry["tokens"] -= int(max(entry["tokens"] - s["prefix"], 0) * (1 - share))
    s["edited"] = SHRINK


@helper
def skip_refetching(w: Inputs, s: Record) -> None:
    """Pass over the steps that made up for a compaction which has not happened as logged."""
    while s["off_the_log"] and w.logged[s["step"]]["refetches"]:
        s["step"] += 1


@helper
def order_logged_compaction(s: Record, logged: Record) -> None:
    order_summary(s, logged["summary"], logged["compacted_to"], ZERO)
    s["order"]["reads_cache"] = logged["summary_reads_cache"]
    s["order"]["server"] = s["off_the_log"] and logged["writes_twice"]
    s["postponed"] = NONE


@helper
def meet_logged_compaction(w: Inputs, s: Record, setup: Record) -> None:
    """It happens as logged if the prompt is large enough. Otherwise it waits until it is."""
    logged = w.logged[s["step"]]
    if logged["compact_at"] != NONE:
        s["postponed_at"] = logged["compact_at"]
        s["off_the_log"] = setup["replaces_compactions"] or prompt_tokens(s) < logged["compact_at"]
        if s["off_the_log"] and logged["summarising"] and not logged["omits_summary"]:
            s["step"] += 1
            logged = w.logged[s["step"]]
    if logged["compacted_to"] == NONE:
        return
    if not s["off_the_log"]:
        order_logged_compaction(s, logged)
        s["order"]["output"] *= logged["omits_summary"]  # or else the step before was that call
        s["order"]["estimated"], s["order"]["free"] = True, not logged["owes_rework"]
    elif not setup["replaces_compactions"]:
        s["postponed"] = s["step"]


@helper
def begin_logged_step(w: Inputs, m: Memory, s: Record, setup: Record) -> None:
    meet_logged_compaction(w, s, setup)
    logged = w.logged[s["step"]]
    model = setup["model"] + logged["model"]
    if w.models[model]["cache_id"] != w.models[s["model"]]["cache_id"]:
        s["entries_end"] = s["entries_base"]
        m.prefixes[s["prefix_entry"]]["expires_s"] = -np.inf
        s["broken_by"] = MODEL_SWITCH
    s["model"] = model
    if setup["history_lifetime"] == AS_LOGGED:
        s["prefix_lifetime"] = s["history_lifetime"] = logged["lifetime"]
    if logged["kept_share"] < 1:
        shrink_history(m, s, logged["kept_share"])
        if setup["clears"]:
            requeue_clearable(m, s, setup, w.tools)


@helper
def follows_log(s: Record, logged: Record) -> bool:
    """A logged read that a compaction explains does not apply without that compaction."""
    return not (s["off_the_log"] and logged["near_compaction"])


@helper
def logged_read(m: Memory, s: Record, logged: Record, read: int, warm: int) -> int:
    """The rules' read, with the departures from it that the log showed at this step."""
    call = s["pending"]
    if s["broken_by"] == NONE and s["entries_end"] > s["entries_base"]:
        if call["found"] != NONE:
            lost = int((read - warm) * logged["loss_rate"])
            read = max(read + logged["read_offset"] - lost, min(warm, read))
        elif logged["revived"] and call["history_lifetime"] >= logged["lifetime"]:
            read = m.entries[s["entries_end"] - 1]["tokens"] + logged["read_offset"]
    floor = logged["read_floor"]
    if s["edited"] not in (NONE, SHRINK) and not (
        s["edited"] == COMPACT and logged["near_compaction"]
    ):
        floor = min(floor, s["static_prefix"])  # the history that was read has since been edited
    return max(min(read, logged["read_ceiling"]), floor)
