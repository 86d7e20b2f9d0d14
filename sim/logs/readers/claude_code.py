"""Claude Code transcripts: a line for each block, each repeating its request's usage."""

from msgspec import Raw, Struct

from sim.logs.readers.request import SIDE_CALL, Chain, Moment, Request, Total, epoch_s, folder_name
from sim.logs.readers.usage import Count, Usage, add_response
from sim.logs.sources.source import Record, Source, embedded

NAME = CLIENT = "claude-code"

_COMPACT = Raw(b'"compact"')
_NOT_HUMAN = (
    *("<local-command-", "<task-notification>", "<system-reminder>"),
    *("<bash-stdout>", "<bash-stderr>", "[Request interrupted"),
)


class Block(Struct, gc=False):
    type: str = ""
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    text: Raw = Raw()
    content: Raw = Raw()


class Reason(Struct, gc=False):
    type: str | None = None


class Diagnostics(Struct, gc=False):
    cache_miss_reason: Reason | None = None


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    content: str | list[Block] | None = None
    diagnostics: Diagnostics | None = None


class ModelUsage(Struct, gc=False):
    inputTokens: Count = 0
    outputTokens: Count = 0
    cacheReadInputTokens: Count = 0
    cacheCreationInputTokens: Count = 0
    cacheCreationEphemeral1hInputTokens: Count = 0
    webSearchRequests: Count = 0


class ModelCall(Struct, gc=False):
    model: str | None = None
    requestId: str | None = None
    usage: Usage | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    commandMode: str | None = None
    source: Raw = Raw()
    sent: Raw = Raw()  # these two are a ModelCall, in an attachment of that type
    came: Raw = Raw()


class ToolResult(Struct, gc=False):
    agentId: str | None = None


class Progress(Struct, gc=False):
    agentId: str | None = None
    message: "Line | str | None" = None


class Line(Struct, gc=False):
    type: str = ""
    subtype: str | None = None
    timestamp: Moment = None
    sessionId: str | None = None
    agentId: str | None = None
    requestId: str | None = None
    isSidechain: bool | None = False
    isMeta: bool | None = False
    isCompactSummary: bool | None = False
    uuid: Raw = Raw()
    parentUuid: Raw = Raw()
    message: Message | None = None
    attachment: Attachment | None = None
    data: Progress | None = None
    cwd: str | None = None
    toolUseResult: ToolResult | list[Raw] | str | float | bool | None = None
    modelUsage: dict[str, ModelUsage] | None = None
    startTime: Moment = None


def claims(record: Record) -> bool:
    kind = record.get("type")
    if "sessionId" in record:
        return kind in ("user", "assistant", "progress", "cost-state")
    return kind in ("user", "assistant", "progress") and "message" in record


def total_of(by_model: dict[str, ModelUsage]) -> Total:
    """Convert a `modelUsage`. We leave out its dollars, which some versions get wrong."""
    parts = []
    for model, used in by_model.items():
        long = used.cacheCreationEphemeral1hInputTokens or 0
        short = max((used.cacheCreationInputTokens or 0) - long, 0)
        counts = (used.inputTokens or 0, used.cacheReadInputTokens or 0, short, long)
        searches = used.webSearchRequests or 0
        parts.append(
            Request(*counts, used.outputTokens or 0, model=model, searches=searches, count=0)
        )
    return Total(parts, is_complete=True)


def _size(usage: Usage) -> tuple[int, int]:
    cached = (usage.cache_read_input_tokens or 0) + (usage.cache_creation_input_tokens or 0)
    return usage.output_tokens or 0, (usage.input_tokens or 0) + cached


class _Response(Struct, gc=False):
    request: Request  # with no counts yet
    usage: Usage  # the fullest that its lines have given


class Conversation:
    """The state of one chain while its lines are read."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.responses: dict[object, _Response] = {}
        self.open: _Response | None = None  # the latest response, until some input follows it
        self.calls: dict[str, tuple[Request, int]] = {}
        self.input_at: Moment = None
        self.human = self.compacted = self.after_command = self.human_before_command = False

    def user(self, message: Message, time: Moment, is_meta: object, is_summary: object) -> None:
        self.input_at, self.open = time, None
        if is_summary:
            self.compacted = True
            return
        blocks, text = message.content or "", None
        if isinstance(blocks, str):
            text = blocks[:40].lstrip()
        else:
            for block in blocks:
                if block.type == "tool_result":
                    if call := self.calls.get(block.tool_use_id):
                        request, place = call
                        request.result_sizes[place] = len(block.content)
                    return
                if text is None or text.startswith(_NOT_HUMAN):
                    text = bytes(memoryview(block.text)[1:40]).decode(errors="ignore")
        if text is None or is_meta:
            return
        if not text.startswith(_NOT_HUMAN):
            self.after_command, self.human_before_command = text.startswith("<command-"), self.human
            self.human = True
        elif self.after_command and text.startswith("<local-command-"):  # no model saw it
            self.human, self.after_command = self.human_before_command, False

    def assistant(
        self, message: Message, usage: Usage, time: Moment, request_id: str | None
    ) -> None:
        # A relay may give every response the same id, so the input counts are part of the key.
        identity: object = message.id, request_id
        if not request_id:
            cached = usage.cache_read_input_tokens, usage.cache_creation_input_tokens
            identity = message.id or time or len(self.responses), usage.input_tokens, cached
        known = self.responses.get(identity)
        if not known and self.open and self.open.request.key == message.id:
            known = self.open  # the lines of one response can differ in their counts
        if known:
            response = known.request
            if usage != known.usage and _size(usage) >= _size(known.usage):
                known.usage = usage
        else:
            # The counts are filled in later, from the fullest usage.
            response = Request(model=message.model or "", start_s=epoch_s(self.input_at or time))
            response.key = f"{message.id}/{request_id}" if request_id else message.id or ""
            response.key_is_sure, response.output_exact = bool(request_id and message.id), False
            response.new_turn, response.compacted = self.human, self.compacted
            self.open = self.responses[identity] = _Response(response, usage)
            self.human = self.compacted = self.after_command = False
            self.input_at = None
            for total in self.chain.totals:
                total.is_last = False
        if message.diagnostics and (reason := message.diagnostics.cache_miss_reason):
            response.miss_cause = reason.type or ""
        if message.stop_reason:
            response.output_exact = True
        if isinstance(message.content, list):
            for block in message.content:
                if block.type != "tool_use":
                    continue
                call = self.calls.get(block.id) if block.id else None
                if not call or call[0] is not response:  # else a line repeats the call
                    self.calls[block.id] = (response, len(response.tools))
                    response.tools.append(block.name)
                    response.result_sizes.append(0)

    def finish(self) -> Chain:
        for each in self.responses.values():
            each.request.summarising = self.chain.agent.startswith("acompact")
            add_response(self.chain, each.usage, each.request)
        return self.chain


class _Transcript:
    def __init__(self, stem: str) -> None:
        self.stem = stem
        self.file_agent = stem.removeprefix("agent-") if stem.startswith("agent-") else ""
        self.conversations: dict[tuple[str, str, bool], Conversation] = {}
        self.sidechains: dict[bytes, str] = {}  # early versions link these only by parentUuid
        self.sent = Request()  # the side call that is under way

    def model_call(self, chain: Chain, attachment: Attachment, time: Moment) -> None:
        """A side call has one line when it is sent, and one when its answer comes."""
        if sent := embedded(attachment.sent, ModelCall):
            self.sent = Request(model=sent.model or "", start_s=epoch_s(time))
        if (came := embedded(attachment.came, ModelCall)) and came.usage:
            call = Request(model=self.sent.model, start_s=self.sent.start_s)
            call.key, call.summarising = came.requestId or "", attachment.source == _COMPACT
            call.kind = "" if call.summarising else SIDE_CALL
            add_response(chain, came.usage, call)

    def take(self, line: Line) -> None:
        session, agent = line.sessionId or self.stem, line.agentId or self.file_agent
        is_copy = False
        if (data := line.data) and isinstance(data.message, Line) and data.agentId:
            line, agent, is_copy = data.message, data.agentId, True
        elif line.isSidechain and not agent:
            unused = f"sidechain-{len(self.conversations)}"
            agent = self.sidechains.get(bytes(line.parentUuid), unused)
            self.sidechains[bytes(line.uuid)] = agent
        own = self.conversations.get((session, agent, is_copy))
        if own is None:
            chain = Chain(session, agent, is_copy=is_copy, format="embedded" if is_copy else "")
            own = self.conversations[session, agent, is_copy] = Conversation(chain)
        if line.cwd and not own.chain.project:
            own.chain.project = folder_name(line.cwd)
        if message := line.message:
            if line.type == "user":
                own.user(message, line.timestamp, line.isMeta, line.isCompactSummary)
                if isinstance(result := line.toolUseResult, ToolResult) and result.agentId:
                    own.chain.named_agents.append(result.agentId)
            elif message.usage and line.type == "assistant" and message.model != "<synthetic>":
                own.assistant(message, message.usage, line.timestamp, line.requestId)
        elif line.subtype == "compact_boundary":
            own.compacted = True
        elif line.modelUsage:
            own.chain.totals = [total_of(line.modelUsage)]
            own.chain.totals[0].origin = str(line.startTime or "")
        elif line.attachment and line.attachment.type == "queued_command":
            own.human |= line.attachment.commandMode in ("prompt", None)
        elif line.attachment and line.attachment.type == "model_call":
            self.model_call(own.chain, line.attachment, line.timestamp)


def read(source: Source) -> list[Chain]:
    transcript = _Transcript(source.stem)
    for line in source.records(Line):
        transcript.take(line)
    return [each.finish() for each in transcript.conversations.values()]
