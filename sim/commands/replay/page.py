"""The page of a `replay`."""

from collections.abc import Iterator

from sim.base.formats import cents, count, percent, plural, series, usd
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.replay.findings import LogCounts, ReplayFindings, ValidationScores
from sim.report.document import Chart, Column, Headline, Part, Row, Section, Text, listed, table
from sim.results.study import Study

_MOST_ROWS = 5
_CAUSES = {
    "expired": "the cache expired",
    "compact": "a compaction",
    "model_switch": "a change of model",
    "tools_changed": "the tool list changed",
    "shrink": "the client removed something",
    "unexplained": "no visible cause",
}


def _answer(study: Study[ReplayFindings]) -> Iterator[Part]:
    logs, summary = study.findings.logs, basics.shown_summary(study)
    agents = f" ({logs.subagent_sessions:,} of them sub-agents)" if logs.subagent_sessions else ""
    yield Headline(
        f"{plural(logs.sessions, 'session')}{agents} cost {cents(logs.cost_usd)} in "
        f"{plural(logs.requests, 'request')}, at the list prices of "
        f"{series(logs.prices_checked)}."
    )
    for each in study.findings.verdicts:
        if not each.rivals:
            yield Text("These sessions are too short for any setting of their client to matter.")
            continue
        yield from verdict.answer(each, summary)
        yield from map(Text, each.settings)


def _explanation(study: Study[ReplayFindings]) -> Iterator[Section]:
    total = study.findings.logs.cost_usd or 1
    money: dict[str, Column] = {
        "cost": ("cost_usd", cents),
        "of the bill": lambda row: percent(row["cost_usd"] / total),
    }

    def writes(row: Row) -> str:
        return cents(row["cache_write_5m_usd"] + row["cache_write_1h_usd"])

    by_model: dict[str, Column] = {
        "model": ("model", lambda name: name.removeprefix("claude-")),
        "requests": ("requests", count),
        "input": ("input_usd", cents),
        "cache reads": ("cache_read_usd", cents),
        "cache writes": writes,
        "output": ("output_usd", cents),
        "total": ("cost_usd", cents),
    }
    yield Section("The bill", [table(study.table("by_model"), by_model), Chart("bill")])
    if len(misses := study.table("misses")):
        causes: dict[str, Column] = {
            "cause": lambda row: _CAUSES.get(row["cause"]) or row["cause"],
            "requests": ("requests", count),
            "tokens lost": ("lost_tokens", count),
        }
        yield Section(
            "Cache misses, and what they added to the bill", [table(misses, causes | money)]
        )
    if len(tools := study.table("tools")):
        uses: dict[str, Column] = {
            "tool": "tool",
            "calls": ("calls", count),
            "result tokens": ("result_tokens", count),
        }
        title = "What tool results cost, in all the requests that held them"
        yield Section(title, [table(tools.head(_MOST_ROWS), uses | money)])
    sessions: dict[str, Column] = {
        "session": "log_session",
        "requests": ("requests", count),
        "peak context": ("peak_context_tokens", count),
    }
    dearest = study.table("dearest").head(_MOST_ROWS)
    yield Section("The costliest sessions", [table(dearest, sessions | money), Chart("dearest")])


def _validation(scores: ValidationScores) -> Section:
    median, p90 = percent(scores.median_session_error), percent(scores.p90_session_error)
    sessions = f" The median session's input cost is off by {median}, and the p90's by {p90}."
    sessions = sessions if scores.sessions_scored else ""
    text = (
        f"Without seeing them, the engine predicts {scores.within_share:.1%} of cache reads to "
        f"within 1% of their prompt.{sessions} The total is off by {percent(scores.total_error)}. "
        f"Misses with no visible cause, in {plural(scores.unexplained_requests, 'request')}, are "
        f"{usd(scores.unexplained_usd)}, or {percent(scores.unexplained_share)} of the input bill."
    )
    return Section("Blind validation", [Text(text), Chart("validation")])


def _omissions(logs: LogCounts) -> Iterator[str]:
    if logs.inexact_outputs:
        yield (
            f"{plural(logs.inexact_outputs, 'request')} may have logged only a placeholder for "
            f"output. The true counts would add an estimated {usd(logs.understated_output_usd)}."
        )
    if logs.unlogged_usd:
        yield (f"The logs omit summarising requests that we estimate at {usd(logs.unlogged_usd)}.")
    if logs.resumed_sessions:
        yield (
            f"{plural(logs.resumed_sessions, 'session')} began before these logs do. "
            "We treat whatever a first prompt holds beyond the usual prefix as history."
        )
    if logs.side_calls:
        yield (
            f"{plural(logs.side_calls, 'request')} seem to be side calls, outside the "
            "conversation. They are in the bill, and no strategy edits them."
        )


def page(study: Study[ReplayFindings]) -> Iterator[Section]:
    findings = study.findings
    yield Section("", list(_answer(study)))
    yield from comparison.strategies(study)
    yield from _explanation(study)
    if findings.validation:
        yield _validation(findings.validation)
    yield listed("What we had to infer", _omissions(findings.logs))
    yield basics.warnings(findings)
    yield from comparison.evidence(study)
    # A result of format 1 has no copy of its logs, and so its scenario reads them whole.
    options = [] if "logs" in study.table_makers() else findings.logs.options
    flags = series([f"--{name.replace('_', '-')}" for name in options])
    remark = flags and f"That reads the logs whole. This result was made with {flags}."
    yield from basics.closing(findings, "run scenario.yaml", remark)
