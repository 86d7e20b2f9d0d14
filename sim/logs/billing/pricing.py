"""What logged requests cost."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.models.ids import UNKNOWN, priced_model
from sim.models.profile import TOKEN_KINDS, Profile

PROMPT_COLUMNS = [f"{kind}_tokens" for kind in TOKEN_KINDS[:-1]]

_SAME_COST = 0.005  # a stated cost within this share of ours is the same cost


class Tariff(NamedTuple):
    """A model, and how it was paid for."""

    model: Profile
    options: tuple[str, ...]


def prompt_tokens(table: pd.DataFrame) -> Array:
    return sum((table[name].to_numpy() for name in PROMPT_COLUMNS), np.zeros(len(table), np.int64))


def _tariff(name: str, billing: str, own: Mapping[str, Profile]) -> Tariff | None:
    model, options = priced_model(name, own), tuple(filter(None, billing.split("+")))
    return Tariff(model, options) if model and all(map(model.offers, options)) else None


def find_tariffs(table: pd.DataFrame, own: Mapping[str, Profile]) -> tuple[list[Tariff], Array]:
    """The tariffs in use, and the index of each request's, or -1 if it has no price."""
    tariffs: list[Tariff] = []
    chosen, requests = np.full(len(table), -1), table["requests"].to_numpy()
    mean_prompt = prompt_tokens(table) / np.where(requests > 0, requests, np.inf)
    for (name, billing), rows in table.groupby(["model", "billing"], observed=True).indices.items():
        if not (tariff := _tariff(name, billing, own)):
            continue
        chosen[rows] = len(tariffs)
        tariffs.append(tariff)
        # The price of long prompts applies to a request, and not to a sum of short ones.
        if long_price := tariff.model.long_price:
            sums = rows[(requests[rows] != 1) & (mean_prompt[rows] <= long_price.above)]
            if len(sums):
                chosen[sums] = len(tariffs)
                at_short_price = tariff.model.model_copy(update={"long_price": None})
                tariffs.append(Tariff(at_short_price, tariff.options))
    return tariffs, chosen


def unit_prices(table: pd.DataFrame, tariffs: list[Tariff]) -> dict[str, Array]:
    """USD for one token of each kind, for each request; NaN where it has no price."""
    models = [tariff.model.billed(tariff.options) for tariff in tariffs]
    chosen = table["tariff"].to_numpy()
    above = np.array([*(m.long_price.above if m.long_price else np.inf for m in models), np.inf])
    is_long = (prompt_tokens(table) > above[chosen]).astype(int)
    prices = {}
    for kind in TOKEN_KINDS:
        pairs = [(getattr(m.price, kind), getattr(m.long_price or m.price, kind)) for m in models]
        prices[kind] = np.array([*pairs, (np.nan, np.nan)])[chosen, is_long] / 1e6
    return prices


def costs_by_kind(table: pd.DataFrame, tariffs: list[Tariff]) -> dict[str, Array]:
    prices = unit_prices(table, tariffs)
    return {kind: table[f"{kind}_tokens"].to_numpy() * prices[kind] for kind in TOKEN_KINDS}


def _listed_usd(table: pd.DataFrame, tariffs: list[Tariff]) -> Array:
    return sum(costs_by_kind(table, tariffs).values(), table["fee_usd"].to_numpy())


def _use_stated_costs(table: pd.DataFrame, tariffs: list[Tariff]) -> None:
    """Learn what a log does not say of a request from the cost that it states."""
    stated, listed = table["stated_usd"].to_numpy(), _listed_usd(table, tariffs)
    prices, short = unit_prices(table, tariffs), table["cache_write_5m_tokens"].to_numpy()
    if_long = listed + short * (prices["cache_write_1h"] - prices["cache_write_5m"])
    differs = (stated > 0) & ~np.isclose(stated, listed, _SAME_COST, 0)
    # Many logs do not say which lifetime a write had.
    is_long = (stated > 0) & (np.abs(stated - if_long) < _SAME_COST * np.abs(if_long - listed))
    table["cache_write_1h_tokens"] += short * is_long
    table["cache_write_5m_tokens"] = short * ~is_long
    # A guess at the model is dropped if the stated cost does not bear it out.
    is_other = table["model_is_guess"].to_numpy() & differs & ~is_long
    if is_other.any():
        models = table["model"].astype(str).mask(is_other, UNKNOWN)
        table["model"], table["tariff"] = pd.Categorical(models), table["tariff"].mask(is_other, -1)


def add_costs(table: pd.DataFrame, own: Mapping[str, Profile]) -> list[Tariff]:
    """Add the columns `tariff` and `cost_usd`. With no price, the log's own cost stands."""
    tariffs, table["tariff"] = find_tariffs(table, own)
    if table["stated_usd"].any():
        _use_stated_costs(table, tariffs)
    stated = table["stated_usd"].where(table["stated_usd"] > 0)
    table["cost_usd"] = stated.mask(table["tariff"] >= 0, _listed_usd(table, tariffs))
    return tariffs
