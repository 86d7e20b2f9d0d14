"""Starting and ending the sessions that run side by side, and their sub-agents.

A session takes a place in the memory when it starts, and leaves it to a later one when it ends.
"""

from sim.kernel.codes import AGENT_FAILED, ANSWERED, COMPLETED, NONE, UNLIMITED
from sim.kernel.heap import insert
from sim.kernel.jit import helper, rare
from sim.kernel.records import Crowd, Inputs, Memory, Record, Traffic
from sim.kernel.session import start

# Tickets numbered from here on wake a session whose sub-agents have ended. They lose every tie.
WAKING = UNLIMITED


@helper
def push(traffic: Traffic, state: Record, slot: int, time_s: float) -> None:
    """Schedule a session for `time_s`. This cancels any earlier ticket that it holds."""
    scheduler = traffic.scheduler[0]
    scheduler["issued"] += 1
    state["ticket"] = scheduler["issued"]
    insert(scheduler, traffic.heap, time_s, scheduler["issued"], slot)


@helper
def take_place(scheduler: Record, crowd: Crowd, place: Record) -> None:
    room = crowd.rooms[place["size"]]
    if room["free"] != NONE:
        freed = crowd.places[room["free"]]
        room["free"] = freed["next_free"]
        place["first_unit"], place["first_use"] = freed["first_unit"], freed["first_use"]
        place["first_entry"] = freed["first_entry"]
        return
    place["first_unit"] = scheduler["units_taken"] + room["headroom"]
    place["first_use"], place["first_entry"] = scheduler["uses_taken"], scheduler["entries_taken"]
    scheduler["units_taken"] += room["headroom"] + room["units"]
    scheduler["uses_taken"] += room["uses"]
    scheduler["entries_taken"] += room["entries"]


@rare
def enter(
    inputs: Inputs, memory: Memory, traffic: Traffic, crowd: Crowd, slot: int, now: float
) -> None:
    take_place(traffic.scheduler[0], crowd, crowd.places[slot])
    start(inputs, memory, crowd.states[slot], crowd.spans[slot], crowd.places[slot], now)
    push(traffic, crowd.states[slot], slot, now)


@rare
def delegate(inputs: Inputs, memory: Memory, traffic: Traffic, crowd: Crowd, slot: int) -> None:
    """Start the sub-agents that a session's latest response calls, all together."""
    state = crowd.states[slot]
    response, first = memory.units[state["end"] - 1], inputs.steps[state["step"] - 1]["first_call"]
    state["agents_ended_s"] = state["agents_left_s"] = state["ended_s"]
    for position in range(first, first + response["end_use"] - response["first_use"]):
        child = inputs.calls[position]["child"]
        if child != NONE:
            state["agents_running"] += 1
            crowd.states[child]["caller"] = slot + 1
            enter(inputs, memory, traffic, crowd, child, state["ended_s"])


@rare
def leave(traffic: Traffic, crowd: Crowd, slot: int, now: float) -> None:
    """Free a finished session's place. The last sub-agent of a response wakes its parent."""
    state, place = crowd.states[slot], crowd.places[slot]
    room = crowd.rooms[place["size"]]
    place["next_free"], room["free"] = room["free"], slot
    if state["agent_failed"] and state["outcome"] == COMPLETED:
        state["outcome"] = AGENT_FAILED
    if state["caller"] == 0:
        return
    parent = crowd.states[state["caller"] - 1]
    parent["agent_failed"] |= state["outcome"] not in ANSWERED
    parent["agents_ended_s"] = max(parent["agents_ended_s"], state["ended_s"])
    parent["agents_left_s"] = max(parent["agents_left_s"], state["ended_s"], now)
    parent["agents_running"] -= 1
    if parent["agents_running"] == 0:
        caller = state["caller"] - 1
        insert(traffic.scheduler[0], traffic.heap, parent["agents_left_s"], WAKING + caller, caller)
