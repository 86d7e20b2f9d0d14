"""CSV with one row for each request, as a program writes it or a spreadsheet saves it."""

import csv
import math
import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Any

from sim.base.errors import InputError, suggestion
from sim.logs.request import Chain, Request, epoch_s
from sim.logs.source import Source
from sim.logs.usage import MAX_COUNT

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
_MOST_CALLS = 10_000
_EARLIEST_DATE_S = 1e9  # a smaller time counts from the start of its session


class NotALog(InputError):
    """A table of something else."""


def _count(cell: str) -> int:
    if not cell.isdecimal():
        text = cell.strip()
        if re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", text):
            raise ValueError("could be thousands or a fraction; save counts without separators")
        if re.fullmatch(r"[1-9]\d{0,2}([,.'_\s]\d{3})+", text):
            text = re.sub(r"\D", "", text)
        if not re.fullmatch(r"\+?\d*([.,]0+)?", text):
            raise ValueError("is not a whole number, 0 or more")
        cell = re.sub(r"[.,].*", "", text) or "0"
    if len(cell) > 12 or (count := int(cell)) > MAX_COUNT:
        raise ValueError(f"is over the limit of {MAX_COUNT:,}")
    return count


def _flag(cell: str) -> bool:
    if (flag := _FLAGS.get(cell.strip().lower())) is None:
        raise ValueError("is not 0 or 1")
    return flag


def _time_s(cell: str) -> float:
    text = cell.strip()
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise ValueError("could be thousands or a fraction; save times without separators")
    if re.fullmatch(r"\d{1,3}(,\d{3})+\.\d*", text):
        text = text.replace(",", "")
    try:
        moment: float | str = float(text.replace(",", "."))
    except ValueError:
        moment = text.replace("/", "-").removesuffix(" UTC")
    if math.isnan(time_s := epoch_s(moment)):
        raise ValueError("is neither seconds nor a date written as 2027-01-31 14:05:00")
    return time_s


def _name(cell: str) -> str:
    if not (name := cell.strip()):
        raise ValueError("is empty")
    return name


_PARSERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(("session", "model"), _name),
    **dict.fromkeys(("tools", "kind"), str.strip),
    "time_s": _time_s,
    **dict.fromkeys(
        (*_COUNTS, "cache_write_tokens", "output_tokens", "thinking_tokens", "tool_calls"), _count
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
        raise (
            NotALog
            if known < len(_REQUIRED) or len(missing) > 1 or "requests" in names
            else InputError
        )(message)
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
    chains = []
    for name, rows in sessions.items():
        chain = Chain(name, dated=rows[0]["time_s"] > _EARLIEST_DATE_S)
        for row in sorted(rows, key=itemgetter("time_s")):
            chain.requests.append(_request(row, chain.requests[-1] if chain.requests else None))
        chains.append(chain)
    return chains
