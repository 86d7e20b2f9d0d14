"""The page of `compare`, which is also its comment on a pull request."""

from collections.abc import Callable, Iterator

import pandas as pd

from sim.base.formats import between, count, percent, plural, series, signed, usd
from sim.commands.common.pages import basics
from sim.commands.compare import guard
from sim.commands.compare.findings import CompareFindings
from sim.commands.compare.wording import cause, claim, hides_a_loss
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

_LONGEST_VALUE = 60


def _both(row: Row, column: str, write: Callable[[float | None], str]) -> str:
    before, after = (write(row[f"{side}_{column}"]) for side in ("before", "after"))
    if row["only"]:
        return before if row["only"] == "before" else after
    return before if before == after else f"{before} → {after}"


def _from_to(row: Row, column: str) -> str:
    return f"from {usd(row[f'before_{column}'])} to {usd(row[f'after_{column}'])}"


def _cost_sentences(row: Row) -> Iterator[str]:
    if moved := row["completed_change_share"]:
        yield f"Now {guard.completion(row)}."
    if hides_a_loss(row):
        yield "A session that ends early costs less, but that is no saving."
    elif row["compared_sessions"]:
        change, ends = signed(percent), (row["change_ci_low_share"], row["change_ci_high_share"])
        noise = between(*ends, change, row["compared_sessions"])
        which = "A session"
        if row["compared_sessions"] != row["sessions"]:
            which += " that completes on both sides"
        yield f"{which} goes {_from_to(row, 'usd')}, or {change(row['change_share'])}{noise}."
        if noise:
            yield "That range is sampling noise, not doubt about the inputs."
        if "monthly_change_share" in row:
            yield f"A month goes {_from_to(row, 'monthly_usd')}."
    if moved > 0:
        yield f"Counting those that end early, the mean goes {_from_to(row, 'billed_usd')}."


def _answer(found: CompareFindings, summary: pd.DataFrame, parts: pd.DataFrame) -> Iterator[Part]:
    lead, pairs = summary.iloc[found.lead_row].to_dict(), guard.paired(summary)
    if parts.empty:
        yield Headline("Nothing that was compared differs, so its cost does not change.")
    else:
        yield Headline(f"With {guard.pair_name(lead, summary)}, {claim(lead)}.")
        worst = guard.lost_sessions(lead) or lead["change_share"] > 0
        rank = f"Of the {len(pairs)} compared, it {'fares worst' if worst else 'changes most'}."
        ranking = [rank] if len(pairs) > 1 else []
        yield Text(" ".join([*ranking, *_cost_sentences(lead)]))
    if found.failures:
        yield Text("The check fails:")
        yield Items(found.failures, warns=True)
    elif found.fail_above_share is not None:
        yield Text(
            f"The check passes: no cost rises by more than {percent(found.fail_above_share)}, and "
            "as many sessions complete."
        )


def _change(row: Row) -> str:
    if row["only"]:
        return f"only {row['only']}"
    if hides_a_loss(row):
        return "no saving"
    return signed(percent)(row["change_share"])


def _pairs(summary: pd.DataFrame) -> Iterator[Part]:
    name: dict[str, Column] = {"strategy": lambda row: guard.pair_name(row, summary)}
    costs: dict[str, Column] = {
        "before": ("before_usd", usd),
        "after": ("after_usd", usd),
        "change": _change,
    }
    if "after_monthly_usd" in summary:
        costs["a month"] = lambda row: _both(row, "monthly_usd", usd)
    others: dict[str, Column] = {
        "completed": lambda row: _both(row, "completed_share", percent),
        "peak context": lambda row: _both(row, "peak_context_p95_tokens", count),
        "extra steps": lambda row: _both(row, "extra_steps_share", percent),
    }
    # With a month, one table would not fit a terminal.
    for columns in [costs, others] if "a month" in costs else [costs | others]:
        yield table(summary, name | columns)
    some_fail = (summary.filter(like="completed_share") < 1).any(axis=None)
    notes = [
        f"Costs are for one session, over the same {plural(summary['sessions'][0], 'session')}.",
        "They count only the sessions that complete on both sides." if some_fail else "",
        "Peak context is the largest prompt of the p95 session.",
    ]
    yield Text(" ".join(filter(None, notes)), muted=True)
    yield Chart("change")


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else f"{text[: _LONGEST_VALUE - 1]}…"


def _causes(parts: pd.DataFrame, lead: Row, every_part: pd.DataFrame) -> Iterator[Part]:
    columns: dict[str, Column] = {
        "what differs": cause,
        "values": lambda part: f"{_cut(part['before'])} → {_cut(part['after'])}",
    }
    is_priced = lead["compared_sessions"] and not hides_a_loss(lead)
    if is_priced:
        columns["session"] = ("change_usd", signed(usd))
        if "monthly_change_usd" in parts:
            columns["month"] = ("monthly_change_usd", signed(usd))
        else:
            columns["change"] = ("change_share", signed(percent))
    if lead["completed_change_share"]:
        columns["completed"] = ("completed_change_share", signed(percent))
    yield table(parts, columns, labels=2)
    if others := [name for name in dict.fromkeys(every_part["key"]) if name not in {*parts["key"]}]:
        yield Text(f"Other strategies also differ in {series(others)}.")
    if is_priced and len(parts) > 1:
        yield Text(
            "The parts add up to the change. Each difference was applied in turn, forwards and "
            "then backwards, and its two effects were averaged.",
            muted=True,
        )
        yield Chart("causes")


def page(study: Study[CompareFindings]) -> Iterator[Section]:
    found, summary, parts = study.findings, study.table("summary"), study.table("attribution")
    lead = summary.iloc[found.lead_row].to_dict()
    yield Section("", list(_answer(found, summary, parts)))
    if len(own := parts[parts["row"] == found.lead_row]):
        yield Section(
            f"Causes, with {guard.pair_name(lead, summary)}", list(_causes(own, lead, parts))
        )
    yield Section("Before and after", list(_pairs(summary)))
    yield listed("Notes", found.notes)
    yield basics.warnings(found)
    yield listed("Assumed for these models", found.assumed)
    yield listed("Assumptions", found.assumptions, brief=False)
