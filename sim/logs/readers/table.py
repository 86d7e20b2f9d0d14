"""Any table with a row for each request, or for each sum of requests."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import groupby, islice, repeat
from operator import attrgetter, itemgetter
from typing import Any

from sim.base.errors import InputError, suggestion
from sim.logs.readers import cells, columns
from sim.logs.readers.request import PING, SIDE_CALL, TOTAL, Chain, Chains, Request, safe_name
from sim.logs.readers.usage import billing_of
from sim.logs.sources.json_text import flattened
from sim.logs.sources.source import Record, Source
from sim.logs.sources.tables import Table

NAME, CLIENT = "table", "other"

_CACHE_COLUMNS = (
    *("cache_read_tokens", "cache_write_5m_tokens", "cache_write_1h_tokens", "cache_write_tokens"),
)
_PARSERS: dict[str, Callable[[str], Any]] = {
    "model": cells.name,
    "agent": cells.agent,
    "time_s": cells.seconds,
    "cost_usd": cells.dollars,
    **dict.fromkeys(("input_tokens", "output_tokens"), cells.count),
    **dict.fromkeys(
        (*_CACHE_COLUMNS, "thinking_tokens", "total_tokens", "tool_calls", "requests"),
        cells.count_or_blank,
    ),
    "web_searches": cells.count_or_blank,
    **dict.fromkeys(("new_turn", "compacted", "output_exact"), cells.flag),
}
# The columns that go into a request as they are, each with its field.
_FIELDS = {
    **{name: name.removesuffix("_tokens") for name in _CACHE_COLUMNS[:-1]},
    **{name: name for name in ("model", "provider", "new_turn", "compacted", "output_exact")},
    "output_tokens": "output",
    "thinking_tokens": "thinking",
    "total_tokens": "stated_tokens",
    "time_s": "start_s",
    "request_id": "key",
    "cost_usd": "stated_usd",
    "requests": "count",
    "web_searches": "searches",
    "cache_miss_reason": "miss_cause",
}
_CHAIN_COLUMNS = ("session", "person", "project", "agent")
# Names that say what an input count holds. Anthropic's name for reads goes with its own count.
_INCLUDES_CACHE = ("prompt_tokens", "tokens_prompt", "prompt_token_count")
_LEAVES_OUT_CACHE = ("uncached_input_tokens", "prompt_cache_miss_tokens")
_READS_APART = ("cache_read_tokens", "cache_read_input_tokens", "cache_read_input_token_count")
_LEAST_TO_DOUBT = 10  # requests that used the cache
_SPREADSHEET_DAYS = (44_000, 48_000)  # the years 2020 to 2031
_PLACES = ("us_only", "regional")  # the billing options that say where a request ran
_BLANK = (None, "")
_MOST_CALLS = 10_000
_BATCH_ROWS = 2000
_EARLIEST_DATE_S = 1e9  # a smaller time counts from the start of its session

Batch = dict[str, list[Any]]  # some rows, by our name for each column


def claims(record: Record) -> bool:
    """A table has no sign of its own, so it is tried only when no other reader claims a source."""
    return False


def _where(source: Source) -> str:
    return f"{source.path.name}:{source.header_line}"


def why_not(source: Source) -> str:
    """Say why a source is not a table of requests, or return "" if it is one."""
    opening = (name for record in source.opening() for name in flattened(record))
    header = list(dict.fromkeys(opening))
    found = columns.find_columns(header, source.hints.columns, _where(source))
    # Any program's JSON may have a few of these names, so only a real table can nearly be a log.
    where = _where(source) if isinstance(source, Table) else ""
    return columns.what_is_missing(header, found, where)


class _Table:
    def __init__(self, source: Source) -> None:
        self.source, self.header = source, source.header()
        self.where = _where(source)
        self.places = columns.find_columns(self.header, source.hints.columns, self.where)
        named = columns.given_names(self.header, source.hints.columns)
        source.notes.used_hints += named.values()
        taken = {*self.places.values(), *named}
        unused = {place: name for place, name in enumerate(self.header) if place not in taken}
        self.doubtful = [
            place for place, name in unused.items() if columns.looks_like_a_count(name)
        ]
        # In JSON, the keys further down could be a user's own text.
        outermost = (columns.snake_case(name.partition(".")[0]) for name in unused.values())
        source.notes.unused_columns += map(safe_name, filter(None, outermost))

    def their_name(self, ours: str) -> str:
        name = self.header[self.places[ours]] if ours in self.places else ""
        return columns.snake_case(name.rpartition(".")[2])

    def _ask_about_unused(self, unused: Sequence[Any], used: Sequence[Any]) -> None:
        """Stop at an unused column of tokens, unless it is 0 or repeats a count that we use."""
        for place, cell in zip(self.doubtful, unused, strict=True):
            text = cells.as_text(cell).strip().removesuffix(".0")
            if text.isdecimal() and len(text) < 15 and int(text) and int(text) not in used:
                name = safe_name(columns.snake_case(self.header[place]))
                counts = [each for each in columns.our_names() if each.endswith("_tokens")]
                raise InputError(
                    f"{self.where}: the column {name} looks like a count of tokens, and we do not "
                    f"know which. Say so with --column OURS={name}, or use --column ignore={name}. "
                    f"{suggestion(name, counts)}"
                )

    def _rows(self) -> Iterator[tuple[int, Sequence[Any], Sequence[Any]]]:
        """Yield each request's line, the cells that we read, and those that may be counts."""
        used, last = itemgetter(*self.places.values()), max(self.places.values())
        sent, received = self.places["input_tokens"], self.places["output_tokens"]
        for line, row in self.source.rows():
            if len(row) <= last:  # cut off, or a note below the table
                self.source.notes.counts["broken_lines"] += 1
            elif row[sent] in _BLANK and row[received] in _BLANK:  # such as a failed request
                self.source.notes.counts["rows_without_counts"] += 1
            else:
                yield line, used(row), [row[n] if n < len(row) else "" for n in self.doubtful]

    def _parsed(self, rows: Sequence[Sequence[Any]], lines: Sequence[int]) -> Batch:
        """Parse column by column. Many cells are alike, so each text is parsed only once."""
        batch, errors = {}, []
        for name, column in zip(self.places, zip(*rows, strict=True), strict=True):
            texts = column if set(map(type, column)) == {str} else tuple(map(cells.as_text, column))
            parse, values = _PARSERS.get(name, str.strip), dict.fromkeys(texts)
            try:
                for text in values:
                    values[text] = parse(text)
            except ValueError as error:
                errors.append((lines[texts.index(text)], f"{name} {error}"))
            batch[name] = list(map(values.__getitem__, texts))
        if errors:
            line, cause = min(errors, key=itemgetter(0))
            raise InputError(f"{self.source.path.name}:{line}: {cause}.")
        return batch

    def batches(self) -> Iterator[Batch]:
        rows = self._rows()
        while some := list(islice(rows, _BATCH_ROWS)):
            lines, used, unused = zip(*some, strict=True)
            batch = self._parsed(used, lines)
            if self.doubtful:
                for pair in zip(unused, zip(*batch.values(), strict=True), strict=True):
                    self._ask_about_unused(*pair)
            yield batch

    def input_has_cache(self, requests: list[Request]) -> bool:
        """Decide whether the input includes cached tokens, or stop if nothing shows that."""
        cached = [request for request in requests if request.cached]
        name = self.their_name("input_tokens")
        if not cached or self.source.hints.input_has_cache is not None:
            return self.source.input_has_cache(usually=False)
        if name in _INCLUDES_CACHE or name in _LEAVES_OUT_CACHE:
            return name in _INCLUDES_CACHE
        if any(request.cached > request.input for request in cached):
            return False
        if any(request.stated_tokens for request in cached):
            return True  # `settle` undoes this if the totals say otherwise
        if name == "input_tokens" and self.their_name("cache_read_tokens") in ("", *_READS_APART):
            if len(cached) >= _LEAST_TO_DOUBT:
                self.source.notes.counts["input_may_have_cache"] += 1
            return False
        raise InputError(
            f"{self.where}: nothing shows whether the input counts include the cached tokens. "
            "Pass --inclusive-input if they do, or --exclusive-input if they do not."
        )


@lru_cache(maxsize=100)
def _billing(tier: str) -> str:
    """Read a vendor's service tier, or our own billing options, as in `fast+us_only`."""
    names = tier.lower().split("+")
    return "+".join(name if name in _PLACES else billing_of(name) for name in names)


def _requests(batch: Batch) -> list[Request]:
    requests = list(map(Request, batch["input_tokens"]))

    def each(name: str) -> Iterator[tuple[Request, Any]]:
        return zip(requests, batch.get(name, ()), strict=False)

    for name, field in _FIELDS.items():
        for request, value in each(name):
            setattr(request, field, value)
    for request, written in each("cache_write_tokens"):
        request.cache_write_5m = request.cache_write_5m or max(written - request.cache_write_1h, 0)
    for request, names in each("tools"):
        request.tools = names.split("|") if names else []
    for request, calls in each("tool_calls"):
        if calls > len(request.tools):
            request.tools += ["tool"] * (min(calls, _MOST_CALLS) - len(request.tools))
    for request, tier in each("service_tier"):
        if tier.lower() != "priority" or "claude" not in request.model:
            request.billing = _billing(tier)
    for request, _ in each("requests"):
        request.kind = TOTAL  # unless the table says what kind it is
    for request, text in each("kind"):
        kind = text.lower()
        request.summarising = kind == "compaction"
        request.kind = kind if kind in (SIDE_CALL, PING, TOTAL) else ""
    return requests


def _finish(chain: Chain, given: dict[str, int]) -> None:
    """Sort a chain, and fill in what its table has no column for."""
    chain.requests.sort(key=attrgetter("start_s"))
    chain.dated = chain.requests[0].start_s > _EARLIEST_DATE_S
    chain.unique_keys = "request_id" in given
    if not chain.unnamed:
        chain.pool = ""
    names_calls, previous = "tools" in given or "tool_calls" in given, None
    # A row is known in a copy of the file by its figures. Times that start from 0 in each session
    # could match by chance, so then the whole session must match.
    figures = ((each.start_s, each.prompt, each.output) for each in chain.requests)
    whole = 0 if chain.dated else hash(tuple(figures))
    alike: dict[str, int] = {}
    for request in chain.requests:
        if not request.key:
            key = f"{whole} {request.start_s:.3f} {request.model} {request.output}"
            alike[key] = alike.get(key, 0) + 1
            request.key = f"{key} {alike[key]}"
        if "new_turn" not in given:
            request.new_turn = previous is None or (names_calls and not previous.tools)
        if "compacted" not in given:
            request.compacted = previous is not None and previous.summarising
        previous = request


def read(source: Source) -> list[Chain]:
    table, chains = _Table(source), Chains("requests", pool=source.folder)
    for batch in table.batches():
        names = zip(*(batch.get(name, repeat("")) for name in _CHAIN_COLUMNS), strict=False)
        for own, run in groupby(zip(names, _requests(batch), strict=False), itemgetter(0)):
            chains.of(*own).requests.extend(map(itemgetter(1), run))
    requests = [request for chain in chains.values() for request in chain.requests]
    if requests and all(_SPREADSHEET_DAYS[0] < r.start_s < _SPREADSHEET_DAYS[1] for r in requests):
        raise InputError(
            f"{source.path.name}: the times could be seconds or a spreadsheet's days. Save them "
            "as dates, or as seconds from 0."
        )
    has_cache = table.input_has_cache(requests)
    counts_cache = not table.places.keys().isdisjoint(_CACHE_COLUMNS)
    for request in requests:
        request.input_has_cache, request.counts_cache = has_cache, counts_cache
    for chain in chains.values():
        _finish(chain, table.places)
    return list(chains.values())
