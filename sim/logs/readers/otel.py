"""OpenTelemetry GenAI spans, as OTLP, Tempo or Jaeger export them."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.source import Source
from sim.logs.readers.usage import Usage, counted

NAME = "otel"

_GROUPS = ("resourceSpans", "batches", "data", "scopeSpans", "instrumentationLibrarySpans", "spans")
_SPELLINGS = {
    "input": ("input_tokens", "prompt_tokens"),
    "output_tokens": ("output_tokens", "completion_tokens"),
    "reasoning_output_tokens": ("reasoning_tokens", "reasoning.output_tokens"),
    "cache_read_input_tokens": (
        *("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens"),
        *("cached_tokens", "input_tokens.cached"),
    ),
    "cache_creation_input_tokens": (
        *("cache_creation.input_tokens", "cache_creation_input_tokens", "cache_creation_tokens"),
        *("cache_write.input_tokens", "cache_write_tokens", "input_tokens.cache_write"),
    ),
}
_TOOL_NAME = re.compile(r"gen_ai\.completion\.\d+\.tool_calls\.\d+\.name")


class Attribute(Struct):
    key: str = ""
    value: Any = None


class Node(Struct):
    """A span, or any envelope around spans."""

    resourceSpans: "list[Node] | None" = None
    batches: "list[Node] | None" = None
    data: "list[Node] | None" = None
    scopeSpans: "list[Node] | None" = None
    instrumentationLibrarySpans: "list[Node] | None" = None
    spans: "list[Node] | None" = None
    traceId: str = ""
    traceID: str = ""
    spanId: str = ""
    spanID: str = ""
    parentSpanId: str | None = None
    references: "list[Node] | None" = None
    startTimeUnixNano: int | str | None = None
    startTime: float | str | None = None
    attributes: list[Attribute] | dict[str, Any] | None = None
    tags: list[Attribute] | None = None


def claims(record: dict[str, Any]) -> bool:
    groups = [record[key] for key in _GROUPS if isinstance(record.get(key), list)]
    inner = [item for group in groups for item in group[:1] if isinstance(item, dict)]
    return "spanId" in record or "spanID" in record or any(map(claims, inner))


def _spans(node: Node) -> Iterator[Node]:
    if node.spanId or node.spanID:
        yield node
    for key in _GROUPS:
        for inner in getattr(node, key) or ():
            yield from _spans(inner)


def _attributes(span: Node) -> dict[str, Any]:
    given = span.attributes or span.tags or []
    pairs = given.items() if isinstance(given, dict) else ((each.key, each.value) for each in given)
    return {k: next(iter(v.values()), None) if isinstance(v, dict) else v for k, v in pairs}


def _usage(attributes: dict[str, Any], exclusive: bool) -> Usage | None:
    counts = {}
    for name, spellings in _SPELLINGS.items():
        given = (attributes.get(f"gen_ai.usage.{spelling}") for spelling in spellings)
        counts[name] = next(filter(None, given), 0)
    if not any(counts.values()):
        return None
    counts["input_tokens" if exclusive else "prompt_tokens"] = counts.pop("input")
    return msgspec.convert(counts, Usage, strict=False)


def read(source: Source) -> list[Chain]:
    parents: dict[tuple[str, str], str | None] = {}
    found: dict[tuple[str, str], tuple[str, Usage, Request]] = {}
    for span in (span for record in source.records(Node) for span in _spans(record)):
        trace, attributes = span.traceId or span.traceID, _attributes(span)
        key = (trace, span.spanId or span.spanID)
        parents[key] = span.references[0].spanID if span.references else span.parentSpanId
        try:
            usage = _usage(attributes, source.exclusive_input)
        except msgspec.ValidationError:
            source.broken_lines += 1
            continue
        if usage:
            model = attributes.get("gen_ai.response.model") or attributes.get(
                "gen_ai.request.model"
            )
            said = Request(0, 0, 0, 0, 0, model=str(model or ""), key="/".join(key))
            said.start_s = epoch_s(span.startTimeUnixNano or span.startTime)
            said.tools = [str(name) for k, name in attributes.items() if _TOOL_NAME.fullmatch(k)]
            found[key] = (str(attributes.get("gen_ai.conversation.id") or trace), usage, said)

    for trace, span_id in list(found):  # an outer span repeats the request of the one inside it
        while parent := parents.pop((trace, span_id), None):
            found.pop((trace, span_id := parent), None)

    # Cached tokens beyond the input count show an exporter that passes on Anthropic's own count.
    exclusive = any(usage.leaves_out_writes for _, usage, _ in found.values())
    chains: dict[str, Chain] = {}
    traces: set[str] = set()
    for (trace, _), (session, usage, said) in sorted(
        found.items(), key=lambda each: each[1][2].start_s
    ):
        if exclusive:
            usage.input_tokens, usage.prompt_tokens = usage.prompt_tokens, None
        request = counted(usage)
        request.model, request.key, request.start_s = said.model, said.key, said.start_s
        request.tools, request.new_turn = said.tools, trace not in traces
        traces.add(trace)
        chains.setdefault(session, Chain(session)).requests.append(request)
    return list(chains.values())
