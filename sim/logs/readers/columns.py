"""Finding what each column of a table means."""

import re
from collections.abc import Mapping, Sequence
from functools import cache

from sim.base.errors import InputError, suggestion
from sim.models.data import facts

IGNORE, UNKNOWN = "ignore", "no known log format"
REQUIRED = ("time_s", "model", "input_tokens", "output_tokens")

_LOOKS_LIKE_A_COUNT = re.compile(r"token|cache|ephemeral")
# Such as a price, a rate, a limit, or one of the sizes in our own table of requests.
_IS_NO_COUNT = re.compile(
    r"usd|cost|price|share|rate|ratio|percent|_per_|first_token|ttl|key|_ms$|_s$|^cache_(hit|miss)$"
    r"|^(max|context|remaining|peak)_|^prompt_(?!cache|tokens)[a-z]+_tokens$"
)


def our_names() -> list[str]:
    return list(facts("columns", "sim.logs.readers"))


@cache
def _meanings() -> dict[str, tuple[str, int]]:
    """For each known name: ours, and how far down the list of names for that it comes."""
    return {
        name: (ours, rank)
        for ours, others in facts("columns", "sim.logs.readers").items()
        for rank, name in enumerate([ours, *others])
    }


def snake_case(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z0-9])", "_", name)
    return re.sub(r"[\W_]+", "_", spaced.lower()).strip("_")


def _meaning(name: str) -> tuple[str, int] | None:
    parts = name.split(".")[-8:]
    spellings = (snake_case(".".join(parts[first:])) for first in range(len(parts)))
    return next(filter(None, map(_meanings().get, spellings)), None)


def looks_like_a_count(name: str) -> bool:
    plain = snake_case(name)
    return bool(_LOOKS_LIKE_A_COUNT.search(plain)) and not _IS_NO_COUNT.search(plain)


def check_mapping(columns: Mapping[str, str | Sequence[str]]) -> dict[str, str]:
    """Turn the user's `ours: theirs` round, so that each of their names gives ours."""
    found: dict[str, str] = {}
    for ours, theirs in columns.items():
        known = _meaning(str(ours))
        if not known and ours != IGNORE:
            hint = suggestion(str(ours), [*our_names(), IGNORE], most=30)
            raise InputError(f"--column: we read no column {ours!r}. Write ours=theirs. {hint}")
        names = list(theirs) if isinstance(theirs, list | tuple) else [theirs]
        found |= {str(name).strip(): known[0] if known else IGNORE for name in names}
    return found


def given_names(header: Sequence[str], given: Mapping[str, str]) -> dict[int, str]:
    """Find the user's names in a header, and return each with its place."""
    by_plain = {snake_case(name): name for name in given}
    plain = {place: snake_case(name) for place, name in enumerate(header)}
    return {place: by_plain[name] for place, name in plain.items() if name in by_plain}


def find_columns(header: Sequence[str], given: Mapping[str, str], where: str) -> dict[str, int]:
    """Return the place in a header of each column that we read. `where` is for error messages."""
    named, ranked = given_names(header, given), []
    for place, name in enumerate(header):
        meaning = (given[named[place]], -1) if place in named else _meaning(name)
        if meaning:
            ours, rank = meaning
            ranked.append((rank, name.count("."), place, ours))
    found: dict[str, int] = {}
    for _, _, place, ours in sorted(ranked):
        first = found.setdefault(ours, place)
        is_repeat = first != place and snake_case(header[first]) == snake_case(header[place])
        if is_repeat and ours != IGNORE:
            raise InputError(f"{where}: two columns give {ours}. Remove one.")
    found.pop(IGNORE, None)
    return found


def what_is_missing(header: Sequence[str], found: Mapping[str, int], where: str) -> str:
    """Say why a table is not a log, or return "" if it is.

    If it very nearly is one, and `where` is given, stop with an error instead.
    """
    if not (missing := [name for name in REQUIRED if name not in found]):
        return ""
    reason = f"no column {', '.join(missing)}. Name yours, as in --column {missing[0]}=NAME"
    is_log = len(missing) == 1 and "session" in found and "requests" not in found
    if is_log and where:
        raise InputError(f"{where}: {reason}.")
    has_counts = sum(map(looks_like_a_count, header)) > 1
    return reason if len(missing) == 1 or (where and (has_counts or len(found) > 1)) else UNKNOWN
