"""pi sessions: a line for each message."""

from typing import Any

from msgspec import Raw, Struct

from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.source import Source
from sim.logs.readers.usage import Count

NAME = "pi"


class Usage(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cacheRead: Count = 0
    cacheWrite: Count = 0
    cacheWrite1h: Count = 0  # part of cacheWrite


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    text: Raw = Raw()


class Message(Struct, gc=False):
    role: str = ""
    model: str | None = None
    timestamp: int | float | str | None = None  # the request's start; the line's own is its end
    toolCallId: str | None = None
    usage: Usage | None = None
    content: str | list[Block] | None = None


class Line(Struct, gc=False):
    type: str = ""
    id: str | None = None
    timestamp: float | str | None = None
    branchedFrom: str | None = None
    parentSession: str | None = None
    message: Message | None = None
    usage: Usage | None = None


def claims(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    return kind == "session" or (kind == "message" and isinstance(record.get("message"), dict))


def _request(usage: Usage, model: str, started: float | str | None) -> Request:
    long = usage.cacheWrite1h or 0
    short = max((usage.cacheWrite or 0) - long, 0)
    plain, read, output = usage.input or 0, usage.cacheRead or 0, usage.output or 0
    return Request(plain, read, short, long, output, 0, model, epoch_s(started), str(started or ""))


def read(source: Source) -> list[Chain]:
    chain = Chain(source.path.stem, unique_keys=False)
    calls: dict[str | None, tuple[list[int], int]] = {}
    model, human, compacted = "", False, False
    for line in source.records(Line):
        message = line.message
        if line.type == "session":
            chain.session = line.id or chain.session
            chain.is_copy = bool(line.branchedFrom or line.parentSession)
        elif line.type in ("compaction", "branch_summary"):
            compacted |= line.type == "compaction"
            if line.usage:
                chain.requests.append(_request(line.usage, model, line.timestamp))
                chain.requests[-1].summarising = True
        elif message is None:
            continue
        elif message.role == "user":
            human = True
        elif call := calls.pop(message.toolCallId, None):
            blocks = message.content or ""
            call[0][call[1]] = (
                len(blocks) if isinstance(blocks, str) else sum([len(b.text) for b in blocks])
            )
        elif message.role == "assistant" and message.usage:
            model = message.model or model
            request = _request(message.usage, model, message.timestamp or line.timestamp)
            if not (request.input or any(request.counts)):  # aborted before anything was billed
                continue
            request.new_turn, request.compacted, human, compacted = human, compacted, False, False
            for block in message.content if isinstance(message.content, list) else ():
                if block.type == "toolCall":
                    calls[block.id] = (request.result_sizes, len(request.tools))
                    request.tools.append(block.name)
                    request.result_sizes.append(0)
            chain.requests.append(request)
    return [chain]
