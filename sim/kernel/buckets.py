"""A pool's rate limits as token buckets, and what a request takes from them under a quota's rules.

A request has a **need**, which the buckets must hold before it starts, and a **use**, which it has
taken once it ends. They differ where `max_tokens` is reserved.
"""

from sim.kernel.heap import pop
from sim.kernel.jit import helper
from sim.kernel.records import Array, Record
from sim.kernel.requests.billing import plain_tokens


@helper
def weighted_input(request: Record, quota: Record) -> float:
    return (
        plain_tokens(request)
        + request["read"] * quota["cache_read_weight"]
        + request["write_5m"] * quota["cache_write_5m_weight"]
        + request["write_1h"] * quota["cache_write_1h_weight"]
    )


@helper
def needs(request: Record, quota: Record) -> tuple[float, float]:
    """Return what the input bucket and the total bucket must hold for a request to start."""
    counted = weighted_input(request, quota)
    if not (quota["reserves_input"] or quota["reserves_total"]):
        return counted, counted
    prompt = float(request["context"]) if quota["reserves_reads"] else counted
    # A ping asks for no output.
    output = float(max(quota["reserved_tokens"], request["output"]) if request["wanted"] else 0)
    reserved = max(prompt, output) if quota["reserves_larger"] else prompt + output
    return (reserved, counted) if quota["reserves_input"] else (counted, reserved)


@helper
def uses(request: Record, quota: Record) -> tuple[float, float]:
    """Return what a request has taken from those two buckets once it ends."""
    counted = weighted_input(request, quota)
    total = counted + request["output"] * quota["output_weight"]
    if not quota["refunds"]:
        if quota["reserves_input"]:
            counted = needs(request, quota)[0]
        if quota["reserves_total"]:
            total = needs(request, quota)[1]
    return counted, total


@helper
def refill_s(bucket: Record, need: float) -> float:
    """Return the wait until a bucket holds `need`. A larger request only waits for a full one."""
    return max(min(need, bucket["capacity"]) - bucket["level"], 0.0) / bucket["per_s"]


@helper
def earliest_s(pool: Record, input_need: float, total_need: float) -> float:
    """Return when refilling alone would let a request start."""
    return pool["updated_s"] + max(
        refill_s(pool["requests"], 1.0),
        refill_s(pool["input"], input_need),
        refill_s(pool["output"], 0.0),
        refill_s(pool["total"], total_need),
    )


@helper
def top_up(bucket: Record, tokens: float) -> None:
    bucket["level"] = min(bucket["level"] + tokens, bucket["capacity"])


@helper
def refill(pool: Record, now: float) -> None:
    if pool["limited"]:
        elapsed_s, pool["updated_s"] = now - pool["updated_s"], now
        top_up(pool["requests"], elapsed_s * pool["requests"]["per_s"])
        top_up(pool["input"], elapsed_s * pool["input"]["per_s"])
        top_up(pool["output"], elapsed_s * pool["output"]["per_s"])
        top_up(pool["total"], elapsed_s * pool["total"]["per_s"])


@helper
def take(bucket: Record, amount: float) -> None:
    bucket["level"] -= amount
    bucket["demand"] += amount


@helper
def charge_rejected(pool: Record, quota: Record, now: float, total_need: float) -> None:
    """Take what a 429 costs. It can empty a bucket, but not overdraw it."""
    refill(pool, now)
    if quota["rejected_uses_requests"]:
        pool["requests"]["level"] -= min(max(pool["requests"]["level"], 0.0), 1.0)
    if quota["rejected_uses_total"]:
        pool["total"]["level"] -= min(max(pool["total"]["level"], 0.0), total_need)


@helper
def reserving_bucket(pool: Record, is_input: bool) -> Record:
    return pool["input"] if is_input else pool["total"]


@helper
def settle(pool: Record, refunds: Array, now: float, input_need: float, total_need: float) -> None:
    """Correct the reservations of the requests that have ended by `now`.

    The needs are those of the request that has been waiting meanwhile, or 0.
    """
    while pool["queued"] > 0 and refunds[0]["time_s"] <= now:
        tokens, is_input = float(refunds[0]["number"]), refunds[0]["slot"] > 0
        refill(pool, refunds[0]["time_s"])
        pop(pool, refunds)
        bucket = reserving_bucket(pool, is_input)
        if refill_s(bucket, input_need if is_input else total_need) > 0:
            # A refund that overflows the bucket is allowance that the queue will never get.
            bucket["demand"] += max(bucket["level"] + tokens - bucket["capacity"], 0.0)
        top_up(bucket, tokens)
        bucket["held"] -= max(tokens, 0.0)
