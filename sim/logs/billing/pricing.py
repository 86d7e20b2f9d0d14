"""What logged requests cost."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.models.ids import priced_model
from sim.models.profile import TOKEN_KINDS, Profile

PROMPT_COLUMNS = [f"{kind}_tokens" for kind in TOKEN_KINDS[:-1]]


class Tariff(NamedTuple):
    """A model, and how it was paid for."""

    model: Profile
    options: tuple[str, ...]


def prompt_tokens(table: pd.DataFrame) -> Array:
    return sum((table[name].to_numpy() for name in PROMPT_COLUMNS), np.zeros(len(table), np.int64))


def find_tariffs(table: pd.DataFrame, own: Mapping[str, Profile]) -> tuple[list[Tariff], Array]:
    """The tariffs in use, and the index of each request's, or -1 if it has no price."""
    tariffs: list[Tariff] = []
    chosen = np.full(len(table), -1)
    for (name, billing), rows in table.groupby(["model", "billing"], observed=True).indices.items():
        model, options = priced_model(name, own), tuple(filter(None, billing.split("+")))
        if model and all(map(model.offers, options)):
            chosen[rows] = len(tariffs)
            tariffs.append(Tariff(model, options))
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
