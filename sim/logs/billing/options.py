"""How to read logs: which requests to keep, and what the logs cannot say themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base.documents import Origin
from sim.base.errors import InputError
from sim.base.formats import series
from sim.base.units import listed
from sim.logs.readers.columns import check_mapping
from sim.logs.readers.request import epoch_s
from sim.logs.sources.source import Hints
from sim.models.catalog import resolve
from sim.models.ids import plain_id
from sim.models.profile import Profile

DAY_S = 86400

Moment = str | date | None


@dataclass(frozen=True)
class LogOptions:
    """The arguments that `sim.read_logs` shares with every function that reads logs."""

    since: Moment = None
    until: Moment = None
    model: str | Sequence[str] | None = None
    prices: Any = None
    columns: Mapping[str, str | Sequence[str]] | None = None
    inclusive_input: bool = False
    exclusive_input: bool = False

    def profiles(self) -> list[Profile]:
        with Origin("prices").located():
            references: Any = listed(self.prices or [])
            return [profile for each in references for profile in resolve(each, Path())]

    def hints(self) -> Hints:
        if self.inclusive_input and self.exclusive_input:
            raise InputError("give either --inclusive-input or --exclusive-input, not both.")
        if not isinstance(self.columns or {}, Mapping):
            raise InputError("columns: expected a mapping, such as {'model': 'engine'}.")
        is_given = self.inclusive_input or self.exclusive_input
        return Hints(check_mapping(self.columns or {}), self.inclusive_input if is_given else None)


def _bound_s(moment: Moment, name: str) -> float:
    """Convert `since` or `until` to a time. A date given as `until` includes that whole day."""
    text = moment.isoformat() if isinstance(moment, date) else str(moment).strip()
    text = f"{text[:4]}-{text[4:6]}-{text[6:]}" if len(text) == 8 and text.isdigit() else text
    if text.isdigit() or np.isnan(bound_s := epoch_s(text)):
        raise InputError(f"{name}: {text!r} is not a date such as 2027-01-31 or 2027-01-31T14:00.")
    is_day = len(text) == 10 and not isinstance(moment, datetime)
    return bound_s + (DAY_S - 1e-3 if is_day and name == "until" else 0)


def selected(table: pd.DataFrame, options: LogOptions, counts: dict[str, Any]) -> pd.DataFrame:
    """Return the rows that the filters keep."""
    keep = np.ones(len(table), bool)
    if options.since or options.until:
        keep = (table["dated"] & table["start_s"].notna()).to_numpy(copy=True)
        if not keep.any():
            raise InputError(
                "these logs have no dates, so since and until cannot select from them."
            )
        counts["undated_left_out"] = int((~keep).sum())
    if options.since:
        keep &= table["start_s"].to_numpy() >= _bound_s(options.since, "since")
    if options.until:
        keep &= table["start_s"].to_numpy() <= _bound_s(options.until, "until")
    if options.model:
        wanted = [options.model] if isinstance(options.model, str) else options.model
        names = table["model"].cat.categories
        matching = [name for name in names if any(plain_id(text)[0] in name for text in wanted)]
        keep &= table["model"].isin(matching).to_numpy()
    if not keep.any():
        models = series(list(table["model"].cat.categories))
        raise InputError(
            f"the filters leave none of the {len(table):,} requests, which are on {models}."
        )
    return table if keep.all() else table[keep].reset_index(drop=True)
