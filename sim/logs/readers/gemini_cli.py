"""Gemini CLI's chats, which write a message again whenever it changes, and its printed totals."""

from msgspec import Raw, Struct, field

from sim.logs.readers.request import Chain, Moment, Request, Total, epoch_s, folder_name, is_id
from sim.logs.readers.usage import Count
from sim.logs.sources.source import Record, Source

NAME = CLIENT = "gemini-cli"

_AFTER_A_SUMMARY = b'"Got it. Thanks for the additional context!"'  # the client's own words
_LONGEST_PATH_BYTES = 4096


class Tokens(Struct, gc=False):
    input: Count = 0
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0  # not part of output
    tool: Count = 0  # the prompts of the server's tools, not part of input
    total: Count = 0


class Call(Struct, gc=False):
    name: str = ""
    result: Raw = Raw()
    agentId: str | None = None


class Counts(Struct, gc=False):
    totalRequests: Count = 0
    totalErrors: Count = 0
    prompt: Count = 0
    cached: Count = 0
    tool: Count = 0
    total: Count = 0


class ModelStats(Struct, gc=False):
    """As `--output-format json` gives them, or else as `stream-json` does."""

    api: Counts | None = None
    tokens: Counts | None = None
    input_tokens: Count = 0
    cached: Count = 0
    total_tokens: Count = 0


class Stats(Struct, gc=False):
    models: dict[str, ModelStats] = {}


class Line(Struct, gc=False):
    sessionId: str = ""
    session_id: str = ""
    kind: str = ""
    id: str = ""
    type: str = ""
    timestamp: Moment = None
    model: str | None = None
    content: Raw = Raw()
    tokens: Tokens | None = None
    toolCalls: list[Call] | None = None
    messages: "list[Line] | None" = None
    changes: "Line | None" = field(default=None, name="$set")
    stats: Stats | None = None


def claims(record: Record) -> bool:
    stats = record.get("stats")
    has_totals = isinstance(stats, dict) and "models" in stats
    is_init = record.get("type") == "init" and "session_id" in record
    return record.keys() >= {"sessionId", "projectHash"} or has_totals or is_init


def _total(stats: Stats) -> Total:
    """Convert the totals of one run of the program. They include calls that the chats omit."""
    parts = []
    for model, used in stats.models.items():
        tokens = used.tokens or Counts(
            prompt=used.input_tokens, cached=used.cached, total=used.total_tokens
        )
        prompt, cached = (tokens.prompt or 0) + (tokens.tool or 0), tokens.cached or 0
        part = Request(max(prompt - cached, 0), cached, model=model, count=0)
        part.output = max((tokens.total or 0) - prompt, 0)
        if used.api:
            part.count = max((used.api.totalRequests or 0) - (used.api.totalErrors or 0), 0)
        parts.append(part)
    whole = Request(sum(part.input for part in parts), sum(part.cache_read for part in parts))
    return Total(parts, latest=whole, is_last=False, is_complete=True)


class _Chat:
    def __init__(self, chain: Chain) -> None:
        self.chain, self.requests, self.inputs = chain, dict[str, Request](), set[str]()
        self.input_at: Moment = None
        self.human = self.compacted = False

    def reply(self, line: Line, tokens: Tokens) -> None:
        if not (request := self.requests.get(line.id)):
            request = self.requests[line.id or str(len(self.requests))] = Request(key=line.id)
            request.start_s = epoch_s(self.input_at or line.timestamp)
            request.new_turn, request.compacted = self.human, self.compacted
            self.human, self.compacted, self.input_at = False, False, None
        request.input, request.input_has_cache = (tokens.input or 0) + (tokens.tool or 0), True
        request.cache_read, request.thinking = tokens.cached or 0, tokens.thoughts or 0
        request.output = (tokens.output or 0) + request.thinking
        request.model, request.stated_tokens = line.model or request.model, tokens.total or 0
        if calls := line.toolCalls:
            request.tools = [call.name for call in calls]
            request.result_sizes = [len(call.result) for call in calls]
            self.chain.named_agents += [call.agentId for call in calls if call.agentId]

    def take(self, line: Line) -> None:
        if line.tokens:
            self.reply(line, line.tokens)
        elif line.type == "user" and line.id not in self.inputs:
            self.inputs.add(line.id)
            self.input_at = line.timestamp
            self.human |= b'"functionResponse"' not in bytes(memoryview(line.content)[:80])
        elif line.type == "gemini" and len(line.content) < 200 and line.id not in self.inputs:
            self.inputs.add(line.id)
            self.compacted |= _AFTER_A_SUMMARY in bytes(line.content)
        for message in (line.changes or line).messages or ():  # a rewind drops history, not cost
            self.take(message)


def _project(source: Source) -> str:
    """The client notes the working folder in a file above its chats."""
    for marker in (folder / ".project_root" for folder in source.path.parents[1:3]):
        if marker.is_file() and marker.stat().st_size < _LONGEST_PATH_BYTES:
            return folder_name(marker.read_text("utf-8", "replace").strip())
    return ""


def read(source: Source) -> list[Chain]:
    chain = Chain(source.stem, project=_project(source))
    chat = _Chat(chain)
    for line in source.records(Line):
        chain.session = line.sessionId or line.session_id or chain.session
        if line.kind == "subagent":  # its file is in a folder named after its parent's id
            parent, chain.agent = source.path.parent.name, chain.session
            chain.session = parent if is_id(parent) else chain.session
        if line.stats:
            chain.totals.append(_total(line.stats))
        chat.take(line)
    chain.requests = list(chat.requests.values())
    return [chain]
