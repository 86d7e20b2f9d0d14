"""The page of a `replay`."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from sim.base.formats import cents, count, percent, plural, series, usd
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.replay import page_savings
from sim.commands.replay.findings import LogCounts, ReplayFindings, ValidationScores
from sim.report.document import Chart, Column, Headline, Part, Row, Section, Text, listed, table
from sim.results.study import Study

_MOST_ROWS, _MOST_DAYS, _MOST_NAMES = 5, 7, 10


def _found(logs: LogCounts) -> Section:
    places = (
        f"{each['client']}: {plural(each['files'], 'file')} in {each['place']}"
        for each in logs.found
    )
    return listed("Logs found", places)


def _whole_bill(logs: LogCounts) -> Iterator[Part]:
    agents = f" ({logs.subagent_sessions:,} of them sub-agents)" if logs.subagent_sessions else ""
    estimated_usd = logs.unlogged_usd + logs.understated_output_usd
    lacking = [
        (logs.absent_subagents, "sub-agent", "whose logs are absent"),
        (logs.uncounted_requests, "request", "with no counts"),
        (sum(logs.unpriced.values()), "request", "with no price"),
    ]
    left_out = series([f"{plural(number, noun)} {why}" for number, noun, why in lacking if number])
    requests = f" in {plural(logs.requests, 'request')}" if logs.requests else ""
    at_least, parts, notes = "", ", all as logged", []
    if estimated_usd:
        parts = f": {cents(logs.cost_usd)} as logged, and an estimated {cents(estimated_usd)} more"
        notes.append("The estimate is for output and summaries that the logs omit.")
    if left_out:
        at_least = "at least "
        notes.append(f"That leaves out {left_out}.")
    if 0 < logs.from_totals_usd < logs.cost_usd:
        notes.append(
            f"{cents(logs.from_totals_usd)} is known only from totals that the logs state."
        )
    if logs.prices_checked:
        notes.append(f"Prices are the list prices of {series(logs.prices_checked)}.")
    yield Headline(
        f"{plural(logs.sessions, 'session')}{agents} cost {at_least}"
        f"{cents(logs.cost_usd + estimated_usd)}{requests}{parts}."
    )
    yield Text(" ".join(notes), muted=not left_out)


def _answer(study: Study[ReplayFindings]) -> Iterator[Part]:
    findings = study.findings
    yield from _whole_bill(findings.logs)
    if findings.no_what_ifs:
        yield Text(f"There are no what-ifs: {findings.no_what_ifs}")
    for each in findings.verdicts:
        if not each.rivals:
            yield Text("No setting of their client would change what these sessions cost.")
            continue
        headline, *rest = verdict.answer(each, basics.shown_summary(study))
        if isinstance(headline, Headline) and (each.saving_usd or 0) > 0:
            pace = " at the logged pace" if findings.logs.days else ""
            dollars = page_savings.amount(dict(each), findings.logs)
            headline = Headline(f"{headline.text} That is {dollars}{pace}.")
        yield headline
        yield from map(Text, each.settings)
        yield from rest


def _money(logs: LogCounts) -> dict[str, Column]:
    return {
        "cost": ("cost_usd", cents),
        "of the bill": lambda row: percent(row["cost_usd"] / (logs.cost_usd or 1)),
    }


def _breakdown(study: Study[ReplayFindings]) -> Iterator[Section]:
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
    yield Section("The bill as logged", [table(study.table("by_model"), by_model), Chart("bill")])
    sizes: dict[str, Column] = {"sessions": ("sessions", count), "requests": ("requests", count)}
    for name, most in (("day", _MOST_DAYS), ("project", _MOST_NAMES), ("person", _MOST_NAMES)):
        rows = study.table(f"by_{name}") if f"by_{name}" in study.table_makers() else pd.DataFrame()
        if len(rows) > 1:
            shown = rows.nlargest(most, "cost_usd").sort_index()
            which = f": the costliest {most} of {len(rows):,}" if len(rows) > most else ""
            parts: list[Part] = [table(shown, {name: name} | sizes | _money(study.findings.logs))]
            if name == "day":
                parts.append(Chart("days"))
            yield Section(f"By {name}{which}", parts)


def _explanation(study: Study[ReplayFindings]) -> Iterator[Section]:
    money = _money(study.findings.logs)
    if len(misses := study.table("misses")):
        causes: dict[str, Column] = {
            "cause": lambda row: basics.MISS_CAUSES.get(row["cause"]) or row["cause"],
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
    for level, sessions in logs.prefix_changes.items():
        if f"prefix_changes_each_{level}" in basics.MISS_CAUSES:
            text = (
                f"In {plural(sessions, 'session')}, the prefix seems to change at every {level}: "
                "a cache that should be warm is never read there."
            )
            if level == "session":
                text += " We take the smallest first prompt as the part that sessions could share."
            yield text
    if logs.prefix_changes:
        yield "What steady_prefix saves is the most possible: it avoids every change of prefix."
    if logs.understated_output_usd:
        yield (
            f"{plural(logs.inexact_outputs, 'request')} may have logged only a placeholder for "
            f"output. The true counts would add an estimated {usd(logs.understated_output_usd)}."
        )
    if logs.unlogged_usd:
        yield f"The logs omit summarising requests that we estimate at {usd(logs.unlogged_usd)}."
    if logs.resumed_sessions:
        yield (
            f"{plural(logs.resumed_sessions, 'session')} began before these logs do. "
            "We treat whatever a first prompt holds beyond the usual prefix as history."
        )
    if logs.side_calls:
        yield (
            f"The logs seem to hold {plural(logs.side_calls, 'side call')}, outside the "
            "conversation. Side calls are in the bill, and no strategy edits them."
        )


def page(study: Study[ReplayFindings]) -> Iterator[Section]:
    findings = study.findings
    yield _found(findings.logs)
    yield Section("", list(_answer(study)))
    if findings.no_what_ifs:
        yield from _breakdown(study)
        yield basics.warnings(findings)
        yield listed("Assumptions", findings.assumptions, brief=False)
        return
    strategies, *doubts = comparison.strategies(study)
    if "levers" in study.table_makers():
        yield page_savings.levers(study)
        yield replace(strategies, title="Every what-if, for one session", brief=False)
        yield from [*doubts, page_savings.other_models(study)]
    else:
        yield from [strategies, *doubts]
    yield from _breakdown(study)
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
