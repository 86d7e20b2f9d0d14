"""A recommendation in words, and what would overturn it."""

from collections.abc import Iterator

import pandas as pd

from sim.analysis.study import Facts
from sim.base.formats import between, count, percent, series, usd
from sim.report.document import Answer, Part, Row, Text


def saving_phrase(row: Row) -> str:
    share, low, high = (row[f"saving_{name}share"] for name in ("", "ci_low_", "ci_high_"))
    if share is None or pd.isna(share):
        return "has no finished session in common with the baseline"
    if share < 0:
        return f"costs {percent(-share)} more{between(high and -high, low and -low, percent)}"
    return f"saves {percent(share)}{between(low, high, percent)}"


def cost_phrase(row: Row) -> str:
    interval = between(row["cost_ci_low_usd"], row["cost_ci_high_usd"], usd)
    return f"{usd(row['cost_mean_usd'])} a session{interval}"


def _headline(verdict: Facts, best: Row, baseline: Row) -> str:
    name, base = best["strategy"], baseline["strategy"]
    if best["model"] != baseline["model"]:
        name = f"{name} on {best['model']}"
    if not best["completed_share"]:
        return f"No strategy completes a session on {best['model']}."
    if not verdict["rivals"]:
        return f"{name} costs {cost_phrase(best)} on {best['model']}."
    if verdict["row"] == verdict["baseline_row"]:
        advice = "Do nothing" if verdict["does_nothing"] else f"Keep {name}"
        return f"{advice}: no other strategy is a clear and safe saving on {best['model']}."
    if best["completed_share"] > baseline["completed_share"]:
        done, before = percent(best["completed_share"]), percent(baseline["completed_share"])
        paired = (
            f" On sessions that both finish, it {saving_phrase(best)}."
            if baseline["completed_share"] > 0
            else ""
        )
        return f"Use {name}: it completes {done} of sessions, and {base} {before}.{paired}"
    if base in verdict["ties"]:
        return f"A tie: {name} {saving_phrase(best)} against {base}, which is too close to call."
    verb = "Use " if best["model"] == baseline["model"] else ""
    return f"{verb}{name}: it {saving_phrase(best)} against {base}."


def answer(verdict: Facts, summary: pd.DataFrame) -> Iterator[Part]:
    best, baseline = summary.iloc[verdict["row"]], summary.iloc[verdict["baseline_row"]]
    yield Answer(_headline(verdict, best, baseline))
    said = []
    if verdict["rivals"] and best["completed_share"]:
        said.append(
            f"On {best['model']}, {best['strategy']} costs {cost_phrase(best)} and retains "
            f"{percent(best['retained_share'])} of the history."
        )
    if verdict["ties"] and best["completed_share"]:
        said.append(
            f"It ties on cost with {series(verdict['ties'])}: within 2%, or within the sampling "
            "error."
        )
    if lossy := verdict["cheaper_lossy"]:
        said.append(
            f"Cheaper, but lossy in ways that we cannot price: {series(lossy)}. Set allow_lossy to "
            "accept that."
        )
    if best["lossy"] and verdict["rivals"]:
        said.append("It is lossy: we cannot price what it forgets.")
    if said:
        yield Text(" ".join(said))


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
        "that it removes is fetched again. It wins below that, and loses above."
    )


def overturns(verdict: Facts, with_model: bool) -> Iterator[str]:
    place = f"On {verdict['model']}. " if with_model else ""
    if test := verdict.get("rework"):
        yield place + _rework(test)
    if slid := verdict.get("sliding"):
        costs = [
            f"{each['strategy']} costs {usd(each['sliding_cost_usd'])}, not {usd(each['cost_usd'])}"
            for each in slid
        ]
        yield f"{place}Sliding: if the server clears anew at every step, {'; '.join(costs)}."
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
