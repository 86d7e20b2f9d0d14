"""The page of `sensitivity`."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import count, duration, percent, plural, series, span, usd
from sim.commands.common.pages import basics
from sim.commands.sensitivity.findings import FEWER_COMPLETE, SensitivityFindings, Spread
from sim.report.document import (
    Chart,
    Column,
    Headline,
    Items,
    Part,
    Row,
    Section,
    Text,
    listed,
    table,
)
from sim.results.study import Study

MOST_BARS = 10
_MOST_FLIPS = 5
_FELT = 0.01  # a bar narrower than this share of the cost is left out
_FEW_DRAWS = 0.01  # failures in a smaller share of the draws barely move the range
_METHOD = (
    "Inputs are drawn independently of each other, on a log scale. If they tend to be wrong in the "
    "same direction, the true range is wider.",
    "Prices, the strategies' settings and what comes from logs are exact. So are sizes counted "
    "from files, unless `uncertain` lists them.",
    "Each draw simulates a small sample of the sessions, and scales the full run by its change.",
)
_FLEET_METHOD = (
    "Draws do not simulate waits. A strategy is set aside where its busiest hour would exceed the "
    "scenario's limits."
)


def bars_of(summary: pd.DataFrame, model: str) -> pd.DataFrame:
    """The inputs that are shown for one model, the widest first."""
    own = summary[summary["model"] == model]
    felt = int((own["width_usd"] >= _FELT * own["central_usd"]).sum())
    return own.head(min(max(felt, 1), MOST_BARS))


def end_of(bar: Row, end: str) -> str:
    """An input's value at its `low` or `high` end, or else the factor."""
    factor = bar[f"{end}_factor"]
    if pd.isna(bar["value"]):
        return f"{factor:.2g}x"
    write = {"seconds": duration, "share": percent}.get(bar["unit"], count)
    return write(bar["value"] * factor)


def _fails(bar: Row, end: str) -> bool:
    return bool(bar[f"{end}_completed_share"] < bar["central_completed_share"] - FEWER_COMPLETE)


def _cost_at(bar: Row, end: str) -> str:
    return usd(bar[f"{end}_usd"]) + (" !" if _fails(bar, end) else "")


def _doubt(findings: SensitivityFindings) -> str:
    total, assumed = findings.inputs, findings.assumed_inputs
    if assumed == total:
        return (
            f"We assume that each input is known only to a factor of two ({total} in all). State "
            "what you know under `uncertain:`."
        )
    given = f"`uncertain:` gives the range of {plural(total - assumed, 'input')}."
    return f"{given} We assume a factor of two for the other {assumed}." if assumed else given


def _holds(spread: Spread, rows: pd.DataFrame) -> Iterator[str]:
    own, name = rows.loc[spread.row], spread.strategy
    rivals = rows.drop(spread.row).query("win_share > 0").sort_values("win_share", ascending=False)
    if len(rivals):
        rival, excess = rivals.iloc[0], percent(spread.excess_share)
        text = (
            f"{name} is the strategy to run in {percent(own['win_share'])} of the draws, and "
            f"{rival['strategy']} in {percent(rival['win_share'])}."
        )
        if spread.excess_share > 0:
            text += f" In 95% of them, {name} costs at most {excess} more than the winner."
        yield text
    elif len(rows) > 1:
        yield f"The recommendation holds: no other strategy beats {name} in any draw."
    if spread.central_winner not in ("", name):
        yield (
            f"{spread.central_winner} looks cheaper as it is, but on so few sessions that could be "
            "sampling noise. The draws take it as real. Simulate more sessions to settle it."
        )
    if own["completed_share"] < 1:
        yield f"Only {percent(own['completed_share'])} of its sessions complete."
    if spread.failing_share >= _FEW_DRAWS:
        yield (
            f"In {percent(spread.failing_share)} of the draws, {name} completes fewer sessions "
            "than it does now. A failed session is cheap, so those draws understate the cost."
        )


def _answer(study: Study[SensitivityFindings], spread: Spread) -> Iterator[Part]:
    findings, strategies = study.findings, study.table("strategies")
    own = strategies.iloc[spread.row]
    what = "the bill is {} a month" if findings.per == "month" else "a session costs {}"
    reach = span(own["low_usd"], own["high_usd"], usd)
    yield Headline(
        f"With {spread.strategy} on {own['model']}, {what.format(usd(own['central_usd']))}. "
        + (f"Doubt about the inputs puts it at {reach}." if reach else "No input moves that.")
    )
    rows = strategies[(strategies["model"] == spread.model) | (strategies.index == spread.row)]
    yield Items(list(_holds(spread, rows)))


def _inputs(study: Study[SensitivityFindings], spread: Spread) -> Iterator[Part]:
    summary, per = study.table("summary"), study.findings.per
    bars = bars_of(summary, spread.model)
    columns: dict[str, Column] = {
        "input": "input",
        "low": lambda row: end_of(row, "low"),
        "high": lambda row: end_of(row, "high"),
        "cost at low": lambda row: _cost_at(row, "low"),
        "cost at high": lambda row: _cost_at(row, "high"),
    }
    yield table(bars, columns)
    rest = summary[summary["model"] == spread.model].iloc[len(bars) :]
    note = f"Costs are for a {per} with {spread.strategy}. A distribution is scaled as a whole."
    if any(_fails(bar, end) for bar in bars.to_dict("records") for end in ("low", "high")):
        note += " At a cost marked !, fewer sessions complete, which makes it look low."
    if len(rest):
        most = usd(rest["width_usd"].max())
        note += f" No other input moves the cost by more than {most}; summary.csv has them all."
    yield Text(note, muted=True)


def _flips(summary: pd.DataFrame) -> Iterator[str]:
    with_model = basics.has_several_models(summary)
    ends: dict[str, list[str]] = {}
    for bar in summary.to_dict("records"):
        for end in ("low", "high"):
            if (winner := bar[f"{end}_winner"]) not in ("", bar["central_winner"]):
                name = basics.row_name({"model": bar["model"], "strategy": winner}, with_model)
                ends.setdefault(name, []).append(f"{bar['input']} at {end_of(bar, end)}")
    for name, where in ends.items():
        any_one = "any one of these: " if len(where) > 1 else ""
        yield f"{name} wins with {any_one}{series(where, _MOST_FLIPS)}."


def _strategies(study: Study[SensitivityFindings]) -> Iterator[Part]:
    findings, strategies = study.findings, study.table("strategies")
    columns: dict[str, Column] = {
        **basics.name_column(strategies),
        f"cost a {findings.per}": ("central_usd", usd),
        "5% point": ("low_usd", usd),
        "95% point": ("high_usd", usd),
        "wins in": ("win_share", percent),
        "set aside in": ("set_aside_share", percent),
    }
    yield table(strategies, columns, mark="recommended")
    yield Text(
        f"Shares are of {plural(findings.draw_count, 'draw')}. A strategy wins if `run` would "
        "recommend it; the baseline wins a tie. One that fails sessions, is lossy, needs too many "
        "extra steps or overloads the limits is set aside.",
        muted=True,
    )
    yield Chart("range")


def _measure(spread: Spread, with_model: bool) -> str:
    low, high = spread.narrowed_usd
    place = f"On {spread.model}: " if with_model else ""
    text = f"{place}Measure {series(spread.measure)}."
    if reach := span(low, high, usd):
        them = "they prove" if len(spread.measure) > 1 else "it proves"
        text += f" If {them} to be as given, the range narrows to about {reach}."
    return text


def page(study: Study[SensitivityFindings]) -> Iterator[Section]:
    findings, with_model = study.findings, len(study.findings.verdicts) > 1
    for each in findings.verdicts:
        if each.outcome == "nothing_completes":
            yield Section("", [Headline(f"No strategy completes a session on {each.model}.")])
    for spread in findings.spreads:
        yield Section("", list(_answer(study, spread)))
    meaning = "The range holds 90% of the draws. It is doubt about the inputs, not sampling noise."
    yield Section("", [Text(f"{meaning} {_doubt(findings)}")])
    for number, spread in enumerate(findings.spreads):
        place = f", on {spread.model}" if with_model else ""
        charts = [Chart("tornado")] if number == 0 else []
        yield Section(f"One input at a time{place}", [*charts, *_inputs(study, spread)])
    yield listed("What changes the recommendation", _flips(study.table("summary")))
    yield Section("All inputs together", list(_strategies(study)))
    yield basics.warnings(findings)
    closing = list(basics.closing(findings, "sensitivity scenario.yaml"))
    yield from (section for section in closing if section.brief)
    advice = [Text(_measure(each, with_model)) for each in findings.spreads if each.measure]
    yield Section("Most worth measuring", advice)
    method = (*_METHOD, _FLEET_METHOD) if findings.fleet else _METHOD
    yield listed("How the range is estimated", method, brief=False)
    yield from (section for section in closing if not section.brief)
