"""Sections that several pages share."""

from collections.abc import Iterator
from shlex import quote

import pandas as pd

from sim.analysis.study import Facts, Study
from sim.base.formats import count, percent, plural, series, usd
from sim.report.document import Code, Column, Part, Row, Section, Text, listed, table


def shown_summary(study: Study) -> pd.DataFrame:
    """The summary as pages show it. From logs, costs include our estimate of what they omit."""
    summary = study.table("summary")
    totals = {name: name.replace("total", "cost", 1) for name in summary if name[:6] == "total_"}
    return summary.assign(**{cost: summary[total] for total, cost in totals.items()})


def has_several_models(summary: pd.DataFrame) -> bool:
    return summary["model"].nunique() > 1


def row_name(row: Row, with_model: bool) -> str:
    return (
        f"{row['strategy']} on {row['model'].removeprefix('claude-')}"
        if with_model
        else row["strategy"]
    )


def name_column(summary: pd.DataFrame) -> dict[str, Column]:
    with_model = has_several_models(summary)
    return {"strategy": lambda row: row_name(row, with_model)}


def _flagged_name(row: Row) -> str:
    return row["strategy"] + (" *" if row["recommended"] else "")


def strategy_tables(summary: pd.DataFrame, facts: Facts) -> Iterator[Part]:
    columns: dict[str, Column] = {
        "strategy": _flagged_name,
        "done": ("completed_share", percent),
        "mean cost": ("cost_mean_usd", usd),
        "p50 cost": ("cost_p50_usd", usd),
        "p90 cost": ("cost_p90_usd", usd),
        "saving": ("saving_share", percent),
        "extra steps": ("extra_steps_share", percent),
        "peak context": ("peak_context_p95_tokens", count),
        "cache reads": ("cache_read_share", percent),
        "history retained": ("retained_share", percent),
    }
    for model, rows in summary.groupby("model", sort=False):
        if has_several_models(summary):
            yield Text(f"On {model}:")
        yield table(rows, columns, mark="recommended")
    notes = [
        "* recommended." if summary["recommended"].any() else "",
        f"Costs are for one session, over {plural(facts['sessions'], 'session')}.",
        "They include an estimate of the output and summarising calls that the logs omit."
        if "total_mean_usd" in summary and summary["unlogged_mean_usd"].any()
        else "",
        "Savings count only the sessions that both strategies finished."
        if (summary["completed_share"] < 1).any()
        else "",
        "Extra steps fetch again what a strategy removed. Peak context is the p95 session's.",
    ]
    yield Text(" ".join(filter(None, notes)), muted=True)


def warnings(facts: Facts) -> Section:
    return listed("Warnings", facts["warnings"], warns=True)


def closing(study: Study) -> Iterator[Section]:
    facts = study.facts
    yield listed("Assumed for these models", facts["assumed"])
    yield listed("Assumptions", facts["assumptions"], brief=False)
    command = "run" if study.kind == "replay" else study.kind
    grid = [f"{key}={','.join(map(str, values))}" for key, values in facts.get("vary", {}).items()]
    varied = "".join(f" --vary {quote(each)}" for each in grid)
    parts: list[Part] = [
        Text("In this result's folder:"),
        Code(f"ctxsim {command} scenario.yaml{varied}"),
    ]
    if "logs" not in study.table_makers and (options := facts.get("logs", {}).get("options")):
        flags = series([f"--{name.replace('_', '-')}" for name in options])
        parts.append(
            Text(f"That reads the logs whole. This result was made with {flags}.", muted=True)
        )
    yield Section("Run it again", parts, brief=False)
