"""The check that `--fail-above` makes. It reads only rows of the summary."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import percent, plural
from sim.report.document import Row

ROUNDING = 1e-9


def paired(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[summary["only"] == ""]


def pair_name(row: Row, summary: pd.DataFrame) -> str:
    """Name a row by its strategy, and by its model where the rows have several."""

    def name(key: str) -> str:
        return " → ".join(dict.fromkeys(filter(None, (row[f"before_{key}"], row[key]))))

    has_several = summary["model"].nunique() > 1 or paired(summary)["before_model"].nunique() > 1
    place = f" on {name('model').replace('claude-', '')}" if has_several else ""
    return name("strategy") + place


def lost_sessions(row: Row) -> int:
    return max(round(-row["completed_change_share"] * row["sessions"]), 0)


def completion(row: Row) -> str:
    counts = (round(row[f"{s}_completed_share"] * row["sessions"]) for s in ("before", "after"))
    before, after = counts
    return f"{after:,} of {plural(int(row['sessions']), 'session')} complete, where {before:,} did"


def failures(summary: pd.DataFrame, limit: float) -> Iterator[str]:
    costs = {"change_share": "a session's cost", "monthly_change_share": "the monthly bill"}
    for row in paired(summary).to_dict("records"):
        name = pair_name(row, summary)
        if lost_sessions(row):
            yield f"With {name}, {completion(row)}."
        if too_high := [each for each in costs if row.get(each, 0) > limit + ROUNDING]:
            column = too_high[0]
            rise = percent(row[column])
            rise = f"{row[column]:.2%}" if rise == percent(limit) else rise
            by = f"by {rise}" if row["before_usd"] else "from nothing"
            yield f"With {name}, {costs[column]} rises {by}, and the limit is {percent(limit)}."
