"""Recognising a prefix that changes at every call, turn or session, as one with a clock in it does.

The sign is a cache that should be warm, and from which nothing of the history is ever read.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from sim.base.arrays import Array, run_starts
from sim.models.profile import Profile

CHANGES = ("", "call", "turn", "session", "stated")  # how we know that a prefix changed
NEVER, CALL, TURN, SESSION, STATED = range(len(CHANGES))
_STATED_CAUSES = ("system_changed", "tools_changed")
_MOSTLY = 0.85
# Real clients lose the cache at about one turn in eight for no visible reason, and seldom within a
# turn. So this many misses, with hardly a hit, would be a chance of under 1 in 1,000.
_LEAST_MISSES = {CALL: 3, TURN: 4, SESSION: 3}
_NOTICEABLE_SHARE, _NOTICEABLE_TOKENS = 0.01, 256
_ALIKE = 0.2  # first prompts this near in size are taken to have the same prefix


def _is_pattern(tried: Array, missed: Array, session: Array, group: Array, least: int) -> Array:
    """Say for each request whether its session nearly always misses where `tried`.

    A session with too few tries to tell follows the other short ones of its group.
    """
    tries, misses = (np.bincount(session, each)[session] for each in (tried, tried & missed))
    is_short = tries < least
    pooled = [np.bincount(group, each & is_short)[group] for each in (tried, tried & missed)]
    tries, misses = np.where(is_short, pooled, [tries, misses])
    return (misses >= least) & (misses >= _MOSTLY * tries)


def _within_sessions(rows: pd.DataFrame) -> Array:
    session, group = rows["session"].to_numpy(), rows["group"].to_numpy()
    last = rows[["left", "model", "prompt", "start_s", "lifetime_s"]].shift()
    is_first = run_starts(session)
    lost = np.minimum(last["left"], rows["prompt"]) - rows["read"]
    is_noticeable = lost > np.maximum(_NOTICEABLE_SHARE * rows["prompt"], _NOTICEABLE_TOKENS)
    missed = (is_noticeable & (rows["read"] <= rows["prefix"])).to_numpy() & ~is_first
    carries_on = (rows["model"] == last["model"]) & (rows["prompt"] >= last["prompt"])
    carries_on &= ~rows["near_compaction"] & (last["left"] > 0) & ~is_first
    # Unknown times count as no pause, as they do in the simulation.
    is_warm = (carries_on & ~(rows["start_s"] - last["start_s"] > last["lifetime_s"])).to_numpy()
    opens_turn = rows["new_turn"].to_numpy()
    at_calls = _is_pattern(is_warm, missed, session, group, _LEAST_MISSES[CALL])
    at_turns = _is_pattern(is_warm & opens_turn, missed, session, group, _LEAST_MISSES[TURN])
    is_stated = rows["is_stated"].to_numpy()
    found = [is_stated, at_calls, at_turns & opens_turn]
    can_tell = missed & (carries_on.to_numpy() | is_stated)
    return np.select([each & can_tell for each in found], [STATED, CALL, TURN], NEVER)


def _shared_if_steady(rows: pd.DataFrame) -> Array:
    """For each first request that could have read another session's prefix, return its size.

    That is at most the smallest of the first prompts that are alike. It is 0 for other requests,
    and for all of a group whose sessions do read each other's prefix.
    """
    shared = np.zeros(len(rows), np.int64)
    is_first = run_starts(rows["session"].to_numpy())
    if (is_first & (rows["read"] == 0)).sum() < _LEAST_MISSES[SESSION]:
        return shared
    rows = rows.assign(is_first=is_first, first_prompt=rows["prompt"].where(is_first).ffill())
    usable = rows[rows["dated"] & (rows["start_s"] > 0) & (rows["left"] > 0)]
    usable = usable.sort_values(["group", "model", "start_s"], kind="stable")
    last = usable.groupby(["group", "model"]).shift()
    is_warm = usable["start_s"] - last["start_s"] <= last["lifetime_s"]
    is_alike = (usable["prompt"] / last["first_prompt"] - 1).abs() <= _ALIKE
    tried = usable.assign(other=last["first_prompt"])[usable["is_first"] & is_warm & is_alike]
    for _, own in tried[~tried["has_history"]].groupby("group"):
        missed = own[own["read"] == 0]
        if len(missed) >= max(_LEAST_MISSES[SESSION], _MOSTLY * len(own)):
            sizes = np.sort(own[["prompt", "other"]].to_numpy(), axis=None)
            smallest = sizes[np.searchsorted(sizes, missed["prompt"] / (1 + _ALIKE))]
            shared[missed.index] = np.minimum(smallest - 1, missed["prefix"])
    return shared


def _cache_facts(model: Profile | None) -> tuple[float, float, float, bool]:
    """Return a model's two lifetimes, its smallest cached prompt, and whether writes are billed."""
    if not model or model.cache_rules.best_effort:  # its misses show nothing
        return 0, 0, np.inf, True
    rules = model.cache_rules
    return rules.short, rules.long, model.min_cacheable, rules.charges_writes


def find_prefix_changes(
    table: pd.DataFrame,
    prompt: Array,
    prefix: Array,
    has_history: Array,
    models: Sequence[Profile | None],
) -> tuple[Array, Array]:
    """Return for each request of a conversation the place in `CHANGES` of what it shows.

    Also return, for a session's first, the tokens that a steady prefix would have let it read.
    `models` has the profile for each of the table's models.
    """
    model, session = (table[name].cat.codes.to_numpy() for name in ("model", "session"))
    read, short, long = (
        table[f"cache_{kind}_tokens"].to_numpy() for kind in ("read", "write_5m", "write_1h")
    )
    known = list(map(_cache_facts, models))
    short_s, long_s, least, charges_writes = np.array(known, float)[model].T
    left = np.where(charges_writes, read + short + long, prompt)
    compacted = table["compacted"].to_numpy() | table["summarising"].to_numpy()
    kinds = ["client", "subagent", "project", "person"]
    rows = pd.DataFrame(
        {
            **{name: table[name].to_numpy() for name in ("start_s", "dated", "new_turn")},
            "has_history": has_history,
            "session": session,
            "group": table.groupby(kinds, observed=True).ngroup().to_numpy(),
            "model": model,
            "prompt": prompt,
            "prefix": prefix,
            "read": read,
            "left": left * ((left >= least) & table["counts_cache"].to_numpy()),
            "lifetime_s": np.where((long > 0) & (short == 0), long_s, short_s),
            "near_compaction": compacted | np.roll(compacted, 1),
            "is_stated": table["stated_cause"].isin(_STATED_CAUSES).to_numpy(),
        }
    )
    changes, shared = _within_sessions(rows), _shared_if_steady(rows)
    return np.where(shared > 0, SESSION, changes), shared
