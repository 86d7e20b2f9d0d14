"""Keeping the requests between two dates, or on some models."""

from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.formats import series
from sim.logs.billing.options import DAY_S, LogOptions, Moment
from sim.logs.readers.request import epoch_s
from sim.models.ids import plain_id


def _bound_s(moment: Moment, name: str) -> float:
    """Convert `since` or `until` to a time. A date given as `until` includes that whole day."""
    text = moment.isoformat() if isinstance(moment, date) else str(moment).strip()
    if len(text) == 8 and text.isdigit():
        text = f"{text[:4]}-{text[4:6]}-{text[6:]}"
    bound_s = epoch_s(text)
    if text.isdigit() or np.isnan(bound_s):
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
