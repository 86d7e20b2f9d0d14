"""OpenCode 1 and 2: the database, `export`, `run --format json`, and the older message files."""

from collections import defaultdict
from collections.abc import Iterator
from operator import itemgetter
from typing import NamedTuple

from msgspec import Raw, Struct

from sim.logs.readers.request import Chain, Request, Total, epoch_s, folder_name
from sim.logs.readers.usage import Count, Usd
from sim.logs.sources.source import Record, Source, embedded
from sim.logs.sources.sqlite import TABLE_NAME, SqliteTable

NAME = CLIENT = "opencode"


class Cache(Struct, gc=False):
    read: Count = 0
    write: Count = 0


class Tokens(Struct, gc=False):
    total: Count = 0
    input: Count = 0
    output: Count = 0
    reasoning: Count = 0
    cache: Cache | None = None


class Times(Struct, gc=False):
    created: float = 0
    completed: float | None = None


class Links(Struct, gc=False):
    sessionId: str | None = None
    sessionID: str | None = None


class ToolState(Struct, gc=False):
    output: Raw = Raw()
    content: Raw = Raw()
    metadata: Links | None = None


class Part(Struct, gc=False):
    type: str = ""
    tool: str = ""
    name: str = ""
    synthetic: bool | None = False
    state: ToolState | None = None
    tokens: Tokens | None = None
    cost: Usd = None


class Named(Struct, gc=False):
    id: str = ""
    providerID: str = ""
    directory: str = ""


class Entry(Struct, gc=False):
    """A session or a message. Version 1 wraps a message's fields in `info`."""

    id: str = ""
    sessionID: str = ""
    parentID: str | None = None
    role: str = ""
    type: str = ""
    time: Times | None = None
    timestamp: float | None = None
    modelID: str = ""
    providerID: str = ""
    model: Named | str | None = None
    directory: str = ""
    location: Named | None = None
    summary: bool | Named | str | None = None
    finish: str | None = None
    tokens: Tokens | None = None
    cost: Usd = None
    info: "Entry | None" = None
    messages: "list[Entry] | None" = None
    parts: list[Part] | None = None
    content: list[Part] | None = None
    part: Part | None = None


class Row(Struct, gc=False):
    id: str = ""
    session_id: str = ""
    message_id: str = ""
    type: str = ""
    data: str = ""
    parent_id: str | None = None
    directory: str = ""
    time_created: float = 0
    cost: Usd = None
    tokens_input: Count = 0
    tokens_output: Count = 0
    tokens_reasoning: Count = 0
    tokens_cache_read: Count = 0
    tokens_cache_write: Count = 0


def claims(record: Record) -> bool:
    info = record.get("info")
    is_export = "messages" in record and isinstance(info, dict) and info.keys() >= {"id", "time"}
    is_single = "sessionID" in record and (record.keys() >= {"role", "time"} or "part" in record)
    is_table = record.get(TABLE_NAME) in ("message", "session_message") and "data" in record
    return is_export or is_single or is_table


def _counted(tokens: Tokens, cost: float | None, count: int = 1) -> Request:
    """Reasoning is apart from output, unless `total` shows otherwise, as in version 1.2."""
    cache, thinking = tokens.cache or Cache(), tokens.reasoning or 0
    request = Request(tokens.input or 0, cache.read or 0, cache.write or 0, thinking=thinking)
    request.output, request.count = (tokens.output or 0) + thinking, count
    request.stated_tokens, request.stated_usd = tokens.total or 0, cost or 0.0
    return request


class _Piece(NamedTuple):
    """All that we keep of a message's part, so that a large database is not held in memory."""

    tool: str
    result_size: int
    agent: str | None
    is_automatic: bool


def _piece(part: Part) -> _Piece:
    state = part.state or ToolState()
    links, size = state.metadata or Links(), len(state.output) + len(state.content)
    tool = (part.tool or part.name) if part.type == "tool" else ""
    is_automatic = part.type == "compaction" or bool(part.synthetic)
    return _Piece(tool, size, links.sessionId or links.sessionID, is_automatic)


def _take_pieces(message: Entry) -> list[_Piece]:
    parts, message.parts, message.content = message.parts or message.content, None, None
    return list(map(_piece, parts or ()))


class _Session:
    def __init__(self, name: str, is_subagent: object, folder: str, created_ms: float) -> None:
        self.chain = Chain(name, "subagent" if is_subagent else "", project=folder_name(folder))
        self.created_ms, self.model = created_ms, Named()
        self.human = self.compacted = False

    def add(self, message: Entry, parts: list[_Piece]) -> None:
        kind, times = message.role or message.type, message.time or Times()
        if kind == "user":
            self.human |= not (parts and all(part.is_automatic for part in parts))
        if kind == "user" or not message.tokens:
            return
        if isinstance(message.model, Named) and message.model.id:
            self.model = message.model
        elif message.modelID:
            self.model = Named(message.modelID, message.providerID)
        request = _counted(message.tokens, message.cost)
        request.model, request.provider = self.model.id, self.model.providerID
        request.start_s = epoch_s(times.created or None)
        # A fork copies messages under new ids, but with their times.
        request.key = f"{times.created}-{times.completed}" if times.created else message.id
        self.chain.is_copy |= 0 < times.created < self.created_ms
        request.summarising = kind == "compaction" or message.summary is True
        if not request.summarising:
            request.new_turn, request.compacted, self.human = self.human, self.compacted, False
        self.compacted = request.summarising
        request.tools = [part.tool for part in parts if part.tool]
        request.result_sizes = [part.result_size for part in parts if part.tool]
        self.chain.named_agents += [part.agent for part in parts if part.agent]
        if not parts and message.finish == "tool-calls":
            request.tools = ["tool"]
        self.chain.requests.append(request)


def _stored_sessions(table: SqliteTable) -> dict[str, _Session]:
    sessions: dict[str, _Session] = {}
    for name in ("session", "session_v2"):
        for row in table.sibling(name).records(Row):
            session = _Session(row.id, row.parent_id, row.directory, row.time_created)
            if name == "session_v2" and row.id not in sessions:  # 1.x counts a fork's copies
                cache = Cache(row.tokens_cache_read, row.tokens_cache_write)
                tokens = Tokens(0, row.tokens_input, row.tokens_output, row.tokens_reasoning, cache)
                used = _counted(tokens, row.cost, count=0)
                session.chain.totals = [Total([used], is_last=False, has_parent=False)]
            sessions[row.id] = session
    return sessions


def _database(table: SqliteTable) -> Iterator[Chain]:
    sessions, parts = _stored_sessions(table), dict[str, list[_Piece]]()
    messages: dict[str, tuple[float, str, Entry]] = {}
    # An upgrade copies messages to the new tables, and loses some counts. So the old ones win.
    for part_table, message_table in (("session_part", "session_message"), ("part", "message")):
        found = defaultdict(list)
        for row in table.sibling(part_table).records(Row):
            found[row.message_id].append(_piece(embedded(row.data, Part) or Part()))
        for row in table.sibling(message_table).records(Row):
            if message := embedded(row.data, Entry):
                message.type, message.id = row.type, row.id
                own = _take_pieces(message)
                parts[row.id] = found.pop(row.id, own)
                messages[row.id] = row.time_created, row.session_id, message
            else:
                table.notes.counts["broken_lines"] += 1
    for _, name, message in sorted(messages.values(), key=itemgetter(0)):
        if name not in sessions:
            sessions[name] = _Session(name, False, "", 0)
        sessions[name].add(message, parts[message.id])
    return (session.chain for session in sessions.values())


def _export(info: Entry, messages: list[Entry]) -> Chain:
    folder = info.location.directory if info.location else info.directory
    session = _Session(info.id, info.parentID, folder, (info.time or Times()).created)
    for message in messages:
        session.add(message.info or message, _take_pieces(message))
    return session.chain


def read(source: Source) -> list[Chain]:
    if isinstance(source, SqliteTable):
        return list(_database(source))
    chains, sessions = [], dict[str, _Session]()
    for entry in source.records(Entry):
        if entry.info:
            chains.append(_export(entry.info, entry.messages or []))
            continue
        session = sessions.setdefault(entry.sessionID, _Session(entry.sessionID, False, "", 0))
        if entry.part is None:
            session.chain.pool, source.notes.is_companion = NAME, entry.role == "user"
            session.add(entry, [])
        elif entry.part.tokens:  # a step that `run` printed, which names no model
            session.chain.is_copy, session.chain.format = True, "events"
            session.chain.requests.append(_counted(entry.part.tokens, entry.part.cost))
            session.chain.requests[-1].start_s = epoch_s(entry.timestamp)
    return chains + [session.chain for session in sessions.values()]
