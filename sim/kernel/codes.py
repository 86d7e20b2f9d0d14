"""The kernel's enumerations, and the words that the tables show for them."""

from typing import cast

import numpy as np


def constant(value: int) -> int:
    """Return a numpy integer. numba compiles a helper again for each plain `int` constant."""
    return cast(int, np.int64(value))


def _codes(count: int) -> list[int]:
    return [constant(code) for code in range(count)]


NONE, ZERO, ONCE = constant(-1), constant(0), constant(1)
UNLIMITED = 2**60

USER, RESPONSE, SUMMARY, DEFINITIONS, GONE = _codes(5)

CALL_KINDS = ("message", "compaction", "tool_search", "keep_alive", "rework", "side_call")
MESSAGE, COMPACTION, SEARCH, PING, REWORK, SIDE = _codes(len(CALL_KINDS))

STOP_REASONS = ("end_turn", "tool_use", "max_tokens", "compaction", "model_context_window_exceeded")
END_TURN, TOOL_USE, MAX_TOKENS, SUMMARISED, WINDOW_FULL = _codes(len(STOP_REASONS))

OUTCOMES = (
    "completed",
    "prompt_too_long",
    "max_tokens_rejected",
    "model_context_window_exceeded",
    "too_many_images",
    "request_too_large",
    "wrapped_up",
    "rate_limited",
    "agent_failed",
    "thrashing",
)
(
    COMPLETED,
    PROMPT_TOO_LONG,
    MAX_TOKENS_REJECTED,
    WINDOW_EXCEEDED,
    TOO_MANY_IMAGES,
    REQUEST_TOO_LARGE,
    WRAPPED_UP,
    RATE_LIMITED,
    AGENT_FAILED,
    THRASHING,
) = _codes(len(OUTCOMES))

# Why a request missed the cache. The first six are also the edits that can change the history.
CAUSES = (
    "clear_thinking",
    "clear_tool_uses",
    "fifo",
    "compact",
    "custom",
    "shrink",
    "expired",
    "lookback",
    "model_switch",
    "tools_changed",
    "summariser",
    "unexplained",
)
(
    CLEAR_THINKING,
    CLEAR_TOOL_USES,
    FIFO,
    COMPACT,
    CUSTOM,
    SHRINK,
    EXPIRED,
    LOOKBACK,
    MODEL_SWITCH,
    TOOLS_CHANGED,
    SUMMARISER,
    UNEXPLAINED,
) = _codes(len(CAUSES))

GATES = ("always", "new_turn", "cache_cold")
ALWAYS, NEW_TURN, CACHE_COLD = _codes(len(GATES))

LIFETIMES = ("off", "5m", "1h")
OFF, SHORT, LONG, AS_LOGGED = _codes(len(LIFETIMES) + 1)

# The phases of a step. A Python strategy is called in the phase ASKING.
WAITING, TRIMMING, ASKING, COMPACTING, CALLING, FINISHED = _codes(6)

# What a Python strategy may do to a block.
DROP_UNIT, DROP_THINKING, SHRINK_TEXT, SHRINK_CALL, SHRINK_RESULT, SUMMARISE = _codes(6)

PLACEHOLDER_TOKENS = 10
SUMMARY_INSTRUCTION_TOKENS = 100
TEXT_BYTES_PER_TOKEN = 4
MAX_EXPOSURES = 6
