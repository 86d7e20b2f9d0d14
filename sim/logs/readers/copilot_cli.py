"""GitHub Copilot CLI's events and its database. Early events hold only a session's totals."""

from msgspec import Raw, Struct

from sim.logs.readers.request import (
    SIDE_CALL,
    Chain,
    Moment,
    OpenCalls,
    Request,
    Total,
    epoch_s,
    folder_name,
)
from sim.logs.readers.usage import Count
from sim.logs.sources.source import Record, Source
from sim.logs.sources.sqlite import TABLE_NAME, SqliteTable

NAME = CLIENT = "copilot-cli"


class Used(Struct, gc=False):
    """The input includes reads and writes, and the output includes reasoning."""

    model: str | None = None
    inputTokens: Count = 0
    outputTokens: Count = 0
    cacheReadTokens: Count = 0
    cacheWriteTokens: Count = 0
    reasoningTokens: Count = 0
    duration: float | None = None
    requestCount: Count = 1


class Requests(Struct, gc=False):
    count: Count = 0


class Metrics(Struct, gc=False):
    requests: Requests | None = None
    usage: Used | None = None


class Context(Struct, gc=False):
    cwd: str | None = None


class Data(Struct, gc=False):
    sessionId: str | None = None
    context: Context | str | None = None
    infoType: str | None = None
    usage: Used | None = None
    compactionTokensUsed: Used | None = None
    success: bool | None = None
    modelMetrics: dict[str, Metrics] | None = None
    toolName: str | None = None
    toolCallId: str | None = None
    result: Raw = Raw()


class Event(Struct, gc=False):
    type: str = ""
    id: str = ""
    timestamp: Moment = None
    agentId: str | None = None
    data: Data | None = None


class Row(Struct, gc=False):
    id: str | int = ""
    cwd: str | None = None
    session_id: str = ""
    agent_id: str | None = None
    initiator: str | None = None
    created_at: Moment = None
    model: str | None = None
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    reasoning_tokens: Count = 0
    duration_ms: float | None = None


def claims(record: Record) -> bool:
    is_event = record.get("type") in ("session.start", "session.shutdown", "session.usage_record")
    return (is_event and "data" in record) or record.get(TABLE_NAME) == "assistant_usage_events"


def _counted(used: Used, ended: Moment = None) -> Request:
    read, written = used.cacheReadTokens or 0, used.cacheWriteTokens or 0
    request = Request(max((used.inputTokens or 0) - read - written, 0), read, written)
    request.output, request.thinking = used.outputTokens or 0, used.reasoningTokens or 0
    request.model, request.start_s = used.model or "", epoch_s(ended) - (used.duration or 0) / 1000
    return request


class _Agent:
    def __init__(self, chain: Chain) -> None:
        self.chain, self.human, self.compacted = chain, False, False
        self.calls = OpenCalls()

    def add(self, request: Request, key: str, summarising: bool) -> None:
        request.key, request.summarising = key, summarising
        if not summarising:
            request.new_turn, request.compacted, self.human = self.human, self.compacted, False
        self.compacted = summarising
        self.chain.requests.append(request)

    def take(self, event: Event, data: Data) -> None:
        if event.type == "user.message":
            self.human = True
        elif event.type == "session.usage_record" and data.usage:
            self.add(_counted(data.usage, event.timestamp), event.id, summarising=False)
        elif used := data.compactionTokensUsed:
            request = _counted(used, event.timestamp)
            request.count = used.requestCount or 1
            self.add(request, event.id, summarising=True)
            if not data.success or len(self.chain.requests) == 1:  # no logged prompt was shortened
                request.kind, self.compacted = SIDE_CALL, False
        elif event.type == "tool.execution_start" and self.chain.requests:
            self.calls.add(data.toolCallId, self.chain.requests[-1], data.toolName or "tool")
        elif event.type == "tool.execution_complete":
            self.calls.answer(data.toolCallId, len(data.result))


def _total(metrics: dict[str, Metrics], ended: Moment) -> Total:
    parts = [_counted(each.usage or Used(), ended) for each in metrics.values()]
    for part, (model, each) in zip(parts, metrics.items(), strict=True):
        part.model, part.count = model, (each.requests and each.requests.count) or 0
    return Total(parts, is_last=False, has_summaries=False)


def _events(source: Source) -> list[Chain]:
    main = Chain(source.folder)
    agents = {"": _Agent(main)}
    replies, first_reply = 0, ""
    for event in source.records(Event):
        data, name = event.data or Data(), event.agentId or ""
        if event.type == "session.start":
            main.session = data.sessionId or main.session
            cwd = data.context.cwd if isinstance(data.context, Context) else None
            main.project = folder_name(cwd)
        elif event.type == "assistant.message":
            replies, first_reply = replies + 1, first_reply or event.id
        elif data.modelMetrics is not None:  # after a resume, the next total includes this one
            main.totals = [_total(data.modelMetrics, event.timestamp)]
        elif data.infoType == "fork":
            main.is_copy = True
        else:
            if name not in agents:
                agents[name] = _Agent(Chain(main.session, name))
            agents[name].take(event, data)
    main.totals = main.totals or [Total([], is_last=False, has_summaries=False)]
    total = main.totals[0]
    total.origin = first_reply
    if (uncounted := replies - sum(part.count for part in total.by_model)) > 0:
        total.by_model.append(Request(count=uncounted))  # the session is still open, or it crashed
    for agent in agents.values():
        agent.chain.is_copy = main.is_copy
    return [agent.chain for agent in agents.values()]


def _database(source: SqliteTable) -> list[Chain]:
    folders = {row.id: row.cwd for row in source.sibling("sessions").records(Row)}
    agents: dict[tuple[str, str], _Agent] = {}
    for row in source.records(Row):
        place = row.session_id, row.agent_id or ""
        if place not in agents:
            chain = Chain(*place, unique_keys=False, is_copy=True, format="table")
            chain.project = folder_name(folders.get(row.session_id))
            agents[place] = _Agent(chain)
        counts = row.input_tokens, row.output_tokens, row.cache_read_tokens, row.cache_write_tokens
        used = Used(row.model, *counts, row.reasoning_tokens, row.duration_ms)
        agents[place].human |= row.initiator == "user"
        key = f"{row.session_id} {row.id} {row.created_at}"
        agents[place].add(_counted(used, row.created_at), key, row.initiator == "compaction")
    return [agent.chain for agent in agents.values()]


def read(source: Source) -> list[Chain]:
    return _database(source) if isinstance(source, SqliteTable) else _events(source)
