"""CSV with one row for each request, as a program writes it or a spreadsheet saves it."""

import csv
import math
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from operator import itemgetter
from typing import Any

import dateutil.parser

from sim.base.errors import InputError, suggestion
from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.source import Source
from sim.logs.readers.usage import MAX_COUNT

NAME = "csv"
ENDINGS = (".csv", ".tsv")

_REQUIRED = ("session", "time_s", "model", "input_tokens", "output_tokens")
_OTHER_NAMES = {
    "session_id": "session",
    **dict.fromkeys(("time", "timestamp", "start_s"), "time_s"),
    "cache_read_input_tokens": "cache_read_tokens",
    "cache_creation_input_tokens": "cache_write_tokens",
}
_COUNTS = ("input_tokens", "cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens")
_FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes", "y"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", "n", ""), False),
}
_TITLE_LINES = 20
_SPREADSHEET_DAYS = (44_000, 48_000)  # the years 2020 to 2031
_MOST_CALLS = 10_000
_EARLIEST_DATE_S = 1e9  # a smaller time counts from the start of its session


class NotALog(InputError):
    """The table is not a log of requests."""


def _count(cell: str) -> int:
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


def _count_or_blank(cell: str) -> int:
    return _count(cell) if cell.strip() else 0


def _flag(cell: str) -> bool:
    if (flag := _FLAGS.get(cell.strip().lower())) is None:
        raise ValueError("is not 0 or 1")
    return flag


def _spelled_date(text: str) -> str:
    """Convert a date to ISO 8601, if it has a year and can be read in only one way."""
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


def _time_s(cell: str) -> float:
    text = cell.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError("could be thousands or a fraction; save times without separators")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*", text):
        text = text.replace(",", "")
    try:
        time_s = epoch_s(float(text.replace(",", ".")))
    except ValueError:
        if math.isnan(time_s := epoch_s(text.replace("/", "-").removesuffix(" UTC"))):
            time_s = epoch_s(_spelled_date(text[:60]))
    if math.isnan(time_s):
        raise ValueError("is neither seconds nor a date such as 2027-01-31 14:05:00")
    return time_s


def _name(cell: str) -> str:
    if not (name := cell.strip()):
        raise ValueError("is empty")
    return name


_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("session", "model"), _name),
    **dict.fromkeys(("tools", "kind"), str.strip),
    "time_s": _time_s,
    **dict.fromkeys(("input_tokens", "output_tokens"), _count),
    **dict.fromkeys(
        (*_COUNTS[1:], "cache_write_tokens", "thinking_tokens", "tool_calls"), _count_or_blank
    ),
    **dict.fromkeys(("new_turn", "compacted", "output_exact"), _flag),
}


def _header(lines: list[str], file: str) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its column names."""
    candidates = []
    for number, line in enumerate(lines):
        for separator in ",;\t|":
            cells = (
                re.sub(r"[\W_]+", "_", cell.lower()).strip("_") for cell in line.split(separator)
            )
            names = [_OTHER_NAMES.get(name, name) for name in cells]
            candidates.append((len(_PARSERS.keys() & names), -number, separator, names))
    known, line_back, separator, names = max(candidates, default=(0, 0, ",", []))
    place = f"{file}:{1 - line_back}"
    if any("\0" in line for line in lines):
        raise NotALog(f"{file}: not UTF-8 text. Save it as CSV UTF-8.")
    if missing := [name for name in _REQUIRED if name not in names]:
        message = f"{place}: no column {', '.join(missing)}. A log needs {', '.join(_REQUIRED)}."
        is_other = known < len(_REQUIRED) or len(missing) > 1 or "requests" in names
        raise NotALog(message) if is_other else InputError(message)
    for name in names:
        if name in _PARSERS and names.count(name) > 1:
            raise InputError(f"{place}: two columns give {name}. Remove one.")
        if (
            name not in _PARSERS
            and re.match(r"cache.*(read|writ|creat|token)", name)
            and "usd" not in name
        ):
            hint = suggestion(name, _COUNTS[1:])
            raise InputError(f"{place}: a cache column has an unknown name. {hint}")
    return -line_back, separator, names


def _rows(source: Source) -> Iterator[dict[str, Any]]:
    file_name = source.path.name
    with source.path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        opening = list(islice(iter(lambda: file.readline(2**16), ""), _TITLE_LINES))
        skipped, separator, names = _header(opening, file_name)
        columns = [
            (place, name, _PARSERS[name]) for place, name in enumerate(names) if name in _PARSERS
        ]
        file.seek(0)
        reader = csv.reader(islice(file, skipped, None), delimiter=separator, skipinitialspace=True)
        try:
            header = next(reader)
            for cells in reader:
                if cells == header or not "".join(cells).strip():
                    continue
                if len(cells) <= columns[-1][0]:  # cut off, or a note below the table
                    source.broken_lines += 1
                    continue
                if "".join(cells[len(names) :]).strip():
                    raise csv.Error(f"{len(cells)} cells, but the header has {len(names)}")
                row = {}
                for place, name, parse in columns:
                    try:
                        row[name] = parse(cells[place])
                    except ValueError as error:
                        raise csv.Error(f"{name} {error}") from None
                yield row
        except csv.Error as error:
            raise InputError(f"{file_name}:{skipped + reader.line_num}: {error}.") from None


def _request(row: dict[str, Any], previous: Request | None) -> Request:
    plain, read, short, long = (row.get(name, 0) for name in _COUNTS)
    short = short or max(row.get("cache_write_tokens", 0) - long, 0)
    tools = row["tools"].split("|") if row.get("tools") else []
    tools += ["tool"] * (min(row.get("tool_calls", 0), _MOST_CALLS) - len(tools))
    names_calls = "tools" in row or "tool_calls" in row
    return Request(
        *(plain, read, short, long, row["output_tokens"], row.get("thinking_tokens", 0)),
        model=row["model"],
        start_s=row["time_s"],
        new_turn=row.get("new_turn", previous is None or (names_calls and not previous.tools)),
        compacted=row.get("compacted", previous is not None and previous.summarising),
        summarising=row.get("kind") == "compaction",
        output_exact=row.get("output_exact", True),
        tools=tools,
    )


def read(source: Source) -> list[Chain]:
    sessions = defaultdict(list)
    for row in _rows(source):
        sessions[row["session"]].append(row)
    times = [row["time_s"] for rows in sessions.values() for row in rows]
    if times and all(_SPREADSHEET_DAYS[0] < time < _SPREADSHEET_DAYS[1] for time in times):
        raise InputError(
            f"{source.path.name}: the times could be seconds or a spreadsheet's days. Save them "
            "as dates, or as seconds from 0."
        )
    chains = []
    for name, rows in sessions.items():
        chain = Chain(name, dated=rows[0]["time_s"] > _EARLIEST_DATE_S)
        for row in sorted(rows, key=itemgetter("time_s")):
            chain.requests.append(_request(row, chain.requests[-1] if chain.requests else None))
        chains.append(chain)
    return chains
