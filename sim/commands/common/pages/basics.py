"""Sections that several pages share."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import count, percent, plural, usd
from sim.report.document import Code, Column, Part, Row, Section, Text, listed, table
from sim.results.findings import Findings
from sim.results.study import Study

KINDS = {
    "input": "plain input",
    "cache_read": "cache reads",
    "cache_write_5m": "5m writes",
    "cache_write_1h": "1h writes",
    "output": "output",
    "fee": "tool fees",
}
MISS_CAUSES = {
    "expired": "the cache expired",
    "compact": "a compaction",
    "clear_tool_uses": "tool results were cleared",
    "clear_thinking": "thinking was cleared",
    "fifo": "old messages were dropped",
    "summariser": "the summariser has a prompt of its own",
    "lookback": "too many blocks were added at once",
    "prefix_changed": "the prefix changed",
    "model_switch": "a change of model",
    "tools_changed": "the tool list changed",
    "system_changed": "the system prompt changed",
    "messages_changed": "earlier messages changed",
    "prefix_changes_each_call": "the prefix changes at every call",
    "prefix_changes_each_turn": "the prefix changes at every turn",
    "prefix_changes_each_session": "the prefix changes at every session",
    "shrink": "the client removed something",
    "unexplained": "no visible cause",
}
RUN_AGAIN = "Run it again"


def shown_summary(study: Study[Findings]) -> pd.DataFrame:
    """The summary as pages show it. From logs, costs include our estimate of what they omit."""
    summary = study.table("summary")
    totals = [name for name in summary if name.startswith("total_")]
    return summary.assign(**{name.replace("total", "cost", 1): summary[name] for name in totals})


def has_several_models(summary: pd.DataFrame) -> bool:
    return summary["model"].nunique() > 1


def row_name(row: Row, with_model: bool) -> str:
    place = f" on {row['model'].removeprefix('claude-')}" if with_model else ""
    return f"{row['strategy']}{place}"


def name_column(summary: pd.DataFrame) -> dict[str, Column]:
    with_model = has_several_models(summary)
    return {"strategy": lambda row: row_name(row, with_model)}


def completed_column(rows: pd.DataFrame) -> dict[str, Column]:
    """The share of sessions that complete. It is shown only if some do not."""
    return {"completed": ("completed_share", percent)} if rows["completed_share"].min() < 1 else {}


def _flagged_name(row: Row) -> str:
    return row["strategy"] + (" *" if row["recommended"] else "")


def strategy_tables(summary: pd.DataFrame, findings: Findings) -> Iterator[Part]:
    columns: dict[str, Column] = {
        "strategy": _flagged_name,
        **completed_column(summary),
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
    omits = "total_mean_usd" in summary and summary["unlogged_mean_usd"].any()
    some_fail = summary["completed_share"].min() < 1
    notes = [
        "* recommended." if summary["recommended"].any() else "",
        f"Costs are for one session, measured over {plural(findings.sessions, 'session')}.",
        "They include an estimate of the output and summaries that the logs omit." if omits else "",
        "Savings count only the sessions that both strategies completed." if some_fail else "",
        "In extra steps, the agent fetches again what a strategy removed.",
        "Peak context is the largest prompt of the p95 session.",
    ]
    yield Text(" ".join(filter(None, notes)), muted=True)


def noise_note(summary: pd.DataFrame) -> Text:
    """Say what the intervals beside a cost leave out."""
    if "unlogged_mean_usd" in summary:
        text = "Any interval is sampling noise only: it assumes more sessions like the logged ones."
    else:
        text = (
            "Costs take your inputs as exact, so any interval is sampling noise only. For the "
            "range from doubt about the inputs, run ctxsim sensitivity."
        )
    return Text(text, muted=True)


def warnings(findings: Findings) -> Section:
    return listed("Warnings", findings.warnings, warns=True)


def closing(findings: Findings, command: str, remark: str = "") -> Iterator[Section]:
    """The assumptions, and the `command` that makes the result again from its own folder."""
    yield listed("Assumed for these models", findings.assumed)
    yield listed("Assumptions", findings.assumptions, brief=False)
    parts: list[Part] = [Text("In this result's folder:"), Code(f"ctxsim {command}")]
    if remark:
        parts.append(Text(remark, muted=True))
    yield Section(RUN_AGAIN, parts, brief=False)
