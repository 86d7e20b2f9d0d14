"""OpenTelemetry spans in the GenAI conventions, OpenInference's, or the Vercel AI SDK's."""

import re
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct

from sim.logs.readers import claude_otel, traces
from sim.logs.readers.request import TOTAL, Chain, Request
from sim.logs.readers.spans import Attributes, Span, is_envelope, read_spans
from sim.logs.readers.usage import Count, Usage, Usd, billing_of, counted
from sim.logs.sources.source import Source, embedded

NAME, CLIENT = "otel", "other"

claims = is_envelope


def _usage(*names: str) -> tuple[str, ...]:
    return tuple(f"gen_ai.usage.{name}" for name in names)


# For each field of a request, the attributes that may give it.
_COUNTS = {
    "input": (
        *_usage("input_tokens", "prompt_tokens"),
        *("llm.token_count.prompt", "ai.usage.inputTokens", "ai.usage.promptTokens"),
    ),
    "output": (
        *_usage("output_tokens", "completion_tokens"),
        *("llm.token_count.completion", "ai.usage.outputTokens", "ai.usage.completionTokens"),
    ),
    "thinking": (
        *_usage("reasoning_tokens", "reasoning.output_tokens"),
        *("llm.token_count.completion_details.reasoning", "ai.usage.reasoningTokens"),
    ),
    "cache_read": (
        *_usage("cache_read.input_tokens", "cache_read_input_tokens", "cache_read_tokens"),
        *_usage("cached_tokens", "input_tokens.cached", "details.cache_read_tokens"),
        "llm.token_count.prompt_details.cache_read",
        *("ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
    ),
    "cache_write_5m": (
        *_usage("cache_creation.input_tokens", "cache_creation_input_tokens"),
        *_usage("cache_creation_tokens", "cache_write.input_tokens", "cache_write_tokens"),
        *_usage("input_tokens.cache_write", "details.cache_write_tokens"),
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
    ),
    "stated_tokens": (*_usage("total_tokens"), "llm.token_count.total", "ai.usage.totalTokens"),
}
_MODEL = (
    "gen_ai.response.model",
    "ai.response.model",
    "gen_ai.request.model",
    "llm.model_name",
    "ai.model.id",
)
_TIER = ("openai.response.service_tier", "gen_ai.openai.response.service_tier")
_VERCEL_TAGS = ("ai.telemetry.metadata.", "ai.settings.context.")
_SESSION = (
    *("gen_ai.conversation.id", "session.id"),
    *(tag + key for tag in _VERCEL_TAGS for key in ("sessionId", "session_id", "chatId")),
)
_PERSON = (
    *("user.email", "user.id", "enduser.id"),
    *(tag + key for tag in _VERCEL_TAGS for key in ("userId", "user_id")),
)
_PROJECT = ("openinference.project.name", "service.name")
_OPERATION = ("gen_ai.operation.name", "openinference.span.kind", "ai.operationId")
_SUMS_UP = re.compile(r"invoke_\w+|AGENT|CHAIN")
_WRAPS = re.compile(r"ai\.(generate|stream)(Text|Object)|ai\.embed(Many)?")  # Vercel's outer spans
_TOOL_OPERATIONS = ("execute_tool", "TOOL", "ai.toolCall")
_TOOL_NAME = re.compile(
    r"gen_ai\.completion\.\d+\.tool_calls\.\d+\.name"
    r"|llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.function\.name"
)
_RESPONSE_USAGE = ("ai.response.providerMetadata", "output.value")


class Item(Struct, gc=False):
    """A message of a response, a part of one, or one of Vercel's tool calls."""

    type: str = ""
    name: str | None = None
    toolName: str = ""
    parts: "list[Item]" = []


class Native(Struct, gc=False):
    """A vendor's own response, or Vercel's metadata from it."""

    usage: Usage | None = None
    anthropic: "Native | None" = None


def _tools(attributes: Attributes) -> Iterator[str]:
    listed = attributes.first("gen_ai.output.messages", "ai.response.toolCalls")
    for item in (listed and embedded(listed, list[Item])) or ():
        yield from filter(None, [item.toolName])
        yield from (part.name or "tool" for part in item.parts if part.type == "tool_call")
    if not listed:
        names = (key for key in attributes if key.endswith("name") and _TOOL_NAME.fullmatch(key))
        yield from map(attributes.text, names)
        # Phoenix's tables hold these as a list, or in CSV as Python's text for one.
        calls = attributes.text("llm.output_messages").partition("message.tool_calls")[2]
        yield from re.findall(r"""function\.name['"]: ['"]([^'"]*)""", calls)


def _anthropic_usage(attributes: Attributes) -> Usage | None:
    """Anthropic's own usage has the lifetime of writes, and leaves no doubt about the input."""
    given = attributes.first(*_RESPONSE_USAGE)
    native = embedded(given, Native) if given else None
    usage = native and (native.anthropic or native).usage
    return usage if usage and usage.cache_read_input_tokens is not None else None


def _checked(value: Any, shape: Any) -> Any:
    return msgspec.convert(value, shape, strict=False) if value is not None else 0


def _request(span: Span, sums_up: bool, source: Source) -> Request | None:
    attributes = span.attributes
    if attributes.keys().isdisjoint(_COUNTS["input"] + _COUNTS["output"]):
        return None
    given = {name: attributes.first(*names) for name, names in _COUNTS.items()}
    request = Request(**{name: _checked(value, Count) for name, value in given.items()})
    if not (request.input or request.output):
        return None
    request.model, request.start_s = attributes.text(*_MODEL), span.time_s
    request.counts_cache = given["cache_read"] is not None or request.cached > 0
    request.input_has_cache = source.input_has_cache(usually=True)
    if "claude" in request.model and not sums_up and (usage := _anthropic_usage(attributes)):
        output, request.input_has_cache = request.output, False
        counted(usage, request).output = output  # a streamed response may hold only a placeholder
    request.key = attributes.text("gen_ai.response.id") or f"{span.trace}/{span.id or span.parent}"
    request.billing, request.tools = billing_of(attributes.first(*_TIER)), list(_tools(attributes))
    request.stated_usd = _checked(attributes.first("llm.cost.total", "gen_ai.usage.cost"), Usd)
    if sums_up:
        request.kind, request.count = TOTAL, 0
    return request


def _step(span: Span, source: Source) -> traces.Step:
    attributes, step = span.attributes, traces.Step(span.trace, span.id, span.parent, span.time_s)
    operation = attributes.text(*_OPERATION)
    if "embed" in operation.lower():
        source.notes.counts["embeddings"] += not _WRAPS.fullmatch(operation)
    elif operation in _TOOL_OPERATIONS:
        step.tool = attributes.text("gen_ai.tool.name", "tool.name", "ai.toolCall.name") or "tool"
    elif not _WRAPS.fullmatch(operation):
        step.request = _request(span, _SUMS_UP.fullmatch(operation) is not None, source)
    if step.request and not span.id:  # a log record, which a span may repeat
        step.id, step.parent = step.request.key, None
    step.session, step.person = attributes.text(*_SESSION), attributes.text(*_PERSON)
    step.project = attributes.text(*_PROJECT)
    return step


def read(source: Source) -> list[Chain]:
    steps, claude_code = [], claude_otel.Sessions()
    for span in read_spans(source):
        try:
            if not claude_code.take(span):
                steps.append(_step(span, source))
        except ValueError:
            source.notes.counts["broken_lines"] += 1
    return traces.conversations(steps, NAME) + claude_code.finish()
