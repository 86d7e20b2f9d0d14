"""Bringing a result of an earlier format up to date. No figure in it changes."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base.formats import usd

Facts = dict[str, Any]
Tables = dict[str, pd.DataFrame]


def _verdict(old: Facts, summary: pd.DataFrame) -> Facts:
    best, baseline = summary.iloc[old["row"]], summary.iloc[old["baseline_row"]]
    outcome = "keep" if old["row"] == old["baseline_row"] else "switch"
    if not best["completed_share"]:
        outcome = "nothing_completes"
    elif baseline["strategy"] in old["ties"]:
        outcome = "tie"
        others = [name for name in old["ties"] if name != baseline["strategy"]]
        old = old | {"row": old["baseline_row"], "ties": [best["strategy"], *others]}
    set_aside = dict.fromkeys(old["cheaper_lossy"], "is cheaper, but lossy")
    return {"outcome": outcome, "set_aside": set_aside, **old}


def _sweep_verdicts(summary: pd.DataFrame) -> list[Facts]:
    rows = np.flatnonzero(summary["recommended"]).tolist()
    return [
        {"model": summary["model"][row], "outcome": "switch", "row": row, "baseline_row": row}
        for row in rows
    ]


def _answer(old: Facts, warnings: list[str]) -> Facts:
    """Migrate one answer of `optimize`. Its doubts about a strategy become warnings."""
    if aside := old["set_aside"]:
        warnings.append(
            f"A strategy at {usd(aside['cost_usd'])} was set aside: it {aside['doubt']}."
        )
    if doubt := old["best"]["doubt"]:
        warnings.append(f"The best strategy {doubt}, so it may cost more than we say.")
    sessions = old["fresh_sessions"] or old["searched_sessions"]
    for found in filter(None, (old[name] for name in ("best", "cheapest", "server", "robust"))):
        for check in found["checks"]:
            check["sessions"] = sessions
    best = old["best"]
    saves_nothing = not best["edits"] and not best["checks"][0]["saving_share"]
    outcome = "tie" if saves_nothing else "switch"
    return {
        "outcome": outcome if best["completed_share"] else "nothing_completes",
        "cautious": None,
        "cheaper": [],
        **old,
    }


def from_format_1(kind: str, facts: dict[str, Any], tables: Tables) -> None:
    """Format 1 had no extra steps: what an agent fetched again enlarged its next result."""
    summary = tables["summary"]
    summary["extra_steps_share"], summary["set_aside"] = 0.0, ""
    tables["sessions"]["extra_steps"] = 0
    for name in tables.keys() & {"candidates", "frontier", "checks"}:
        tables[name]["extra_steps_share"] = 0.0
    if "collapse" in tables:
        tables["collapse"]["safe_per_hour"] = np.nan
    if kind == "sweep":
        facts["verdicts"] = _sweep_verdicts(summary)
        facts["session_counts"] = sorted(set(summary["sessions"].tolist()))
    elif kind == "optimize":
        facts["answers"] = [_answer(each, facts["warnings"]) for each in facts["answers"]]
    else:
        facts["verdicts"] = [_verdict(each, summary) for each in facts["verdicts"]]
