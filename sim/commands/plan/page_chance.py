"""Putting into words the chance that a plan's tier suffices."""

from collections.abc import Iterator

from sim.base.formats import rough_usd
from sim.commands.plan.findings import SAFE
from sim.models.tiers import tier_title
from sim.report.document import Row


def _chance(row: Row) -> str:
    """A few hundred draws cannot show that something is certain."""
    share = row["suffices_share"]
    if share > 0.99:
        return "over 99%"
    return "under 1%" if share < 0.01 else f"{share:.0%}"


def _leaves_out_cap(row: Row) -> bool:
    """The platform caps the spend, but a custom tier's cap is whatever is agreed."""
    return bool(row["tier"] == "custom" and row["spend_tier"])


def chance_cell(row: Row) -> str:
    return f"{_chance(row)} (rates only)" if _leaves_out_cap(row) else _chance(row)


def chance_sentence(row: Row) -> str:
    if row["tier"] != "custom":
        what = "the tier suffices"
    elif row["limits_tier"] != "custom":
        what = f"the rate limits of {tier_title(row['limits_tier'])} suffice"
    else:
        what = "the rate limits suffice"
    return f"The chance that {what} is {_chance(row)}."


def to_be_safe(row: Row, safe_limits: str) -> Iterator[str]:
    """Say what would cover the doubt about the inputs, unless the plan already does."""
    if row["safe_tier"] != "custom":
        if row["suffices_share"] < SAFE:
            yield f"To be {SAFE:.0%} sure, you need {tier_title(row['safe_tier'])}."
        return
    # Where only the spend is custom, the chance is for a tier's limits, not those asked for.
    is_asked_lower = row["tier"] != row["limits_tier"]
    if _leaves_out_cap(row) or row["spend_suffices_share"] < SAFE:
        cap = rough_usd(row["monthly_cost_p95_usd"])
        yield f"To be {SAFE:.0%} sure of covering the bill, ask for a spend cap of {cap}."
    if row["rates_suffice_share"] < SAFE or is_asked_lower:
        yield f"To be {SAFE:.0%} sure that even the busiest minute fits, ask for {safe_limits}."
