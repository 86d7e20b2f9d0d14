"""The page of a `plan`."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import between, count, duration, percent, plural, series, usd
from sim.commands.common.findings import ComparisonFindings, Verdict
from sim.commands.common.pages import basics, comparison, verdict
from sim.commands.common.pages.fleet import fleet_table, fleet_warnings, limits_in, limits_of
from sim.models.quotas import ANTHROPIC, platform_title
from sim.models.tiers import RATE_LIMITS, tier_title
from sim.report.document import Chart, Column, Headline, Items, Part, Row, Section, listed, table
from sim.results.findings import FleetSettings
from sim.results.study import Study

_LIMITS = {
    "rpm": "requests a minute",
    "itpm": "input tokens a minute",
    "otpm": "output tokens a minute",
    "tpm": "tokens a minute",
    "spend": "the monthly spend cap",
}


def _load_phrase(fleet: FleetSettings) -> tuple[str, str]:
    arrivals = fleet.arrivals
    if size := arrivals["burst"]:
        return f"bursts of {plural(size, 'session')}", f"{fleet.runs_per_month:g} bursts a month"
    month = f"{fleet.hours_per_month:g} hours a month"
    return f"{arrivals['per_hour']:,g} sessions an hour", month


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
                f"The {row['rate_tier'].title()} tier's rate limits would do, but no published "
                "spend cap covers the bill."
            )
        yield f"Ask for {_limits_phrase(row, 'ask')} and a spend cap above the bill."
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


def _headroom(row: Row, fleet: FleetSettings) -> Iterator[str]:
    yield from _what_to_ask(row, fleet)
    if row["stable"]:
        wait, allowed = duration(row["queue_p95_s"]), duration(fleet.max_wait)
        yield f"The p95 wait is {wait}, against {allowed} allowed."
    if "makespan_s" in row:
        yield f"A burst takes {duration(row['makespan_s'])}."
    if row["max_sessions_per_hour"] < float("inf"):
        low, high = row["max_sessions_ci_low_per_hour"], row["max_sessions_ci_high_per_hour"]
        most, interval = (
            count(row["max_sessions_per_hour"]),
            between(low, high, count, row["sessions"]),
        )
        limits = _limits_phrase(row, "limit")
        yield f"The limits simulated ({limits}) sustain {most} sessions an hour{interval}."
    if row["spend_cap_usd"] < float("inf") and not fleet.arrivals["burst"]:
        cap, most = usd(row["spend_cap_usd"]), count(row["spend_sessions_per_hour"])
        yield f"A spend cap of {cap} allows {most} sessions an hour."


def _answer(found: Verdict, summary: pd.DataFrame, fleet: FleetSettings) -> Iterator[Part]:
    if found.outcome == "nothing_completes":
        yield Headline(f"No strategy completes a session on {found.model}.")
        return
    row = summary.iloc[found.row]
    load, month = _load_phrase(fleet)
    interval = between(
        row["monthly_cost_ci_low_usd"], row["monthly_cost_ci_high_usd"], usd, row["sessions"]
    )
    verb = "need" if fleet.limits is None else "fit" if row["holds"] else "do not fit"
    yield Headline(
        f"With the {row['strategy']} strategy on {row['model']}, {load} {verb} "
        f"{_tier_phrase(row, fleet)}. The bill is "
        f"{usd(row['monthly_cost_usd'])} a month{interval}, at {month}."
    )
    is_tie, completed = found.outcome == "tie", row["completed_share"]
    remarks = [
        f"A tie: no strategy is clearly cheaper than {row['strategy']}." if is_tie else "",
        f"Only {percent(completed)} of sessions complete." if completed < 1 else "",
        " ".join(verdict.cautious(found, summary)),
    ]
    yield Items([*_headroom(row, fleet), *filter(None, remarks)])


def collapse_phrase(row: Row) -> str:
    safe, sure = (count(row[f"{name}_per_hour"]) for name in ("safe", "collapse"))
    if pd.isna(row["collapse_per_hour"]):
        return f"may collapse above {safe} sessions an hour"
    if pd.isna(row["safe_per_hour"]):
        return f"collapses by {sure} sessions an hour"
    return f"collapses somewhere between {safe} and {sure} sessions an hour"


def _collapse(row: Row, with_model: bool) -> str:
    name = f"{basics.row_name(row, with_model)}, {row['cache']} cache"
    tried = f"up to {count(row['highest_tried_per_hour'])} sessions an hour"
    if pd.isna(row["collapsed_served_per_hour"]):
        start = row["expiring_per_hour"]
        expiring = f"waits expire caches from {count(start)} an hour, but " if start > 0 else ""
        return f"{name}: {expiring}no collapse was seen {tried}."
    return (
        f"{name}: {collapse_phrase(row)}. Waits expire caches, and throughput falls from "
        f"{count(row['best_served_per_hour'])} to as little as "
        f"{count(row['collapsed_served_per_hour'])}."
    )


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
    for each in findings.verdicts:
        yield Section("", list(_answer(each, summary, fleet)))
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
    for columns in (tiers | asks | bill, service):
        yield Section("", [table(summary, name | columns, mark="recommended")])
    yield comparison.set_aside(study)
    yield listed("Warnings", [*fleet_warnings(summary), *findings.warnings], warns=True)
    yield Section(
        "Use of the limits", [*fleet_table(summary), Chart("limits"), Chart("queue")], brief=False
    )

    peaks: dict[str, Column] = {
        f"peak {limit.upper()}": (f"peak_{limit}", count) for limit in limits
    }
    grown: dict[str, Column] = {"load": lambda row: f"{row['times']}x", **tiers}
    outlook = table(study.table("outlook"), name | grown | peaks | bill)
    yield Section("At twice and ten times the load", [outlook])
    with_model = basics.has_several_models(summary)
    collapses = [_collapse(row, with_model) for row in study.table("collapse").to_dict("records")]
    parts: list[Part] = [Items(collapses), Chart("throughput"), Chart("load_cost")]
    yield Section("What happens past the limits", parts if collapses else [])
    parts = [*basics.strategy_tables(summary, findings), Chart("tokens")]
    yield Section("For one session", parts, brief=False)
    yield listed("How the fleet is modelled", _fleet_assumptions(fleet, rows), brief=False)
    yield from basics.closing(findings, "plan scenario.yaml")
