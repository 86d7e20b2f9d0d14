"""Pricing a request, and adding it to the session's totals and the table of requests."""

import numpy as np

from sim.kernel import codes
from sim.kernel.jit import helper
from sim.kernel.records import BLOCK_KINDS, ROW_SMALL, Array, Record, Rows

_FIRST_BLOCK_COLUMN = codes.constant(len(ROW_SMALL) - len(BLOCK_KINDS))
_WRITE_1H, _PARENT, _QUEUE = codes.constant(5), codes.constant(8), codes.constant(1)
_END_BLOCK_COLUMN = len(ROW_SMALL)


@helper
def plain_tokens(request: Record) -> int:
    return request["context"] - request["read"] - request["write_5m"] - request["write_1h"]


@helper
def thinking_input_usd(request: Record, price: Record) -> float:
    """The part of the input bill that pays for earlier thinking."""
    unread = price["input"]
    if request["history_end"] > 0 and request["write_5m"] + request["write_1h"] > 0:
        long = request["history_lifetime"] == codes.LONG
        unread = price["cache_write_1h"] if long else price["cache_write_5m"]
    read = min(request["read_thinking"], request["thinking_sent"], request["read"])
    return read * price["cache_read"] + (request["thinking_sent"] - read) * unread


@helper
def bill(state: Record, model: Record) -> float:
    """Add the pending request to the session's totals, and return its cost."""
    request, total = state["pending"], state["total"]
    price = model["long_price"] if request["context"] > model["long_above"] else model["price"]
    plain = plain_tokens(request)
    plain_usd = plain * price["input"]
    read_usd = request["read"] * price["cache_read"]
    short_usd = request["write_5m"] * price["cache_write_5m"]
    long_usd = request["write_1h"] * price["cache_write_1h"]
    output = request["output"] - request["unlogged"]
    output_usd = output * price["output"]
    cost = plain_usd + read_usd + short_usd + long_usd + output_usd
    if request["estimated"]:
        total["unlogged_usd"] += cost
        return cost

    total["requests"] += 1
    if request["kind"] != codes.SIDE:
        total["peak_context_tokens"] = max(total["peak_context_tokens"], request["context"])
    total["input_tokens"] += plain
    total["cache_read_tokens"] += request["read"]
    total["cache_write_5m_tokens"] += request["write_5m"]
    total["cache_write_1h_tokens"] += request["write_1h"]
    total["output_tokens"] += output
    total["unlogged_usd"] += request["unlogged"] * price["output"]
    total["cost_usd"] += cost
    total["input_usd"] += plain_usd
    total["cache_read_usd"] += read_usd
    total["cache_write_5m_usd"] += short_usd
    total["cache_write_1h_usd"] += long_usd
    total["output_usd"] += output_usd
    total["thinking_output_usd"] += request["thinking"] * price["output"]
    if request["thinking_sent"] > 0:
        total["thinking_input_usd"] += thinking_input_usd(request, price)
    return cost


@helper
def note_what_was_seen(state: Record, setup: Record) -> None:
    """Count how much history this step retains, and how long its prompt is."""
    total = state["total"]
    total["steps"] += 1
    total["scripted_steps"] += 1
    whole = state["verbatim"] >= state["unedited"]
    total["retained"] += 1.0 if whole else state["verbatim"] / state["unedited"]
    total["oldest_age"] += state["step"] - state["oldest_step"]
    for index in range(codes.MAX_EXPOSURES):
        if state["pending"]["context"] <= setup["exposure"][index]:
            break
        total["above"][index] += 1


@helper
def put(columns: Array, column: int, row: int, value: float) -> None:
    """Write a value unless it is 0. This saves time on columns that most runs never use."""
    if value != 0:
        columns[column, row] = value


@helper
def write_blocks(small: Array, row: int, state: Record) -> None:
    """Write the prompt's tokens by kind of block, in the order of BLOCK_KINDS."""
    first = _FIRST_BLOCK_COLUMN
    if state["pending"]["kind"] == codes.PING:
        for column in range(first, _END_BLOCK_COLUMN):
            small[column, row] = small[column, state["last_row"]]
        small[first + 4, row] -= state["passages"]
        return
    order, kind = state["order"], state["pending"]["kind"]
    sends_a_part = kind == codes.COMPACTION and order["prompt"] + order["unsent_positions"] > 0
    if kind == codes.SIDE or sends_a_part:
        small[first, row] = state["prefix"] if sends_a_part and order["prompt"] == 0 else 0
        small[first + 3, row] = state["pending"]["context"] - small[first, row]
        return
    state["last_row"] = row
    instruction = state["pending"]["instruction"]
    small[first, row] = state["prefix"]
    put(small, first + 1, row, state["definitions"])
    small[first + 2, row] = state["summary"]
    small[first + 3, row] = state["user"] + instruction
    put(small, first + 4, row, state["retrieved"] + state["passages"])
    small[first + 5, row] = state["thinking"]
    small[first + 6, row] = state["text"]
    small[first + 7, row] = state["call"]
    small[first + 8, row] = state["result"]
    put(small, first + 9, row, state["image"])


@helper
def write_row(rows: Rows, state: Record, start_s: float, duration_s: float, cost: float) -> int:
    """Write the pending request's row. Return its number, or NONE if it is not recorded."""
    row = rows.cursor[0]
    if row >= rows.counts.shape[1] or state["unrecorded"]:
        return codes.NONE
    rows.cursor[0] += 1
    request = state["pending"]
    rows.counts[0, row] = state["id"]
    rows.counts[1, row] = request["context"]
    rows.counts[2, row] = plain_tokens(request)
    rows.counts[3, row] = request["read"]
    rows.counts[4, row] = request["write_5m"]
    put(rows.counts, _WRITE_1H, row, request["write_1h"])
    rows.counts[6, row] = request["output"] - request["unlogged"]
    rows.counts[7, row] = request["thinking"]
    put(rows.counts, _PARENT, row, state["parent"])
    step = state["step"] - int(state["phase"] == codes.WAITING and request["kind"] != codes.SIDE)
    rows.small[0, row] = step - state["first_step"]
    rows.small[1, row] = max(state["turn"], 0)
    rows.small[2, row] = step - state["oldest_step"]
    write_blocks(rows.small, row, state)
    rows.reals[0, row] = start_s
    put(rows.reals, _QUEUE, row, start_s - request["asked_s"])
    rows.reals[2, row] = duration_s
    rows.reals[3, row] = cost
    rows.reals[5, row] = np.nan if request["remaining"] == codes.NONE else request["remaining"]
    logged_summary = request["kind"] == codes.MESSAGE and request["stop"] == codes.SUMMARISED
    rows.codes[0, row] = codes.COMPACTION if logged_summary else request["kind"]
    rows.codes[1, row] = request["stop"]
    rows.codes[2, row] = request["miss"]
    rows.codes[3, row] = state["edited"]
    rows.codes[4, row] = request["model"]
    return row


@helper
def add_fees(rows: Rows, state: Record, row: int) -> None:
    """Add the fees of tool calls, which are known only once the response has been appended."""
    fee = state["pending"]["fee_usd"]
    state["total"]["cost_usd"] += fee
    state["total"]["fee_usd"] += fee
    if row != codes.NONE:
        rows.reals[3, row] += fee
        rows.reals[4, row] = fee
