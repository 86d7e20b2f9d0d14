"""The sections of a `replay` that rank what could be saved."""

import pandas as pd

from sim.base.formats import cents, percent, plural, series
from sim.commands.replay.findings import LogCounts, ReplayFindings
from sim.report.document import Chart, Column, Items, Part, Row, Section, Text, table
from sim.results.study import Study

_WORTH_SHOWING = 0.001  # of the bill
_WORTH_WISHING_FOR = 0.02  # the same, for a lever that the client has no setting for


def _signed(value: float) -> str:
    return f"-{cents(-value)}" if value <= -0.005 else cents(max(value, 0))


def amount(row: Row, logs: LogCounts) -> str:
    """Describe a saving or a loss in dollars: a month's, if the logs have dates."""
    if logs.days:
        return f"{cents(abs(row['monthly_usd']))} a month"
    return f"{cents(abs(row['saving_usd']))} on these logs"


def _money(logs: LogCounts) -> dict[str, Column]:
    monthly: dict[str, Column] = {"saves a month": ("monthly_usd", _signed)} if logs.days else {}
    return monthly | {
        "on these logs": ("saving_usd", _signed),
        "of the bill": ("saving_share", percent),
    }


def best_of_each(levers: pd.DataFrame) -> pd.DataFrame:
    """Return the best setting of each lever that is worth showing, in the order of the ranking."""
    sound = levers[levers["completed_share"] == 1]
    least = sound["is_offered"].map({True: _WORTH_SHOWING, False: _WORTH_WISHING_FOR})
    worthwhile = sound[sound["saving_share"] >= least.astype(float)]
    is_cache_off = worthwhile["strategy"] == "cache_off"  # a lever of its own, to a reader
    return worthwhile[~worthwhile.assign(off=is_cache_off).duplicated(["client", "lever", "off"])]


def lever_name(row: Row, with_client: bool) -> str:
    return f"{row['strategy']} in {row['client']}" if with_client else row["strategy"]


def _how(row: Row, with_client: bool) -> str:
    name = lever_name(row, with_client)
    if not row["is_offered"]:
        return (
            f"{name}: {row['client']} has no setting for this. It would have to {row['setting']}."
        )
    if row["lever"].startswith("combined"):
        return f"{name}: {row['parts']}."
    return f"{name}: {row['setting']}."


def _pace(logs: LogCounts, with_client: bool) -> str:
    if not logs.days:
        return "Not all of these logs have dates, so there is no monthly pace."
    if with_client:
        return "A month is 30 days at each client's pace, from its first logged day to its last."
    return f"A month is 30 days at the pace of the {plural(logs.days, 'day')} that these logs span."


def levers(study: Study[ReplayFindings]) -> Section:
    logs, tried = study.findings.logs, study.table("levers")
    shown, with_client = best_of_each(tried), tried["client"].nunique() > 1
    idle = tried[tried["is_offered"] & (tried["saving_share"] < _WORTH_SHOWING)]
    names = [lever_name(row, with_client) for row in idle.to_dict("records")]
    no_gain = ""
    if names:
        no_gain = f"These save under {percent(_WORTH_SHOWING)} of the bill: {series(names, 12)}."
    if not len(shown):
        return Section("", [Text(no_gain, muted=True)] if no_gain else [])
    columns: dict[str, Column] = {
        "lever": lambda row: lever_name(row, with_client),
        **_money(logs),
        "extra steps": ("extra_steps_share", percent),
    }
    notes = f"{_pace(logs, with_client)} Levers overlap, so their savings do not add up. {no_gain}"
    parts: list[Part] = [
        table(shown, columns),
        Items([_how(row, with_client) for row in shown.to_dict("records")]),
        Text(notes.strip(), muted=True),
        Chart("levers"),
    ]
    return Section("The levers, largest first", parts)


def _other_model(row: Row, logs: LogCounts) -> str:
    move = f"{row['choice'].capitalize()}: {row['to_models']} in place of {row['from_models']}"
    share = percent(abs(row["saving_share"]))
    change = "saves" if row["saving_usd"] >= 0 else "adds"
    text = f"{move} {change} {amount(row, logs)} ({share})."
    if row["completed_share"] < 1:
        text += f" Only {percent(row['completed_share'])} of the sessions fit its window."
    return f"{text} {row['setting']}".strip()


def other_models(study: Study[ReplayFindings]) -> Section:
    rows = study.table("other_models").to_dict("records")
    note = "This is a choice about quality, which we cannot judge. We assume the same steps."
    parts: list[Part] = [
        Items([_other_model(row, study.findings.logs) for row in rows]),
        Text(note, muted=True),
    ]
    return Section("Another model", parts if rows else [])
