"""The page of a `sweep`."""

from collections.abc import Iterator
from itertools import islice
from shlex import quote

import pandas as pd

from sim.base.formats import percent, plural, series, usd
from sim.commands.common.pages import basics, verdict
from sim.commands.sweep.findings import Flip, SweepFindings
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

_MOST_FLIPS = 8
_MOST_ROWS = 30
_OUTCOMES = {"switch": "{}", "keep": "{}", "tie": "a tie with {}", "nothing_completes": "-"}


def _flip(flip: Flip, with_model: bool) -> str:
    where = [f"{key} {value}" for key, value in flip.where.items()]
    if with_model:
        where.append(flip.model)
    (low, high), (first, second) = flip.between, flip.strategies
    place = f" (at {', '.join(where)})" if where else ""
    return f"{first} gives way to {second} as {flip.key} goes from {low} to {high}{place}."


def chosen(study: Study[SweepFindings]) -> pd.DataFrame:
    """For each point and model, the row of the strategy to run, with the verdict's outcome."""
    verdicts = study.findings.verdicts
    rows = basics.shown_summary(study).iloc[[each.row for each in verdicts]]
    return rows.assign(outcome=[each.outcome for each in verdicts]).reset_index(drop=True)


def names_model(study: Study[SweepFindings]) -> bool:
    """Whether a row must name its model, since there are several and no varied key says which."""
    return basics.has_several_models(study.table("summary")) and "model" not in study.findings.vary


def _at(row: Row, keys: list[str]) -> str:
    return ", ".join(f"{key} {row[key]}" for key in keys)


def _remarks(study: Study[SweepFindings]) -> Iterator[str]:
    """Say why strategies are set aside, and warn of extra steps, at the first point for each."""
    summary, keys = basics.shown_summary(study), list(study.findings.vary)
    if names_model(study):
        keys.append("model")
    said = set()
    for each in study.findings.verdicts:
        place = _at(summary.iloc[each.row], keys)
        reasons = verdict.set_aside(each, summary, f" at {place}")
        cheaper = {other.strategy for other in each.cheaper}
        for (name, why), text in zip(each.set_aside.items(), reasons, strict=True):
            # A reason's first word gives its kind. The figures after it differ at each point.
            topic = name, why.split()[0], name in cheaper
            if topic not in said:
                said.add(topic)
                yield text
        if advice := " ".join(verdict.cautious(each, summary)):
            yield f"At {place}: {advice}"


def _answer(study: Study[SweepFindings]) -> Iterator[Part]:
    findings, keys = study.findings, list(study.findings.vary)
    winners = chosen(study).query("outcome != 'nothing_completes'")
    if not len(winners):
        yield Headline("No strategy completes a session at any point.")
        return
    with_model = names_model(study)
    flips = [_flip(flip, with_model) for flip in findings.flips]
    if len(flips) == 1:
        yield Headline(f"The recommendation changes once: {flips[0]}")
    elif flips:
        yield Headline(f"The recommendation changes in {len(flips)} places.")
        hidden = len(flips) - _MOST_FLIPS
        yield Items(flips[:_MOST_FLIPS] + ([f"And {hidden} more."] if hidden > 0 else []))
    elif (winners["outcome"] == "tie").all():
        yield Headline("A tie at every point: no strategy is clearly cheaper than the baseline.")
    else:
        names = series(list(winners["strategy"].unique()))
        where = "every point" if len(winners) == len(findings.verdicts) else "every point that runs"
        yield Headline(f"The recommendation never changes: {names} at {where}.")
    finished = winners[winners["completed_share"] == winners["completed_share"].max()]
    costs = finished["cost_mean_usd"]
    low, high = finished.loc[costs.idxmin()], finished.loc[costs.idxmax()]

    def at(row: Row) -> str:
        return f"{usd(row['cost_mean_usd'])} a session at {_at(row, keys)}"

    if low["cost_mean_usd"] < high["cost_mean_usd"]:
        yield Text(f"The recommended strategy costs from {at(low)} to {at(high)}.")


def page(study: Study[SweepFindings]) -> Iterator[Section]:
    findings = study.findings
    keys = list(findings.vary)
    winners, counts = chosen(study), findings.session_counts
    short = [key.rsplit(".", 1)[-1] for key in keys]
    columns: dict[str, Column] = {
        **dict(zip(short if len(set(short)) == len(keys) else keys, keys, strict=True)),
        "recommended": lambda row: _OUTCOMES[row["outcome"]].format(
            basics.row_name(row, names_model(study))
        ),
        **basics.completed_column(winners),
        "mean cost": ("cost_mean_usd", usd),
        "saving": ("saving_share", percent),
        "extra steps": ("extra_steps_share", percent),
        "history retained": ("retained_share", percent),
    }
    sessions = f"The points have {counts[0]:,} to {counts[-1]:,} sessions."
    if len(counts) == 1:
        sessions = f"Every point has {plural(counts[0], 'session')}."
    more = f" These are the first {_MOST_ROWS} of {len(winners):,} rows."
    more = more if len(winners) > _MOST_ROWS else ""
    note = f"{sessions}{more} summary.csv has every strategy."
    yield Section("", [*_answer(study), basics.noise_note(winners)])
    shown = table(winners.head(_MOST_ROWS), columns, len(keys) + 1)
    yield Section("", [shown, Text(note, muted=True), Chart("sweep")])
    yield listed("Set aside, and extra steps", islice(_remarks(study), _MOST_FLIPS))
    yield basics.warnings(findings)
    grid = (
        findings.vary_again.get(key) or f"{key}={','.join(map(str, values))}"
        for key, values in findings.vary.items()
    )
    varied = "".join(f" --vary {quote(each)}" for each in grid)
    yield from basics.closing(findings, f"sweep scenario.yaml{varied}")
