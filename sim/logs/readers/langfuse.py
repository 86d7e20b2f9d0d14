"""Langfuse's observations: a trace's download, pages of its API, and its exports."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from sim.logs.readers import traces
from sim.logs.readers.request import Chain, Moment, Request, epoch_s
from sim.logs.readers.usage import Count, Usd
from sim.logs.sources.source import Record, Source, embedded

NAME, CLIENT = "langfuse", "other"

Details = dict[str, Any] | list[Any] | str | None  # an object, Parquet's pairs, or JSON text

_EMPTY: tuple[Details, ...] = (None, {}, [], "{}")
_COUNTS, _NAMES = dict[str, Count], list[str]


class Observation(Struct, gc=False):
    """An observation in either spelling, or a trace, or a page that holds some of those."""

    id: str = ""
    type: str | None = None
    name: str | None = None
    model: str | None = None
    providedModelName: str | None = None
    provided_model_name: str | None = None
    traceId: str | None = None
    trace_id: str | None = None
    parentObservationId: str | None = None
    parent_observation_id: str | None = None
    startTime: Moment = None
    start_time: Moment = None
    sessionId: str | None = None
    session_id: str | None = None
    userId: str | None = None
    user_id: str | None = None
    usageDetails: Details = None
    usage_details: Details = None
    totalCost: Usd = None
    calculatedTotalCost: Usd = None
    total_cost: Usd = None
    toolCallNames: list[str] | str | None = None
    tool_call_names: list[str] | str | None = None
    trace: "Observation | None" = None
    observations: "list[Observation | str] | None" = None
    data: "list[Observation] | None" = None


def claims(record: Record) -> bool:
    lists = (record.get(key) for key in ("observations", "data"))
    inner = [item for each in lists if isinstance(each, list) for item in each[:1]]
    is_observation = "type" in record and (
        record.keys() >= {"traceId", "startTime"} or record.keys() >= {"trace_id", "start_time"}
    )
    return is_observation or any(isinstance(item, dict) and claims(item) for item in inner)


@lru_cache(maxsize=1000)
def _meaning(key: str) -> str:
    """Return the field of a request that a key adds to. Each integration has keys of its own."""
    if key in ("total", "total_tokens"):
        return "stated_tokens"
    if "cache" in key and ("creation" in key or "write" in key):
        return "cache_write_1h" if "1h" in key else "cache_write_5m"
    if "cache" in key:
        return "cache_read"
    if "reasoning" in key:
        return "thinking"
    if "priority" in key or "flex" in key or "prediction" in key:
        return ""  # these repeat other counts
    return "output" if "output" in key or "completion" in key else "input"


def _counted(details: dict[str, Count], source: Source) -> Request:
    """The counts are meant to be disjoint, but in older data some are not."""
    request = Request(counts_cache=False)
    is_raw = False  # a key as the exporter wrote it, from before Langfuse subtracted such counts
    for key, tokens in details.items():
        if name := _meaning(key):
            setattr(request, name, getattr(request, name) + (tokens or 0))
        if name.startswith("cache"):
            request.counts_cache, is_raw = True, is_raw or "." in key
    request.output += request.thinking
    beyond = request.stated_tokens - request.input - request.output
    total_omits_cache = bool(request.stated_tokens) and beyond in (0, -request.thinking)
    request.input_has_cache = source.input_has_cache(usually=is_raw or total_omits_cache)
    if is_raw:  # the total may then be a sum of counts that overlap
        request.output, request.stated_tokens = request.output - request.thinking, 0
    return request


def _request(each: Observation, source: Source) -> Request | None:
    given = each.usageDetails or each.usage_details or {}
    pairs = embedded(given, list[tuple[str, Count]]) if isinstance(given, list) else None
    details = embedded(dict(pairs) if pairs else given, _COUNTS)
    if not details:
        source.notes.counts["broken_lines" if details is None else "uncounted_requests"] += 1
        return None
    request = _counted(details, source)
    request.model = each.model or each.providedModelName or each.provided_model_name or ""
    request.key, request.start_s = each.id, epoch_s(each.startTime or each.start_time)
    request.stated_usd = each.totalCost or each.calculatedTotalCost or each.total_cost or 0.0
    request.tools = embedded(each.toolCallNames or each.tool_call_names, _NAMES) or []
    return request


def _steps(record: Observation, outer: Observation, source: Source) -> Iterator[traces.Step]:
    if inner := record.observations or record.data:
        for each in inner:
            if isinstance(each, Observation):
                yield from _steps(each, record.trace or record, source)
        return
    kind = (record.type or "").upper()
    if kind == "EMBEDDING":
        source.notes.counts["embeddings"] += 1
    has_usage = kind != "EMBEDDING" and (record.usageDetails or record.usage_details) not in _EMPTY
    yield traces.Step(
        record.traceId or record.trace_id or outer.id,
        record.id,
        record.parentObservationId or record.parent_observation_id,
        epoch_s(record.startTime or record.start_time),
        _request(record, source) if kind == "GENERATION" or has_usage else None,
        tool=(record.name or "tool") if kind == "TOOL" else "",
        session=record.sessionId or record.session_id or outer.sessionId or "",
        person=record.userId or record.user_id or outer.userId or "",
    )


def read(source: Source) -> list[Chain]:
    records = source.records(Observation)
    return traces.conversations((s for each in records for s in _steps(each, each, source)), NAME)
