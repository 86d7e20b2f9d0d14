"""Treating a client's logged compactions as a rule that other strategies can delay or replace.

A log shows a compaction at one step. Under another strategy, it happens there only if the prompt
has grown as large; otherwise it waits until it has. The requests in which the agent fetched again
what it lost are left out wherever the compaction does not happen as logged.
"""

import numpy as np

from sim.base.arrays import Array
from sim.logs.reconstruct.growth import Requests, before
from sim.workload.logged import NONE, UNLIMITED

SUMMARY_TOKENS = 4000  # of a real client's summary; the rest of what follows is re-attached
_LEAST_LOOKAHEAD, _LOOKAHEAD_PER_STEP = 20, 3
_LONGEST_TOOL_S = 120


def describe(logged: Array, requests: Requests) -> None:
    """Fill in where each compaction fired, and what it left."""
    compacted, summarising = requests.compacted, requests["summarising"]
    history, is_logged = requests.prompt - requests.prefix, before(summarising)
    logged["compacted_to"] = np.where(compacted, history, NONE)
    logged["summary"] = np.where(
        is_logged, before(requests["output_tokens"]), np.minimum(history, SUMMARY_TOKENS)
    ).clip(1)
    logged["omits_summary"] = compacted & ~is_logged
    logged["near_compaction"] = compacted | requests.follows_compaction
    # After a compaction on the server, the second request writes the history again.
    reads_no_history = requests["cache_read_tokens"] <= requests.prefix
    logged["writes_twice"] = np.roll(requests.follows_compaction & reads_no_history, -1)
    # The trigger lies somewhere within the step that crossed it.
    opens = logged["omits_summary"] | (summarising & np.roll(compacted, -1) & ~requests.is_first)
    logged["compact_at"] = np.where(opens, before(requests.prompt) + requests.growth // 2, NONE)


def mark_refetching(logged: Array, requests: Requests, steps: Array, fetched: Array) -> None:
    """Pick the logged requests that stand for each compaction's extra steps.

    By the rework rule, the compaction at each request costs `steps` extra steps, which add
    `fetched` tokens. We pick as many ordinary tool steps, soon after it and nearest in size.
    """
    ends_stretch = np.roll(requests.is_first | requests.compacted | requests["summarising"], -1)
    is_plain = ~requests["new_turn"] & ~requests["summarising"] & (requests.change >= 0)
    follows_tools = before(requests["tool_calls"]) > 0
    is_warm = (logged["read_ceiling"] == UNLIMITED) | logged["near_compaction"]
    is_quick = np.roll(requests["time_s"], -1) - requests["time_s"] < _LONGEST_TOOL_S
    can_go = is_plain & np.roll(is_plain & follows_tools, -1) & follows_tools
    can_go &= is_warm & is_quick & ~ends_stretch
    added, lasts = np.roll(requests.growth, -1), np.flatnonzero(ends_stretch)
    for row in np.flatnonzero(requests.compacted & (steps > 0)):
        lookahead = max(_LEAST_LOOKAHEAD, _LOOKAHEAD_PER_STEP * steps[row])
        soon = np.arange(row + 1, min(row + 1 + lookahead, lasts[np.searchsorted(lasts, row)]))
        soon = soon[can_go[soon]]
        misfit = np.abs(added[soon] - fetched[row] / steps[row])
        logged["refetches"][soon[np.argsort(misfit, kind="stable")[: steps[row]]]] = True
