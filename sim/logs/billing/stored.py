"""The copy of some logs that a saved result keeps: numbers only, and no private name.

It lets the result's scenario run again on the same requests, wherever the folder is sent.
"""

from pathlib import Path

import pandas as pd

from sim.base.errors import InputError
from sim.logs.billing.files import STORED_MARK
from sim.models.catalog import resolve
from sim.models.profile import Profile

_LEFT_OUT = ["tariff", "cost_usd", "time_s", "project", "person"]
# The columns that a copy may lack, and the value that each then has.
_WORDS = ("project", "person", "kind", "stated_cause", "prefix_change")
_NUMBERS = {"requests": 1, "stated_usd": 0.0, "shared_tokens": 0}
_FLAGS = {"counts_cache": True, "is_checked": False, "model_is_guess": False}


def renamed(column: pd.Series, aliases: dict[str, str]) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.rename_categories(lambda name: aliases.get(name, name))
    return column.map(lambda name: aliases.get(name, name)).astype(column.dtype)


def to_store(table: pd.DataFrame, aliases: dict[str, str], prices: list[Profile]) -> pd.DataFrame:
    """Make the table to save. Each session's times start at 0, as dates could identify people."""
    copy = table.drop(columns=_LEFT_OUT).assign(start_s=table["time_s"], dated=False)
    for name in ("session", "model"):
        copy[name] = renamed(copy[name].cat.remove_unused_categories(), aliases)
    copy.attrs = {STORED_MARK: 1, "prices": [each.written for each in prices]}
    return copy


def read_stored(path: Path) -> tuple[pd.DataFrame, list[Profile]]:
    """The requests, and the user's own profiles that priced them."""
    try:
        table = pd.read_parquet(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from None
    about, table.attrs = table.attrs, {}
    defaults = dict.fromkeys(_WORDS, "") | _NUMBERS | _FLAGS
    table = table.assign(**{name: value for name, value in defaults.items() if name not in table})
    table = table.astype(dict.fromkeys(_WORDS, "category"))
    table["result_sizes"] = [sizes.tolist() for sizes in table["result_sizes"]]
    return table, [model for keys in about["prices"] for model in resolve(keys, Path())]
