"""Carrying out what a Python strategy asked for, by the same rules as the built-in edits."""

from sim.kernel.codes import (
    COMPACTING,
    CUSTOM,
    DROP_THINKING,
    DROP_UNIT,
    GONE,
    SHRINK_CALL,
    SHRINK_TEXT,
    SUMMARISE,
    UNLIMITED,
)
from sim.kernel.edits import requeue_clearable
from sim.kernel.history import (
    count_unit,
    drop_thinking,
    drop_unit,
    find_oldest,
    invalidate,
    order_summary,
    shrink_call,
    shrink_result,
    unbind_thinking,
)
from sim.kernel.jit import entry, helper
from sim.kernel.records import Array, Inputs, Memory, Record, Traffic
from sim.kernel.traffic import push


@helper
def shrink_text(s: Record, unit: Record, size: int) -> None:
    count_unit(s, unit, -1)
    unit["text"] = size
    unit["extra"] = unit["media"] = unit["images"] = unit["verbatim"] = 0
    count_unit(s, unit, 1)


@helper
def has_earlier_thinking(units: Array, s: Record, index: int) -> bool:
    earlier = units[index]["previous_thought"]
    while earlier >= s["first"] and units[earlier]["thinking"] == 0:
        earlier = units[earlier]["previous_thought"]
    return earlier >= s["first"]


@helper
def act(m: Memory, s: Record, setup: Record, action: Record) -> int:
    """Return the unit after which bound thinking is no longer valid, or UNLIMITED."""
    kind, index = action["kind"], action["index"]
    if kind == SUMMARISE:
        order_summary(s, action["tokens"], action["tokens"], action["keep"])
        return UNLIMITED
    if kind == DROP_THINKING:  # the API lets the oldest thinking go, but none in the middle
        drop_thinking(m, s, index, CUSTOM)
        return index if has_earlier_thinking(m.units, s, index) else UNLIMITED
    unit = index if kind in (DROP_UNIT, SHRINK_TEXT) else m.uses[index]["unit"]
    if m.units[unit]["kind"] == GONE:
        return UNLIMITED
    invalidate(m.entries, s, unit, CUSTOM)
    if kind == DROP_UNIT:
        drop_unit(m, s, setup, unit, CUSTOM)
    elif kind == SHRINK_TEXT:
        shrink_text(s, m.units[unit], action["tokens"])
    elif kind == SHRINK_CALL:
        shrink_call(s, m.uses[index], action["tokens"])
    else:
        shrink_result(m, s, setup, m.uses[index], action["tokens"])
    return unit


@entry
def apply_actions(
    w: Inputs, m: Memory, t: Traffic, states: Array, slot: int, actions: Array
) -> None:
    s = states[slot]
    setup = w.setups[s["setup"]]
    changed = UNLIMITED
    for position in range(len(actions)):
        changed = min(changed, act(m, s, setup, actions[position]))
    if changed != UNLIMITED:
        if w.models[s["model"]]["binds_thinking"]:
            unbind_thinking(m, s, changed, CUSTOM)
        if setup["clears"]:
            requeue_clearable(m, s, setup, w.tools)
        while m.units[s["first"]]["kind"] == GONE:
            s["first"] += 1
        find_oldest(m.units, s)
    s["phase"] = COMPACTING
    push(t.desk[0], t.heap, s, slot, s["clock_s"])
