"""The page of a `plan`."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import count, duration, percent, plural, series, span, times, usd
from sim.commands.common.findings import ComparisonFindings, Verdict
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.common.pages.fleet import (
    fleet_charts,
    fleet_table,
    fleet_warnings,
    limits_in,
    limits_of,
)
from sim.commands.plan.page_bill import (
    bill_sentence,
    doubt_range,
    is_in_doubt,
    made_of,
    rests_on,
    too_few_sessions,
)
from sim.commands.plan.page_chance import chance_cell, chance_sentence, to_be_safe
from sim.commands.plan.page_overload import past_the_limits
from sim.models.quotas import ANTHROPIC, platform_title
from sim.models.tiers import RATE_LIMITS, tier_title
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
from sim.results.findings import FleetSettings
from sim.results.study import Study

_LIMITS = {
    "rpm": "requests a minute",
    "itpm": "input tokens a minute",
    "otpm": "output tokens a minute",
    "tpm": "tokens a minute",
    "spend": "the monthly spend cap",
}


def _load_phrase(fleet: FleetSettings) -> str:
    if size := fleet.arrivals["burst"]:
        return f"bursts of {plural(size, 'session')}"
    per_hour = fleet.arrivals["per_hour"]
    return "sessions at one an hour" if per_hour == 1 else f"{per_hour:,g} sessions an hour"


def _limits_phrase(row: Row, prefix: str) -> str:
    limits = {name.upper(): row[f"{prefix}_{name}"] for name in limits_of(row)}
    return ", ".join(
        f"{count(limit) if limit < float('inf') else 'unlimited'} {name}"
        for name, limit in limits.items()
        if pd.notna(limit)
    )


def _is_anthropic(row: Row) -> bool:
    """Results from before there were platforms have no such column."""
    return bool(row.get("platform", ANTHROPIC) == ANTHROPIC)


def _tier_phrase(row: Row, fleet: FleetSettings) -> str:
    if isinstance(fleet.limits, dict):
        tier = "the given limits"
    elif row["tier"] != "custom":
        tier = tier_title(row["tier"])
    else:
        tier = "a custom tier" if _is_anthropic(row) else _limits_phrase(row, "ask")
    if _is_anthropic(row):
        return tier
    return f"{tier} on {series([platform_title(name) for name in row['platform'].split('+')])}"


def _what_to_ask(row: Row, fleet: FleetSettings) -> Iterator[str]:
    is_custom = fleet.limits is None and row["tier"] == "custom"
    if is_custom and _is_anthropic(row):
        if row["rate_tier"] != "custom":
            yield (
                "The tier is custom because no published spend cap covers the bill. For rate "
                f"limits alone, {tier_title(row['rate_tier'])} would do if the inputs are exact."
            )
        limits = _limits_phrase(row, "ask")
        yield (
            f"If the inputs are exact, ask for a spend cap above the bill, and for {limits} to "
            "cover the busiest minute."
        )
    elif is_custom:
        why = (
            "No published tier is enough"
            if row["has_tiers"]
            else "We know of no tiers for this model there"
        )
        yield f"{why}, so ask for those limits. They cover the busiest minute."
    else:
        yield f"The tightest limit is {_LIMITS[row['binding_limit']]}."
        if not _is_anthropic(row):
            yield f"To cover the busiest minute, ask for {_limits_phrase(row, 'ask')}."
    if reserved := row.get("peak_reserved_tokens"):
        yield (
            f"Requests in flight reserve up to {count(reserved)} tokens more than they use. A "
            "lower workload.max_tokens reserves less."
        )


def _room(most_per_hour: float, fleet: FleetSettings) -> str:
    if not (planned := fleet.arrivals["per_hour"]):
        return ""
    ratio = most_per_hour / planned
    return f", {times(ratio) if ratio >= 1.1 else f'{percent(ratio)} of'} this load"


def _headroom(row: Row, fleet: FleetSettings) -> Iterator[str]:
    yield from _what_to_ask(row, fleet)
    if is_in_doubt(row):
        yield from to_be_safe(row, _limits_phrase(row, "safe"))
    if row["stable"]:
        wait, allowed = duration(row["queue_p95_s"]), duration(fleet.max_wait)
        yield f"The p95 wait is {wait}, against {allowed} allowed."
    if "makespan_s" in row:
        yield f"A burst takes {duration(row['makespan_s'])}."
    if row["max_sessions_per_hour"] < float("inf"):
        low, high = row["max_sessions_ci_low_per_hour"], row["max_sessions_ci_high_per_hour"]
        most, noise = count(row["max_sessions_per_hour"]), span(low, high, count)
        interval = noise and f" (sampling noise: {noise})"
        limits = _limits_phrase(row, "limit")
        room = _room(row["max_sessions_per_hour"], fleet)
        tier = row.get("limits_tier", "custom")
        whose = (
            "The limits simulated" if tier == "custom" else f"The rate limits of {tier_title(tier)}"
        )
        yield f"{whose} ({limits}) sustain {most} sessions an hour{room}{interval}."
    if row["spend_cap_usd"] < float("inf") and not fleet.arrivals["burst"]:
        cap, most = usd(row["spend_cap_usd"]), count(row["spend_sessions_per_hour"])
        room = _room(row["spend_sessions_per_hour"], fleet)
        whose = "The highest published" if row["tier"] == "custom" else "The tier's"
        yield f"{whose} spend cap, {cap}, allows {most} sessions an hour{room}."


def _answer(found: Verdict, summary: pd.DataFrame, fleet: FleetSettings) -> Iterator[Part]:
    if found.outcome == "nothing_completes":
        yield Headline(f"No strategy completes a session on {found.model}.")
        return
    row = summary.iloc[found.row]
    chance = f" {chance_sentence(row)}" if is_in_doubt(row) else ""
    verb = "fit" if row["holds"] else "do not fit"
    if fleet.limits is None:
        verb = "need"
    yield Headline(
        f"With the {row['strategy']} strategy on {row['model']}, {_load_phrase(fleet)} {verb} "
        f"{_tier_phrase(row, fleet)}. {bill_sentence(row)}{chance}"
    )
    remarks = [made_of(row, fleet), *too_few_sessions(row, fleet), *_headroom(row, fleet)]
    if found.outcome == "tie":
        remarks.append(f"A tie: no strategy is clearly cheaper than {row['strategy']}.")
    if row["completed_share"] < 1:
        remarks.append(f"Only {percent(row['completed_share'])} of sessions complete.")
    if caution := " ".join(verdict.cautious(found, summary)):
        remarks.append(caution)
    yield Items(remarks)
    units = [f"{name.upper()}: {_LIMITS[name]}." for name in limits_of(row)]
    yield Text(" ".join(units), muted=True)


def _fleet_assumptions(fleet: FleetSettings, rows: list[Row]) -> Iterator[str]:
    burst_s = fleet.limits["burst"] if isinstance(fleet.limits, dict) else 60
    retry = f"get a 429, and retry up to {fleet.max_retries} times"
    policy = "wait first in, first out" if fleet.on_limit == "queue" else retry
    yield (
        f"Each limit is a token bucket that holds {duration(burst_s)} of its allowance, and starts "
        f"full. Requests over a limit {policy}."
    )
    if "otpm" in limits_of(*rows):
        yield "Output counts against its limit when the request starts."
    yield "The API's limits on sudden rises in traffic are not simulated."
    if any(map(_is_anthropic, rows)):
        yield "Tier limits and spend caps are the published ones, and no other traffic shares them."
    else:
        yield "No other traffic shares the limits."
    if not fleet.arrivals["burst"]:
        yield (
            f"Arrivals are random. Each of {plural(fleet.replications, 'replication')} measures "
            f"{duration(fleet.duration)} after a warm-up of {duration(fleet.warmup)}; "
            "intervals are over these."
        )
    if is_in_doubt(rows[0]):
        yield (
            "Inputs in doubt are drawn independently. Each draw is estimated from a sample of the "
            "sessions, so its bill leaves out any further caches that would expire in a queue."
        )
        yield (
            "A draw suffices if it is within the spend cap, and uses no more of any limit than "
            "this fleet could without waiting too long."
        )
    yield "Higher loads may be scaled down, with their limits. That errs toward caution."
    if fleet.scale < 1:
        yield (
            f"The fleet is simulated at {percent(fleet.scale)} of its arrivals and limits, "
            "which overstates waits and peaks a little."
        )


def _tier_columns(rows: list[Row]) -> dict[str, Column]:
    if any(row["spend_tier"] for row in rows):
        return {
            "tier needed": "tier",
            "tier for rate limits": "rate_tier",
            "tier for spend": "spend_tier",
        }
    return {"tier needed": "rate_tier"} if any(row["has_tiers"] for row in rows) else {}


def page(study: Study[ComparisonFindings]) -> Iterator[Section]:
    findings, summary = study.findings, basics.shown_summary(study)
    fleet, name = findings.fleet, basics.name_column(summary)
    assert fleet
    if "risk" in study.table_makers():  # older results took their inputs as exact
        summary = summary.merge(study.table("risk"), on=["model", "strategy"])
    for each in findings.verdicts:
        yield Section("", list(_answer(each, summary, fleet)))
        if each.outcome != "nothing_completes" and is_in_doubt(row := summary.iloc[each.row]):
            yield rests_on(row, study.table("inputs"), len(findings.verdicts) > 1)
    rows: list[Row] = list(summary.to_dict("records"))
    tiers, limits = _tier_columns(rows), limits_in(summary)
    asks: dict[str, Column] = {
        f"{limit.upper()} to ask for": (f"ask_{limit}", count)
        for limit in limits
        if not all(map(_is_anthropic, rows)) and summary[f"ask_{limit}"].count()
    }
    bill: dict[str, Column] = {"monthly bill": ("monthly_cost_usd", usd)}
    service: dict[str, Column] = {
        "limit reached first": (
            "binding_limit",
            lambda name: name.upper() if name in RATE_LIMITS else name,
        ),
        "p95 wait": lambda row: duration(row["queue_p95_s"]) if row["stable"] else "grows",
        "max sessions/hour": ("max_sessions_per_hour", count),
        "extra steps": ("extra_steps_share", percent),
        **basics.completed_column(summary),
    }
    if fleet.limits is None and not tiers:  # each limit was sized to the load, so none comes first
        del service["limit reached first"]
    doubt: dict[str, Column] = {}
    if is_in_doubt(rows[0]):
        doubt["90% range"] = doubt_range
        service = {"chance of sufficing": chance_cell} | service
    for title, columns in (("Every strategy", tiers | asks | bill | doubt), ("", service)):
        yield Section(title, [table(summary, name | columns, mark="recommended")])
    yield comparison.set_aside(study)
    yield listed("Warnings", [*fleet_warnings(summary), *findings.warnings], warns=True)
    yield Section("Use of the limits", [*fleet_table(summary), *fleet_charts(study)], brief=False)

    peaks: dict[str, Column] = {
        f"peak {limit.upper()}": (f"peak_{limit}", count) for limit in limits
    }
    grown: dict[str, Column] = {"load": lambda row: f"{row['times']}x", **tiers}
    outlook = table(study.table("outlook"), name | grown | peaks | bill)
    exact = Text("These take the other inputs as exact.", muted=True)
    yield Section("At twice and ten times the load", [outlook, exact])
    yield past_the_limits(study)
    parts: list[Part] = [*basics.strategy_tables(summary, findings), Chart("tokens")]
    yield Section("For one session", parts, brief=False)
    yield listed("How the fleet is modelled", _fleet_assumptions(fleet, rows), brief=False)
    yield from basics.closing(findings, "plan scenario.yaml")
