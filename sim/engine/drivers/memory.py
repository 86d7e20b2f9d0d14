"""The arrays that the kernel works in."""

import numpy as np

from sim.engine.drivers.rules import Rules
from sim.kernel import records
from sim.kernel.codes import NEVER, NONE
from sim.kernel.records import Array, Inputs, Memory, Rows
from sim.workload.script import Script, chances

_TENANT_STREAM = 0x7E4A47
_SIZES_PER_DOUBLING = 3  # with more, a place wastes less, but fits fewer of the later sessions


def inputs(rules: Rules, script: Script) -> Inputs:
    of_script = script.steps, script.calls, script.logged, script.side_calls
    return Inputs(*of_script, rules.setups, rules.models, rules.edits, rules.tools)


def share_prefixes(rules: Rules, script: Script, places: Array, scale: float = 1.0) -> None:
    """Give the sessions of each setup one entry for its prefix, and one for each tenant's.

    `scale` is the share of a fleet, and so of its tenants, that these sessions stand for.
    """
    spans = script.spans
    setups = rules.setups[["logged", "prefix_changes", "tenants"]][spans["setup"]]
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


def _needs(rules: Rules, script: Script) -> Array:
    """Return the most memory that each session can use, in the order of the fields of `ROOM`."""
    searches = script.lengths if rules.setups["deferred_tokens"].any() else 0
    extra_steps = script.most_extra_steps if rules.makes_extra_steps else 0
    unscripted = script.spans["inherited_steps"] + extra_steps
    steps, calls = script.lengths + unscripted, script.spans["call_count"] + unscripted
    # Each step adds a response, and its request leaves a cache entry. A tool search does the same.
    entries = steps + searches + 1
    units = entries + script.lengths  # a scripted step can also add a user's message
    return np.array([1 + steps * rules.summaries_per_step, units, calls, entries])


def _memory(rules: Rules, needs: Array) -> tuple[Memory, Array]:
    headroom, units, calls, entries = needs
    count = len(units)
    tools = int(rules.setups["tool_count"].max()) if rules.setups["deferred_tokens"].any() else 0
    places = np.zeros(count, records.PLACE)
    places["first_unit"] = np.cumsum(headroom + units) - units
    places["first_entry"] = np.cumsum(entries) - entries
    places["first_use"] = np.cumsum(calls) - calls
    places["first_loaded"] = np.arange(count) * tools
    places["prefix_entry"] = len(rules.setups) + np.arange(count)  # the shared ones come first
    places["common_entry"] = places["prefix_entry"]
    prefixes = np.zeros(len(rules.setups) + count, records.PREFIX_ENTRY)
    prefixes["expires_s"] = -np.inf
    memory = Memory(
        units=np.empty((headroom + units).sum(), records.UNIT),
        uses=np.empty(calls.sum(), records.USE),
        clearable=np.empty(calls.sum(), records.CLEARABLE),
        entries=np.empty(entries.sum(), records.ENTRY),
        prefixes=prefixes,
        loaded=np.empty(count * tools, np.int64),
    )
    return memory, places


def allocate(
    rules: Rules, script: Script, one_at_a_time: bool = False, share_prefix: bool = False
) -> tuple[Memory, Array]:
    """Allocate memory for the script's sessions. Return it, and each session's place in it."""
    needs = _needs(rules, script)
    memory, places = _memory(rules, needs.max(1, keepdims=True) if one_at_a_time else needs)
    if share_prefix:
        share_prefixes(rules, script, places)
    return memory, places


def allocate_rooms(rules: Rules, script: Script) -> tuple[Memory, Array, Array]:
    """Allocate memory that sessions pass on to later ones. Return it, the places and their sizes.

    There is enough for all sessions at once, but only the part that is used takes up real memory.
    """
    needs = _needs(rules, script)
    sizes = (_SIZES_PER_DOUBLING * np.log2(needs.sum(axis=0))).astype(np.int64)
    rooms = np.zeros(sizes.max(initial=0) + 1, records.ROOM)
    rooms["free"] = NONE
    names = ("headroom", "units", "uses", "entries")
    for name, need in zip(names, needs, strict=True):
        np.maximum.at(rooms[name], sizes, need)
    memory, places = _memory(rules, np.array([rooms[name][sizes] for name in names]))
    places["size"] = sizes
    return memory, places, rooms


def new_rows(count: int = 0) -> Rows:
    """Allocate a table for `count` requests. With 0, the kernel keeps only totals."""
    return Rows(
        cursor=np.zeros(1, np.int64),
        counts=np.zeros((len(records.ROW_COUNTS), count), np.int64),
        small=np.zeros((len(records.ROW_SMALL), count), np.int32),
        reals=np.zeros((len(records.ROW_REALS), count), np.float64),
        codes=np.zeros((len(records.ROW_CODES), count), np.int16),
    )
