"""Claude Code transcripts: a line for each block, each repeating its request's usage."""

from typing import Any

from msgspec import Raw, Struct

from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.source import Source
from sim.logs.readers.usage import Usage, add_response

NAME = "claude-code"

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


class Message(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None
    usage: Usage | None = None
    content: str | list[Block] | None = None


class Attachment(Struct, gc=False):
    type: str = ""
    commandMode: str | None = None


class Progress(Struct, gc=False):
    agentId: str | None = None
    message: "Line | str | None" = None


class Line(Struct, gc=False):
    type: str = ""
    subtype: str | None = None
    timestamp: str | float | None = None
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


def claims(record: dict[str, Any]) -> bool:
    kind = record.get("type")
    return kind in ("user", "assistant", "progress") and (
        "message" in record or "sessionId" in record
    )


class _Context:
    """The state of one chain while its lines are read."""

    def __init__(self, chain: Chain) -> None:
        self.chain = chain
        self.responses: dict[object, list[Any]] = {}  # [what was said, the fullest usage]
        self.calls: dict[str, tuple[Request, int]] = {}
        self.input_at: str | float | None = None
        self.human = self.compacted = self.after_command = self.human_before_command = False

    def user(self, line: Line, message: Message) -> None:
        self.input_at = line.timestamp
        if line.isCompactSummary:
            self.compacted = True
            return
        blocks, text = message.content or "", None
        if isinstance(blocks, str):
            text = blocks[:40].lstrip()
        else:
            for block in blocks:
                if block.type == "tool_result":
                    if call := self.calls.get(block.tool_use_id):
                        call[0].result_sizes[call[1]] = len(block.content)
                    return
                if text is None or text.startswith(_NOT_HUMAN):
                    text = bytes(memoryview(block.text)[1:40]).decode(errors="ignore")
        if text is None or line.isMeta:
            return
        if not text.startswith(_NOT_HUMAN):
            self.after_command, self.human_before_command = text.startswith("<command-"), self.human
            self.human = True
        elif self.after_command and text.startswith("<local-command-"):  # no model saw it
            self.human, self.after_command = self.human_before_command, False

    def assistant(self, line: Line, message: Message, usage: Usage) -> None:
        # A relay may give every response the same id, so the input counts are part of the key.
        identity = (message.id, line.requestId) if line.requestId else (
            message.id or line.timestamp or len(self.responses),
            *(usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens),
        )  # fmt: skip
        if known := self.responses.get(identity):
            response = known[0]
            if (usage.output_tokens or 0) >= (known[1].output_tokens or 0):
                known[1] = usage
        else:
            start_s = epoch_s(self.input_at or line.timestamp)
            # The counts are filled in later, from the fullest usage.
            response = Request(0, 0, 0, 0, 0, 0, message.model or "", start_s, message.id or "")
            response.new_turn, response.compacted = self.human, self.compacted
            response.output_exact = False
            self.responses[identity] = [response, usage]
            self.human = self.compacted = self.after_command = False
            self.input_at = None
        if message.stop_reason:
            response.output_exact = True
        if isinstance(message.content, list):
            for block in message.content:
                if block.type == "tool_use" and (
                    not block.id or self.calls.get(block.id, (None,))[0] is not response
                ):
                    self.calls[block.id] = (response, len(response.tools))
                    response.tools.append(block.name)
                    response.result_sizes.append(0)

    def finish(self, chains: list[Chain]) -> None:
        for response, usage in self.responses.values():
            response.summarising = self.chain.agent.startswith("acompact")
            add_response(self.chain, chains, usage, response)
        chains.append(self.chain)


def read(source: Source) -> list[Chain]:
    stem = source.path.stem
    file_agent = stem.removeprefix("agent-") if stem.startswith("agent-") else ""
    contexts: dict[tuple[str, str, bool], _Context] = {}
    sidechains: dict[bytes, str] = {}  # early versions link these only through parentUuid
    for line in source.records(Line):
        session, agent, embedded = line.sessionId or stem, line.agentId or file_agent, False
        if (data := line.data) and isinstance(data.message, Line) and data.agentId:
            line, agent, embedded = data.message, data.agentId, True
        elif line.isSidechain and not agent:
            agent = sidechains.get(bytes(line.parentUuid)) or f"sidechain-{len(contexts)}"
            sidechains[bytes(line.uuid)] = agent
        context = contexts.get((session, agent, embedded))
        if context is None:
            context = contexts[session, agent, embedded] = _Context(
                Chain(session, agent, is_copy=embedded)
            )
        if message := line.message:
            if line.type == "user":
                context.user(line, message)
            elif message.usage and line.type == "assistant" and message.model != "<synthetic>":
                context.assistant(line, message, message.usage)
        elif line.subtype == "compact_boundary":
            context.compacted = True
        elif line.attachment and line.attachment.type == "queued_command":
            context.human |= line.attachment.commandMode in ("prompt", None)
    chains: list[Chain] = []
    for context in contexts.values():
        context.finish(chains)
    return chains
