"""The `uncertain` key: which inputs are in doubt, and by how much."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Settings
from sim.scenario.distributions import Distribution, TimeDistribution
from sim.scenario.scaling import EVERY, factor_of, is_factor, is_from_files, quantities
from sim.scenario.workload import Workload

OTHERS = "others"  # the key for every input that is not listed
ASSUMED_FACTOR = 2.0
REWORK = "workload.rework_factor"
_MOST_FACTOR = 100
_MOST_TOOLS_APART = 6  # with more, all tools vary together

_OF_WORKLOAD = (
    *("requests", "turns", "steps", "system_prompt", "tool_definitions", "tenants.prefix"),
    *("session_prompt", "first_message", "user_message", "pause", "thinking.tokens", "text"),
    *("answer", "parallel_calls", "images", "pages", "retrieved.tokens"),
    *(f"script.*.{key}" for key in ("user", "wait", "thinking", "text")),
    *("script.*.calls.*.input", "script.*.calls.*.result"),
)
_OF_TOOL = ("input", "result", "duration", "images", "pages")
_COUNTS = ("requests", "turns", "steps", "parallel_calls", "images", "pages")
_ARRIVALS = ("fleet.arrivals.per_hour", "fleet.arrivals.burst")
_OF_FLEET = (*_ARRIVALS, "fleet.hours_per_month", "fleet.runs_per_month")
_SHARES = ("prefix_warm", "turn", "step", "rework", "unlogged_output")
_CEILINGS = {**dict.fromkeys(_SHARES, 1), "hours_per_month": 744}


class Range(Settings):
    """The 5% and 95% points of an input, in its own unit. Of a distribution, they are for its
    median (or its `mean`), and the rest scales with that."""

    min: float | str
    """There is a 5% chance that it is lower."""
    max: float | str
    """There is a 5% chance that it is higher."""


def _doubt(value: Any) -> str | Range:
    if isinstance(value, dict | Range):
        return Range.model_validate(value)
    if not is_factor(value):
        raise Problem("give a factor such as 2x, or a range such as {min: 200, max: 900}.")
    if not 1 <= factor_of(value) <= _MOST_FACTOR:
        raise Problem(f"give 1x to {_MOST_FACTOR}x. 2x means half to double, and 1x is exact.")
    return str(value)


Doubt = Annotated[str | Range, BeforeValidator(_doubt, str | Range)]


@dataclass(frozen=True)
class Input:
    """An input in doubt. `low` and `high` are its 5% and 95% points, as factors on its value."""

    path: str
    low: float
    high: float
    assumed: bool  # `uncertain` does not give its range
    value: float | None  # its number or its median; None if the path holds several
    unit: str  # "seconds", "share" or ""
    most: float  # the largest factor that leaves it valid


def _ends(given: Range, value: float | None, unit: str) -> tuple[float, float]:
    if not value:
        raise Problem("this has no single value above 0 to compare with. Give a factor, as in 2x.")
    parse = {"seconds": units.seconds, "share": units.share}.get(unit, units.amount)
    low, high = parse(given.min), parse(given.max)
    if high < low:
        raise Problem(f"{high:g} is below min ({low:g}). Swap them?", "max")
    if not low:
        raise Problem("must be above 0, since inputs are drawn on a log scale.", "min")
    return low / value, high / value


def _input(path: str, found: dict[str, Any], given: str | Range | None) -> Input:
    (place, first), *rest = found.items()
    key = place.rpartition(".")[2]
    is_total = key == "each" and not path.endswith(key)  # of `tool_definitions: {count, each}`
    value = None
    if not (rest or is_total or is_from_files(first)):
        value = first.typical if isinstance(first, Distribution) else float(first)
    is_time = isinstance(first, TimeDistribution) or key == "wait"
    unit = "seconds" if is_time else "share" if key in _SHARES else ""
    if isinstance(given, Range):
        low, high = _ends(given, value, unit)
    else:
        high = factor_of(given) if given else ASSUMED_FACTOR
        low = 1 / high
    most = _CEILINGS[key] / max(found.values()) if key in _CEILINGS else np.inf
    return Input(path, min(low, most), min(high, most), given is None, value, unit, most)


def _listed(scenario: BaseModel, path: str) -> dict[str, Any]:
    try:
        found = quantities(scenario, path)
    except Problem as problem:
        raise Problem(str(problem)) from None
    for place in found:
        if not (place.startswith("workload.") or place in _OF_FLEET):
            raise Problem(
                "only the workload's keys and the fleet's arrivals, hours_per_month and "
                "runs_per_month can be uncertain. `ctxsim sweep` varies any other key."
            )
        if place.endswith(".tenants.count"):
            raise Problem("its effect needs a whole fleet to be simulated. Use `ctxsim sweep`.")
        if {*place.split(".")[-2:]} & Distribution.model_fields.keys():
            raise Problem("name the whole distribution, which is scaled as one.")
    return found


def _usual_paths(workload: Workload, place: str = "workload") -> Iterator[str]:
    yield from (f"{place}.{key}" for key in _OF_WORKLOAD)
    kinds = [workload, *(group.workload for group in workload.mix)]
    tools = list(dict.fromkeys(name for kind in kinds for name in kind.tools))
    for name in tools if len(tools) <= _MOST_TOOLS_APART else [EVERY]:
        yield from (f"{place}.tools.{name}.{key}" for key in _OF_TOOL)
    for name, agent in workload.agents.items():
        if len(tools) > 1 and not workload.script:
            yield f"{place}.tools.{name}.share"
        yield from _usual_paths(agent.workload, f"{place}.tools.{name}.agent.workload")


def _is_exact(place: str, value: Any) -> bool:
    """Files are counted. A count of exactly 1, as in `turns: 1`, describes the kind of session."""
    constant = value.constant if isinstance(value, Distribution) else None
    is_one = constant == 1 and place.rpartition(".")[2] in _COUNTS
    return is_from_files(value) or is_one or constant == 0


def listed_inputs(scenario: BaseModel, uncertain: Mapping[str, Doubt]) -> dict[str, Input]:
    """Check the inputs that `uncertain` lists. Return each under every place that it covers."""
    covered: dict[str, Input] = {}
    for path, given in uncertain.items():
        try:
            if path == OTHERS:
                if isinstance(given, Range):
                    raise Problem("give a factor, such as 1.5x, or 1x if the others are exact.")
                continue
            found = _listed(scenario, path)
            for place in found.keys() & covered.keys():
                raise Problem(f"{covered[place].path} already covers {place}. Remove one.")
            covered |= dict.fromkeys(found, _input(path, found, given))
        except Problem as problem:
            raise Problem(str(problem), "uncertain", path, *problem.path) from None
    return covered


def _unlisted(
    scenario: BaseModel, path: str, listed: Mapping[str, Input], given: str | Range | None
) -> Iterator[Input]:
    with suppress(Problem):  # the scenario does not have this input
        found = quantities(scenario, path)
        left = {k: v for k, v in found.items() if k not in listed and not _is_exact(k, v)}
        if len(left) == len(found):
            yield _input(path, found, given)
        else:
            yield from (_input(place, {place: value}, given) for place, value in left.items())


def uncertain_inputs(
    scenario: BaseModel, workload: Workload, uncertain: Mapping[str, Doubt], with_rework: bool
) -> list[Input]:
    """List the inputs in doubt: those in `uncertain`, and then the scenario's other estimates."""
    listed = listed_inputs(scenario, uncertain)
    paths = [*_ARRIVALS, *_usual_paths(workload), *([REWORK] if with_rework else [])]
    given = uncertain.get(OTHERS)
    others = [each for path in paths for each in _unlisted(scenario, path, listed, given)]
    every = dict.fromkeys([*listed.values(), *others])
    return [each for each in every if (each.low, each.high) != (1, 1)]
