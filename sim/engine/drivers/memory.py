"""The arrays that the kernel works in."""

import numpy as np

from sim.engine.drivers.rules import Rules
from sim.kernel import records
from sim.kernel.codes import NEVER
from sim.kernel.records import Array, Inputs, Memory, Rows
from sim.workload.script import Script, chances

_TENANT_STREAM = 0x7E4A47


def inputs(rules: Rules, script: Script) -> Inputs:
    of_script = script.steps, script.calls, script.logged, script.side_calls
    return Inputs(*of_script, rules.setups, rules.models, rules.edits, rules.tools)


def _share_prefixes(rules: Rules, script: Script, places: Array, scale: float) -> None:
    """Give the sessions of each setup one entry for its prefix, and one for each tenant's."""
    setups, spans = (
        rules.setups[["logged", "prefix_changes", "tenants"]][script.spans["setup"]],
        script.spans,
    )
    # Logs do not say which sessions had the same prefix.
    shared = places["shares_prefix"] = ~setups["logged"] & (setups["prefix_changes"] == NEVER)
    owned = shared & (setups["tenants"] > 0)
    if owned.any():
        ids = np.where(spans["parent"] > 0, spans["parent"] - 1, spans["id"])[owned]
        counts = np.maximum(np.round(setups["tenants"][owned] * scale), 1)
        tenants = np.column_stack(
            [spans["setup"][owned], np.floor(chances(ids, _TENANT_STREAM) * counts)]
        )
        _, first, same = np.unique(tenants, axis=0, return_index=True, return_inverse=True)
        places["prefix_entry"][owned] = places["prefix_entry"][owned][first][same.ravel()]
    places["common_entry"][shared] = spans["setup"][shared]
    places["prefix_entry"][shared & ~owned] = spans["setup"][shared & ~owned]


def allocate(
    rules: Rules,
    script: Script,
    one_at_a_time: bool = False,
    share_prefix: bool = False,
    scale: float = 1.0,
) -> tuple[Memory, Array]:
    """Allocate memory for the script's sessions. Return it, and each session's place in it.

    `scale` is the share of a fleet, and so of its tenants, that these sessions stand for.
    """
    searches = bool(rules.setups["deferred_tokens"].any())
    unscripted = script.spans["inherited_steps"] + script.most_extra_steps * rules.makes_extra_steps
    steps, calls = script.lengths + unscripted, script.spans["call_count"] + unscripted
    # Each step adds a response, and its request leaves a cache entry. A tool search does the same.
    entries = steps + script.lengths * searches + 1
    units = entries + script.lengths  # a scripted step can also add a user's message
    if one_at_a_time:
        steps, calls, entries, units = np.max([steps, calls, entries, units], 1, keepdims=True)
    headroom = 1 + steps * rules.summaries_per_step
    tools = int(rules.setups["tool_count"].max()) if searches else 0
    places = np.zeros(len(steps), records.PLACE)
    places["first_unit"] = np.cumsum(headroom + units) - units
    places["first_entry"] = np.cumsum(entries) - entries
    places["first_use"] = np.cumsum(calls) - calls
    places["first_loaded"] = np.arange(len(steps)) * tools
    places["prefix_entry"] = len(rules.setups) + np.arange(len(steps))  # the shared ones come first
    places["common_entry"] = places["prefix_entry"]
    if share_prefix:
        _share_prefixes(rules, script, places, scale)
    prefixes = np.zeros(len(rules.setups) + len(steps), records.PREFIX_ENTRY)
    prefixes["expires_s"] = -np.inf
    memory = Memory(
        units=np.empty((headroom + units).sum(), records.UNIT),
        uses=np.empty(calls.sum(), records.USE),
        clearable=np.empty(calls.sum(), records.CLEARABLE),
        entries=np.empty(entries.sum(), records.ENTRY),
        prefixes=prefixes,
        loaded=np.empty(len(steps) * tools, np.int64),
    )
    return memory, places


def new_rows(count: int = 0) -> Rows:
    """Allocate a table for `count` requests. With 0, the kernel keeps only totals."""
    return Rows(
        cursor=np.zeros(1, np.int64),
        counts=np.zeros((len(records.ROW_COUNTS), count), np.int64),
        small=np.zeros((len(records.ROW_SMALL), count), np.int32),
        reals=np.zeros((len(records.ROW_REALS), count), np.float64),
        codes=np.zeros((len(records.ROW_CODES), count), np.int16),
    )
