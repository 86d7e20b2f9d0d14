"""How much of a logged session's first prompt is its prefix, which no strategy can remove.

Usually all of it is. But a session that was resumed, or cut off from its start, opens with a
history that it inherited. Its prefix is then taken to be that of the sessions that start afresh.
"""

import numpy as np
import pandas as pd

from sim.base.arrays import Array, run_starts

USUAL_PREFIX_TOKENS = 33_000  # the median first prompt of public Claude Code sessions
_UNUSUAL_TIMES, _UNUSUAL_EXTRA_TOKENS = 2, 20_000  # how far above the lower quartile
_WARM_TIMES, _WARM_SHARE = 1.5, 0.8  # a smaller excess counts if the cache already held it
_ALIKE, _LEAST_ALIKE, _LEAST_ALIKE_SHARE = 0.02, 3, 0.25


def _is_common(sizes: Array) -> Array:
    """Find sizes that many sessions start with. These are a large prefix, and not a history."""
    ordered = np.sort(sizes)
    low, high = (np.searchsorted(ordered, sizes * (1 + sign * _ALIKE)) for sign in (-1, 1))
    return high - low >= max(_LEAST_ALIKE, _LEAST_ALIKE_SHARE * len(sizes))


def _inherits(prompt: Array, read: Array, mid_turn: Array) -> Array:
    """Of the first requests of one client's sessions, find those that continue a conversation."""
    small = np.quantile(prompt[~mid_turn], 0.25) if not mid_turn.all() else USUAL_PREFIX_TOKENS
    is_large = prompt > max(_UNUSUAL_TIMES * small, small + _UNUSUAL_EXTRA_TOKENS)
    is_warm = (prompt > _WARM_TIMES * small) & (read > _WARM_SHARE * prompt)
    found = is_large | is_warm | (mid_turn & (prompt > small))
    # Where a request read only a little from the cache, the rest is not a prefix that others share.
    may_be_shared = (read == 0) | (read > _WARM_SHARE * prompt)
    found[found] = ~(_is_common(prompt[found]) & may_be_shared[found])
    return found


def find_prefixes(table: pd.DataFrame, prompt: Array) -> tuple[Array, Array]:
    """Return for each request its session's prefix, and whether the prompt also has a history."""
    is_first = run_starts(table["session"].cat.codes.to_numpy())
    firsts, session = np.flatnonzero(is_first), np.cumsum(is_first) - 1
    starts, first_prompt = table.iloc[firsts], prompt[firsts]
    prefix = np.maximum(np.minimum.reduceat(prompt, firsts) - 1, 0)
    sent = np.add.reduceat(prompt, firsts).clip(1)
    inherits = np.zeros(len(firsts), bool)
    for own in starts.groupby(["client", "subagent"], observed=True).indices.values():
        marks_turns = table["new_turn"].to_numpy()[np.isin(session, own)].any()
        mid_turn = ~starts["new_turn"].to_numpy()[own] & marks_turns
        found = _inherits(first_prompt[own], starts["cache_read_tokens"].to_numpy()[own], mid_turn)
        usual, fresh = USUAL_PREFIX_TOKENS, own[~found]
        if len(fresh):  # weighted, since it is the long sessions that get resumed
            usual = np.quantile(prefix[fresh], 0.5, weights=sent[fresh], method="inverted_cdf")
        prefix[own[found]] = np.minimum(prefix[own[found]], usual)
        inherits[own] = found
    return prefix[session], inherits[session] | ~is_first
