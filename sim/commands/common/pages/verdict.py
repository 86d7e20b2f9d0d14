"""Putting a recommendation into words, with what would change it."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import between, count, interval_name, percent, series, span, usd
from sim.commands.common.findings import BreakEvenRework, Cheaper, Verdict
from sim.commands.common.pages.basics import row_name
from sim.commands.common.recommendation import FEW_EXTRA_STEPS, IS_LOSSY
from sim.report.document import Headline, Part, Row, Text
from sim.scenario.schema import AS_LOGGED


def saving_phrase(row: Row, sessions: float | None = None) -> str:
    """Describe a saving. Give `sessions`, the size of its sample, to include its interval."""
    share, low, high = (row[f"saving_{name}share"] for name in ("", "ci_low_", "ci_high_"))
    if share is None or pd.isna(share):
        return "has no completed session in common with the baseline"
    if sessions is None:
        low = high = None
    if share < 0:
        interval = between(high and -high, low and -low, percent, sessions or 0)
        return f"costs {percent(-share)} more{interval}"
    return f"saves {percent(share)}{between(low, high, percent, sessions or 0)}"


def _cost_phrase(row: Row, of_logs: bool) -> str:
    interval = between(row["cost_ci_low_usd"], row["cost_ci_high_usd"], usd, row["sessions"])
    return f"{usd(row['cost_mean_usd'])} a session{'' if of_logs else interval}"


def _switch_headline(verdict: Verdict, best: Row, baseline: Row, of_logs: bool) -> str:
    name, base = row_name(best, best["model"] != baseline["model"]), baseline["strategy"]
    paired = best["sessions"] * min(best["completed_share"], baseline["completed_share"])
    saves = saving_phrase(best, None if of_logs else paired)
    if best["completed_share"] > baseline["completed_share"]:
        done, before = percent(best["completed_share"]), percent(baseline["completed_share"])
        both = f" On sessions that both complete, it {saves}." if paired else ""
        completes = f"it completes {done} of sessions, against {before} with {base}"
        return f"Use {name}: {completes}.{both}"
    if base in verdict.set_aside:
        return f"Use {name}: {base} {verdict.set_aside[base]}. Against {base}, it {saves}."
    verb = "Use " if best["model"] == baseline["model"] else ""
    where = "on these sessions " if of_logs else ""
    return f"{verb}{name}: {where}it {saves} against {base}."


def _headline(verdict: Verdict, best: Row, baseline: Row, of_logs: bool) -> str:
    model, base = verdict.model, baseline["strategy"]
    if verdict.outcome == "nothing_completes":
        return f"No strategy completes a session on {model}."
    if not verdict.rivals:
        return f"{base} costs {_cost_phrase(best, of_logs)} on {model}."
    if verdict.outcome == "tie":
        return f"A tie: no strategy on {model} is clearly cheaper than {base}."
    if verdict.outcome == "keep":
        advice = "Do nothing" if verdict.does_nothing else f"Keep {base}"
        return f"{advice}: every other strategy on {model} costs more, or is set aside."
    return _switch_headline(verdict, best, baseline, of_logs)


def _outlook(best: Row) -> str:
    """Say what future sessions may save. Unlike the saving on the logs, this has an interval."""
    expected = span(best["saving_ci_low_share"], best["saving_ci_high_share"], percent)
    if best["sessions"] < 2:
        return "One session cannot say what future ones will save."
    if not expected:
        return ""
    name = f"{interval_name(best['sessions'])}, from sampling noise alone"
    return f"On future sessions like these, expect a saving of {expected} ({name})."


def _ties(verdict: Verdict) -> str:
    return f"It costs the same as {series(verdict.ties)}, to within 2% or the sampling error."


def answer(verdict: Verdict, summary: pd.DataFrame) -> Iterator[Part]:
    best, baseline = summary.iloc[verdict.row], summary.iloc[verdict.baseline_row]
    of_logs = baseline["strategy"] == AS_LOGGED and "unlogged_mean_usd" in summary
    yield Headline(_headline(verdict, best, baseline, of_logs))
    if not verdict.rivals or verdict.outcome == "nothing_completes":
        return
    said = [
        f"On {best['model']}, {best['strategy']} costs {_cost_phrase(best, of_logs)} and retains "
        f"{percent(best['retained_share'])} of the history.",
        _outlook(best) if of_logs and verdict.outcome == "switch" else "",
        _ties(verdict) if verdict.ties else "",
        f"It {IS_LOSSY}." if best["lossy"] else "",
        *(
            f"You can leave out its {edit}: the cost is no higher without it."
            for edit in dict.fromkeys(verdict.idle_edits)
        ),
        *cautious(verdict, summary),
    ]
    yield Text(" ".join(filter(None, said)))


def cautious(verdict: Verdict, summary: pd.DataFrame) -> Iterator[str]:
    """If the best strategy needs many extra steps, name the best one that needs few."""
    best, few = summary.iloc[verdict.row], percent(FEW_EXTRA_STEPS)
    if best["extra_steps_share"] > FEW_EXTRA_STEPS:
        yield many_steps(best["strategy"], best["extra_steps_share"])
        if verdict.cautious_row is None:
            yield f"No other strategy that can be recommended needs under {few}."
        else:
            other = summary.iloc[verdict.cautious_row]
            is_baseline = verdict.cautious_row == verdict.baseline_row
            saves = "is the baseline" if is_baseline else saving_phrase(other)
            yield f"The best that needs under {few} is {other['strategy']}, which {saves}."


def many_steps(name: str, share: float) -> str:
    return (
        f"With {name} the agent takes {share:.1%} more steps. Past "
        f"{percent(FEW_EXTRA_STEPS)}, agents in published experiments tended to solve fewer tasks."
    )


def how_to_allow(cheaper: Cheaper, best: str) -> str:
    flags = " ".join(f"--set {key}={str(value).lower()}" for key, value in cheaper.allow.items())
    return f"It would cost {percent(cheaper.saving_share)} less than {best}. To allow it: {flags}"


def set_aside(verdict: Verdict, summary: pd.DataFrame, place: str = "") -> Iterator[str]:
    """Why each strategy cannot be recommended, and what a cheaper one would save."""
    cheaper = {each.strategy: each for each in verdict.cheaper}
    best = summary["strategy"].iloc[verdict.row]
    for name, reason in verdict.set_aside.items():
        allow = f" {how_to_allow(cheaper[name], best)}" if name in cheaper else ""
        yield f"{name}{place} {reason}.{allow}"


def endings(verdict: Verdict, with_model: bool) -> Iterator[str]:
    for name, failures in verdict.failures.items():
        if failures:
            shares = [f"{percent(share)} as {outcome}" for outcome, share in failures.items()]
            place = f" on {verdict.model}" if with_model else ""
            yield f"{name}{place}: {series(shares)}."


def _rework(test: BreakEvenRework) -> str:
    claim, share = f"Rework: {test.strategy} beats {test.against}", test.share
    if share is None:
        return f"{claim} even if the agent fetches every removed result again."
    if share == 0:
        return f"Rework: {test.strategy} loses to {test.against} even if nothing is fetched again."
    turn = "breaks even with" if test.is_recommended else "would break even with"
    return (
        f"Rework: {test.strategy} {turn} {test.against} if the agent fetches again "
        f"{percent(share)} of the removed results, each in an extra step. It wins below that."
    )


def overturns(verdict: Verdict, with_model: bool) -> Iterator[str]:
    place = f"On {verdict.model}. " if with_model else ""
    if test := verdict.rework:
        yield place + _rework(test)
    costs = [
        f"{each.strategy} costs {usd(each.sliding_cost_usd)}, not {usd(each.cost_usd)}"
        for each in verdict.sliding
        if usd(each.sliding_cost_usd) != usd(each.cost_usd)
    ]
    if costs:
        yield (
            f"{place}Sliding: if the server tests its trigger as if nothing had been cleared, "
            f"{'; '.join(costs)}."
        )
    for search in verdict.tool_search:
        pays = (
            f"pays off from {search.tools:,} tools" if search.tools else "never pays off for tools"
        )
        yield (
            f"{place}Tools: {search.strategy} {pays} of {count(search.each)} tokens each; "
            f"this workload has {search.has:,}."
        )
