"""OpenTelemetry's spans and log records, in the envelope of any common exporter."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from sim.logs.readers.request import Moment, epoch_s
from sim.logs.sources.source import Record, Source

_GROUPS = (
    *("resourceSpans", "batches", "data", "scopeSpans", "instrumentationLibrarySpans", "spans"),
    *("resourceLogs", "scopeLogs", "logRecords"),
)
_IDS = ("spanId", "spanID", "spanContext", "_spanContext", "context.span_id", "observed_timestamp")
_COLUMN = "attributes."  # starts the name of an attribute, in a table from Phoenix


class Attribute(Struct, gc=False):
    key: str = ""
    value: Raw = Raw()


class Context(Struct, gc=False):
    traceId: str = ""
    spanId: str = ""
    trace_id: str = ""
    span_id: str = ""


class Node(Struct, gc=False):
    """A span or a log record, or any envelope around those."""

    resourceSpans: "list[Node] | None" = None
    batches: "list[Node] | None" = None
    data: "list[Node] | None" = None
    scopeSpans: "list[Node] | None" = None
    instrumentationLibrarySpans: "list[Node] | None" = None
    spans: "list[Node] | None" = None
    resourceLogs: "list[Node] | None" = None
    scopeLogs: "list[Node] | None" = None
    logRecords: "list[Node] | None" = None
    resource: "Node | None" = None
    name: str = ""
    span_kind: str | None = None
    traceId: str = ""
    traceID: str = ""
    trace_id: str | None = None
    spanId: str = ""
    spanID: str = ""
    span_id: str | None = None
    spanContext: Context | None = None
    _spanContext: Context | None = None
    context: Context | None = None
    parentSpanId: str | None = None
    parent_id: str | None = None
    parentSpanContext: Context | None = None
    references: "list[Node] | None" = None
    startTimeUnixNano: int | str | None = None
    startTime: list[int] | Moment = None
    start_time: Moment = None
    timeUnixNano: int | str | None = None
    observed_timestamp: Moment = None
    attributes: list[Attribute] | dict[str, Raw] | None = None
    tags: list[Attribute] | None = None


class Attributes(dict[str, Any]):
    """A span's attributes. Most hold text that we never need, so each is decoded when asked for."""

    def first(self, *names: str) -> Any:
        """Return the value of the first of these that is given, or None."""
        for name in names:
            if (value := self.get(name)) is not None:
                value = msgspec.json.decode(value or b"null") if isinstance(value, Raw) else value
                if (
                    isinstance(value, dict)
                    and len(value) == 1
                    and next(iter(value)).endswith("Value")
                ):
                    value = next(iter(value.values()))  # OTLP wraps a value in its type's name
                if value is not None and value != "":
                    return value
        return None

    def text(self, *names: str) -> str:
        return "" if (value := self.first(*names)) is None else str(value)


class Span(Struct, gc=False):
    name: str
    trace: str
    id: str  # "" for a log record
    parent: str | None
    time_s: float  # a span's start, or the time of a log record
    attributes: Attributes  # with those of the service that wrote it


def is_envelope(record: Record) -> bool:
    groups = [record[key] for key in _GROUPS if isinstance(record.get(key), list)]
    inner = [item for group in groups for item in group[:1] if isinstance(item, dict)]
    context = record.get("context")
    has_id = any(key in record for key in _IDS) or (
        isinstance(context, dict) and "span_id" in context
    )
    return has_id or "logRecords" in record or any(map(is_envelope, inner))


def _own_attributes(node: Node) -> dict[str, Any]:
    given = node.attributes or node.tags or {}
    return given if isinstance(given, dict) else {each.key: each.value for each in given}


def _span(node: Node, attributes: Attributes) -> Span:
    context = node.spanContext or node._spanContext or node.context or Context()
    trace = node.traceId or node.traceID or node.trace_id or context.traceId or context.trace_id
    name = node.spanId or node.spanID or node.span_id or context.spanId or context.span_id
    if node.span_kind:
        attributes["openinference.span.kind"] = node.span_kind
    if logged_at := node.timeUnixNano or node.observed_timestamp:
        return Span(node.name, trace, "", name, epoch_s(logged_at), attributes)
    parent = node.parentSpanId or node.parent_id or (node.parentSpanContext or Context()).spanId
    start = node.startTime
    if isinstance(start, list):  # seconds and nanoseconds
        start = sum(part * unit for part, unit in zip(start, (1, 1e-9), strict=False))
    start_s = epoch_s(node.startTimeUnixNano or start or node.start_time)
    parent = node.references[0].spanID if node.references else parent
    return Span(node.name, trace, name, parent, start_s, attributes)


def _spans(node: Node, inherited: dict[str, Any]) -> Iterator[Span]:
    if node.resource:
        inherited = inherited | _own_attributes(node.resource)
    groups = [group for key in _GROUPS if (group := getattr(node, key)) is not None]
    if not groups:
        yield _span(node, Attributes(inherited | _own_attributes(node)))
    for group in groups:
        for inner in group:
            yield from _spans(inner, inherited)


def _row(row: Record) -> Span:
    own = {key.removeprefix(_COLUMN): row[key] for key in row if key.startswith(_COLUMN)}
    attributes = Attributes(own | {"openinference.span.kind": row.get("span_kind")})
    ids = (
        str(row.get(key) or "")
        for key in ("name", "context.trace_id", "context.span_id", "parent_id")
    )
    name, trace, span_id, parent = ids
    return Span(name, trace, span_id, parent, epoch_s(row.get("start_time")), attributes)


def read_spans(source: Source) -> Iterator[Span]:
    if "context.span_id" in next(source.opening(), {}):
        return map(_row, source.records(dict[str, Any]))
    return (span for node in source.records(Node) for span in _spans(node, {}))
