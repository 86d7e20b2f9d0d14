"""What Codex prints as an app server, with each request, or under `exec --json`, with totals."""

from msgspec import Struct

from sim.logs.readers.request import Chain, Request, Total, epoch_s, folder_name
from sim.logs.readers.usage import Count, Usage, billing_of, counted
from sim.logs.sources.source import Record, Source

NAME, CLIENT = "codex-stream", "codex"

_TOOLS = ("commandExecution", "fileChange", "mcpToolCall", "webSearch", "dynamicToolCall")


class Tokens(Struct, gc=False, frozen=True):
    inputTokens: Count = 0
    cachedInputTokens: Count = 0
    cacheWriteInputTokens: Count = 0
    outputTokens: Count = 0
    reasoningOutputTokens: Count = 0
    totalTokens: Count = 0


class TokenUsage(Struct, gc=False):
    last: Tokens
    total: Tokens | None = None


class Thing(Struct, gc=False):
    id: str = ""
    type: str = ""
    createdAt: float | None = None


class Body(Struct, gc=False):
    """The result of a call, or the parameters of a notice."""

    thread: Thing | None = None
    threadId: str = ""
    model: str | None = None
    modelProvider: str | None = None
    serviceTier: str | None = None
    cwd: str | None = None
    item: Thing | None = None
    tokenUsage: TokenUsage | None = None


class Line(Struct, gc=False):
    method: str = ""
    params: Body | None = None
    result: Body | None = None
    thread_id: str = ""
    usage: Usage | None = None


def claims(record: Record) -> bool:
    is_notice = record.get("method") in ("thread/started", "thread/tokenUsage/updated")
    return is_notice or (record.get("type") == "thread.started" and "thread_id" in record)


class _Thread:
    def __init__(self, name: str) -> None:
        self.chain = Chain(name, unique_keys=False, is_copy=True)
        self.next, self.total = Request(), Tokens()

    def start(self, reply: Body, thread: Thing) -> None:
        self.next.model, self.next.billing = reply.model or "", billing_of(reply.serviceTier)
        self.next.provider = reply.modelProvider or ""
        self.next.start_s, self.chain.project = epoch_s(thread.createdAt), folder_name(reply.cwd)

    def add_item(self, kind: str) -> None:
        self.next.new_turn |= kind == "userMessage"
        self.next.compacted |= kind == "contextCompaction"
        if kind in _TOOLS:
            self.next.tools.append(kind)

    def add_usage(self, usage: TokenUsage) -> None:
        request, used = self.next, usage.last
        if not used.inputTokens or usage.total == self.total:
            return
        request.input, request.input_has_cache = used.inputTokens, True
        request.cache_read = used.cachedInputTokens or 0
        request.cache_write_5m = used.cacheWriteInputTokens or 0
        request.output, request.thinking = used.outputTokens or 0, used.reasoningOutputTokens or 0
        request.stated_tokens, request.key = used.totalTokens or 0, str(usage.total or "")
        self.chain.requests.append(request)
        self.next = Request(model=request.model, provider=request.provider, billing=request.billing)
        self.total = usage.total or self.total


def read(source: Source) -> list[Chain]:
    threads: dict[str, _Thread] = {}

    def thread(name: str) -> _Thread:
        return threads.get(name) or threads.setdefault(name, _Thread(name))

    executed = source.stem
    for line in source.records(Line):
        executed = line.thread_id or executed
        if line.usage:  # the thread's running total, which names no model
            used = counted(line.usage, Request(count=0))
            thread(executed).chain.totals = [Total([used], is_last=False)]
        elif line.result and line.result.thread and line.result.model:
            thread(line.result.thread.id).start(line.result, line.result.thread)
        elif line.params and line.params.tokenUsage:
            thread(line.params.threadId).add_usage(line.params.tokenUsage)
        elif line.params and line.params.item and line.method == "item/started":
            thread(line.params.threadId).add_item(line.params.item.type)
    return [each.chain for each in threads.values()]
