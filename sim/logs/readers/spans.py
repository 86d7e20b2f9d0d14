"""OpenTelemetry's spans and log records, in the envelope of any common exporter."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Generic

import msgspec
from msgspec import Struct

from sim.logs.readers.request import Moment, epoch_s
from sim.logs.sources.source import Record, Shape, Source

_GROUPS = (
    *("resourceSpans", "batches", "data", "scopeSpans", "instrumentationLibrarySpans", "spans"),
    *("resourceLogs", "scopeLogs", "logRecords"),
)
_IDS = ("spanId", "spanID", "spanContext", "_spanContext", "context.span_id", "observed_timestamp")
_MOST_PLANS = 1000
_COLUMN = "attributes."  # starts the name of an attribute, in a table from Phoenix


class Value(Struct, gc=False, frozen=True):
    stringValue: str | None = None
    doubleValue: float | str | None = None
    intValue: int | str | None = None


class Attribute(Struct, gc=False):
    key: str = ""
    value: Value = Value()


class Tag(Struct, gc=False):
    key: str = ""
    value: Any = None


class Context(Struct, gc=False):
    traceId: str = ""
    spanId: str = ""
    trace_id: str = ""
    span_id: str = ""


_NO_CONTEXT = Context()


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
    attributes: list[Attribute] | dict[str, Any] | None = None
    tags: list[Tag] | None = None


class Fields(Generic[Shape]):
    """Reads attributes as a `shape`. `names` has those that may hold each field, best first."""

    def __init__(self, shape: type[Shape], names: Mapping[str, Sequence[str]]) -> None:
        self._shape, self._names = shape, names
        self._plans: dict[tuple[str, ...], list[tuple[str, str]]] = {}  # spans of a kind are alike

    def of(self, attributes: Record) -> Shape:
        """Raise a ValueError if an attribute has the wrong type."""
        keys = tuple(attributes)
        if (plan := self._plans.get(keys)) is None:
            if len(self._plans) > _MOST_PLANS:
                self._plans.clear()
            pairs = (
                (field, name) for field in self._names for name in reversed(self._names[field])
            )
            plan = self._plans[keys] = [pair for pair in pairs if pair[1] in attributes]
        given = {field: value for field, name in plan if (value := attributes[name]) is not None}
        return msgspec.convert(given, self._shape, strict=False)


class Span(Struct, gc=False):
    name: str
    trace: str
    id: str  # "" for a log record
    parent: str | None
    time_s: float  # a span's start, or the time of a log record
    attributes: Record  # with those of the service that wrote it


def is_envelope(record: Record) -> bool:
    groups = [record[key] for key in _GROUPS if isinstance(record.get(key), list)]
    inner = [item for group in groups for item in group[:1] if isinstance(item, dict)]
    context = record.get("context")
    has_context = isinstance(context, dict) and "span_id" in context
    has_id = has_context or any(key in record for key in _IDS)
    return has_id or "logRecords" in record or any(map(is_envelope, inner))


def _own_attributes(node: Node) -> Record:
    given = node.attributes
    if isinstance(given, list):
        return {a.key: (v := a.value).stringValue or v.doubleValue or v.intValue for a in given}
    return given or {tag.key: tag.value for tag in node.tags or ()}


def _span(node: Node, attributes: Record) -> Span:
    context = node.spanContext or node._spanContext or node.context or _NO_CONTEXT
    trace = node.traceId or node.traceID or node.trace_id or context.traceId or context.trace_id
    name = node.spanId or node.spanID or node.span_id or context.spanId or context.span_id
    if node.span_kind:
        attributes["openinference.span.kind"] = node.span_kind
    if logged_at := node.timeUnixNano or node.observed_timestamp:
        return Span(node.name, trace, "", name, epoch_s(logged_at), attributes)
    parent = node.parentSpanId or node.parent_id or (node.parentSpanContext or _NO_CONTEXT).spanId
    start = node.startTime
    if isinstance(start, list):  # seconds and nanoseconds
        start = sum(part * unit for part, unit in zip(start, (1, 1e-9), strict=False))
    start_s = epoch_s(node.startTimeUnixNano or start or node.start_time)
    parent = node.references[0].spanID if node.references else parent
    return Span(node.name, trace, name, parent, start_s, attributes)


def _collect(nodes: list[Node], inherited: Record, spans: list[Span]) -> None:
    for node in nodes:
        own = inherited | _own_attributes(node.resource) if node.resource else inherited
        inner = (
            node.spans
            or node.scopeSpans
            or node.resourceSpans
            or node.instrumentationLibrarySpans
            or node.logRecords
            or node.scopeLogs
            or node.resourceLogs
            or node.batches
            or node.data
        )
        if inner:
            _collect(inner, own, spans)
        else:
            spans.append(_span(node, own | _own_attributes(node)))


def _row(row: Record) -> Span:
    own = {key.removeprefix(_COLUMN): row[key] for key in row if key.startswith(_COLUMN)}
    attributes = own | {"openinference.span.kind": row.get("span_kind")}
    keys = "name", "context.trace_id", "context.span_id", "parent_id"
    name, trace, span_id, parent = (str(row.get(key) or "") for key in keys)
    return Span(name, trace, span_id, parent, epoch_s(row.get("start_time")), attributes)


def read_spans(source: Source) -> Iterator[Span]:
    if "context.span_id" in next(source.opening(), {}):
        yield from map(_row, source.records(dict[str, Any]))
        return
    for node in source.records(Node):
        spans: list[Span] = []
        _collect([node], {}, spans)
        yield from spans
