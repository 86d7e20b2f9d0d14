"""The kernel's enumerations, and the words that the tables show for them."""

from typing import cast

import numpy as np


def constant(value: int) -> int:
    """Return a numpy integer. numba compiles a helper again for each plain `int` constant."""
    return cast(int, np.int64(value))


def _codes(count: int) -> list[int]:
    return [constant(code) for code in range(count)]


def _code(names: list[str], name: str) -> int:
    names.append(name)
    return constant(len(names) - 1)


NONE, ZERO, ONCE = constant(-1), constant(0), constant(1)
UNLIMITED = 2**60

USER, RESPONSE, SUMMARY, DEFINITIONS, GONE = _codes(5)

CALL_KINDS = ("message", "compaction", "tool_search", "keep_alive", "rework", "side_call")
MESSAGE, COMPACTION, SEARCH, PING, REWORK, SIDE = _codes(len(CALL_KINDS))

STOP_REASONS = ("end_turn", "tool_use", "max_tokens", "compaction", "model_context_window_exceeded")
END_TURN, TOOL_USE, MAX_TOKENS, SUMMARISED, WINDOW_FULL = _codes(len(STOP_REASONS))

OUTCOMES: list[str] = []  # how a session ended
COMPLETED = _code(OUTCOMES, "completed")
PROMPT_TOO_LONG = _code(OUTCOMES, "prompt_too_long")
MAX_TOKENS_REJECTED = _code(OUTCOMES, "max_tokens_rejected")
WINDOW_EXCEEDED = _code(OUTCOMES, "model_context_window_exceeded")
TOO_MANY_IMAGES = _code(OUTCOMES, "too_many_images")
REQUEST_TOO_LARGE = _code(OUTCOMES, "request_too_large")
WRAPPED_UP = _code(OUTCOMES, "wrapped_up")
RATE_LIMITED = _code(OUTCOMES, "rate_limited")
AGENT_FAILED = _code(OUTCOMES, "agent_failed")
THRASHING = _code(OUTCOMES, "thrashing")
ANSWERED = COMPLETED, WRAPPED_UP  # a sub-agent that ends in any other way has failed

CAUSES: list[str] = []  # why a request missed the cache; the first six also name edits
CLEAR_THINKING = _code(CAUSES, "clear_thinking")
CLEAR_TOOL_USES = _code(CAUSES, "clear_tool_uses")
FIFO = _code(CAUSES, "fifo")
COMPACT = _code(CAUSES, "compact")
CUSTOM = _code(CAUSES, "custom")
SHRINK = _code(CAUSES, "shrink")
EXPIRED = _code(CAUSES, "expired")
LOOKBACK = _code(CAUSES, "lookback")
MODEL_SWITCH = _code(CAUSES, "model_switch")
TOOLS_CHANGED = _code(CAUSES, "tools_changed")
SUMMARISER = _code(CAUSES, "summariser")
UNEXPLAINED = _code(CAUSES, "unexplained")
PREFIX_CHANGED = _code(CAUSES, "prefix_changed")

GATES = ("always", "new_turn", "cache_cold", "idle")
ALWAYS, NEW_TURN, CACHE_COLD, IDLE = _codes(len(GATES))

PREFIX_CHANGES = ("never", "session", "turn", "call")
NEVER, EACH_SESSION, EACH_TURN, EACH_CALL = _codes(len(PREFIX_CHANGES))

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
