"""A recommendation in words, and what would overturn it."""

from collections.abc import Iterator

import pandas as pd

from sim.analysis.experiment import AS_LOGGED
from sim.analysis.recommendation import FEW_EXTRA_STEPS
from sim.analysis.study import Facts
from sim.base.formats import between, count, interval_name, percent, series, span, usd
from sim.report.document import Answer, Part, Row, Text
from sim.report.pages.common import row_name


def saving_phrase(row: Row, sessions: float | None = None) -> str:
    """With `sessions`, the number that the saving was measured on, it has its interval."""
    share, low, high = (row[f"saving_{name}share"] for name in ("", "ci_low_", "ci_high_"))
    if share is None or pd.isna(share):
        return "has no finished session in common with the baseline"
    if sessions is None:
        low = high = None
    if share < 0:
        interval = between(high and -high, low and -low, percent, sessions or 0)
        return f"costs {percent(-share)} more{interval}"
    return f"saves {percent(share)}{between(low, high, percent, sessions or 0)}"


def _cost_phrase(row: Row, of_logs: bool) -> str:
    interval = between(row["cost_ci_low_usd"], row["cost_ci_high_usd"], usd, row["sessions"])
    return f"{usd(row['cost_mean_usd'])} a session{'' if of_logs else interval}"


def _switch_headline(verdict: Facts, best: Row, baseline: Row, of_logs: bool) -> str:
    name, base = row_name(best, best["model"] != baseline["model"]), baseline["strategy"]
    paired = best["sessions"] * min(best["completed_share"], baseline["completed_share"])
    saves = saving_phrase(best, None if of_logs else paired)
    if best["completed_share"] > baseline["completed_share"]:
        done, before = percent(best["completed_share"]), percent(baseline["completed_share"])
        both = f" On sessions that both finish, it {saves}." if paired else ""
        return f"Use {name}: it completes {done} of sessions, and {base} {before}.{both}"
    if base in verdict["set_aside"]:
        return f"Use {name}: {base} {verdict['set_aside'][base]}. Against {base}, it {saves}."
    verb = "Use " if best["model"] == baseline["model"] else ""
    return f"{verb}{name}: {'on these sessions ' * of_logs}it {saves} against {base}."


def _headline(verdict: Facts, best: Row, baseline: Row, of_logs: bool) -> str:
    model, base = verdict["model"], baseline["strategy"]
    if verdict["outcome"] == "nothing_completes":
        return f"No strategy completes a session on {model}."
    if not verdict["rivals"]:
        return f"{base} costs {_cost_phrase(best, of_logs)} on {model}."
    if verdict["outcome"] == "tie":
        return f"A tie: no strategy on {model} is clearly cheaper than {base}."
    if verdict["outcome"] == "keep":
        advice = "Do nothing" if verdict["does_nothing"] else f"Keep {base}"
        return f"{advice}: every other strategy on {model} costs more, or is set aside."
    return _switch_headline(verdict, best, baseline, of_logs)


def _outlook(best: Row) -> str:
    """What the logged sessions would have saved is no sample. What future ones will save is."""
    expected = span(best["saving_ci_low_share"], best["saving_ci_high_share"], percent)
    if best["sessions"] < 2:
        return "One session cannot say what future ones will save."
    name = interval_name(best["sessions"])
    return expected and f"On future sessions like these, expect a saving of {expected} ({name})."


def _ties(verdict: Facts) -> str:
    return (
        f"It ties on cost with {series(verdict['ties'])}: within 2%, or within the sampling error."
    )


def answer(verdict: Facts, summary: pd.DataFrame) -> Iterator[Part]:
    best, baseline = summary.iloc[verdict["row"]], summary.iloc[verdict["baseline_row"]]
    of_logs = baseline["strategy"] == AS_LOGGED and "unlogged_mean_usd" in summary
    yield Answer(_headline(verdict, best, baseline, of_logs))
    if not verdict["rivals"] or verdict["outcome"] == "nothing_completes":
        return
    said = [
        f"On {best['model']}, {best['strategy']} costs {_cost_phrase(best, of_logs)} and retains "
        f"{percent(best['retained_share'])} of the history.",
        _outlook(best) if of_logs and verdict["outcome"] == "switch" else "",
        _ties(verdict) if verdict["ties"] else "",
        "It is lossy: we cannot price all that it forgets." if best["lossy"] else "",
        *(
            f"Leave out its {edit}, which earns nothing: the cost is no higher without it."
            for edit in dict.fromkeys(verdict["idle_edits"])
        ),
        *cautious(verdict, summary),
    ]
    yield Text(" ".join(filter(None, said)))


def cautious(verdict: Facts, summary: pd.DataFrame) -> Iterator[str]:
    """Where the best needs many extra steps, the best that needs few."""
    best, few = summary.iloc[verdict["row"]], percent(FEW_EXTRA_STEPS)
    if best["extra_steps_share"] > FEW_EXTRA_STEPS:
        yield many_steps(best["strategy"], best["extra_steps_share"])
        if verdict["cautious_row"] is None:
            yield f"No other strategy that can be recommended needs under {few}."
        else:
            other = summary.iloc[verdict["cautious_row"]]
            is_baseline = verdict["cautious_row"] == verdict["baseline_row"]
            saves = "is the baseline" if is_baseline else saving_phrase(other)
            yield f"The best that needs under {few} is {other['strategy']}, which {saves}."


def many_steps(name: str, share: float) -> str:
    return (
        f"With {name} the agent takes {share:.1%} more steps. Past "
        f"{percent(FEW_EXTRA_STEPS)}, agents in published experiments tended to solve fewer tasks."
    )


def how_to_allow(cheaper: Facts, best: str) -> str:
    flags = " ".join(f"--set {key}={str(value).lower()}" for key, value in cheaper["allow"].items())
    return (
        f"It would cost {percent(cheaper['saving_share'])} less than {best}. To allow it: {flags}"
    )


def set_aside(verdict: Facts, summary: pd.DataFrame, place: str = "") -> Iterator[str]:
    """Why each strategy cannot be recommended, and what a cheaper one would save."""
    cheaper = {each["strategy"]: each for each in verdict["cheaper"]}
    best = summary["strategy"].iloc[verdict["row"]]
    for name, reason in verdict["set_aside"].items():
        allow = f" {how_to_allow(cheaper[name], best)}" if name in cheaper else ""
        yield f"{name}{place} {reason}.{allow}"


def endings(verdict: Facts, with_model: bool) -> Iterator[str]:
    for name, failures in verdict["failures"].items():
        if failures:
            shares = [f"{percent(share)} as {outcome}" for outcome, share in failures.items()]
            place = f" on {verdict['model']}" if with_model else ""
            yield f"{name}{place}: {series(shares)}."


def _rework(test: Facts) -> str:
    claim, share = f"Rework: {test['strategy']} beats {test['against']}", test["share"]
    if share is None:
        return f"{claim} at any share, up to 100%, of removed results fetched again."
    if share == 0:
        return f"{claim} at no share of removed results fetched again, not even 0%."
    turn = "breaks even with" if test["is_recommended"] else "would break even with"
    return (
        f"Rework: {test['strategy']} {turn} {test['against']} if {percent(share)} of the results "
        "that it removes are fetched again, each in an extra step. It wins below that."
    )


def overturns(verdict: Facts, with_model: bool) -> Iterator[str]:
    place = f"On {verdict['model']}. " if with_model else ""
    if test := verdict.get("rework"):
        yield place + _rework(test)
    costs = [
        f"{each['strategy']} costs {usd(each['sliding_cost_usd'])}, not {usd(each['cost_usd'])}"
        for each in verdict.get("sliding", ())
        if usd(each["sliding_cost_usd"]) != usd(each["cost_usd"])
    ]
    if costs:
        yield (
            f"{place}Sliding: if the server tests its trigger as if nothing had been cleared, "
            f"{'; '.join(costs)}."
        )
    for search in verdict.get("tool_search", ()):
        pays = (
            f"pays from {search['tools']:,} tools"
            if search["tools"]
            else "pays at no number of tools"
        )
        yield (
            f"{place}Tools: {search['strategy']} {pays} of {count(search['each'])} tokens each; "
            f"this workload has {search['has']:,}."
        )
