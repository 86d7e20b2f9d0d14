"""What each tool's definition costs: its part of the input that the simulated requests paid for."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.commands.common.prompt_files import workload_names
from sim.commands.common.queues import service_of
from sim.engine.comparison import Comparison
from sim.engine.config import SessionConfig
from sim.engine.setups import setups_of
from sim.models.profile import Profile
from sim.scenario.compatibility import size_ratio
from sim.scenario.files.sizes import is_estimate

HIDDEN_PROMPT = "(hidden tool prompt)"
SEARCH_TOOL = "(search tool)"
FOUND_BY_SEARCH = "(found by search)"

# From the start of a prompt to its end, the order in which its tokens are billed.
_KINDS_IN_ORDER = ("cache_read", "cache_write_1h", "cache_write_5m", "input")


def _cost_of_first(tokens: Array, requests: pd.DataFrame, model: Profile) -> Array:
    """Return what each request paid for the first `tokens` of its prompt."""
    cost, left, long = np.zeros(len(requests)), tokens.astype(float), model.long_price
    is_long = requests["context_tokens"].to_numpy() > long.above if long else False
    for kind in _KINDS_IN_ORDER:
        billed = np.minimum(left, requests[f"{kind}_tokens"].to_numpy())
        usual = getattr(model.require_price(), kind)
        cost += billed * np.where(is_long, getattr(long, kind, usual), usual) / 1e6
        left -= billed
    return cost


def _spent(config: SessionConfig, tokens: int, requests: pd.DataFrame) -> tuple[float, float]:
    """Return the cost of the tools in the prefix, and of those that searches add to the history.

    Tools come first in a prompt. What a search adds is priced as the history is on average.
    """
    billing = [option for option in config.strategy.billing or () if option != "fast"]
    writers = [edit.model.billed(billing) for edit in config.strategy.compact if edit.model]
    models = {model.name: model for model in (*writers, config.model)}
    in_prefix = in_history = 0.0
    for name, own in requests.groupby("billed_model", observed=True):
        model, context = models[name], own["context_tokens"].to_numpy()
        scale = size_ratio(config.model, model)
        prefix = own["prompt_prefix_tokens"].to_numpy() * scale
        in_prefix += _cost_of_first(np.minimum(prefix, tokens * scale), own, model).sum()
        if config.deferred_tokens:
            history = _cost_of_first(context, own, model) - _cost_of_first(prefix, own, model)
            found = own["prompt_definitions_tokens"].to_numpy() * scale
            in_history += (history * found / np.maximum(context - prefix, 1)).sum()
    return in_prefix, in_history


def _tools(config: SessionConfig, requests: pd.DataFrame) -> Iterator[tuple[Any, ...]]:
    """Yield each tool's file, name and tokens, whether those are an estimate, and its cost."""
    search, model, sizes = config.strategy.tool_search, config.model, config.tool_sizes
    sent = [
        (file.name, name, sizes[name], is_estimate(file, model) or name in file.built_in)
        for file in config.workload.tool_files
        for name in file.tools
        if not search or name in search.always_loaded
    ]
    if model.tool_prompt:
        sent.append(("", HIDDEN_PROMPT, model.tool_prompt, False))
    if search:
        sent.append(("", SEARCH_TOOL, search.search_tool, True))
    tokens = sum(each[2] for each in sent)
    in_prefix, in_history = _spent(config, tokens, requests)
    yield from ((*each, in_prefix * each[2] / max(tokens, 1)) for each in sent)
    if config.deferred_tokens:
        yield "", FOUND_BY_SEARCH, config.deferred_tokens, True, in_history


def _variant_rows(
    comparison: Comparison, row: int, requests: pd.DataFrame, sessions: int
) -> Iterator[dict[str, Any]]:
    variant = comparison.variants[row]
    setups = setups_of(comparison, row, requests["session"].to_numpy())
    names, bill = workload_names(comparison.experiment, variant), requests["cost_usd"].sum()
    per_month = service_of(comparison, row).sessions_per_month if comparison.load else None
    for setup, config in enumerate(variant.configs):
        found = _tools(config, requests[setups == setup]) if config.workload.tool_files else ()
        for file, tool, tokens, estimated, cost in sorted(found, key=lambda each: -each[-1]):
            yield {
                **variant.labels,
                "workload": names[setup],
                "file": file,
                "tool": tool,
                "tokens": tokens,
                "estimated": estimated,
                "session_usd": cost / sessions,
                **({} if per_month is None else {"monthly_usd": cost / sessions * per_month}),
                "cost_share": cost / bill if bill else 0.0,
            }


def tool_costs_table(comparison: Comparison, requests: pd.DataFrame) -> pd.DataFrame:
    """A row for each tool, under each model and strategy. `requests` may lack some sessions."""
    sessions = requests.attrs["sessions_held"]
    kinds = [f"{kind}_tokens" for kind in (*_KINDS_IN_ORDER, "context")]
    blocks = ["prompt_prefix_tokens", "prompt_definitions_tokens"]
    needed = requests[["session", "billed_model", "cost_usd", *kinds, *blocks]]
    ends = np.cumsum([0, *comparison.columns["requests"][:, :sessions].sum(axis=1)])
    return pd.DataFrame(
        each
        for row in range(len(comparison.variants))
        for each in _variant_rows(comparison, row, needed[ends[row] : ends[row + 1]], sessions)
    )
