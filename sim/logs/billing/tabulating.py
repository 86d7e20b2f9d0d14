"""Conversations as one table, with a row for each billed request."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from itertools import count
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd

from sim.logs.readers.request import Chain, safe_name
from sim.models.data import facts
from sim.models.ids import plain_id
from sim.models.profile import TOKEN_KINDS

_FLAGS = ("new_turn", "compacted", "summarising", "output_exact", "counts_cache", "model_is_guess")
_LONGEST_NAME = 60
# The API's reasons for a cache miss, and our names for them. Its others say that it cannot tell.
STATED_CAUSES = {
    **{name: name for name in ("system_changed", "tools_changed", "messages_changed")},
    "model_changed": "model_switch",
}


def _category(values: list[str], lengths: Any = 1) -> pd.Categorical:
    codes, names = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(np.repeat(codes, lengths), pd.Index(names, dtype=str))


def _printable(name: str) -> str:
    """Keep a project's or a person's name short, and free of a terminal's control codes."""
    return "".join(filter(str.isprintable, name[: 4 * _LONGEST_NAME])).strip()[:_LONGEST_NAME]


def _billing(logged: tuple[str, str]) -> str:
    """Join the billing options that a log states with those that its model's id implies."""
    model, stated = logged
    return "+".join(sorted({*stated.split("+"), *plain_id(model)[1]} - {""}))


def tabulate(named: dict[str, Chain]) -> pd.DataFrame:
    chains = list(named.values())
    requests = [request for chain in chains for request in chain.requests]
    lengths = [len(chain.requests) for chain in chains]

    def column(name: str, dtype: Any) -> Any:
        return np.fromiter(field(name), dtype, len(requests))

    def named_by(name: Callable[..., str], keys: Iterable[Hashable]) -> pd.Categorical:
        """Make a column of names, working out each only once."""
        codes: dict[Hashable, int] = defaultdict(count().__next__)
        numbers = np.fromiter(map(codes.__getitem__, keys), np.int64, len(requests))
        return _category(list(map(name, codes))).take(numbers)

    def field(*names: str) -> Iterable[Any]:
        return map(attrgetter(*names), requests)

    tools = list(map(tuple, field("tools")))
    return pd.DataFrame(
        {
            "session": _category(list(named), lengths),
            "client": _category([chain.client for chain in chains], lengths),
            "project": _category([_printable(chain.project) for chain in chains], lengths),
            "person": _category([_printable(chain.person) for chain in chains], lengths),
            "subagent": np.repeat([bool(chain.agent) for chain in chains], lengths),
            "dated": np.repeat([chain.dated for chain in chains], lengths),
            "is_checked": np.repeat([chain.is_checked for chain in chains], lengths),
            "start_s": column("start_s", float),
            "model": named_by(lambda model: plain_id(model)[0], field("model")),
            "billing": named_by(_billing, field("model", "billing")),
            "kind": named_by(str, field("kind")),
            "requests": column("count", np.int64),
            **{f"{kind}_tokens": column(kind, np.int64) for kind in (*TOKEN_KINDS, "thinking")},
            **{name: column(name, bool) for name in _FLAGS},
            "tool_calls": np.fromiter(map(len, tools), np.int64, len(tools)),
            "tools": named_by(lambda names: "|".join(map(safe_name, names)), tools),
            "result_sizes": column("result_sizes", object),
            "stated_cause": named_by(lambda why: STATED_CAUSES.get(why, ""), field("miss_cause")),
            "stated_usd": column("stated_usd", float),
            "fee_usd": column("searches", float) * facts("platform")["web_search_usd"],
        },
        copy=False,
    )
