"""OpenTelemetry spans in the GenAI conventions, OpenInference's, or the Vercel AI SDK's."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from sim.logs.readers import claude_otel, traces
from sim.logs.readers.request import TOTAL, Chain, Request
from sim.logs.readers.spans import Fields, Span, is_envelope, read_spans
from sim.logs.readers.usage import Count, Usage, Usd, billing_of, counted
from sim.logs.sources.source import Record, Source, embedded

NAME, CLIENT = "otel", "other"

claims = is_envelope


def _usage(*names: str) -> tuple[str, ...]:
    return tuple(f"gen_ai.usage.{name}" for name in names)


# For each field of a `Meaning`, the attributes that may give it.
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
_VERCEL_TAGS = ("ai.telemetry.metadata.", "ai.settings.context.")
_OTHERS = {
    "model": (
        "gen_ai.response.model",
        "ai.response.model",
        "gen_ai.request.model",
        "llm.model_name",
        "ai.model.id",
    ),
    "provider": ("gen_ai.provider.name", "llm.provider", "ai.model.provider", "gen_ai.system"),
    "response_id": ("gen_ai.response.id",),
    "service_tier": ("openai.response.service_tier", "gen_ai.openai.response.service_tier"),
    "cost_usd": ("llm.cost.total", "gen_ai.usage.cost"),
    "operation": ("gen_ai.operation.name", "openinference.span.kind", "ai.operationId"),
    "tool": ("gen_ai.tool.name", "tool.name", "ai.toolCall.name"),
    "output_messages": ("gen_ai.output.messages", "ai.response.toolCalls"),
    "native": ("ai.response.providerMetadata", "output.value"),
    "session": (
        *("gen_ai.conversation.id", "session.id"),
        *(tag + key for tag in _VERCEL_TAGS for key in ("sessionId", "session_id", "chatId")),
    ),
    "person": (
        *("user.email", "user.id", "enduser.id"),
        *(tag + key for tag in _VERCEL_TAGS for key in ("userId", "user_id")),
    ),
    "project": ("openinference.project.name", "service.name"),
}
_SUMS_UP = re.compile(r"invoke_\w+|AGENT|CHAIN")
_WRAPS = re.compile(r"ai\.(generate|stream)(Text|Object)|ai\.embed(Many)?")  # Vercel's outer spans
_TOOL_OPERATIONS = ("execute_tool", "TOOL", "ai.toolCall")
_TOOL_NAME = re.compile(
    r"gen_ai\.completion\.\d+\.tool_calls\.\d+\.name"
    r"|llm\.output_messages\.\d+\.message\.tool_calls\.\d+\.tool_call\.function\.name"
)


class Meaning(Struct, gc=False):
    """What a span's attributes say, in whichever convention."""

    input: Count = 0
    output: Count = 0
    thinking: Count = 0
    cache_read: Count = None
    cache_write_5m: Count = 0
    stated_tokens: Count = 0
    model: str = ""
    provider: str = ""
    response_id: str = ""
    service_tier: str = ""
    cost_usd: Usd = 0
    operation: str = ""
    tool: str = ""
    output_messages: Any = None
    native: Any = None
    session: str | int = ""
    person: str | int = ""
    project: str | int = ""


_FIELDS = Fields(Meaning, _COUNTS | _OTHERS)


class Item(Struct, gc=False):
    """A message of a response, a part of one, or one of Vercel's tool calls."""

    type: str = ""
    name: str | None = None
    toolName: str = ""
    parts: "list[Item]" = []


_ITEMS = list[Item]


class Native(Struct, gc=False):
    """A vendor's own response, or Vercel's metadata from it."""

    usage: Usage | None = None
    anthropic: "Native | None" = None


def _tools(said: Meaning, attributes: Record) -> Iterator[str]:
    if said.output_messages:
        for item in embedded(said.output_messages, _ITEMS) or ():
            if item.toolName:
                yield item.toolName
            yield from (part.name or "tool" for part in item.parts if part.type == "tool_call")
    elif listed := attributes.get("llm.output_messages"):
        # Phoenix's tables hold these as a list, or in CSV as Python's text for one.
        calls = str(listed).partition("message.tool_calls")[2]
        yield from re.findall(r"""function\.name['"]: ['"]([^'"]*)""", calls)
    else:
        names = (key for key in attributes if key.endswith("name") and _TOOL_NAME.fullmatch(key))
        yield from (str(attributes[name]) for name in names)


def _use_anthropics_counts(said: Meaning, request: Request) -> None:
    """Anthropic's own usage has the lifetime of writes, and leaves no doubt about the input."""
    native = embedded(said.native, Native)
    usage = native and (native.anthropic or native).usage
    if usage and usage.cache_read_input_tokens is not None:
        output, request.input_has_cache = request.output, False
        counted(usage, request).output = output  # a streamed response may hold only a placeholder


def _request(span: Span, said: Meaning, source: Source) -> Request:
    request = Request(said.input or 0, said.cache_read or 0, said.cache_write_5m or 0)
    request.output, request.thinking = said.output or 0, said.thinking or 0
    request.model, request.provider, request.start_s = said.model, said.provider, span.time_s
    request.stated_tokens, request.stated_usd = said.stated_tokens or 0, said.cost_usd or 0.0
    request.counts_cache = said.cache_read is not None or request.cached > 0
    request.input_has_cache = source.input_has_cache(usually=True)
    request.key = said.response_id or f"{span.trace}/{span.id or span.parent}"
    request.billing = billing_of(said.service_tier)
    request.tools = list(_tools(said, span.attributes))
    if _SUMS_UP.fullmatch(said.operation):
        request.kind, request.count = TOTAL, 0
    elif said.native and "claude" in said.model:
        _use_anthropics_counts(said, request)
    return request


def _step(span: Span, source: Source) -> traces.Step:
    said = _FIELDS.of(span.attributes)
    step = traces.Step(span.trace, span.id, span.parent, span.time_s)
    if said.operation in _TOOL_OPERATIONS:
        step.tool = said.tool or "tool"
    elif "embed" in said.operation.lower():
        if not _WRAPS.fullmatch(said.operation):
            source.notes.counts["embeddings"] += 1
    elif (said.input or said.output) and not _WRAPS.fullmatch(said.operation):
        step.request = _request(span, said, source)
        if not span.id:  # a log record, which a span may repeat
            step.id, step.parent = step.request.key, None
    step.session, step.person, step.project = str(said.session), str(said.person), str(said.project)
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
