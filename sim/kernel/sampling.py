"""Drawing scripts. Each draw is a hash of seed, session, field and index, so none moves another."""

from hashlib import sha256

import numpy as np

from sim.kernel.codes import NONE, ZERO
from sim.kernel.jit import entry, helper
from sim.kernel.records import Array, Record, layout

CONSTANT, QUANTILES, VALUES = range(3)
CELLS = 1000  # a table's last cell is a table of its own, so tails keep their shape
LEVELS = 3
# The table opens with a guide of CELLS entries: for each slice of chances, the first tool in it.

DRAW = layout("kind first field", "count constant")
TOOL_DRAWS = layout(
    reals="share_up_to fee_usd", input=DRAW, result=DRAW, duration=DRAW, images=DRAW, pages=DRAW
)
RECIPE = layout(
    "seed first_tool thinking_budget",
    "prefix_warm loss_at_turn loss_in_turn",
    "counts_requests",
    indexes="",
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
# Known ahead of the tool, so that the processor can draw these while it is still being chosen.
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
def session_key(recipe: Record, span: Record) -> np.uint64:
    return mix(mix(np.uint64(recipe["seed"]) + _GOLDEN) + np.uint64(span["id"]) * _GOLDEN)


@helper
def uniform(key: np.uint64, field: Record, index: int) -> float:
    """`field` is any 63 well-mixed bits that name a stream."""
    bits = mix((key + np.uint64(index) * _GOLDEN) ^ np.uint64(field))
    return np.int64(bits >> np.uint64(11)) * 2.0**-53


@helper
def draw(table: Array, d: Record, key: np.uint64, index: int) -> float:
    return draw_from(table, d, d["field"], key, index)


@helper
def draw_from(table: Array, d: Record, field: Record, key: np.uint64, index: int) -> float:
    if d["kind"] == CONSTANT:
        return d["constant"]
    x, first = uniform(key, field, index) * d["count"], d["first"]
    if d["kind"] == VALUES:
        return table[first + int(x)]
    while x >= CELLS - 1 and first < d["first"] + (LEVELS - 1) * (CELLS + 1):
        x, first = (x - (CELLS - 1)) * CELLS, first + CELLS + 1
    cell = int(x)
    below, above = table[np.uint64(first + cell)], table[np.uint64(first + cell + 1)]
    return below + (x - cell) * (above - below)


@helper
def whole(table: Array, d: Record, key: np.uint64, index: int) -> int:
    return int(draw(table, d, key, index) + 0.5)


@helper
def turn_length(table: Array, recipe: Record, key: np.uint64, turn: int, made: int) -> int:
    """The steps of this turn, or 0 once the session is over."""
    length = whole(table, recipe["length"], key, ZERO)
    steps = whole(table, recipe["steps"], key, turn)
    if recipe["counts_requests"]:
        return min(steps, length - made)
    return steps if turn < length else 0


@entry
def count_script(table: Array, recipes: Array, spans: Array, most: int) -> tuple[int, int]:
    """Set each span's steps, and return the steps and calls in all. Gives up beyond `most`."""
    recipe = recipes[0]
    parallel = recipe["parallel_calls"]
    steps = calls = 0
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(recipe, span)
        turn = made = ZERO
        calls_before = calls
        while steps + made + calls <= most:
            length = turn_length(table, recipe, key, turn, made)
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
) -> float:
    """Return how long the tool takes."""
    chosen = 0
    if len(tools) > 1:  # a search would mispredict its branches; the guide is nearly always right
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
    return draw_from(table, tool["duration"], _DURATION, key, index)


@entry
def fill_script(
    table: Array,
    recipes: Array,
    tools: Array,
    growth: Array,
    spans: Array,
    steps: Array,
    calls: Array,
) -> None:
    recipe = recipes[0]
    next_call = 0
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(recipe, span)
        turn = turn_end = ZERO
        stage, budget, wait_s = 0, 0, 0.0
        for made in range(span["end_step"] - span["first_step"]):
            step = steps[span["first_step"] + made]
            step["user"] = step["retrieved"] = step["images"] = step["pages"] = 0
            step["prefix_warm"] = step["cache_lost"] = False
            step["starts_turn"] = made == turn_end
            if made == turn_end:
                message = recipe["first_message"] if turn == 0 else recipe["user_message"]
                step["user"] = whole(table, message, key, turn)
                wait_s = draw(table, recipe["pause"], key, turn) if turn > 0 else 0.0
                turn_end += turn_length(table, recipe, key, turn, made)
                turn, budget = turn + 1, recipe["thinking_budget"]
            step["wait_s"], wait_s = wait_s, 0.0
            step["thinking"] = min(whole(table, recipe["thinking"], key, made), budget)
            budget -= step["thinking"]
            answers = made == turn_end - 1
            step["text"] = whole(table, recipe["answer"] if answers else recipe["text"], key, made)
            if stage + 1 < len(growth) and made >= growth[stage + 1]["from_step"]:
                stage += 1
            step["first_call"] = next_call
            for nth in range(0 if answers else whole(table, recipe["parallel_calls"], key, made)):
                call, draw_index = calls[next_call], made * _CALLS_PER_STEP + nth
                took_s = fill_call(table, tools, call, key, draw_index, growth[stage]["factor"])
                call["tool"] += recipe["first_tool"]
                wait_s = max(wait_s, took_s)
                next_call += 1
            step["end_call"] = next_call


@entry
def fill_extras(table: Array, recipes: Array, spans: Array, steps: Array) -> None:
    """Add what the workload draws for written and sampled steps alike."""
    recipe = recipes[0]
    for index in range(len(spans)):
        span = spans[index]
        key = session_key(recipe, span)
        span["prefix"] = whole(table, recipe["session_prompt"], key, ZERO)
        for made in range(span["end_step"] - span["first_step"]):
            step = steps[span["first_step"] + made]
            step["prefix_warm"] |= uniform(key, _WARM_FIELD, made) < recipe["prefix_warm"]
            loss = recipe["loss_at_turn"] if step["starts_turn"] else recipe["loss_in_turn"]
            step["cache_lost"] = uniform(key, _LOSS_FIELD, made) < loss
            if step["starts_turn"]:
                step["images"] += whole(table, recipe["images"], key, made)
                step["pages"] += whole(table, recipe["pages"], key, made)
                step["retrieved"] = whole(table, recipe["retrieved"], key, made)
