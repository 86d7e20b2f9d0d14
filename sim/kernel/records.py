"""The layout of the records that the kernel reads and writes. Sizes are in tokens."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sim.kernel.codes import MAX_EXPOSURES

Record = Any  # one element of a structured array
Array = np.ndarray[Any, Any]


def layout(
    ints: str = "",
    reals: str = "",
    flags: str = "",
    indexes: str = "",
    small: str = "",
    **nested: Any,
) -> np.dtype[Any]:
    """Build a structured dtype from space-separated field names.

    `indexes` are unsigned, so that numba need not check them for negative values. `small`
    integers take 32 bits, for records that there are many of.
    """
    fields = [
        *((name, np.int64) for name in ints.split()),
        *((name, np.float64) for name in reals.split()),
        *nested.items(),
        *((name, np.uint32) for name in indexes.split()),
        *((name, np.int32) for name in small.split()),
        *((name, np.bool_) for name in flags.split()),
    ]
    return np.dtype(fields, align=True)


def record(dtype: np.dtype[Any], **fields: Any) -> Array:
    """Return an array of one record with these fields. Any other field is zero."""
    array = np.zeros(1, dtype)
    for name, value in fields.items():
        array[name] = value
    return array


def stack(dtype: np.dtype[Any], arrays: Iterable[Array]) -> Array:
    """Join arrays of records. `np.concatenate` is slow for these, and drops their padding."""
    return np.concatenate([np.zeros(0, np.uint8), *(a.view(np.uint8) for a in arrays)]).view(dtype)


def copied(records: Array) -> Array:
    """Copy an array of records, in the same quick way as `stack`."""
    return stack(records.dtype, [records])


def taken(records: Array, places: Array) -> Array:
    """Return `records[places]`, which numpy would copy one field at a time."""
    return records.view(f"V{records.itemsize}").take(places).view(records.dtype)


# The script: what happens in a session, whatever the strategy. A span is one session's steps.

SPAN = layout(
    "id first_step end_step call_count setup prefix static_prefix first_side_call end_side_call"
    " parent inherited_steps inherited_call inherited_result"  # a resumed session's history
)
STEP = layout(
    "user retrieved thinking text",
    "wait_s",
    "starts_turn prefix_warm cache_lost changes_prefix",
    small="images pages first_call end_call",
)
CALL = layout("input result", "fee_usd duration_s", small="tool images pages child")
LOGGED = layout(
    "model lifetime output unlogged_output plain long_written cached_floor"
    " compact_at compacted_to summary"  # a logged compaction
    " read_ceiling read_floor read_offset cause",  # how the logged cache read differed
    "kept_share loss_rate fee_usd",
    "summarising omits_summary summary_reads_cache writes_twice near_compaction refetches"
    " owes_rework revived pinged",
)
SIDE_CALL = layout(
    "before_step model input cache_read cache_write_5m cache_write_1h output", "fee_usd", "is_ping"
)

# The rules: a strategy on a model. A setup holds the settings of one kind of session.

PRICE = layout(reals="input cache_read cache_write_5m cache_write_1h output")  # USD a token
MODEL = layout(
    "window max_input long_above min_cacheable cache_step lookback_blocks lookback_calls"
    " max_images max_bytes cache_id pool",
    "short_s long_s first_token_s prefill_s output_s",  # the last two are for one token
    "automatic_cache charges_writes binds_thinking soft_overflow context_aware",
    price=PRICE,
    long_price=PRICE,
)
TRIGGER = layout("tokens history messages uses")  # it fires once all of these are reached
# Whichever of these keeps the most applies.
KEEP = layout("tokens messages turns results uses", "share message_share")
# With no `calls`, there is no such summariser, and the session's own prompt is sent.
SUMMARISER = layout("prompt last result_cap calls", flags="writes_cache")
EDIT = layout(
    "kind when target target_messages keep_turns at_least stop_after summary reattach model"
    " alternatives",  # this many of the next records are other triggers of the same edit
    "model_scale",
    "sliding keep_first client reads_cache keeps_by_measure whole_turns dropped_only",
    trigger=TRIGGER,
    keep=KEEP,
    summariser=SUMMARISER,
)
TOOL = layout("result_cap", flags="clearable clears_input deferred")
SETUP = layout(
    "model prefix max_tokens thinking_turns prefix_lifetime history_lifetime least_cap preview"
    " first_edit first_compact end_compact end_edit placeholder flat_redo"
    " prefix_changes common_prefix tenants messages_for_calls messages_for_text messages_per_call"
    " rework_factor first_tool tool_count"
    " image_tokens page_tokens image_bytes task_budget wrap_up_below"
    " deferred_tokens search_query search_result",
    "unlogged_share ping_every_s ping_share ping_limit_s loss_at_turn loss_in_turn",
    "thinks interleaves keeps_retrieved clears pings_after_end custom logged replaces_compactions"
    " replaces_pings steady_prefix keeps_originals compacts_idle end_is_unknown"
    " counts_messages breaks_cache",
    exposure=(np.int64, MAX_EXPOSURES),
)

# A session's memory. A unit is a user message, a summary, or a response with its tool results.

UNIT = layout(
    "kind step turn text extra media images thinking verbatim positions messages"
    " first_use end_use previous_thought sendings_before",
    flags="first_message",
)
USE = layout(
    "unit tool call result media images verbatim_call verbatim_result hidden hidden_call",
    flags="cleared",
)
CLEARABLE = layout("use freeable_before")
ENTRY = layout("end tokens thinking positions call", "expires_s")
PREFIX_ENTRY = layout(reals="readable_s expires_s")

BLOCK_KINDS = (
    "prefix",
    "definitions",
    "summary",
    "user",
    "retrieved",
    "thinking",
    "text",
    "call",
    "result",
    "image",
)
TOTALS = layout(
    reals="requests scripted_steps extra_steps lost_results compactions queue_s"
    " input_tokens cache_read_tokens cache_write_5m_tokens cache_write_1h_tokens output_tokens"
    " cost_usd input_usd cache_read_usd cache_write_5m_usd cache_write_1h_usd output_usd fee_usd"
    " thinking_output_usd thinking_input_usd unlogged_usd"
    # From here on, a sub-agent's figures do not add to its parent's.
    " steps peak_context_tokens duration_s retained oldest_age",
    above=(np.float64, MAX_EXPOSURES),
)
PENDING = layout(
    "kind context instruction cached end positions thinking_sent"
    " prefix_lifetime history_lifetime long_written"
    " wanted max_tokens output unlogged thinking text inputs stop remaining"
    " found read read_thinking write_5m write_1h prefix_end history_end miss",  # set by `quote`
    "asked_s fee_usd",
    "estimated wraps_up bypasses_cache",
    "model",
)
SUMMARY_ORDER = layout(
    "output size tail model"  # the units from `tail` on are kept
    " unsent_tokens unsent_positions unsent_thinking"  # of those units, if the request omits them
    " prompt calls_left",  # for a summariser with its own prompt; `prompt` is 0 otherwise
    "model_scale",
    "open server reads_cache writes_cache estimated free",
)
PLACE = layout(
    "first_unit first_use first_entry first_loaded prefix_entry common_entry"
    " size next_free",  # its `ROOM`; and once it is free, the next free place of that size
    flags="shares_prefix",
)
# A size of place. `headroom` is the units in front of the first, and `free` a place, or NONE.
ROOM = layout("headroom units uses entries free")
ACTION = layout("kind index tokens keep")

# The table of requests. Columns of the same type share one array.

ROW_COUNTS = (
    "session",
    "context_tokens",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_5m_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "thinking_tokens",
    "parent",
)
ROW_SMALL = ("step", "turn", "oldest_age_steps", *(f"prompt_{kind}_tokens" for kind in BLOCK_KINDS))
ROW_REALS = ("start_s", "queue_s", "duration_s", "cost_usd", "fee_usd", "remaining_tokens")
ROW_CODES = ("kind", "stop_reason", "cache_miss", "edit", "billed_model")


class Rows(NamedTuple):
    """The table of requests. Rows are written from `cursor` on, until the arrays are full."""

    cursor: Array
    counts: Array
    small: Array
    reals: Array
    codes: Array


class Memory(NamedTuple):
    """The histories and caches of all sessions. Each session's state says which part is its own."""

    units: Array
    uses: Array
    clearable: Array
    entries: Array
    prefixes: Array
    loaded: Array


class Inputs(NamedTuple):
    """The script and the rules; the kernel never writes to them."""

    steps: Array
    calls: Array
    logged: Array
    side_calls: Array
    setups: Array
    models: Array
    edits: Array
    tools: Array


# Sessions that share rate limits.

QUOTA = layout(
    "reserved_tokens",
    "cache_read_weight cache_write_5m_weight cache_write_1h_weight output_weight",
    "reserves_input reserves_total reserves_larger reserves_reads refunds"
    " rejected_uses_requests rejected_uses_total",
)
BUCKET = layout(reals="per_s capacity level demand held")  # `held` is still to be refunded
POOL = layout(
    "queued", "updated_s", "limited", requests=BUCKET, input=BUCKET, output=BUCKET, total=BUCKET
)
TICKET = layout("number slot", "time_s")
MINUTE = layout(reals="requests input output total steps wait_s input_held total_held")
# With its fields in `MINUTE`'s order, numba would warn that one is a subtype of the other.
MOMENT = layout(reals="input output total requests")
SCHEDULER = layout(
    "queued issued arrived max_retries calls oversized rejections expired_waiting"
    " units_taken uses_taken entries_taken",  # the memory from these on has never been used
    "measure_from_s measure_to_s wait_s moments_from_s moments_per_s",
    "retries unordered",  # `unordered`: no limit or reservation depends on the order of requests
)
WAIT_BINS = 4096
WAIT_BINS_PER_E = 160.0  # each bin of waits is 0.6% wider than the last
SHORTEST_WAIT_S = 1e-3


class Crowd(NamedTuple):
    """Sessions that run side by side. A session's slot is its index in the first three arrays."""

    states: Array
    spans: Array
    places: Array
    rooms: Array
    arrivals: Array  # tickets, in order of time


class Traffic(NamedTuple):
    """What a fleet shares: a heap of requests that are due, the rate limits, and measurements."""

    scheduler: Array
    heap: Array
    pools: Array
    minutes: Array
    moments: Array  # by pool, each bucket's use in short spans of time; kept only with no limits
    waits: Array
    quotas: Array  # for each model
    # For each pool, a heap of tickets. `number` is the tokens; `slot` is 1 for the input bucket.
    refunds: Array
