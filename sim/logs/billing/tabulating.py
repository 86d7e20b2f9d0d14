"""Conversations as one table, with a row for each billed request."""

import struct
from collections import defaultdict
from collections.abc import Hashable, Iterable
from itertools import count, starmap
from operator import attrgetter
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.logs.readers.request import Chain, Request, safe_name
from sim.models.data import facts
from sim.models.ids import plain_id, with_provider
from sim.models.profile import TOKEN_KINDS

Value = TypeVar("Value", bound=Hashable)

_TOKENS = (*TOKEN_KINDS, "thinking")
_FLAGS = ("new_turn", "compacted", "summarising", "output_exact", "counts_cache", "model_is_guess")
# The fields of a request that are numbers, with the type codes that `struct` and NumPy share.
_NUMBERS = {
    **dict.fromkeys((*_TOKENS, "count"), "q"),
    **dict.fromkeys(("start_s", "stated_usd", "searches"), "d"),
    **dict.fromkeys(_FLAGS, "?"),
}
_LONGEST_NAME = 60
# The API's reasons for a cache miss, and our names for them. Its others say that it cannot tell.
_STATED_CAUSES = {
    **{name: name for name in ("system_changed", "tools_changed", "messages_changed")},
    "model_changed": "model_switch",
}


def _category(values: list[str], lengths: Any = 1) -> pd.Categorical:
    codes, names = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(np.repeat(codes, lengths), pd.Index(names, dtype=str))


def _printable(name: str) -> str:
    """Keep a project's or a person's name short, and free of a terminal's control codes."""
    return "".join(filter(str.isprintable, name[: 4 * _LONGEST_NAME])).strip()[:_LONGEST_NAME]


def _billing(model: str, stated: str) -> str:
    """Join the billing options that a log states with those that its model's id implies."""
    return "+".join(sorted({*stated.split("+"), *plain_id(model)[1]} - {""}))


def _numbers(requests: list[Request]) -> dict[str, Array]:
    """Copy out all of a request's numbers at one visit, since reaching it is what takes time."""
    pack = struct.Struct("=" + "".join(_NUMBERS.values())).pack
    packed = b"".join(starmap(pack, map(attrgetter(*_NUMBERS), requests)))
    rows = np.frombuffer(packed, list(_NUMBERS.items()))
    return {name: rows[name].astype(rows[name].dtype.name) for name in _NUMBERS}


def _distinct(values: Iterable[Value]) -> tuple[list[Value], Array]:
    """Return the different values, and each value's place among them."""
    places: dict[Value, int] = defaultdict(count().__next__)
    found = np.fromiter(map(places.__getitem__, values), np.int64)
    return list(places), found


def _words(requests: list[Request]) -> dict[str, Any]:
    """Make the columns of names, working out each name only once."""
    fields = attrgetter("model", "provider", "billing", "kind", "miss_cause")
    said, rows = _distinct(map(fields, requests))
    logged, providers, billings, kinds, causes = zip(*said, strict=True)
    models = list(map(with_provider, logged, providers))
    names = {
        "model": [plain_id(model)[0] for model in models],
        "billing": list(map(_billing, models, billings)),
        "kind": list(kinds),
        "stated_cause": [_STATED_CAUSES.get(cause, "") for cause in causes],
    }
    return {column: _category(each).take(rows) for column, each in names.items()}


def _tools(requests: list[Request]) -> dict[str, Any]:
    calls, rows = _distinct(map(tuple, map(attrgetter("tools"), requests)))
    return {
        "tool_calls": np.array(list(map(len, calls)))[rows],
        "tools": _category(["|".join(map(safe_name, names)) for names in calls]).take(rows),
        "result_sizes": np.fromiter(map(attrgetter("result_sizes"), requests), object, len(rows)),
    }


def tabulate(named: dict[str, Chain]) -> pd.DataFrame:
    chains = list(named.values())
    requests = [request for chain in chains for request in chain.requests]
    lengths, numbers = [len(chain.requests) for chain in chains], _numbers(requests)
    return pd.DataFrame(
        {
            "session": _category(list(named), lengths),
            "client": _category([chain.client for chain in chains], lengths),
            "project": _category([_printable(chain.project) for chain in chains], lengths),
            "person": _category([_printable(chain.person) for chain in chains], lengths),
            "subagent": np.repeat([bool(chain.agent) for chain in chains], lengths),
            "dated": np.repeat([chain.dated for chain in chains], lengths),
            "is_checked": np.repeat([chain.is_checked for chain in chains], lengths),
            **_words(requests),
            **_tools(requests),
            **{f"{kind}_tokens": numbers[kind] for kind in _TOKENS},
            **{name: numbers[name] for name in ("start_s", *_FLAGS, "stated_usd")},
            "requests": numbers["count"],
            "fee_usd": numbers["searches"] * facts("platform")["web_search_usd"],
        },
        copy=False,
    )
