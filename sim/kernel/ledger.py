"""Pricing a call, and entering it in the session's totals and in the table of calls."""

import numpy as np

from sim.kernel.codes import (
    COMPACTION,
    LONG,
    MAX_EXPOSURES,
    MESSAGE,
    NONE,
    PING,
    SIDE,
    SUMMARISED,
    constant,
)
from sim.kernel.jit import helper
from sim.kernel.records import BLOCK_KINDS, ROW_SMALL, Array, Record, Rows

_FIRST_BLOCK_COLUMN = constant(len(ROW_SMALL) - len(BLOCK_KINDS))
_WRITE_1H, _QUEUE = constant(5), constant(1)
_END_BLOCK_COLUMN = len(ROW_SMALL)


@helper
def plain_tokens(call: Record) -> int:
    return call["context"] - call["read"] - call["write_5m"] - call["write_1h"]


@helper
def thinking_input_usd(call: Record, price: Record) -> float:
    """The part of the input bill that pays for earlier thinking."""
    unread = price["input"]
    if call["history_end"] > 0 and call["write_5m"] + call["write_1h"] > 0:
        long = call["history_lifetime"] == LONG
        unread = price["cache_write_1h"] if long else price["cache_write_5m"]
    read = min(call["read_thinking"], call["thinking_sent"], call["read"])
    return read * price["cache_read"] + (call["thinking_sent"] - read) * unread


@helper
def bill(s: Record, model: Record) -> float:
    """Add the pending call to the totals, and return its cost."""
    call, total = s["pending"], s["total"]
    price = model["long_price"] if call["context"] > model["long_above"] else model["price"]
    plain = plain_tokens(call)
    plain_usd = plain * price["input"]
    read_usd = call["read"] * price["cache_read"]
    short_usd = call["write_5m"] * price["cache_write_5m"]
    long_usd = call["write_1h"] * price["cache_write_1h"]
    output = call["output"] - call["unlogged"]
    output_usd = output * price["output"]
    cost = plain_usd + read_usd + short_usd + long_usd + output_usd
    if call["estimated"]:
        total["unlogged_usd"] += cost
        return cost

    total["requests"] += 1
    total["peak_context_tokens"] = max(total["peak_context_tokens"], call["context"])
    total["input_tokens"] += plain
    total["cache_read_tokens"] += call["read"]
    total["cache_write_5m_tokens"] += call["write_5m"]
    total["cache_write_1h_tokens"] += call["write_1h"]
    total["output_tokens"] += output
    total["unlogged_usd"] += call["unlogged"] * price["output"]
    total["cost_usd"] += cost
    total["input_usd"] += plain_usd
    total["cache_read_usd"] += read_usd
    total["cache_write_5m_usd"] += short_usd
    total["cache_write_1h_usd"] += long_usd
    total["output_usd"] += output_usd
    total["thinking_output_usd"] += call["thinking"] * price["output"]
    if call["thinking_sent"] > 0:
        total["thinking_input_usd"] += thinking_input_usd(call, price)
    return cost


@helper
def note_what_was_seen(s: Record, setup: Record) -> None:
    """Retention and exposure, counted once a step."""
    total = s["total"]
    total["steps"] += 1
    total["scripted_steps"] += 1
    whole = s["verbatim"] >= s["unedited"]
    total["retained"] += 1.0 if whole else s["verbatim"] / s["unedited"]
    total["oldest_age"] += s["step"] - s["oldest_step"]
    for index in range(MAX_EXPOSURES):
        if s["pending"]["context"] <= setup["exposure"][index]:
            break
        total["above"][index] += 1


@helper
def put(columns: Array, column: int, row: int, value: float) -> None:
    """For columns that many runs leave at zero: memory that is never touched costs no time."""
    if value != 0:
        columns[column, row] = value


@helper
def write_blocks(small: Array, row: int, s: Record) -> None:
    """The prompt by kind of block, in the order of BLOCK_KINDS."""
    first = _FIRST_BLOCK_COLUMN
    if s["pending"]["kind"] == PING:
        for column in range(first, _END_BLOCK_COLUMN):
            small[column, row] = small[column, s["last_row"]]
        small[first + 4, row] -= s["passages"]
        return
    if s["pending"]["kind"] == SIDE:
        small[first + 3, row] = s["pending"]["context"]
        return
    s["last_row"] = row
    instruction = s["pending"]["instruction"]
    small[first, row] = s["prefix"]
    put(small, first + 1, row, s["definitions"])
    small[first + 2, row] = s["summary"]
    small[first + 3, row] = s["user"] + instruction
    put(small, first + 4, row, s["retrieved"] + s["passages"])
    small[first + 5, row] = s["thinking"]
    small[first + 6, row] = s["text"]
    small[first + 7, row] = s["call"]
    small[first + 8, row] = s["result"]
    put(small, first + 9, row, s["image"])


@helper
def write_row(rows: Rows, s: Record, start_s: float, duration_s: float, cost: float) -> int:
    """Return the row written, or NONE where the table keeps no more."""
    row = rows.cursor[0]
    if row >= rows.counts.shape[1] or s["unrecorded"]:
        return NONE
    rows.cursor[0] += 1
    call = s["pending"]
    rows.counts[0, row] = s["id"]
    rows.counts[1, row] = call["context"]
    rows.counts[2, row] = plain_tokens(call)
    rows.counts[3, row] = call["read"]
    rows.counts[4, row] = call["write_5m"]
    put(rows.counts, _WRITE_1H, row, call["write_1h"])
    rows.counts[6, row] = call["output"] - call["unlogged"]
    rows.counts[7, row] = call["thinking"]
    step = s["step"] - int(call["kind"] == PING)
    rows.small[0, row] = step - s["first_step"]
    rows.small[1, row] = max(s["turn"], 0)
    rows.small[2, row] = step - s["oldest_step"]
    write_blocks(rows.small, row, s)
    rows.reals[0, row] = start_s
    put(rows.reals, _QUEUE, row, start_s - call["asked_s"])
    rows.reals[2, row] = duration_s
    rows.reals[3, row] = cost
    rows.reals[5, row] = np.nan if call["remaining"] == NONE else call["remaining"]
    logged_summary = call["kind"] == MESSAGE and call["stop"] == SUMMARISED
    rows.codes[0, row] = COMPACTION if logged_summary else call["kind"]
    rows.codes[1, row] = call["stop"]
    rows.codes[2, row] = call["miss"]
    rows.codes[3, row] = s["edited"]
    rows.codes[4, row] = call["model"]
    return row


@helper
def add_fees(rows: Rows, s: Record, row: int) -> None:
    """Tool fees are known only once the response shows which calls it made."""
    fee = s["pending"]["fee_usd"]
    s["total"]["cost_usd"] += fee
    s["total"]["fee_usd"] += fee
    if row != NONE:
        rows.reals[3, row] += fee
        rows.reals[4, row] = fee
