"""Cline's sessions, and the `ui_messages.json` of its earlier versions and of Roo."""

from msgspec import Raw, Struct

from sim.logs.readers.request import (
    TOTAL,
    Chain,
    Moment,
    OpenCalls,
    Request,
    Total,
    epoch_s,
    folder_name,
)
from sim.logs.readers.usage import Count, Usd
from sim.logs.sources.json_text import read_beside
from sim.logs.sources.source import Record, Source, embedded

NAME = CLIENT = "cline"

_SUMS = ("deleted_api_reqs", "subagent_usage")


class Metrics(Struct, gc=False):
    inputTokens: Count = 0
    outputTokens: Count = 0
    cacheReadTokens: Count = 0
    cacheWriteTokens: Count = 0
    cost: Usd = None


class OldMetrics(Struct, gc=False):
    tokensIn: Count = 0
    tokensOut: Count = 0
    cacheReads: Count = 0
    cacheWrites: Count = 0
    cost: Usd = None


class ModelInfo(Struct, gc=False):
    id: str = ""
    modelId: str = ""
    model_id: str = ""
    provider: str = ""
    providerId: str = ""
    model_provider_id: str = ""
    ts: float = 0

    def give_to(self, request: Request) -> None:
        request.model = self.id or self.modelId or self.model_id
        request.provider = self.provider or self.providerId or self.model_provider_id


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    content: Raw = Raw()


class Message(Struct, gc=False):
    id: str = ""
    role: str = ""
    ts: Moment = None
    content: str | list[Block] | None = None
    modelInfo: ModelInfo | None = None
    metrics: Metrics | None = None


class Facts(Struct, gc=False):
    parentThreadId: str = ""
    subagent: str = ""
    aggregateUsage: Metrics | None = None
    model_usage: list[ModelInfo] = []


class Document(Message, gc=False):
    """A session's messages, or its manifest, or else one entry of `ui_messages.json`."""

    sessionId: str = ""
    origin: Facts | None = None
    messages: list[Message] | None = None
    session_id: str = ""
    cwd: str | None = None
    model: str | None = None
    started_at: Moment = None
    metadata: Facts | None = None
    say: str | None = None
    ask: str | None = None
    text: str | None = None


def claims(record: Record) -> bool:
    shapes = ({"sessionId", "agent", "messages"}, {"session_id", "messages_path"}, {"ts", "say"})
    return any(record.keys() >= keys for keys in shapes)


def _counted(used: Metrics) -> Request:
    request = Request(used.inputTokens or 0, used.cacheReadTokens or 0, used.cacheWriteTokens or 0)
    request.output, request.stated_usd = used.outputTokens or 0, used.cost or 0.0
    request.input_has_cache = True
    return request


def _session(document: Document, messages: list[Message]) -> Chain:
    origin = document.origin or Facts()
    chain = Chain(origin.parentThreadId or document.sessionId, origin.subagent)
    calls, input_at, human = OpenCalls(), None, False
    for message in messages:
        blocks = message.content if isinstance(message.content, list) else []
        if message.role == "user":
            results = [block for block in blocks if block.type == "tool_result"]
            input_at, human = message.ts, human or not results
            for block in results:
                calls.answer(block.tool_use_id, len(block.content))
        elif message.metrics:
            request = _counted(message.metrics)
            (message.modelInfo or ModelInfo()).give_to(request)
            request.key = message.id and f"{message.id} {message.ts}"
            request.start_s, request.new_turn = epoch_s(input_at or message.ts), human
            for block in blocks:
                if block.type == "tool_use":
                    calls.add(block.id, request, block.name)
            chain.requests.append(request)
            input_at, human = None, False
    return chain


def _manifest(document: Document) -> Chain:
    chain = Chain(document.session_id, project=folder_name(document.cwd))
    if document.metadata and document.metadata.aggregateUsage:
        whole = _counted(document.metadata.aggregateUsage)
        whole.model, whole.count = document.model or "", 0
        whole.start_s = epoch_s(document.started_at)
        chain.totals = [Total([whole], is_last=False)]
    return chain


def _model_at(about: Facts, time: Moment) -> ModelInfo:
    chosen = [each for each in about.model_usage if epoch_s(each.ts) <= epoch_s(time)]
    return (chosen or about.model_usage[:1] or [ModelInfo()])[-1]


def _old_task(source: Source, entries: list[Document]) -> Chain:
    about = read_beside(source.path.with_name("task_metadata.json"), Facts) or Facts()
    chain, human, compacted = Chain(f"task-{epoch_s(entries[0].ts):.0f}"), True, False
    for entry in entries:
        human |= entry.say == "user_feedback"
        compacted |= entry.say == "condense_context"
        if chain.requests and (entry.ask in ("tool", "command") or entry.say == "tool"):
            chain.requests[-1].tools.append("tool")
        is_usage = entry.say == "api_req_started" or entry.say in _SUMS
        if is_usage and (used := embedded(entry.text, OldMetrics)):
            counts = used.tokensIn, used.tokensOut, used.cacheReads, used.cacheWrites, used.cost
            request = _counted(Metrics(*counts))
            request.start_s, request.key = epoch_s(entry.ts), f"{entry.say} {entry.ts}"
            (entry.modelInfo or _model_at(about, entry.ts)).give_to(request)
            if entry.say in _SUMS:
                request.kind, request.count = TOTAL, 0
            else:
                request.new_turn, request.compacted = human, compacted
                human = compacted = False
            chain.requests.append(request)
    return chain


def read(source: Source) -> list[Chain]:
    documents = list(source.records(Document))
    if entries := [each for each in documents if each.say or each.ask]:
        return [_old_task(source, entries)]
    return [
        _manifest(each) if each.messages is None else _session(each, each.messages)
        for each in documents
    ]
