"""The state of one session as it runs. Sizes are in tokens, and times in seconds."""

from typing import Any

import numpy as np

from sim.kernel.records import PENDING, SUMMARY_ORDER, TOTALS, layout

_FIELDS: dict[str, Any] = {
    # Which session it is, and how far it has got.
    "id": int,  # the session's number
    "parent": int,  # for a sub-agent, 1 more than the number of the session that started it
    "setup": int,  # its place in `Inputs.setups`
    "model": np.uint32,  # the place in `Inputs.models` of the model that it runs on now
    "phase": int,  # where it stands within the current step
    "outcome": int,  # how it ended
    "step": np.uint32,  # the current step's place in `Inputs.steps`
    "first_step": int,  # its script is `steps[first_step:end_step]`
    "end_step": int,
    "next_call": np.uint32,  # the place in `Inputs.calls` of its next tool call
    "turn": int,  # the current turn, from 0
    "opens_turn": bool,  # the next request is the first of a turn
    "next_edit": int,  # the next compaction to test in this step
    "edited": int,  # the last edit that changed the history since the last request
    # The size of the prompt.
    "prefix": int,  # all that no edit can remove
    "static_prefix": int,  # the part of that before the first cache breakpoint
    "history": int,
    "passages": int,  # retrieved for this turn only; they follow the last breakpoint
    "positions": int,  # blocks in the history, as the cache's lookback counts them
    "messages": int,  # messages in the history, as the client counts them
    "images": int,  # the number of images and pages in the history
    "verbatim": int,  # of the history, what is still there word for word
    "unedited": int,  # what the history would be with no edits
    "spent": int,  # output and tool results so far, which a task budget counts
    # The history's tokens, by kind of block.
    **dict.fromkeys(("definitions", "summary", "user", "retrieved", "thinking"), int),
    **dict.fromkeys(("text", "call", "result", "image"), int),
    # Where the history is in `Memory`.
    "first": int,  # its messages are `units[first:end]`
    "end": np.uint32,
    "uses_end": np.uint32,  # the next free place in `uses`
    "oldest_step": int,  # the step of the oldest message that no edit has dropped
    "last_thought": int,  # the newest unit that holds thinking
    "first_loaded": int,  # where its record of loaded tools starts in `loaded`
    # Clearing tool uses.
    "uses_held": int,  # tool uses in the history
    "uses_cleared": int,  # those of them that are cleared
    "hidden": int,  # the tokens that clearing has taken out of them
    "clearable_base": int,  # where its queue of uses that could be cleared starts
    "clearable_head": int,  # those still to be cleared are `clearable[head:end]`
    "clearable_end": int,
    "freeable": int,  # a running total of what the queued uses would free
    # Rework.
    "sendings": int,  # scripted and extra steps so far; a result's age is measured in these
    "scripted_output": int,  # the output of the scripted steps so far
    "owed_tokens": int,  # still to be fetched again
    "owed_steps": int,  # in millionths
    # The cache.
    "prefix_lifetime": int,
    "history_lifetime": int,
    "prefix_entry": np.uint32,  # its place in `Memory.prefixes`
    "common_entry": np.uint32,  # the same, for the part of the prefix that all tenants share
    "shares_prefix": bool,  # other sessions use those entries too
    "loss_due": float,  # its client's chances of losing the cache, added up since the last loss
    "loses_cache": bool,  # that loss falls on the current step
    "entries_base": int,  # its history's entries are `entries[base:end]`, shortest first
    "entries_end": int,
    "left": int,  # what the last request left in the cache
    "left_expires_s": float,  # when that expires
    "cold_s": float,  # after this, `when: cache_cold` holds
    "broken_by": int,  # what has invalidated an entry since the last request
    "prefix_is_new": bool,  # it has changed since the last request, so no cache holds it
    "leaves_no_entry": bool,  # the server has just compacted
    # Time.
    "arrival_s": float,  # when it started
    "due_s": float,  # when its next step is due
    "clock_s": float,  # when its pending request is due
    "last_start_s": float,  # when its last request started
    "ended_s": float,  # when its last response ended
    "may_idle": bool,  # a `when: idle` compaction may still happen in this pause
    "ping_until_s": float,  # no ping is sent after this
    # Requests.
    "requests": int,  # made so far
    "requests_before_step": int,  # the same, when the current step began
    "has_request": bool,  # `pending` is drafted, and not yet made
    "pending": PENDING,
    "order": SUMMARY_ORDER,  # a compaction that has been decided on
    "total": TOTALS,
    "last_row": int,  # the row of its last request that was not a ping
    "unrecorded": bool,  # it writes no rows
    # Sessions that come from logs.
    "next_side_call": int,  # those still to be made are `side_calls[next:end]`
    "end_side_call": int,
    "off_the_log": bool,  # the latest logged compaction did not happen as logged
    "postponed": int,  # the step of a logged compaction that is waiting for a larger prompt
    "postponed_at": int,  # the size that it is waiting for
    # Sessions that run beside others.
    "ticket": int,  # the number of its latest ticket in the heap; any older one is cancelled
    "retries": int,  # 429s that the pending request has had
    "held": bool,  # it is waiting for sub-agents, or for tools that the user's code runs
    "agents_running": int,  # the sub-agents that it is waiting for
    "agents_ended_s": float,  # when the last response of the others ended
    "agents_left_s": float,  # when they made their last request, if that was later
    "agent_failed": bool,
    "caller": int,  # for a sub-agent, 1 more than the slot of the session that waits for it
    "watched": bool,  # a SimPy process is waiting for it to end
}


def _named(kind: type) -> str:
    return " ".join(name for name, each in _FIELDS.items() if each is kind)


_NESTED: dict[str, Any] = {
    name: kind for name, kind in _FIELDS.items() if isinstance(kind, np.dtype)
}
STATE = layout(_named(int), _named(float), _named(bool), _named(np.uint32), **_NESTED)
