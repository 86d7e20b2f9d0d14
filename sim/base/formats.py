"""Formatting numbers, in the same way for the terminal, the report and the plots."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import wraps

MISSING = "-"
LEAST_SESSIONS_FOR_95 = 500  # docs/validation.md gives the coverage that was measured


def _or_missing(write: Callable[[float], str]) -> Callable[[float | None], str]:
    @wraps(write)
    def guarded(value: float | None) -> str:
        return write(value) if value is not None and math.isfinite(value) else MISSING

    return guarded


@_or_missing
def usd(value: float) -> str:
    size, sign = abs(value), "-" if value < 0 else ""
    if size >= 99_950:
        return f"{sign}${count(size)}"
    if size >= 999.995 or size < 1e-9:
        return f"{sign}${size:,.0f}"
    decimals = 2 if size >= 0.9995 else 2 - math.floor(math.log10(size))
    return f"{sign}${size:.{decimals}f}"


@_or_missing
def rough_usd(value: float) -> str:
    """Format dollars to three significant figures, for the ends of a wide range: $2,540, $43.7k."""
    rounded = float(f"{value:.3g}")
    if rounded >= 10_000:
        return f"${count(rounded)}"
    return f"${rounded:,.0f}" if rounded >= 100 else usd(value)


@_or_missing
def cents(value: float) -> str:
    """Format dollars to the cent, as on a bill."""
    if 0 < value < 0.005:
        return "<$0.01"
    return f"${value + 1e-9:,.2f}"  # so that half a cent rounds up


@_or_missing
def count(value: float) -> str:
    """Format a number to three significant figures: 950, 12.5k, 1M."""
    rounded = float(f"{value:.3g}")
    for unit, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(rounded) >= unit:
            return f"{rounded / unit:g}{suffix}"
    return f"{rounded:g}"


def exact(value: int) -> int | str:
    """Format a setting as a scenario would write it, without rounding: 80k, but 80500."""
    if value and value % 1_000_000 == 0:
        return f"{value // 1_000_000}M"
    return f"{value // 1000}k" if value and value % 1000 == 0 else value


@_or_missing
def percent(value: float) -> str:
    """Format a share as a whole percentage.

    Near 0 and 100, add digits so as not to round to them.
    """
    points = round(100 * value, 6) + 0.0
    if 99.9 < points < 100:
        return ">99.9%"
    if 0 < points < 0.05:
        return "<0.1%"
    near_an_end = 0 < abs(points) < 9.95 or 99 < points < 100
    return f"{round(points, 1) + 0.0:g}%" if near_an_end else f"{points:,.0f}%"


@_or_missing
def duration(value_s: float) -> str:
    for unit_s, suffix in ((86400, " days"), (3600, " h"), (60, " min")):
        if value_s >= 2 * unit_s or (value_s == unit_s and unit_s < 86400):
            return f"{round(value_s / unit_s, 1):g}{suffix}"
    return f"{round(value_s, 1 if value_s >= 1 else 2):g} s"


def signed(
    write: Callable[[float | None], str], least: float = 1e-9, plus: str = "+"
) -> Callable[[float | None], str]:
    """Give a format a sign, as in +$2 and -5%. A size below `least` is written as zero."""

    @_or_missing
    def with_sign(value: float) -> str:
        if abs(value) < least:
            return write(0)
        return (plus if value > 0 else "-") + write(abs(value))

    return with_sign


def times(ratio: float) -> str:
    """Format a ratio to two significant figures: 3.1 times, 120 times."""
    return f"{float(f'{ratio:.2g}'):,.12g} times"


def interval_name(sessions: float) -> str:
    """Name an interval. It is called 95% only where there are enough sessions for that to hold."""
    return "95% interval" if sessions >= LEAST_SESSIONS_FOR_95 else "likely range"


def span(low: float | None, high: float | None, write: Callable[[float | None], str]) -> str:
    """Format `low to high`, or return "" if there is no interval."""
    if MISSING in (write(low), write(high)) or write(low) == write(high):
        return ""
    return f"{write(low)} to {write(high)}"


def between(
    low: float | None, high: float | None, write: Callable[[float | None], str], sessions: float
) -> str:
    """Format an interval in parentheses, or return "" if there is none."""
    text = span(low, high, write)
    return f" ({interval_name(sessions)}: {text})" if text else ""


def plural(number: int, noun: str, many: str = "") -> str:
    return f"{number:,} {noun if number == 1 else many or noun + 's'}"


def series(words: Sequence[str], most: int = 6) -> str:
    """Join words as in `a, b and c`."""
    if len(words) > most:
        words = [*words[: most - 1], f"{len(words) - most + 1} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def told_apart(names: Iterable[str]) -> Iterator[str]:
    """Number each name that has come before: a.md, a.md (2)."""
    seen = Counter[str]()
    for name in names:
        seen[name] += 1
        yield name if seen[name] == 1 else f"{name} ({seen[name]})"
