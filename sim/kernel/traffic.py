"""Sessions that share rate limits or a prefix: their calls, served in order of time."""

import math

from sim.kernel.cache import quote
from sim.kernel.calls import finish
from sim.kernel.codes import (
    ASKING,
    EXPIRED,
    FINISHED,
    MESSAGE,
    NONE,
    PING,
    RATE_LIMITED,
    WAITING,
)
from sim.kernel.jit import copy_into, entry, helper, prefetch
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
from sim.kernel.session import commit, prepare, start

_FIT_IN_CACHE = 500  # sessions in flight whose memory the processor keeps at hand


@helper
def is_before(time_s: float, number: int, other: Record) -> bool:
    return time_s < other["time_s"] or (time_s == other["time_s"] and number < other["number"])


@helper
def push(desk: Record, heap: Array, s: Record, slot: int, time_s: float) -> None:
    """Book a session's next turn. Any ticket that it already holds lapses."""
    desk["issued"] += 1
    number = s["ticket"] = desk["issued"]
    hole = desk["queued"]
    desk["queued"] += 1
    while hole > 0 and is_before(time_s, number, heap[(hole - 1) >> 1]):
        copy_into(heap[hole], heap[(hole - 1) >> 1])
        hole = (hole - 1) >> 1
    heap[hole]["time_s"], heap[hole]["number"], heap[hole]["slot"] = time_s, number, slot


@helper
def pop(desk: Record, heap: Array) -> None:
    desk["queued"] -= 1
    size, hole = desk["queued"], 0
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
def counted_input(call: Record, model: Record) -> float:
    return float(call["context"] - (0 if model["limits_reads"] else call["read"]))


@helper
def refill_s(bucket: Record, need: float) -> float:
    """A call larger than the bucket waits for a full one, and leaves it in debt."""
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
def measure(t: Traffic, s: Record, model: Record, start_s: float) -> None:
    desk, call = t.desk[0], s["pending"]
    wait_s = start_s - call["asked_s"]
    minute = (start_s - desk["measure_from_s"]) / 60
    if 0 <= minute < t.minutes.shape[1]:
        use = t.minutes[model["pool"], int(minute)]
        use["requests"] += 1
        use["input"] += counted_input(call, model)
        use["output"] += call["output"]
        use["steps"] += call["kind"] == MESSAGE
        use["wait_s"] += wait_s
    if desk["measure_from_s"] <= call["asked_s"] < desk["measure_to_s"]:
        desk["calls"] += 1
        desk["wait_s"] += wait_s
        desk["oversized"] += (
            counted_input(call, model) > t.pools[model["pool"]]["input"]["capacity"]
        )
        desk["expired_waiting"] += (
            call["miss"] == EXPIRED and call["asked_s"] <= s["left_expires_s"]
        )
        bin_ = 0
        if wait_s >= SHORTEST_WAIT_S:
            bin_ = 1 + int(math.log(wait_s / SHORTEST_WAIT_S) * WAIT_BINS_PER_E)
        t.waits[min(bin_, WAIT_BINS - 1)] += 1


@helper
def reject(desk: Record, s: Record, retry_after_s: float) -> None:
    """A 429. The SDK waits as it is told, in whole seconds, a fixed number of times."""
    desk["rejections"] += desk["measure_from_s"] <= s["clock_s"] < desk["measure_to_s"]
    if s["retries"] < desk["max_retries"]:
        s["retries"] += 1
        s["clock_s"] += math.ceil(retry_after_s)
    elif s["pending"]["kind"] == PING:
        s["has_call"], s["retries"], s["ping_until_s"] = False, 0, -math.inf
    else:
        s["ended_s"] = s["clock_s"]
        s["total"]["duration_s"] = s["ended_s"] - s["arrival_s"]
        finish(s, RATE_LIMITED)


@helper
def admit(w: Inputs, m: Memory, rows: Rows, t: Traffic, s: Record, setup: Record) -> None:
    """Make the pending call when its pool allows.

    Calls leave a pool's queue in the order in which they joined it, so the time of admission
    follows from the calls before, and the call can be made at once, as of that time.
    """
    call = s["pending"]
    model = w.models[call["model"]]
    pool = t.pools[model["pool"]]
    start_s = max(s["clock_s"], pool["updated_s"])
    while True:  # waiting can expire the cache, and then the call needs more
        quote(w, m, s, setup, start_s)
        ready_s = earliest_s(pool, counted_input(call, model)) if pool["limited"] else start_s
        if ready_s <= start_s:
            break
        if t.desk[0]["retries"]:
            reject(t.desk[0], s, ready_s - start_s)
            return
        start_s = ready_s
    elapsed_s = start_s - pool["updated_s"]
    take(pool["requests"], elapsed_s, 1.0)
    take(pool["input"], elapsed_s, counted_input(call, model))
    take(pool["output"], elapsed_s, float(call["output"]))
    if pool["limited"]:
        pool["updated_s"] = start_s
    s["retries"] = 0
    measure(t, s, model, start_s)
    commit(w, m, rows, s, setup, start_s)


@helper
def prefetch_around(array: Array, index: int) -> None:
    for near in range(max(index - 1, 0), min(index + 2, len(array))):
        prefetch(array[near])


@helper
def look_ahead(w: Inputs, m: Memory, heap: Array, states: Array) -> None:
    """Start loading what the next calls will touch, so that none of them waits on memory."""
    s = states[heap[0]["slot"]]
    prefetch_around(w.steps, int(s["step"]))
    prefetch_around(w.calls, int(s["next_call"]))
    prefetch_around(m.units, int(s["end"]))
    prefetch_around(m.uses, int(s["uses_end"]))
    prefetch_around(m.entries, s["entries_end"])
    prefetch(states[heap[1]["slot"]])
    prefetch(states[heap[2]["slot"]])


@entry
def serve(w: Inputs, m: Memory, rows: Rows, t: Traffic, states: Array, until_s: float) -> int:
    """Serve the calls due by `until_s`, or return early the slot of one that needs Python."""
    desk = t.desk[0]
    while desk["queued"] > 0 and t.heap[0]["time_s"] <= until_s:
        slot, number = t.heap[0]["slot"], t.heap[0]["number"]
        pop(desk, t.heap)
        if desk["queued"] > _FIT_IN_CACHE:
            look_ahead(w, m, t.heap, states)
        s = states[slot]
        if number != s["ticket"]:
            continue
        setup = w.setups[s["setup"]]
        was_held = s["held"]
        if s["has_call"]:
            admit(w, m, rows, t, s, setup)
        if s["has_call"] or prepare(w, m, s, setup):
            push(desk, t.heap, s, slot, s["clock_s"])
        delegates = s["held"] and not was_held
        if delegates or s["phase"] == ASKING or (s["phase"] == FINISHED and s["watched"]):
            return slot
    return NONE


@entry
def arrive(
    w: Inputs,
    m: Memory,
    t: Traffic,
    states: Array,
    spans: Array,
    places: Array,
    slot: int,
    now: float,
) -> None:
    start(w, m, states[slot], spans[slot], places[slot], now)
    push(t.desk[0], t.heap, states[slot], slot, now)


@entry
def release(t: Traffic, states: Array, slot: int, now: float) -> None:
    """A session's sub-agents have all answered."""
    s = states[slot]
    s["held"], s["has_call"], s["phase"] = False, False, WAITING  # a ping not yet sent is dropped
    s["due_s"] = max(s["due_s"], now)
    if s["step"] == s["end_step"]:
        s["ended_s"] = now
        s["total"]["duration_s"] = now - s["arrival_s"]
    push(t.desk[0], t.heap, s, slot, now)
