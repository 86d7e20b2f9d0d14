"""The cells of a table, as programs write them and as people type them.

Each function raises a ValueError that completes the sentence "The column ...".
"""

import math
import re
import warnings
from contextlib import suppress
from typing import Any

from sim.logs.readers.request import epoch_s
from sim.logs.readers.usage import MAX_COUNT

_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", ""), False),
}


def as_text(cell: Any) -> str:
    if isinstance(cell, list):
        return "|".join(map(str, cell))
    return "" if cell is None else str(cell)


def count(cell: str) -> int:
    if cell.isdecimal() and len(cell) < 10:
        return int(cell)
    text = cell.strip()
    if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
        raise ValueError("could be thousands or a fraction; save counts without separators")
    if re.fullmatch(r"[1-9]\d{0,2}([,.'_\s]\d{3})+", text):
        text = re.sub(r"\D", "", text)
    with suppress(ValueError):
        if 0 <= (number := float(text.replace(",", "."))) <= MAX_COUNT and number.is_integer():
            return int(number)
    raise ValueError(f"is not a whole number from 0 to {MAX_COUNT:,}")


def count_or_blank(cell: str) -> int:
    return count(cell) if cell.strip() else 0


def flag(cell: str) -> bool:
    if (flag := _FLAGS.get(cell.strip().lower())) is None:
        raise ValueError("is not 0 or 1")
    return flag


def _spelled_date(text: str) -> str:
    """Convert a date to ISO 8601, if it has a year and can be read in only one way."""
    import dateutil.parser

    orders = [True] if re.match(r"\d\d?\.\d\d?\.\d{4}", text) else [False, True]
    try:
        with warnings.catch_warnings(action="error"):  # such as of an unknown time zone
            readings = {dateutil.parser.parse(text, dayfirst=order).isoformat() for order in orders}
    except (ValueError, OverflowError, Warning):
        return ""
    if len(readings) > 1:
        raise ValueError(
            "could have the day or the month first; write dates as 2027-01-31 14:05:00"
        )
    return readings.pop() if re.search(r"\d{4}", text) else ""


def _decimal(text: str) -> float:
    """Read a number such as 1,234.5 or 1234,5."""
    if "," in text and re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*", text):
        return float(text.replace(",", ""))
    return float(text.replace(",", "."))


def seconds(cell: str) -> float:
    if (time_s := epoch_s(cell)) >= 0:
        return time_s
    text = cell.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError("could be thousands or a fraction; save times without separators")
    try:
        time_s = epoch_s(_decimal(text))
    except ValueError:
        if math.isnan(time_s := epoch_s(text.replace("/", "-").removesuffix(" UTC"))):
            time_s = epoch_s(_spelled_date(text[:60]))
    if math.isnan(time_s):
        raise ValueError("is neither seconds nor a date such as 2027-01-31 14:05:00")
    return time_s


def name(cell: str) -> str:
    if not (text := cell.strip()):
        raise ValueError("is empty")
    return text


def agent(cell: str) -> str:
    """Read a sub-agent's name, which is "" for the main agent."""
    return "" if (text := cell.strip()).lower() in ("main", "0", "false") else text


def dollars(cell: str) -> float:
    """Read a cost. It is optional, so one that we cannot read is taken as absent."""
    with suppress(ValueError):
        if 0 <= (number := _decimal(cell.strip(" $"))) < MAX_COUNT:
            return number
    return 0.0
