"""Finding where logged cache reads differ from what the cache's rules predict.

`foreseen` uses only what was known before each request. `measured` uses the logged reads, so that a
replay reproduces the bill, and other strategies keep the misses that no rule explains.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.logs.reconstruct.growth import Requests, before, running
from sim.models.profile import Profile
from sim.workload.logged import CAUSES, UNLIMITED
from sim.workload.script import Script

_LARGE_SHRINK = 0.1
# We only infer when a request started. Most entries are still found this long after they expire.
_GRACE_S = 15


def static_prefixes(requests: Requests) -> Array:
    """Return for each session the part of its prefix that is cached apart from the history.

    The session's first cache read shows this. If it has none, or has a history, we use the median
    of other sessions.
    """
    first_read = requests["cache_read_tokens"][requests.firsts]
    starts_afresh = ~requests["has_history"][requests.firsts]
    seen = pd.Series(np.where((first_read > 0) & starts_afresh, first_read, np.nan))
    client = requests.table["client"].cat.codes.to_numpy()
    kind = [requests["subagent"][requests.firsts], client[requests.firsts]]
    typical = seen.groupby(kind).transform("median")
    return np.fmin(seen.fillna(typical).to_numpy(), requests.prefixes).astype(np.int64)


def _loads_tools(requests: Requests) -> Array:
    """Find the request after Claude Code's first tool search, which changes the prefix."""
    tools = requests.table["tools"].cat
    has_search = np.array(["ToolSearch" in names.split("|") for names in tools.categories])
    searched_before = before(has_search[tools.codes]) & ~requests.is_first
    return searched_before & (running(searched_before.astype(np.int64), requests.is_first) == 1)


def _name_causes(logged: Array, requests: Requests) -> None:
    signs = [requests.change < 0, _loads_tools(requests), requests.follows_compaction]
    causes = [CAUSES.index(name) for name in ("shrink", "tools_changed", "compact", "unexplained")]
    logged["cause"] = np.select(signs, causes[:-1], causes[-1])


def foreseen(logged: Array, requests: Requests, static: Array, models: Sequence[Profile]) -> None:
    """Fill in the misses that could be told before each request was sent."""
    _name_causes(logged, requests)
    # A smaller prompt means that the client edited it, unless the model just dropped its thinking.
    strips = np.array([not model.keeps_thinking for model in models])[logged["model"]]
    edited = -requests.change > _LARGE_SHRINK * before(requests.prompt) * strips
    broken = edited | _loads_tools(requests)
    logged["read_ceiling"] = np.where(broken, static[requests.session], UNLIMITED)
    logged["read_floor"][requests.firsts] = requests["cache_read_tokens"][requests.firsts]
    logged["long_written"] = 0

    rules = [model.cache_rules for model in models]
    lifetimes_s = np.array([(0, each.short, each.long) for each in rules])
    lifetime_s = before(lifetimes_s[logged["model"], logged["lifetime"]])
    gap_s = requests["time_s"] - before(requests["time_s"])
    logged["revived"] = (lifetime_s > 0) & (gap_s <= lifetime_s + _GRACE_S)


def mark_prefix_changes(script: Script, requests: Requests) -> None:
    """Mark where the prefix changed, and where a steady one would have been warm from the start."""
    script.steps["changes_prefix"] = (requests.table["prefix_change"] != "").to_numpy()
    shared = np.minimum(requests["shared_tokens"][requests.firsts], requests.prefixes)
    script.steps["prefix_warm"][requests.firsts] = shared > 0
    script.spans["static_prefix"][shared > 0] = shared[shared > 0]


def measured(
    logged: Array, requests: Requests, static: Array, predicted: Array, timed_out: Array
) -> None:
    """Fill in how each logged read differs from the `predicted` one."""
    _name_causes(logged, requests)
    read = np.minimum(requests["cache_read_tokens"], requests.cached)
    extent = requests.prompt - logged["plain"]
    found = predicted > static[requests.session]
    undisturbed = ~requests.is_first & ~requests.compacted & (requests.change >= 0)
    undisturbed &= (logged["model"] == before(logged["model"])) & (before(logged["lifetime"]) > 0)
    expired = timed_out & ~found & undisturbed
    long_read = (read > requests.prefix) & ~requests.is_first

    logged["revived"] = long_read & expired
    logged["read_offset"] = np.select(
        [logged["revived"], long_read & found], [read - before(extent), read - predicted], 0
    )
    bounded = ~logged["revived"] & ~(long_read & found)
    # Where the API says that the messages changed, no longer lifetime would have helped.
    was_edited = (requests.table["stated_cause"] == "messages_changed").to_numpy()
    logged["read_ceiling"] = np.where(bounded & ((read < predicted) | was_edited), read, UNLIMITED)
    logged["read_floor"] = np.where(bounded & (read > predicted), read, 0)

    # If a longer lifetime keeps a turn warm, it misses as often as the turns that were warm.
    warm_turns = requests["new_turn"] & found & undisturbed
    at_stake = (predicted - static[requests.session])[warm_turns].sum()
    lost = (predicted - np.maximum(read, static[requests.session])).clip(0)[warm_turns].sum()
    logged["loss_rate"][requests["new_turn"] & expired & ~long_read] = lost / max(at_stake, 1)
