"""Serving, in order of time, the requests of sessions that share rate limits or a prefix."""

import math

from sim.kernel import buckets
from sim.kernel.codes import ASKING, EXPIRED, FINISHED, MESSAGE, NONE, PING, RATE_LIMITED, SIDE
from sim.kernel.crowd import WAKING, delegate, enter, leave, push
from sim.kernel.custom import apply_actions
from sim.kernel.heap import insert, pop
from sim.kernel.jit import entry, helper, prefetch
from sim.kernel.records import (
    SHORTEST_WAIT_S,
    WAIT_BINS,
    WAIT_BINS_PER_E,
    Array,
    Crowd,
    Inputs,
    Memory,
    Record,
    Rows,
    Traffic,
)
from sim.kernel.requests.cache import quote
from sim.kernel.requests.drafting import finish
from sim.kernel.session import commit, prepare, release

_FIT_IN_CACHE = 500  # with fewer sessions in flight, their memory fits in the CPU's cache


@helper
def add_use(use: Record, request: Record, quota: Record) -> None:
    input_use, total_use = buckets.uses(request, quota)
    use["requests"] += 1
    use["input"] += input_use
    use["output"] += request["output"]
    use["total"] += total_use


@helper
def measure(traffic: Traffic, state: Record, model: Record, start_s: float) -> None:
    """Record the pending request's wait, and its use of the limits."""
    scheduler, request = traffic.scheduler[0], state["pending"]
    pool, quota = traffic.pools[model["pool"]], traffic.quotas[request["model"]]
    wait_s = start_s - request["asked_s"]
    last = traffic.moments.shape[1] - 1
    if last >= 0:
        moment = int((start_s - scheduler["moments_from_s"]) * scheduler["moments_per_s"])
        add_use(traffic.moments[model["pool"], min(max(moment, 0), last)], request, quota)
    minute = (start_s - scheduler["measure_from_s"]) / 60
    if 0 <= minute < traffic.minutes.shape[1]:
        use = traffic.minutes[model["pool"], int(minute)]
        add_use(use, request, quota)
        use["input_held"] = max(use["input_held"], pool["input"]["held"])
        use["total_held"] = max(use["total_held"], pool["total"]["held"])
        use["steps"] += request["kind"] == MESSAGE
        use["wait_s"] += wait_s
    if scheduler["measure_from_s"] <= request["asked_s"] < scheduler["measure_to_s"]:
        scheduler["calls"] += 1
        scheduler["wait_s"] += wait_s
        input_need, total_need = buckets.needs(request, quota)
        scheduler["oversized"] += (
            input_need > pool["input"]["capacity"] or total_need > pool["total"]["capacity"]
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
def charge(pool: Record, request: Record, quota: Record, now: float) -> int:
    """Take a request's use and any reservation. Return the tokens to give back when it ends."""
    input_use, total_use = buckets.uses(request, quota)
    buckets.refill(pool, now)
    buckets.take(pool["requests"], 1.0)
    buckets.take(pool["input"], input_use)
    buckets.take(pool["output"], float(request["output"]))
    buckets.take(pool["total"], total_use)
    # A session does not wait for a ping or a side call, so those are corrected at once.
    if not quota["refunds"] or request["kind"] in (PING, SIDE):
        return 0
    input_need, total_need = buckets.needs(request, quota)
    is_input = quota["reserves_input"]
    refund = round(input_need - input_use if is_input else total_need - total_use)
    bucket = buckets.reserving_bucket(pool, is_input)
    bucket["level"] -= refund
    bucket["held"] += max(refund, 0)
    return refund


@helper
def admit(
    inputs: Inputs, memory: Memory, rows: Rows, traffic: Traffic, state: Record, setup: Record
) -> None:
    """Send the pending request at the first time that the rate limits allow.

    The queue is first in, first out, so that time depends only on earlier requests. We can
    therefore work it out now, and bill the request without waiting for the clock.
    """
    request = state["pending"]
    model, quota = inputs.models[request["model"]], traffic.quotas[request["model"]]
    pool, refunds = traffic.pools[model["pool"]], traffic.refunds[model["pool"]]
    start_s = max(state["clock_s"], pool["updated_s"])
    input_need = total_need = 0.0
    while True:  # a wait can expire the cache, and then the request needs more of the limit
        buckets.settle(pool, refunds, start_s, input_need, total_need)
        quote(inputs, memory, state, setup, start_s)
        if not pool["limited"]:
            break
        input_need, total_need = buckets.needs(request, quota)
        ready_s = buckets.earliest_s(pool, input_need, total_need)
        if ready_s <= start_s:
            break
        if traffic.scheduler[0]["retries"]:
            if quota["rejected_uses_requests"] or quota["rejected_uses_total"]:
                buckets.charge_rejected(pool, quota, start_s, total_need)
                ready_s = buckets.earliest_s(pool, input_need, total_need)
            reject(traffic.scheduler[0], state, ready_s - start_s)
            return
        start_s = min(ready_s, refunds[0]["time_s"]) if pool["queued"] > 0 else ready_s
    refund = charge(pool, request, quota, start_s)
    state["retries"] = 0
    measure(traffic, state, model, start_s)
    commit(inputs, memory, rows, state, setup, start_s)
    if refund != 0:
        insert(pool, refunds, state["ended_s"], refund, int(quota["reserves_input"]))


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


@helper
def stays_cached(prefix: Record, from_s: float, to_s: float) -> bool:
    return prefix["readable_s"] <= from_s and to_s <= prefix["expires_s"]


@helper
def can_go_early(memory: Memory, state: Record, now: float) -> bool:
    """With no limits, say whether a later request can be served now, before those due sooner.

    Sessions then affect each other only through a shared prefix. If that is sure to stay cached
    until the request is due, the order changes no result.
    """
    if state["held"]:  # its sub-agents may end before this ping is due
        return False
    return not state["shares_prefix"] or (
        stays_cached(memory.prefixes[state["prefix_entry"]], now, state["clock_s"])
        and stays_cached(memory.prefixes[state["common_entry"]], now, state["clock_s"])
    )


@helper
def has_answered(state: Record) -> bool:
    """Say whether a session has had its last response. It may still send pings."""
    return state["phase"] == FINISHED or (state["step"] == state["end_step"] and not state["held"])


@entry
def serve(
    inputs: Inputs, memory: Memory, rows: Rows, traffic: Traffic, crowd: Crowd, until_s: float
) -> int:
    """Serve the requests due by `until_s`. If a session needs Python, stop and return its slot."""
    scheduler, heap = traffic.scheduler[0], traffic.heap
    while True:
        now = heap[0]["time_s"] if scheduler["queued"] > 0 else math.inf
        if scheduler["arrived"] < len(crowd.arrivals):
            arrival = crowd.arrivals[scheduler["arrived"]]
            if arrival["time_s"] <= min(now, until_s):
                scheduler["arrived"] += 1
                enter(inputs, memory, traffic, crowd, arrival["slot"], arrival["time_s"])
                continue
        if scheduler["queued"] == 0 or now > until_s:
            return NONE
        slot, number = heap[0]["slot"], heap[0]["number"]
        pop(scheduler, heap)
        if scheduler["queued"] > _FIT_IN_CACHE and not scheduler["unordered"]:
            look_ahead(inputs, memory, heap, crowd.states)
        state = crowd.states[slot]
        if number >= WAKING:
            release(state, state["agents_ended_s"])
            push(traffic, state, slot, state["agents_ended_s"])
        if number != state["ticket"]:  # a later ticket has replaced this one
            continue

        setup, was_held, due_s = inputs.setups[state["setup"]], state["held"], now
        while True:  # run this session on, for as long as it need not wait for its turn
            if state["has_request"]:
                admit(inputs, memory, rows, traffic, state, setup)
            if not (state["has_request"] or prepare(inputs, memory, state, setup)):
                break
            has_no_limits = scheduler["unordered"] and state["clock_s"] <= until_s
            if not (has_no_limits and can_go_early(memory, state, now)):
                push(traffic, state, slot, state["clock_s"])
                break
            due_s = state["clock_s"]

        if state["held"] and not was_held:
            delegate(inputs, memory, traffic, crowd, slot)
        if state["phase"] == FINISHED:
            leave(traffic, crowd, slot, due_s)
        if state["phase"] == ASKING:
            return slot
        if state["watched"] and has_answered(state):
            state["watched"] = False
            return slot


@entry
def arrive(
    inputs: Inputs, memory: Memory, traffic: Traffic, crowd: Crowd, slot: int, now: float
) -> None:
    enter(inputs, memory, traffic, crowd, slot, now)


@entry
def strategy_answered(
    inputs: Inputs, memory: Memory, traffic: Traffic, crowd: Crowd, slot: int, actions: Array
) -> None:
    state = crowd.states[slot]
    apply_actions(inputs, memory, state, actions)
    push(traffic, state, slot, state["clock_s"])
