"""The prompt cache: what a call would read and write, and what it leaves behind."""

from sim.kernel.codes import (
    COMPACT,
    EXPIRED,
    LONG,
    LOOKBACK,
    MESSAGE,
    NONE,
    OFF,
    PING,
    REWORK,
    SIDE,
    SUMMARISER,
    UNEXPLAINED,
)
from sim.kernel.jit import helper
from sim.kernel.records import Array, Inputs, Memory, Record
from sim.kernel.replay import follows_log, logged_read


@helper
def lifetime_s(model: Record, lifetime: int) -> float:
    return model["long_s"] if lifetime == LONG else model["short_s"]


@helper
def find_entry(entries: Array, s: Record, model: Record, now: float) -> int:
    """The longest living history entry within reach, or NONE."""
    for index in range(s["entries_end"] - 1, s["entries_base"] - 1, -1):
        entry = entries[index]
        if s["pending"]["positions"] - entry["positions"] > model["lookback_blocks"]:
            break
        if s["calls"] - entry["call"] > model["lookback_calls"]:
            break
        if model["automatic_cache"]:  # every call renews all that it sends
            return index if now <= s["left_expires_s"] else NONE
        if now <= entry["expires_s"]:
            return index
    return NONE


@helper
def prefix_is_alive(prefix: Record, s: Record, step: Record, now: float) -> bool:
    if s["shares_prefix"]:
        return prefix["readable_s"] <= now <= prefix["expires_s"]
    return now <= prefix["expires_s"] or (step["prefix_warm"] and s["pending"]["kind"] != PING)


@helper
def cause_of_miss(s: Record, departure: int, now: float) -> int:
    if s["pending"]["bypasses_cache"]:
        return SUMMARISER
    if now > s["left_expires_s"]:
        return EXPIRED
    if s["broken_by"] != NONE:
        return s["broken_by"]
    return LOOKBACK if departure == NONE else departure


@helper
def quote(w: Inputs, m: Memory, s: Record, setup: Record, now: float) -> None:
    """Split the pending call's prompt into read, written and plain, were it to start `now`."""
    call = s["pending"]
    if call["kind"] == SIDE:
        return
    model = w.models[call["model"]]
    position = min(s["step"], s["end_step"] - 1)
    step = w.steps[position]

    prefix_end = min(s["static_prefix"], call["cached"])
    if call["prefix_lifetime"] == OFF or prefix_end < model["min_cacheable"]:
        prefix_end = 0
    history_end = call["cached"]
    if call["history_lifetime"] == OFF or history_end < model["min_cacheable"]:
        history_end = 0
    end = max(prefix_end, history_end)

    warm = prefix_end if prefix_is_alive(m.prefixes[s["prefix_entry"]], s, step, now) else 0
    read, departure = warm, NONE
    call["found"] = find_entry(m.entries, s, model, now) if history_end > 0 else NONE
    call["read_thinking"] = 0
    opens_step = s["calls"] == s["calls_before_step"]  # a step's bad luck falls on its first call
    if step["cache_lost"] and opens_step:
        call["found"], departure = NONE, UNEXPLAINED
    if call["found"] != NONE:
        read = min(m.entries[call["found"]]["tokens"], end)
        call["read_thinking"] = m.entries[call["found"]]["thinking"]
    left = s["left"]
    if model["cache_step"] > 1:
        read -= read % model["cache_step"]
        left -= left % model["cache_step"]
    if (
        setup["logged"]
        and opens_step
        and not call["estimated"]
        and follows_log(s, w.logged[position])
    ):
        read = min(logged_read(m, s, w.logged[position], read, warm), end)
        departure = w.logged[position]["cause"]

    prefix_write = max(prefix_end - read, 0)
    history_write = end - read - prefix_write
    long = prefix_write if call["prefix_lifetime"] == LONG else 0
    if call["history_lifetime"] == LONG:
        long += history_write
    long = max(long, min(call["long_written"], end - read))
    call["read"] = read
    call["write_1h"] = long if model["charges_writes"] else 0
    call["write_5m"] = end - read - long if model["charges_writes"] else 0
    call["prefix_end"], call["history_end"] = prefix_end, history_end
    missed = read < left and (read < end or s["broken_by"] != NONE or call["bypasses_cache"])
    call["miss"] = cause_of_miss(s, departure, now) if missed else NONE


@helper
def leave_history_entry(entries: Array, s: Record, model: Record, expires_s: float) -> None:
    call = s["pending"]
    if call["found"] != NONE:
        s["entries_end"] = call["found"] + 1
        found = entries[call["found"]]
        found["expires_s"] = max(found["expires_s"], expires_s)
    elif not model["automatic_cache"] and call["miss"] == EXPIRED:
        s["entries_end"] = s["entries_base"]
    if s["leaves_no_entry"] and call["kind"] in (MESSAGE, REWORK):
        s["broken_by"] = COMPACT
        return
    top = s["entries_end"] - 1
    if top < s["entries_base"] or entries[top]["end"] != call["end"]:
        s["entries_end"] += 1
    entry = entries[s["entries_end"] - 1]
    entry["end"], entry["positions"] = call["end"], call["positions"]
    entry["tokens"], entry["thinking"] = call["history_end"], call["thinking_sent"]
    entry["call"], entry["expires_s"] = s["calls"], expires_s


@helper
def leave_entries(m: Memory, s: Record, model: Record, now: float, first_token_s: float) -> None:
    """Renew the entry that the pending call read, and leave one at each breakpoint."""
    call = s["pending"]
    s["broken_by"] = NONE
    s["left"] = max(call["prefix_end"], call["history_end"])
    if call["prefix_end"] > 0:
        prefix = m.prefixes[s["prefix_entry"]]
        if now > prefix["expires_s"] or first_token_s < prefix["readable_s"]:
            prefix["readable_s"] = first_token_s
        s["left_expires_s"] = now + lifetime_s(model, call["prefix_lifetime"])
        prefix["expires_s"] = max(prefix["expires_s"], s["left_expires_s"])
    if call["history_end"] > 0:
        s["left_expires_s"] = now + lifetime_s(model, call["history_lifetime"])
        leave_history_entry(m.entries, s, model, s["left_expires_s"])
