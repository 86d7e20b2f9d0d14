"""The history and its running totals. Edits change it only through shrink, drop and summarise.

Live units are `units[first:end]`. Because a cache entry always ends between units, and thinking
always opens one, the index of a unit is all that invalidation and binding need.
"""

from sim.kernel.codes import COMPACT, DEFINITIONS, GONE, NONE, ONCE, SUMMARY, USER
from sim.kernel.jit import helper
from sim.kernel.records import Array, Memory, Record
from sim.kernel.rework import WITH_TRACE, WITHOUT_TRACE, owe


@helper
def prompt_tokens(s: Record) -> int:
    return s["prefix"] + s["history"] + s["passages"]


@helper
def reset_unit(unit: Record, s: Record, kind: Record) -> None:
    unit["kind"] = kind
    unit["step"] = s["step"]
    unit["turn"] = s["turn"]
    unit["sendings_before"] = s["sendings"]
    unit["text"] = unit["extra"] = unit["media"] = unit["images"] = 0
    unit["thinking"] = unit["verbatim"] = unit["positions"] = 0
    unit["first_use"] = unit["end_use"] = s["uses_end"]
    unit["previous_thought"] = NONE
    unit["first_message"] = False


@helper
def count_unit(s: Record, unit: Record, sign: int) -> None:
    """Add a unit's own blocks to the totals, or with a `sign` of -1 take them out."""
    text, extra = sign * unit["text"], sign * unit["extra"]
    if unit["kind"] == USER:
        s["user"] += text
        s["retrieved"] += extra
        s["image"] += sign * unit["media"]
        s["images"] += sign * unit["images"]
    elif unit["kind"] == SUMMARY:
        s["summary"] += text
    elif unit["kind"] == DEFINITIONS:
        s["definitions"] += text
        s["call"] += extra
    else:
        s["text"] += text
        s["thinking"] += sign * unit["thinking"]
    s["history"] += text + extra + sign * (unit["media"] + unit["thinking"])
    s["verbatim"] += sign * (unit["verbatim"] + unit["thinking"])
    s["positions"] += sign * unit["positions"]


@helper
def count_use(s: Record, use: Record, sign: int) -> None:
    s["call"] += sign * use["call"]
    s["result"] += sign * use["result"]
    s["image"] += sign * use["media"]
    s["images"] += sign * use["images"]
    s["history"] += sign * (use["call"] + use["result"] + use["media"])
    s["verbatim"] += sign * (use["verbatim_call"] + use["verbatim_result"])
    s["hidden"] += sign * use["hidden"]
    s["uses_held"] += sign
    if use["cleared"]:
        s["uses_cleared"] += sign


@helper
def invalidate(entries: Array, s: Record, index: int, cause: Record) -> None:
    """Unit `index` is changing, so every cache entry that reaches into it is lost."""
    s["edited"] = cause
    while s["entries_end"] > s["entries_base"]:
        if index > s["first"] and entries[s["entries_end"] - 1]["end"] <= index:
            break
        s["entries_end"] -= 1
        s["broken_by"] = cause


@helper
def lose_result(s: Record, setup: Record, unit: Record, lost: int, weight: int) -> None:
    owe(s, setup, weight, s["sendings"] - unit["sendings_before"], lost, ONCE)


@helper
def shrink_result(m: Memory, s: Record, setup: Record, use: Record, size: int) -> None:
    lost = use["result"] + use["media"] - size
    if lost > 0:
        lose_result(s, setup, m.units[use["unit"]], lost, WITH_TRACE)
        count_use(s, use, -1)
        use["result"] = size
        use["media"] = use["images"] = use["verbatim_result"] = 0
        use["hidden"] += lost
        count_use(s, use, 1)


@helper
def shrink_call(s: Record, use: Record, size: int) -> None:
    lost = use["call"] - size
    if lost > 0:
        count_use(s, use, -1)
        use["call"] = size
        use["verbatim_call"] = 0
        use["hidden"] += lost
        count_use(s, use, 1)


@helper
def drop_thinking(m: Memory, s: Record, index: int, cause: Record) -> None:
    unit = m.units[index]
    tokens = unit["thinking"]
    if tokens > 0:
        invalidate(m.entries, s, index, cause)
        s["thinking"] -= tokens
        s["history"] -= tokens
        s["verbatim"] -= tokens
        s["positions"] -= 1
        unit["positions"] -= 1
        unit["thinking"] = 0


@helper
def unbind_thinking(m: Memory, s: Record, changed: int, cause: Record) -> None:
    """Drop the thinking after unit `changed`, whose signatures a client's edit has broken."""
    while s["last_thought"] > changed:
        drop_thinking(m, s, s["last_thought"], cause)
        s["last_thought"] = m.units[s["last_thought"]]["previous_thought"]


@helper
def drop_unit(m: Memory, s: Record, setup: Record, index: int, cause: Record) -> None:
    unit = m.units[index]
    invalidate(m.entries, s, index, cause)
    weight = WITH_TRACE if cause == COMPACT else WITHOUT_TRACE
    for position in range(unit["first_use"], unit["end_use"]):
        use = m.uses[position]
        lose_result(s, setup, unit, use["result"] + use["media"], weight)
        count_use(s, use, -1)
        head = s["clearable_head"]
        if head < s["clearable_end"] and m.clearable[head]["use"] == position:
            s["clearable_head"] += 1
    count_unit(s, unit, -1)
    unit["kind"] = GONE
    unit["text"] = unit["extra"] = unit["media"] = unit["images"] = 0
    unit["thinking"] = unit["verbatim"] = unit["positions"] = 0
    unit["end_use"] = unit["first_use"]


@helper
def find_oldest(units: Array, s: Record) -> None:
    """Note the step of the oldest unit that is still there as it was written."""
    s["oldest_step"] = s["step"]
    for index in range(s["first"], s["end"]):
        kind = units[index]["kind"]
        if kind != GONE and kind != SUMMARY:
            s["oldest_step"] = units[index]["step"]
            break


@helper
def start_of_tail(m: Memory, s: Record, room: int) -> int:
    """The first of the newest units that together fit in `room`."""
    start = s["end"]
    while room > 0 and start > s["first"]:
        unit = m.units[start - 1]
        room -= unit["text"] + unit["extra"] + unit["media"] + unit["thinking"]
        for position in range(unit["first_use"], unit["end_use"]):
            use = m.uses[position]
            room -= use["call"] + use["result"] + use["media"]
        if room >= 0:
            start -= 1
    return start


@helper
def order_summary(s: Record, output: int, size: int, keep: int) -> None:
    """Ask for a compaction in the client. The caller amends what differs."""
    order = s["order"]
    order["output"], order["size"], order["keep"], order["model"] = output, size, keep, NONE
    order["server"] = order["estimated"] = order["free"] = False
    order["open"] = order["reads_cache"] = True


@helper
def summarise(m: Memory, s: Record, setup: Record) -> None:
    """Carry out `s["order"]`: the history becomes a summary, and whatever tail is kept."""
    order = s["order"]
    tail = start_of_tail(m, s, order["keep"])
    invalidate(m.entries, s, s["first"], COMPACT)
    owed_before = s["owed_tokens"], s["owed_steps"]
    for index in range(s["first"], tail):
        drop_unit(m, s, setup, index, COMPACT)

    s["first"] = tail - 1
    summary = m.units[tail - 1]
    reset_unit(summary, s, SUMMARY)
    summary["text"] = order["size"]
    summary["positions"] = 1
    if tail < s["end"]:
        summary["turn"] = m.units[tail]["turn"]
    count_unit(s, summary, 1)
    find_oldest(m.units, s)

    if order["free"]:  # the log already holds what the agent fetched again
        s["owed_tokens"], s["owed_steps"] = owed_before
    s["leaves_no_entry"] |= order["server"]
    s["total"]["compactions"] += 1
