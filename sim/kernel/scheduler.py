"""Serving, in order of time, the requests of sessions that share rate limits or a prefix."""

import math

from sim.kernel.codes import ASKING, EXPIRED, FINISHED, MESSAGE, NONE, PING, RATE_LIMITED
from sim.kernel.custom import apply_actions
from sim.kernel.jit import entry, helper, prefetch
from sim.kernel.records import (
    SHORTEST_WAIT_S,
    WAIT_BINS,
    WAIT_BINS_PER_E,
    Array,
    Inputs,
    Memory,
    Record,
    Rows,
    Traffic,
)
from sim.kernel.requests.cache import quote
from sim.kernel.requests.drafting import finish
from sim.kernel.session import commit, prepare, release, start

_FIT_IN_CACHE = 500  # with fewer sessions in flight, their memory fits in the CPU's cache


@helper
def is_before(time_s: float, number: int, other: Record) -> bool:
    return time_s < other["time_s"] or (time_s == other["time_s"] and number < other["number"])


@helper
def copy_into(ticket: Record, other: Record) -> None:
    """numba's own assignment of a record is slower, since it moves one byte at a time."""
    ticket["time_s"] = other["time_s"]
    ticket["number"], ticket["slot"] = other["number"], other["slot"]


@helper
def push(scheduler: Record, heap: Array, state: Record, slot: int, time_s: float) -> None:
    """Schedule a session for `time_s`. This cancels any earlier ticket that it holds."""
    scheduler["issued"] += 1
    number = state["ticket"] = scheduler["issued"]
    hole = scheduler["queued"]
    scheduler["queued"] += 1
    while hole > 0 and is_before(time_s, number, heap[(hole - 1) >> 1]):
        copy_into(heap[hole], heap[(hole - 1) >> 1])
        hole = (hole - 1) >> 1
    heap[hole]["time_s"], heap[hole]["number"], heap[hole]["slot"] = time_s, number, slot


@helper
def pop(scheduler: Record, heap: Array) -> None:
    scheduler["queued"] -= 1
    size, hole = scheduler["queued"], 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        right = heap[child + 1]  # at worst the last ticket, which is moving anyway
        child += int(is_before(right["time_s"], right["number"], heap[child]))
        if child == size or is_before(heap[size]["time_s"], heap[size]["number"], heap[child]):
            break
        copy_into(heap[hole], heap[child])
        hole = child
    copy_into(heap[hole], heap[size])


@helper
def counted_input(request: Record, model: Record) -> float:
    return float(request["context"] - (0 if model["limits_reads"] else request["read"]))


@helper
def refill_s(bucket: Record, need: float) -> float:
    """Return the wait until a bucket holds `need`. A larger request only waits for a full one."""
    return max(min(need, bucket["capacity"]) - bucket["level"], 0.0) / bucket["per_s"]


@helper
def earliest_s(pool: Record, input_tokens: float) -> float:
    return pool["updated_s"] + max(
        refill_s(pool["requests"], 1.0),
        refill_s(pool["input"], input_tokens),
        refill_s(pool["output"], 0.0),
    )


@helper
def take(bucket: Record, elapsed_s: float, amount: float) -> None:
    level = min(bucket["level"] + elapsed_s * bucket["per_s"], bucket["capacity"])
    bucket["level"] = level - amount
    bucket["demand"] += amount


@helper
def measure(traffic: Traffic, state: Record, model: Record, start_s: float) -> None:
    scheduler, request = traffic.scheduler[0], state["pending"]
    wait_s = start_s - request["asked_s"]
    minute = (start_s - scheduler["measure_from_s"]) / 60
    if 0 <= minute < traffic.minutes.shape[1]:
        use = traffic.minutes[model["pool"], int(minute)]
        use["requests"] += 1
        use["input"] += counted_input(request, model)
        use["output"] += request["output"]
        use["steps"] += request["kind"] == MESSAGE
        use["wait_s"] += wait_s
    if scheduler["measure_from_s"] <= request["asked_s"] < scheduler["measure_to_s"]:
        scheduler["calls"] += 1
        scheduler["wait_s"] += wait_s
        scheduler["oversized"] += (
            counted_input(request, model) > traffic.pools[model["pool"]]["input"]["capacity"]
        )
        scheduler["expired_waiting"] += (
            request["miss"] == EXPIRED and request["asked_s"] <= state["left_expires_s"]
        )
        bin_ = 0
        if wait_s >= SHORTEST_WAIT_S:
            bin_ = 1 + int(math.log(wait_s / SHORTEST_WAIT_S) * WAIT_BINS_PER_E)
        traffic.waits[min(bin_, WAIT_BINS - 1)] += 1


@helper
def reject(scheduler: Record, state: Record, retry_after_s: float) -> None:
    """Answer with a 429. Like the SDK, the client waits whole seconds and retries a few times."""
    scheduler["rejections"] += (
        scheduler["measure_from_s"] <= state["clock_s"] < scheduler["measure_to_s"]
    )
    if state["retries"] < scheduler["max_retries"]:
        state["retries"] += 1
        state["clock_s"] += math.ceil(retry_after_s)
    elif state["pending"]["kind"] == PING:
        state["has_request"], state["retries"], state["ping_until_s"] = False, 0, -math.inf
    else:
        state["ended_s"] = state["clock_s"]
        state["total"]["duration_s"] = state["ended_s"] - state["arrival_s"]
        finish(state, RATE_LIMITED)


@helper
def admit(
    inputs: Inputs, memory: Memory, rows: Rows, traffic: Traffic, state: Record, setup: Record
) -> None:
    """Send the pending request at the first time that the rate limits allow.

    The queue is first in, first out, so that time depends only on earlier requests. We can
    therefore work it out now, and bill the request without waiting for the clock.
    """
    request = state["pending"]
    model = inputs.models[request["model"]]
    pool = traffic.pools[model["pool"]]
    start_s = max(state["clock_s"], pool["updated_s"])
    while True:  # a wait can expire the cache, and then the request needs more of the limit
        quote(inputs, memory, state, setup, start_s)
        ready_s = earliest_s(pool, counted_input(request, model)) if pool["limited"] else start_s
        if ready_s <= start_s:
            break
        if traffic.scheduler[0]["retries"]:
            reject(traffic.scheduler[0], state, ready_s - start_s)
            return
        start_s = ready_s
    elapsed_s = start_s - pool["updated_s"]
    take(pool["requests"], elapsed_s, 1.0)
    take(pool["input"], elapsed_s, counted_input(request, model))
    take(pool["output"], elapsed_s, float(request["output"]))
    if pool["limited"]:
        pool["updated_s"] = start_s
    state["retries"] = 0
    measure(traffic, state, model, start_s)
    commit(inputs, memory, rows, state, setup, start_s)


@helper
def prefetch_around(array: Array, index: int) -> None:
    for near in range(max(index - 1, 0), min(index + 2, len(array))):
        prefetch(array[near])


@helper
def look_ahead(inputs: Inputs, memory: Memory, heap: Array, states: Array) -> None:
    """Prefetch the records that the next requests will use, to hide the wait for memory."""
    state = states[heap[0]["slot"]]
    prefetch_around(inputs.steps, int(state["step"]))
    prefetch_around(inputs.calls, int(state["next_call"]))
    prefetch_around(memory.units, int(state["end"]))
    prefetch_around(memory.uses, int(state["uses_end"]))
    prefetch_around(memory.entries, state["entries_end"])
    prefetch(states[heap[1]["slot"]])
    prefetch(states[heap[2]["slot"]])


@entry
def serve(
    inputs: Inputs, memory: Memory, rows: Rows, traffic: Traffic, states: Array, until_s: float
) -> int:
    """Serve the requests due by `until_s`. If a session needs Python, stop and return its slot."""
    scheduler = traffic.scheduler[0]
    while scheduler["queued"] > 0 and traffic.heap[0]["time_s"] <= until_s:
        slot, number = traffic.heap[0]["slot"], traffic.heap[0]["number"]
        pop(scheduler, traffic.heap)
        if scheduler["queued"] > _FIT_IN_CACHE:
            look_ahead(inputs, memory, traffic.heap, states)
        state = states[slot]
        if number != state["ticket"]:
            continue
        setup = inputs.setups[state["setup"]]
        was_held = state["held"]
        if state["has_request"]:
            admit(inputs, memory, rows, traffic, state, setup)
        if state["has_request"] or prepare(inputs, memory, state, setup):
            push(scheduler, traffic.heap, state, slot, state["clock_s"])
        delegates = state["held"] and not was_held
        if (
            delegates
            or state["phase"] == ASKING
            or (state["phase"] == FINISHED and state["watched"])
        ):
            return slot
    return NONE


@entry
def arrive(
    inputs: Inputs,
    memory: Memory,
    traffic: Traffic,
    states: Array,
    spans: Array,
    places: Array,
    slot: int,
    now: float,
) -> None:
    start(inputs, memory, states[slot], spans[slot], places[slot], now)
    push(traffic.scheduler[0], traffic.heap, states[slot], slot, now)


@entry
def agents_answered(traffic: Traffic, states: Array, slot: int, now: float) -> None:
    release(states[slot], now)
    push(traffic.scheduler[0], traffic.heap, states[slot], slot, now)


@entry
def strategy_answered(
    inputs: Inputs, memory: Memory, traffic: Traffic, states: Array, slot: int, actions: Array
) -> None:
    apply_actions(inputs, memory, states[slot], actions)
    push(traffic.scheduler[0], traffic.heap, states[slot], slot, states[slot]["clock_s"])
