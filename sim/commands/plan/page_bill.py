"""The parts of a plan that say what its bill is made of, and what it rests on."""

from collections.abc import Iterator

import pandas as pd

from sim.base.formats import count, duration, percent, plural, rough_usd, series, span, usd
from sim.commands.common.pages.basics import KINDS, row_name
from sim.report.document import Column, Part, Row, Section, Text, table
from sim.results.findings import FleetSettings

_MOST_INPUTS = 5
_WORTH_NAMING = 0.005  # of the bill
_NOISY = 0.1  # of the bill, to either side
_UNITS = {"seconds": duration, "share": percent, "": count}


def is_in_doubt(row: Row) -> bool:
    """With every input exact there is a single draw. Older results have none."""
    return bool(row.get("draws", 0) > 1)


def _noise(row: Row) -> str:
    return span(row["monthly_cost_ci_low_usd"], row["monthly_cost_ci_high_usd"], rough_usd)


def doubt_range(row: Row) -> str:
    return span(row["monthly_cost_p5_usd"], row["monthly_cost_p95_usd"], rough_usd)


def bill_sentence(row: Row) -> str:
    bill = f"The bill is {usd(row['monthly_cost_usd'])} a month"
    if is_in_doubt(row) and (doubt := doubt_range(row)):
        return f"{bill}, but doubt about the inputs gives a 90% range of {doubt}."
    if noise := _noise(row):
        return f"{bill} if the inputs are exact (sampling noise alone: {noise})."
    return f"{bill} if the inputs are exact."


def made_of(row: Row, fleet: FleetSettings) -> str:
    if size := fleet.arrivals["burst"]:
        runs = fleet.runs_per_month
        sessions, month = size * runs, "one burst" if runs == 1 else f"{runs:g} bursts"
    else:
        sessions = fleet.arrivals["per_hour"] * fleet.hours_per_month
        month = f"{fleet.hours_per_month:g} hours"
    bill = row["monthly_cost_usd"]
    costs = pd.Series({title: row.get(f"{kind}_mean_usd", 0) for kind, title in KINDS.items()})
    costs = costs.groupby(lambda title: "cache writes" if "writes" in title else title).sum()
    shares = costs.sort_values(ascending=False) / (costs.sum() or 1)
    parts = [
        f"{rough_usd(share * bill)} for {title}"
        for title, share in shares.items()
        if share >= _WORTH_NAMING
    ]
    whole = f"A month is {count(sessions)} sessions in {month}, at {usd(bill / sessions)} each"
    return f"{whole}: {series(parts)}." if parts else f"{whole}."


def too_few_sessions(row: Row, fleet: FleetSettings) -> Iterator[str]:
    """Say when sampling noise is large, and how to lessen it."""
    half_width = (row["monthly_cost_ci_high_usd"] - row["monthly_cost_ci_low_usd"]) / 2
    if half_width > _NOISY * row["monthly_cost_usd"]:
        key = "replications" if fleet.arrivals["burst"] else "duration"
        yield (
            f"The bill is rough: sampling noise alone gives {_noise(row)}. Raise fleet.{key} to "
            "simulate more sessions."
        )


def _value(row: Row) -> str:
    return "various" if pd.isna(row["value"]) else _UNITS[row["unit"]](row["value"])


def _range(row: Row) -> str:
    low, high, write = row["low_factor"], row["high_factor"], _UNITS[row["unit"]]
    if pd.isna(row["value"]):
        return f"{low:.2g}x to {high:.2g}x"
    return f"{write(low * row['value'])} to {write(high * row['value'])}"


def _bills(row: Row) -> str:
    return f"{rough_usd(row['low_usd'])} to {rough_usd(row['high_usd'])}"


def _sources(inputs: pd.DataFrame) -> str:
    assumed = int(inputs["assumed"].sum())
    if not assumed:
        return "Every range is stated under `uncertain`."
    which = "Every range is" if assumed == len(inputs) else f"For {assumed} of them the range is"
    return f"{which} an assumed factor of two: state what you know under `uncertain`."


def rests_on(row: Row, inputs: pd.DataFrame, with_model: bool) -> Section:
    """The inputs that move this row's bill the most."""
    own = inputs[(inputs["model"] == row["model"]) & (inputs["strategy"] == row["strategy"])]
    columns: dict[str, Column] = {
        "input": ("input", lambda path: path.removeprefix("workload.").removeprefix("fleet.")),
        "typical": _value,
        "range": _range,
        "bill over that range": _bills,
        "range is": lambda each: "assumed" if each["assumed"] else "stated",
    }
    notes = [
        _sources(own),
        f"The 90% range is from {plural(row['draws'], 'draw')} of all the inputs at once.",
    ]
    if len(own) > _MOST_INPUTS:
        notes.insert(0, f"These matter most, of {len(own)} inputs in doubt.")
    if noise := _noise(row):
        notes.append(f"It leaves out sampling noise, which alone would give {noise}.")
    parts: list[Part] = [
        table(own.head(_MOST_INPUTS), columns),
        Text(" ".join(notes), muted=True),
    ]
    title = "What the bill rests on"
    if with_model:
        title += f", with {row_name(row, True)}"
    return Section(title, parts)
