"""Conversations as one table, with a row for each billed request."""

from functools import cache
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


def tabulate(named: dict[str, Chain]) -> pd.DataFrame:
    chains = list(named.values())
    requests = [request for chain in chains for request in chain.requests]
    lengths = [len(chain.requests) for chain in chains]

    def column(name: str, dtype: Any) -> Any:
        return np.fromiter(map(attrgetter(name), requests), dtype, len(requests))

    @cache
    def tariff(logged: str, billing: str) -> tuple[str, str]:
        model, implied = plain_id(logged)
        return model, "+".join(sorted({*billing.split("+"), *implied} - {""}))

    name_tools = cache(lambda *tools: "|".join(map(safe_name, tools)))
    tariffs = [tariff(request.model, request.billing) for request in requests]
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
            "model": pd.Categorical([model for model, _ in tariffs]),
            "billing": _category([billing for _, billing in tariffs]),
            "kind": _category([request.kind for request in requests]),
            "requests": column("count", np.int64),
            **{f"{kind}_tokens": column(kind, np.int64) for kind in (*TOKEN_KINDS, "thinking")},
            **{name: column(name, bool) for name in _FLAGS},
            "tool_calls": np.array([len(request.tools) for request in requests], np.int64),
            "tools": pd.Categorical([name_tools(*request.tools) for request in requests]),
            "result_sizes": column("result_sizes", object),
            "stated_cause": _category(
                [STATED_CAUSES.get(each.miss_cause, "") for each in requests]
            ),
            "stated_usd": column("stated_usd", float),
            "fee_usd": column("searches", float) * facts("platform")["web_search_usd"],
        },
        copy=False,
    )
