"""Drawing scripts at random.

Each draw is a hash of the seed, session, field and index, so changing one never changes another.
"""

from hashlib import sha256

import numpy as np

from sim.kernel.codes import NONE, ZERO
from sim.kernel.jit import entry, helper
from sim.kernel.records import Array, Record, layout

CONSTANT, QUANTILES, VALUES = range(3)
CELLS = 1000  # quantiles in a table; the last cell has a finer table, to keep the shape of the tail
LEVELS = 3
# The table starts with CELLS entries that map a random number to the first tool it could choose.

DRAW = layout("kind first field", "count constant")
TOOL_DRAWS = layout(
    reals="share_up_to fee_usd", input=DRAW, result=DRAW, duration=DRAW, images=DRAW, pages=DRAW
)
WORKLOAD_DRAWS = layout(
    "seed first_tool thinking_budget",
    "prefix_warm loss_at_turn loss_in_turn",
    "counts_requests",
    indexes="",
    small="",
    **dict.fromkeys(
        (
            *("length", "steps", "parallel_calls", "first_message", "user_message", "pause"),
            *("thinking", "text", "answer", "images", "pages", "retrieved", "session_prompt"),
        ),
        DRAW,
    ),
)
GROWTH = layout("from_step", "factor")


def stream(name: str) -> np.int64:
    return np.int64(int.from_bytes(sha256(name.encode()).digest()[:8]) >> 1)


_TOOL_FIELD, _WARM_FIELD, _LOSS_FIELD = map(stream, ("tool", "prefix warm", "cache loss"))
# All tools share these streams, so the CPU can draw them before it knows which tool is chosen.
_INPUT, _RESULT, _DURATION = map(stream, ("call input", "call result", "call duration"))
_CALLS_PER_STEP = 1 << 20
_GOLDEN, _MIX_1, _MIX_2 = np.array(
    [0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB], np.uint64
)


@helper
def mix(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser."""
    x = (x ^ (x >> np.uint64(30))) * _MIX_1
    x = (x ^ (x >> np.uint64(27))) * _MIX_2
    return x ^ (x >> np.uint64(31))


@helper
def session_key(workload: Record, span: Record) -> np.uint64:
    return mix(mix(np.uint64(workload["seed"]) + _GOLDEN) + np.uint64(span["id"]) * _GOLDEN)


@helper
def uniform(key: np.uint64, field: Record, index: int) -> float:
    """Return a random number from 0 to 1. `field` names the stream, and must be a 63-bit hash."""
    bits = mix((key + np.uint64(index) * _GOLDEN) ^ np.uint64(field))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@helper
def draw(table: Array, source: Record, key: np.uint64, index: int) -> float:
    return draw_from(table, source, source["field"], key, index)


@helper
def draw_from(table: Array, source: Record, field: Record, key: np.uint64, index: int) -> float:
    if source["kind"] == CONSTANT:
        return source["constant"]
    x, first = uniform(key, field, index) * source["count"], source["first"]
    if source["kind"] == VALUES:
        return table[first + int(x)]
    while x >= CELLS - 1 and first < source["first"] + (LEVELS - 1) * (CELLS + 1):
        x, first = (x - (CELLS - 1)) * CELLS, first + CELLS + 1
    cell = int(x)
    below, above = table[np.uint64(first + cell)], table[np.uint64(first + cell + 1)]
    return below + (x - cell) * (above - below)


@helper
def whole(table: Array, source: Record, key: np.uint64, index: int) -> int:
    return int(draw(table, source, key, index) + 0.5)


@helper
def turn_length(table: Array, workload: Record, key: np.uint64, turn: int, made: int) -> int:
    """Return the number of steps in this turn, or 0 if the session is over."""
    length = whole(table, workload["length"], key, ZERO)
    steps = whole(table, workload["steps"], key, turn)
    if workload["counts_requests"]:
        return min(steps, length - made)
    return steps if turn < length else 0


@entry
def count_script(table: Array, workloads: Array, spans: Array, most: int) -> tuple[int, int]:
    """Set each span's range of steps. Return the total steps and tool calls, stopping at `most`."""
    workload = workloads[0]
    parallel = workload["parallel_calls"]
    steps = calls = 0
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(workload, span)
        turn = made = ZERO
        calls_before = calls
        while steps + made + calls <= most:
            length = turn_length(table, workload, key, turn, made)
            if length == 0:
                break
            if parallel["kind"] == CONSTANT:
                calls += (length - 1) * whole(table, parallel, key, made)
            else:
                for step in range(made, min(made + length - 1, most)):
                    calls += whole(table, parallel, key, step)
            turn, made = turn + 1, made + length
        span["first_step"], span["end_step"] = steps, steps + made
        span["call_count"] = calls - calls_before
        steps += made
    return steps, calls


@helper
def fill_call(
    table: Array, tools: Array, call: Record, key: np.uint64, index: int, growth: float
) -> None:
    chosen = 0
    if len(tools) > 1:  # a binary search is slower, as the CPU mispredicts its branches
        chance = uniform(key, _TOOL_FIELD, index)
        chosen = int(table[np.uint64(chance * CELLS)])
        while chance >= tools[np.uint64(chosen)]["share_up_to"]:
            chosen += 1
    tool = tools[np.uint64(chosen)]
    call["tool"], call["child"], call["fee_usd"] = chosen, NONE, tool["fee_usd"]
    call["input"] = int(draw_from(table, tool["input"], _INPUT, key, index) + 0.5)
    call["result"] = max(
        int(draw_from(table, tool["result"], _RESULT, key, index) * growth + 0.5), 1
    )
    call["images"] = whole(table, tool["images"], key, index)
    call["pages"] = whole(table, tool["pages"], key, index)
    call["duration_s"] = draw_from(table, tool["duration"], _DURATION, key, index)


@entry
def fill_script(
    table: Array,
    workloads: Array,
    tools: Array,
    growth: Array,
    spans: Array,
    steps: Array,
    calls: Array,
) -> None:
    workload = workloads[0]
    next_call = 0
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(workload, span)
        turn = turn_end = ZERO
        stage, budget, wait_s = 0, 0, 0.0
        for made in range(span["end_step"] - span["first_step"]):
            step = steps[span["first_step"] + made]
            step["user"] = step["retrieved"] = step["images"] = step["pages"] = 0
            step["prefix_warm"] = step["cache_lost"] = step["changes_prefix"] = False
            step["starts_turn"] = made == turn_end
            if made == turn_end:
                message = workload["first_message"] if turn == 0 else workload["user_message"]
                step["user"] = whole(table, message, key, turn)
                wait_s = draw(table, workload["pause"], key, turn) if turn > 0 else 0.0
                turn_end += turn_length(table, workload, key, turn, made)
                turn, budget = turn + 1, workload["thinking_budget"]
            step["wait_s"], wait_s = wait_s, 0.0
            step["thinking"] = min(whole(table, workload["thinking"], key, made), budget)
            budget -= step["thinking"]
            answers = made == turn_end - 1
            step["text"] = whole(
                table, workload["answer"] if answers else workload["text"], key, made
            )
            if stage + 1 < len(growth) and made >= growth[stage + 1]["from_step"]:
                stage += 1
            step["first_call"] = next_call
            for nth in range(0 if answers else whole(table, workload["parallel_calls"], key, made)):
                call, draw_index = calls[next_call], made * _CALLS_PER_STEP + nth
                fill_call(table, tools, call, key, draw_index, growth[stage]["factor"])
                call["tool"] += workload["first_tool"]
                wait_s = max(wait_s, call["duration_s"])
                next_call += 1
            step["end_call"] = next_call


@entry
def fill_extras(table: Array, workloads: Array, spans: Array, steps: Array) -> None:
    """Draw what applies to written scripts too: images, passages and chance losses of the cache."""
    workload = workloads[0]
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(workload, span)
        span["prefix"] = whole(table, workload["session_prompt"], key, ZERO)
        for made in range(span["end_step"] - span["first_step"]):
            step = steps[span["first_step"] + made]
            step["prefix_warm"] |= uniform(key, _WARM_FIELD, made) < workload["prefix_warm"]
            loss = workload["loss_at_turn"] if step["starts_turn"] else workload["loss_in_turn"]
            step["cache_lost"] = uniform(key, _LOSS_FIELD, made) < loss
            if step["starts_turn"]:
                step["images"] += whole(table, workload["images"], key, made)
                step["pages"] += whole(table, workload["pages"], key, made)
                step["retrieved"] = whole(table, workload["retrieved"], key, made)
