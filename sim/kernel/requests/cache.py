"""The prompt cache: what a request reads and writes, and the entries that it leaves."""

from sim.kernel import codes
from sim.kernel.history.logged import follows_log, logged_read
from sim.kernel.jit import helper
from sim.kernel.records import Array, Inputs, Memory, Record


@helper
def lifetime_s(model: Record, lifetime: int) -> float:
    return model["long_s"] if lifetime == codes.LONG else model["short_s"]


@helper
def find_entry(entries: Array, state: Record, model: Record, now: float) -> int:
    """Return the longest unexpired entry within the cache's lookback, or NONE."""
    for index in range(state["entries_end"] - 1, state["entries_base"] - 1, -1):
        entry = entries[index]
        if entry["end"] > state["pending"]["end"]:
            continue
        if state["pending"]["positions"] - entry["positions"] > model["lookback_blocks"]:
            break
        if state["requests"] - entry["call"] > model["lookback_calls"]:
            break
        if model["automatic_cache"]:  # here each request renews every entry
            return index if now <= state["left_expires_s"] else codes.NONE
        if now <= entry["expires_s"]:
            return index
    return codes.NONE


@helper
def change_prefix(state: Record) -> None:
    """Every cache entry starts with the prefix, so none of them can be read any more."""
    state["entries_end"], state["prefix_is_new"] = state["entries_base"], True
    state["broken_by"] = codes.PREFIX_CHANGED


@helper
def is_alive(prefix: Record, state: Record, now: float) -> bool:
    return now <= prefix["expires_s"] and (
        prefix["readable_s"] <= now or not state["shares_prefix"]
    )


@helper
def warm_prefix(
    memory: Memory, state: Record, setup: Record, step: Record, model: Record, now: float
) -> int:
    """Return how much of the prefix is cached: all, the part that tenants share, or none."""
    if state["prefix_is_new"]:
        return 0
    if is_alive(memory.prefixes[state["prefix_entry"]], state, now):
        return codes.UNLIMITED
    if state["shares_prefix"]:
        is_warm = is_alive(memory.prefixes[state["common_entry"]], state, now)
    else:
        in_pause = state["phase"] == codes.WAITING or state["pending"]["kind"] == codes.PING
        is_warm = step["prefix_warm"] and not in_pause and setup["prefix_changes"] == codes.NEVER
    return (
        setup["common_prefix"]
        if is_warm and setup["common_prefix"] >= model["min_cacheable"]
        else 0
    )


@helper
def cause_of_miss(state: Record, departure: int, now: float) -> int:
    if state["pending"]["bypasses_cache"]:
        return codes.SUMMARISER
    if now > state["left_expires_s"]:
        return codes.EXPIRED
    if state["broken_by"] != codes.NONE:
        return state["broken_by"]
    return codes.LOOKBACK if departure == codes.NONE else departure


@helper
def quote(inputs: Inputs, memory: Memory, state: Record, setup: Record, now: float) -> None:
    """Work out what the pending request would read from and write to the cache at `now`."""
    request = state["pending"]
    if request["kind"] == codes.SIDE:
        return
    model = inputs.models[request["model"]]
    position = min(state["step"], state["end_step"] - 1)
    step = inputs.steps[position]

    prefix_end = min(state["static_prefix"], request["cached"])
    if request["prefix_lifetime"] == codes.OFF or prefix_end < model["min_cacheable"]:
        prefix_end = 0
    history_end = request["cached"]
    if request["history_lifetime"] == codes.OFF or history_end < model["min_cacheable"]:
        history_end = 0
    end = max(prefix_end, history_end)

    warm = min(prefix_end, warm_prefix(memory, state, setup, step, model, now))
    read, departure = warm, codes.NONE
    may_read = history_end > 0 and not request["bypasses_cache"]
    request["found"] = find_entry(memory.entries, state, model, now) if may_read else codes.NONE
    request["read_thinking"] = 0
    # A step's chance loss of the cache applies only to its first request.
    opens_step = state["requests"] == state["requests_before_step"]
    if state["loses_cache"] and opens_step:
        request["found"], departure = codes.NONE, codes.UNEXPLAINED
    if request["found"] != codes.NONE:
        read = min(memory.entries[request["found"]]["tokens"], end)
        request["read_thinking"] = memory.entries[request["found"]]["thinking"]
    left = state["left"]
    if model["cache_step"] > 1:
        read -= read % model["cache_step"]
        left -= left % model["cache_step"]
    if (
        setup["logged"]
        and opens_step
        and not request["estimated"]
        and follows_log(state, inputs.logged[position])
    ):
        read = min(logged_read(memory, state, setup, inputs.logged[position], read, warm), end)
        departure = inputs.logged[position]["cause"]

    prefix_write = max(prefix_end - read, 0)
    history_write = end - read - prefix_write
    long = prefix_write if request["prefix_lifetime"] == codes.LONG else 0
    if request["history_lifetime"] == codes.LONG:
        long += history_write
    long = max(long, min(request["long_written"], end - read))
    request["read"] = read
    request["write_1h"] = long if model["charges_writes"] else 0
    request["write_5m"] = end - read - long if model["charges_writes"] else 0
    request["prefix_end"], request["history_end"] = prefix_end, history_end
    missed = read < left and (
        read < end or state["broken_by"] != codes.NONE or request["bypasses_cache"]
    )
    request["miss"] = cause_of_miss(state, departure, now) if missed else codes.NONE


@helper
def leave_history_entry(entries: Array, state: Record, model: Record, expires_s: float) -> None:
    request = state["pending"]
    if request["found"] != codes.NONE:
        state["entries_end"] = request["found"] + 1
        found = entries[request["found"]]
        found["expires_s"] = max(found["expires_s"], expires_s)
    elif not model["automatic_cache"] and request["miss"] == codes.EXPIRED:
        state["entries_end"] = state["entries_base"]
    if state["leaves_no_entry"] and request["kind"] in (codes.MESSAGE, codes.REWORK):
        state["broken_by"] = codes.COMPACT
        return
    top = state["entries_end"] - 1
    if top < state["entries_base"] or entries[top]["end"] != request["end"]:
        state["entries_end"] += 1
    entry = entries[state["entries_end"] - 1]
    entry["end"], entry["positions"] = request["end"], request["positions"]
    entry["tokens"], entry["thinking"] = request["history_end"], request["thinking_sent"]
    entry["call"], entry["expires_s"] = state["requests"], expires_s


@helper
def renew_prefix(prefix: Record, now: float, first_token_s: float, expires_s: float) -> None:
    if now > prefix["expires_s"] or first_token_s < prefix["readable_s"]:
        prefix["readable_s"] = first_token_s
    prefix["expires_s"] = max(prefix["expires_s"], expires_s)


@helper
def leave_entries(
    memory: Memory, state: Record, model: Record, now: float, first_token_s: float
) -> None:
    """Renew the entry that the pending request read, and write one at each cache breakpoint."""
    request = state["pending"]
    state["broken_by"], state["prefix_is_new"] = codes.NONE, False
    state["left"] = max(request["prefix_end"], request["history_end"])
    if request["prefix_end"] > 0:
        state["left_expires_s"] = expires_s = now + lifetime_s(model, request["prefix_lifetime"])
        renew_prefix(memory.prefixes[state["prefix_entry"]], now, first_token_s, expires_s)
        if state["common_entry"] != state["prefix_entry"]:
            renew_prefix(memory.prefixes[state["common_entry"]], now, first_token_s, expires_s)
    if request["history_end"] > 0:
        state["left_expires_s"] = now + lifetime_s(model, request["history_lifetime"])
        leave_history_entry(memory.entries, state, model, state["left_expires_s"])
