"""Turning a key's value into the text of a control, and back."""

import json
import math
from collections.abc import Callable
from typing import Any

from sim.base import units
from sim.base.documents import inline_yaml, parse_yaml
from sim.base.errors import Problem
from sim.base.formats import exact
from sim.models.catalog import FILE_ENDINGS
from sim.scenario.distributions import SizeDistribution
from sim.scenario.files.settings import names_files

MAX_TYPED = 1000  # characters
_ROUND = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
_SIZES = sorted({round(each * 10**power) for power in range(7) for each in _ROUND})
_TIMES_S = [
    *(1, 2, 3, 5, 10, 15, 20, 30, 45),
    *(60 * minutes for minutes in (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 45, 60, 90, 120, 180, 240)),
]


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _time(seconds: float) -> str:
    for unit_s, suffix in ((3600, "h"), (60, "m")):
        if seconds and seconds % unit_s == 0:
            return f"{seconds // unit_s:g}{suffix}"
    return f"{seconds:.10g}s"


def as_text(value: Any, unit: str = "size") -> str:
    """Write a value as a user would type it: 12k, 20m, 10%."""
    if value is None or value in ([], {}):
        return ""
    if not is_number(value):
        return value if isinstance(value, str) else inline_yaml(value)
    if unit == "seconds":
        return _time(value)
    value = float(f"{value:.10g}") if isinstance(value, float) else value
    if unit == "share":
        return f"{100 * value:.10g}%"
    return str(exact(int(value))) if unit == "size" and value == int(value) else str(value)


def stops(usual: list[float], value: float, unit: str) -> list[str]:
    """List the round values that a slider stops at. The present value is always one of them."""
    ladder = _TIMES_S if unit == "seconds" else _SIZES
    inside = {each for each in ladder if usual[0] <= each <= usual[1]}
    return [as_text(each, unit) for each in sorted(inside | {value})]


def read_typed(text: str, takes_files: bool = False) -> Any:
    """Parse a typed value as YAML. It may not name a file, since the page reads no new ones."""
    if len(text) > MAX_TYPED:
        raise Problem(f"this is longer than the limit of {MAX_TYPED:,} characters.")
    value = parse_yaml(text, "This")
    names_profile = any(ending in str(value).lower() for ending in FILE_ENDINGS)
    if names_profile or (takes_files and names_files(value)):
        raise Problem("this page opens no new files. Name the file in your scenario instead.")
    try:
        return json.loads(json.dumps(value))
    except TypeError:  # YAML has read it as a date, or the like
        return text


def typical(distribution: Any) -> float:
    """Return the typical value of a number, or of a distribution as a scenario writes it."""
    if not isinstance(distribution, dict):
        return distribution or 0
    return SizeDistribution.model_construct(**distribution).typical


def _rounded(value: float) -> float:
    return float(f"{value:.3g}")


def _scaled(value: Any, change: Callable[[float], float]) -> Any:
    if isinstance(value, dict):
        return {key: _scaled(item, change) for key, item in value.items()}
    return [change(item) for item in value] if isinstance(value, list) else change(value)


def with_typical(distribution: Any, text: str, unit: str) -> Any:
    """Scale a whole distribution so that its typical value is `text`. It keeps its shape."""
    if not text.strip():
        return None
    new, old = (units.seconds if unit == "seconds" else units.size)(text), typical(distribution)
    if not (isinstance(distribution, dict) and old and new):
        return new
    if math.isclose(new, old):
        return distribution

    def change(value: float) -> float:
        # Rounding keeps the YAML readable, but must not take a value past the typical one.
        nearest = min if value < old else max
        return new if value == old else nearest(_rounded(value * new / old), new)

    return _scaled(distribution, change)
