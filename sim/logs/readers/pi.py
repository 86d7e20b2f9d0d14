"""pi's sessions, with a line for each entry, and the events that it prints as JSON or over RPC."""

from msgspec import Raw, Struct

from sim.logs.readers.request import (
    PING,
    TOTAL,
    Chain,
    Moment,
    OpenCalls,
    Request,
    epoch_s,
    folder_name,
)
from sim.logs.readers.usage import Count, Usd
from sim.logs.sources.source import Record, Source

NAME = CLIENT = "pi"

_MESSAGES = ("message", "message_end")  # other events repeat a message while it streams


class Cost(Struct, gc=False):
    total: Usd = 0


class Usage(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0  # part of output
    cacheRead: Count = 0
    cacheWrite: Count = 0
    cacheWrite1h: Count = 0  # part of cacheWrite
    totalTokens: Count = 0
    cost: Cost | None = None


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    text: Raw = Raw()


class Message(Struct, gc=False):
    role: str = ""
    model: str | None = None
    provider: str | None = None
    timestamp: int | Moment = None  # the request's start; the line's own is its end
    toolCallId: str | None = None
    usage: Usage | None = None
    content: str | list[Block] | None = None


class Line(Struct, gc=False):
    type: str = ""
    id: str | int | None = None
    timestamp: Moment = None
    cwd: str | None = None
    branchedFrom: str | None = None
    parentSession: str | None = None
    message: Message | str | None = None
    kind: str | None = None
    model: str | Message | None = None
    usage: Usage | None = None
    entry: "Line | None" = None  # of an `entry_appended` event
    result: "Line | str | None" = None  # of a `compaction_end` event


def claims(record: Record) -> bool:
    kind, message = record.get("type"), record.get("message")
    return kind == "session" or (kind in _MESSAGES and isinstance(message, dict))


class _Session:
    def __init__(self, name: str) -> None:
        self.chain = Chain(name, unique_keys=False)
        self.calls = OpenCalls()
        self.model = self.provider = ""
        self.human = self.compacted = False

    def add(self, usage: Usage, started: Moment, model: str) -> Request:
        long = usage.cacheWrite1h or 0
        short = max((usage.cacheWrite or 0) - long, 0)
        counts = usage.input or 0, usage.cacheRead or 0, short, long
        request = Request(*counts, usage.output or 0, usage.reasoning or 0, model, epoch_s(started))
        request.key, request.stated_tokens = str(started or ""), usage.totalTokens or 0
        request.stated_usd = (usage.cost and usage.cost.total) or 0.0
        request.provider = self.provider if model == self.model else ""
        self.chain.requests.append(request)
        return request

    def add_other(self, usage: Usage, time: Moment, model: object, is_ping: bool) -> None:
        """Add usage that is no message's: a ping, or the sum of what a tool's own agent used."""
        request = self.add(usage, time, model if isinstance(model, str) else self.model)
        request.kind, request.count = (PING, 1) if is_ping else (TOTAL, 0)
        request.model_is_guess = not model

    def message(self, message: Message, time: Moment) -> None:
        if message.role == "user":
            self.human = True
        elif message.role != "assistant":
            blocks = message.content or ""
            size = len(blocks) if isinstance(blocks, str) else sum([len(b.text) for b in blocks])
            self.calls.answer(message.toolCallId, size)
            if message.usage:
                self.add_other(message.usage, time, message.model, is_ping=False)
        elif (usage := message.usage) and (usage.input or usage.cacheRead or usage.cacheWrite):
            self.model, self.provider = message.model or self.model, message.provider or ""
            request = self.add(usage, time, self.model)
            request.new_turn, request.compacted = self.human, self.compacted
            self.human = self.compacted = False
            for block in message.content if isinstance(message.content, list) else ():
                if block.type == "toolCall":
                    self.calls.add(block.id, request, block.name)

    def take(self, line: Line) -> None:
        if line.type in _MESSAGES and isinstance(line.message, Message):
            self.message(line.message, line.message.timestamp or line.timestamp)
        elif line.type == "session":
            self.chain.session = str(line.id or self.chain.session)
            self.chain.is_copy = bool(line.branchedFrom or line.parentSession)
            self.chain.project = folder_name(line.cwd)
        elif line.type in ("compaction", "compaction_end", "branch_summary"):
            self.compacted |= line.type != "branch_summary"
            usage = line.result.usage if isinstance(line.result, Line) else line.usage
            if usage:
                request = self.add(usage, line.timestamp, self.model)
                request.summarising = True
                request.key = f"summary {usage.output}"  # events lack a time
        elif line.type == "usage" and line.usage:
            self.add_other(line.usage, line.timestamp, line.model, line.kind == "cache_warm")
        elif line.entry and line.entry.type == "usage":
            self.take(line.entry)


def read(source: Source) -> list[Chain]:
    session, is_stream = _Session(source.stem), False
    for line in source.records(Line):
        session.take(line)
        is_stream = is_stream or line.type == "message_end"
    if is_stream:  # the same session may be on disk too
        session.chain.is_copy, session.chain.format = True, "events"
    return [session.chain]
