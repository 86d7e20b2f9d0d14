"""What `claude -p` and the Claude Agent SDK print: messages, and then a result with totals.

A message's output count is a placeholder, and some requests have no message. Only the result's
`modelUsage` is complete.
"""

from msgspec import Struct

from sim.logs.readers.claude_code import Conversation, Message, ModelUsage, total_of
from sim.logs.readers.request import Chain, Moment, Request, Total, epoch_s, folder_name
from sim.logs.readers.usage import Usage, Usd, counted
from sim.logs.sources.source import Record, Source

NAME, CLIENT = "claude-stream", "claude-code"


class Event(Struct, gc=False):
    type: str = ""
    usage: Usage | None = None


class Line(Struct, gc=False):
    type: str = ""
    subtype: str | None = None
    session_id: str | None = None
    request_id: str | None = None
    parent_tool_use_id: str | None = None
    timestamp: Moment = None
    cwd: str | None = None
    message: Message | str | None = None
    event: Event | None = None
    usage: Usage | None = None
    modelUsage: dict[str, ModelUsage] | None = None
    total_cost_usd: Usd = None


def claims(record: Record) -> bool:
    kind = record.get("type")
    is_message = kind in ("user", "assistant", "stream_event") and "parent_tool_use_id" in record
    is_frame = kind in ("system", "result") and record.keys() >= {"session_id", "subtype"}
    return is_message or is_frame


def _with_long_writes(total: Total, turn: Request) -> None:
    """Most versions give the lifetime of writes only for the turn, which is on the main model."""
    main = max(total.by_model, key=lambda part: part.cached)
    moved = min(max(turn.cache_write_1h - main.cache_write_1h, 0), main.cache_write_5m)
    main.cache_write_5m -= moved
    main.cache_write_1h += moved


def _add_result(chain: Chain, line: Line) -> None:
    turn = counted(line.usage or Usage(), Request(count=0, start_s=epoch_s(line.timestamp)))
    if not line.modelUsage:  # early versions give only the turn's own usage, with no model
        turn.stated_usd = line.total_cost_usd or 0.0
        chain.totals.append(Total([turn], turn, is_last=False))
        return
    total = total_of(line.modelUsage)
    total.latest = turn
    _with_long_writes(total, turn)
    if chain.totals and chain.totals[-1].prompt < total.prompt:
        chain.totals.pop()  # within one process, each result includes those before it
    chain.totals.append(total)


def read(source: Source) -> list[Chain]:
    conversations: dict[tuple[str, str], Conversation] = {}
    session = source.stem
    for line in source.records(Line):
        session, agent = line.session_id or session, line.parent_tool_use_id or ""
        if (own := conversations.get((session, agent))) is None:
            own = conversations[session, agent] = Conversation(Chain(session, agent, is_copy=True))
            own.human = True  # the first prompt is not printed
        if line.cwd:
            own.chain.project = folder_name(line.cwd)
        if isinstance(message := line.message, Message):
            if line.type == "user":
                own.user(message, line.timestamp, is_meta=False, is_summary=False)
            elif message.usage and message.model != "<synthetic>":
                own.assistant(message, message.usage, line.timestamp, line.request_id)
        elif line.event and line.event.usage and own.responses:  # a `message_delta`
            latest = next(reversed(own.responses.values()))
            latest.usage.output_tokens = line.event.usage.output_tokens
            latest.request.output_exact = True
        elif line.type == "result":
            _add_result(own.chain, line)
            own.human, own.open = True, None
        elif line.subtype == "compact_boundary":
            own.compacted = True
    return [each.finish() for each in conversations.values()]
