"""The parts of a page that are about a fleet."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import count, duration, percent, span, usd
from sim.commands.common.pages import basics
from sim.models.tiers import RATE_LIMITS
from sim.report.document import Chart, Column, Part, Row, Text, table
from sim.results.findings import Findings
from sim.results.study import Study

_IDLE = 0.5  # a steady fleet that never uses this share of a limit has nothing to show
_NO_WAIT_S = 0.005


def limits_of(*rows: Row) -> list[str]:
    """List the rate limits that apply to these rows. Older results had Anthropic's three."""
    named = " ".join(row.get("rate_limits", "rpm itpm otpm") for row in rows).split()
    return [name for name in RATE_LIMITS if name in named]


def limits_in(summary: pd.DataFrame) -> list[str]:
    return limits_of(*summary.to_dict("records"))


def fleet_table(summary: pd.DataFrame) -> list[Part]:
    columns: dict[str, Column] = {
        **basics.name_column(summary),
        "stable": lambda row: "yes" if row["stable"] else "no",
        "mean wait": ("queue_mean_s", duration),
        "p95 wait": ("queue_p95_s", duration),
        **{f"{name.upper()} used": (f"{name}_use_share", percent) for name in limits_in(summary)},
        "monthly bill": ("monthly_cost_usd", usd),
    }
    return [table(summary, columns)]


def fleet_charts(study: Study[Findings]) -> Iterator[Part]:
    """The charts of the limits and the queue. One that would be flat becomes a line of text."""
    timeline, summary = study.table("timeline"), study.table("summary")
    most = timeline[[f"{name}_use_share" for name in limits_in(summary)]].max().max()
    fleet = study.findings.fleet
    is_steady = fleet and fleet.arrivals["per_hour"] and not fleet.arrivals.get("by_hour")
    if is_steady and most < _IDLE:
        yield Text(f"No minute of the first replication uses more than {percent(most)} of a limit.")
    else:
        yield Chart("limits")
    if (summary["queue_mean_s"] < _NO_WAIT_S).all() and timeline["queue_mean_s"].max() < _NO_WAIT_S:
        low, high = summary["in_flight_mean"].agg(["min", "max"])
        sessions = span(low, high, count) or count(high)
        yield Text(f"Requests do not queue. On average, {sessions} sessions are in flight.")
    else:
        yield Chart("queue")


def fleet_warnings(summary: pd.DataFrame) -> Iterator[str]:
    with_model = basics.has_several_models(summary)
    for row in summary.to_dict("records"):
        name = basics.row_name(row, with_model)
        if not row["stable"]:
            yield (
                f"{name} overloads its limits. Its queue keeps growing, and its costs include the "
                "caches that expire there."
            )
        if row["rate_limited_share"]:
            yield (
                f"{name}: {percent(row['rate_limited_share'])} of sessions fail because one of "
                "their requests, or of their sub-agents', gets a 429 on its last try."
            )
        if row["oversized_calls"]:
            limit = "token" if "tpm" in limits_of(row) else "input"
            yield (
                f"{name}: {row['oversized_calls']:,} requests are larger than the {limit} limit "
                "ever allows at once. We assume that each waits for the full allowance, and then "
                "overdraws it. The API may refuse them."
            )
