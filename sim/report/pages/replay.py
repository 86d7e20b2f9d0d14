"""The page of a `replay`."""

from collections.abc import Iterator

from sim.analysis.study import Facts, Study
from sim.base.formats import cents, count, percent, plural, series, usd
from sim.report.document import Answer, Chart, Column, Part, Row, Section, Text, listed, table
from sim.report.pages import common, run, verdict

_MOST_ROWS = 5
_CAUSES = {
    "expired": "the cache expired",
    "compact": "a compaction",
    "model_switch": "a change of model",
    "tools_changed": "the tool list changed",
    "shrink": "the client removed something",
    "unexplained": "no visible cause",
}


def _answer(study: Study) -> Iterator[Part]:
    logs, summary = study.facts["logs"], common.shown_summary(study)
    agents = (
        f" ({logs['subagent_sessions']:,} of them sub-agents)" if logs["subagent_sessions"] else ""
    )
    yield Answer(
        f"{plural(logs['sessions'], 'session')}{agents} cost {cents(logs['cost_usd'])} in "
        f"{plural(logs['requests'], 'request')}, at the list prices of "
        f"{series(logs['prices_checked'])}."
    )
    for each in study.facts["verdicts"]:
        if not each["rivals"]:
            yield Text("These sessions are too short for any setting of their client to matter.")
            continue
        yield from verdict.answer(each, summary)
        yield from map(Text, each["settings"])


def _explanation(study: Study) -> Iterator[Section]:
    total = study.facts["logs"]["cost_usd"] or 1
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
        yield Section("Cache misses, and what they added", [table(misses, causes | money)])
    if len(tools := study.table("tools")):
        uses: dict[str, Column] = {
            "tool": "tool",
            "calls": ("calls", count),
            "result tokens": ("result_tokens", count),
        }
        yield Section(
            "Tool results, over the rest of their session",
            [table(tools.head(_MOST_ROWS), uses | money)],
        )
    sessions: dict[str, Column] = {
        "session": "log_session",
        "requests": ("requests", count),
        "peak context": ("peak_context_tokens", count),
    }
    dearest = study.table("dearest").head(_MOST_ROWS)
    yield Section("The dearest sessions", [table(dearest, sessions | money), Chart("dearest")])


def _validation(scores: Facts) -> Section:
    sessions = (
        f" The median session's input cost is off by {percent(scores['median_session_error'])}, "
        f"and the p90's by {percent(scores['p90_session_error'])}."
        if scores["sessions_scored"]
        else ""
    )
    text = (
        f"Without seeing them, the engine predicts {100 * scores['within_share']:.1f}% of cache "
        "reads to within 1% "
        f"of their prompt.{sessions} The total is off by {percent(scores['total_error'])}. Misses "
        f"with no visible cause, in {plural(scores['unexplained_requests'], 'request')}, are "
        f"{usd(scores['unexplained_usd'])}, or "
        f"{percent(scores['unexplained_share'])} of the input bill."
    )
    return Section("Blind validation", [Text(text), Chart("validation")])


def _omissions(logs: Facts) -> Iterator[str]:
    if logs["inexact_outputs"]:
        yield (
            f"{plural(logs['inexact_outputs'], 'request')} may have logged only a placeholder for "
            f"output. The true counts would add an estimated {usd(logs['understated_output_usd'])}."
        )
    if logs["unlogged_usd"]:
        yield (
            f"Summarising calls that the logs omit cost an estimated {usd(logs['unlogged_usd'])} "
            "more."
        )
    if logs["resumed_sessions"]:
        yield (
            f"{plural(logs['resumed_sessions'], 'session')} began before these logs do. "
            "What a first prompt holds beyond the usual prefix is taken to be history."
        )
    if logs["side_calls"]:
        yield (
            f"{plural(logs['side_calls'], 'request')} seem to be side calls, outside the "
            "conversation. They are in the bill, and no strategy edits them."
        )


def page(study: Study) -> Iterator[Section]:
    facts = study.facts
    yield Section("", list(_answer(study)))
    yield from run.comparison(study)
    yield from _explanation(study)
    if "validation" in facts:
        yield _validation(facts["validation"])
    yield listed("What we had to infer", _omissions(facts["logs"]))
    yield common.warnings(facts)
    yield from run.evidence(study)
    yield from common.closing(study)
