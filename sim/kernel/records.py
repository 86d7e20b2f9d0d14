"""The layout of everything that the kernel reads and writes. Sizes are in tokens."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from sim.kernel.codes import MAX_EXPOSURES

Record = Any  # one element of a structured array
Array = np.ndarray[Any, Any]


def layout(
    ints: str = "", reals: str = "", flags: str = "", indexes: str = "", **nested: Any
) -> np.dtype[Any]:
    """A structured dtype from space-separated field names.

    `indexes` are unsigned, which spares the check for a negative index on the hottest paths.
    """
    fields = [
        *((name, np.int64) for name in ints.split()),
        *((name, np.float64) for name in reals.split()),
        *nested.items(),
        *((name, np.uint32) for name in indexes.split()),
        *((name, np.bool_) for name in flags.split()),
    ]
    return np.dtype(fields, align=True)


def record(dtype: np.dtype[Any], **fields: Any) -> Array:
    """An array of one element, with any other field zero."""
    array = np.zeros(1, dtype)
    for name, value in fields.items():
        array[name] = value
    return array


def stack(dtype: np.dtype[Any], arrays: Iterable[Array]) -> Array:
    """Like `np.concatenate`, which is slow for records and drops their padding."""
    return np.concatenate([np.zeros(0, np.uint8), *(a.view(np.uint8) for a in arrays)]).view(dtype)


# The script: what happens, whatever the strategy.

SPAN = layout(
    "id first_step end_step call_count setup prefix static_prefix first_side_call end_side_call"
    " inherited_steps inherited_call inherited_result"  # the history that a resumed session has
)
STEP = layout(
    "user retrieved images pages thinking text first_call end_call",
    "wait_s",
    "starts_turn prefix_warm cache_lost",
)
CALL = layout("tool input result images pages child", "fee_usd")
LOGGED = layout(
    "model lifetime output unlogged_output plain long_written cached_floor"
    " compact_at compacted_to summary"  # a logged compaction
    " read_ceiling read_floor read_offset cause",  # how the logged read departed from the rules
    "kept_share loss_rate fee_usd",
    "summarising omits_summary summary_reads_cache writes_twice near_compaction refetches"
    " owes_rework revived",
)
SIDE_CALL = layout(
    "before_step model input cache_read cache_write_5m cache_write_1h output", "fee_usd"
)

# The rules: a strategy on a model.

PRICE = layout(reals="input cache_read cache_write_5m cache_write_1h output")  # USD a token
MODEL = layout(
    "window max_input long_above min_cacheable cache_step lookback_blocks lookback_calls"
    " max_images max_bytes cache_id pool",
    "short_s long_s first_token_s prefill_s output_s",  # the last two are for one token
    "automatic_cache charges_writes binds_thinking soft_overflow context_aware limits_reads",
    price=PRICE,
    long_price=PRICE,
)
EDIT = layout(
    "kind when trigger target keep keep_turns at_least summary reattach model",
    "model_scale",
    "counts_uses sliding keep_first client reads_cache",
)
TOOL = layout(flags="clearable clears_input deferred")
SETUP = layout(
    "model prefix max_tokens thinking_turns prefix_lifetime history_lifetime result_cap"
    " first_edit first_compact end_edit flat_redo rework_factor first_tool tool_count"
    " image_tokens page_tokens image_bytes task_budget wrap_up_below"
    " deferred_tokens search_query search_result",
    "unlogged_share ping_every_s ping_share ping_limit_s",
    "thinks interleaves keeps_retrieved clears pings_after_end custom logged replaces_compactions",
    exposure=(np.int64, MAX_EXPOSURES),
)

# One session's working memory.

UNIT = layout(
    "kind step turn text extra media images thinking verbatim positions"
    " first_use end_use previous_thought sendings_before",
    flags="first_message",
)
USE = layout(
    "unit tool call result media images verbatim_call verbatim_result hidden", flags="cleared"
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
    " found read read_thinking write_5m write_1h prefix_end history_end miss",  # the quote
    "asked_s fee_usd",
    "estimated wraps_up bypasses_cache",
    "model",
)
SUMMARY_ORDER = layout(
    "output size keep model", "model_scale", "open server reads_cache estimated free"
)
STATE = layout(
    "id setup phase outcome first_step end_step turn next_edit edited"
    " prefix static_prefix passages history positions images verbatim unedited spent"
    " sendings scripted_output owed_tokens owed_steps"
    " next_side_call end_side_call postponed postponed_at"
    " definitions summary user retrieved thinking text call result image"  # the history by kind
    " first oldest_step last_thought uses_held uses_cleared hidden"
    " clearable_base clearable_head clearable_end freeable first_loaded"
    " prefix_lifetime history_lifetime entries_base entries_end left broken_by"
    " calls calls_before_step last_row ticket retries",
    "arrival_s clock_s due_s ended_s last_start_s left_expires_s cold_s ping_until_s",
    "has_call opens_turn off_the_log leaves_no_entry shares_prefix held watched unrecorded",
    "step model end uses_end next_call prefix_entry",
    pending=PENDING,
    order=SUMMARY_ORDER,
    total=TOTALS,
)
PLACE = layout("first_unit first_use first_entry first_loaded prefix_entry", flags="shares_prefix")
ACTION = layout("kind index tokens keep")

# The table of calls, one array of columns for each type.

ROW_COUNTS = (
    "session",
    "context_tokens",
    "input_tokens",
    "cache_read_tokens",
    "cache_write_5m_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
    "thinking_tokens",
)
ROW_SMALL = ("step", "turn", "oldest_age_steps", *(f"prompt_{kind}_tokens" for kind in BLOCK_KINDS))
ROW_REALS = ("start_s", "queue_s", "duration_s", "cost_usd", "fee_usd", "remaining_tokens")
ROW_CODES = ("kind", "stop_reason", "cache_miss", "edit", "billed_model")


class Rows(NamedTuple):
    """Calls are written from `cursor` on, as far as the arrays reach."""

    cursor: Array
    counts: Array
    small: Array
    reals: Array
    codes: Array


class Memory(NamedTuple):
    """Histories and caches. A session's state points at its own stretch of each array."""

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

BUCKET = layout(reals="per_s capacity level demand")
POOL = layout(reals="updated_s", flags="limited", requests=BUCKET, input=BUCKET, output=BUCKET)
TICKET = layout("number slot", "time_s")
MINUTE = layout(reals="requests input output steps wait_s")
DESK = layout(
    "queued issued max_retries calls oversized rejections expired_waiting",
    "measure_from_s measure_to_s wait_s",
    "retries",
)
WAIT_BINS = 4096
WAIT_BINS_PER_E = 160.0  # each bin of waits is 0.6% wider than the last
SHORTEST_WAIT_S = 1e-3


class Traffic(NamedTuple):
    """The calls that are due, in a heap; the limits that admit them; and what was measured."""

    desk: Array
    heap: Array
    pools: Array
    minutes: Array
    waits: Array
