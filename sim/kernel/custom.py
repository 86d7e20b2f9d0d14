"""Carrying out what a Python strategy asked for, by the same rules as the built-in edits."""

from sim.kernel import codes
from sim.kernel.history.compaction import order_summary, start_of_tail
from sim.kernel.history.edits import requeue_clearable
from sim.kernel.history.units import (
    count_unit,
    drop_thinking,
    drop_unit,
    find_oldest,
    invalidate,
    shrink_call,
    shrink_result,
    unbind_thinking,
)
from sim.kernel.jit import helper
from sim.kernel.records import Array, Inputs, Memory, Record


@helper
def shrink_text(state: Record, unit: Record, size: int) -> None:
    count_unit(state, unit, -1)
    unit["text"] = size
    unit["extra"] = unit["media"] = unit["images"] = unit["verbatim"] = 0
    count_unit(state, unit, 1)


@helper
def has_earlier_thinking(units: Array, state: Record, index: int) -> bool:
    earlier = units[index]["previous_thought"]
    while earlier >= state["first"] and units[earlier]["thinking"] == 0:
        earlier = units[earlier]["previous_thought"]
    return earlier >= state["first"]


@helper
def act(memory: Memory, state: Record, setup: Record, action: Record) -> int:
    """Apply one action. Return the unit after which signed thinking is invalid, or UNLIMITED."""
    kind, index = action["kind"], action["index"]
    if kind == codes.SUMMARISE:
        order_summary(state, action["tokens"], action["tokens"])
        return codes.UNLIMITED
    if kind == codes.DROP_THINKING:  # the API lets the oldest thinking go, but none in the middle
        drop_thinking(memory, state, index, codes.CUSTOM)
        return index if has_earlier_thinking(memory.units, state, index) else codes.UNLIMITED
    unit = index if kind in (codes.DROP_UNIT, codes.SHRINK_TEXT) else memory.uses[index]["unit"]
    if memory.units[unit]["kind"] == codes.GONE:
        return codes.UNLIMITED
    invalidate(memory.entries, state, unit, codes.CUSTOM)
    if kind == codes.DROP_UNIT:
        drop_unit(memory, state, setup, unit, codes.CUSTOM)
    elif kind == codes.SHRINK_TEXT:
        shrink_text(state, memory.units[unit], action["tokens"])
    elif kind == codes.SHRINK_CALL:
        shrink_call(state, memory.uses[index], action["tokens"])
    else:
        shrink_result(memory, state, setup, memory.uses[index], action["tokens"])
    return unit


@helper
def apply_actions(inputs: Inputs, memory: Memory, state: Record, actions: Array) -> None:
    setup = inputs.setups[state["setup"]]
    changed = codes.UNLIMITED
    for position in range(len(actions)):
        changed = min(changed, act(memory, state, setup, actions[position]))
    if changed != codes.UNLIMITED:
        if inputs.models[state["model"]]["binds_thinking"]:
            unbind_thinking(memory, state, changed, codes.CUSTOM)
        if setup["clears"]:
            requeue_clearable(memory, state, setup, inputs.tools)
        while memory.units[state["first"]]["kind"] == codes.GONE:
            state["first"] += 1
        find_oldest(memory.units, state)
    for position in range(len(actions)):
        if actions[position]["kind"] == codes.SUMMARISE:  # it keeps what the other actions left
            state["order"]["tail"] = start_of_tail(memory, state, setup, actions[position]["keep"])
    state["phase"] = codes.COMPACTING
