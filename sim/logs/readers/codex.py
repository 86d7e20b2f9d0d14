"""Codex CLI rollouts: a request is a `token_count` event whose running total moved."""

from typing import Any

from msgspec import Raw, Struct

from sim.logs.readers.request import TOTAL, Chain, OpenCalls, Request, epoch_s, folder_name
from sim.logs.readers.usage import Count, Usage, billing_of, counted
from sim.logs.sources.source import Record, Source

NAME = CLIENT = "codex"

_LINES = ("session_meta", "event_msg", "response_item", "turn_context", "token_usage_record")
_CALLS = ("function_call", "custom_tool_call", "web_search_call", "tool_search_call")


class Totals(Struct, gc=False, frozen=True):
    input_tokens: Count = 0
    cached_input_tokens: Count = 0
    output_tokens: Count = 0


class Item(Struct, gc=False):
    type: str = ""
    agent_thread_id: str | None = None


_NO_ITEM = Item()


class Settings(Struct, gc=False):
    service_tier: str | None = None
    model_provider_id: str | None = None


class Info(Struct, gc=False):
    total_token_usage: Totals | None = None
    last_token_usage: Usage | None = None


class Payload(Struct, gc=False):
    type: str = ""
    id: str | None = None
    role: str | None = None
    name: str | None = None
    model: str | None = None
    model_provider: str | None = None
    call_id: str | None = None
    output: Raw = Raw()
    source: Raw = Raw()
    forked_from_id: str | None = None
    info: Info | None = None
    usage: Usage | None = None
    response_id: str | None = None
    compaction_response_id: str | None = None
    cwd: str | None = None
    item: Item | None = None
    new_thread_id: str | None = None
    thread_settings: Settings | None = None


class Line(Struct, gc=False):
    type: str = ""
    timestamp: str | None = None
    payload: Payload | None = None


def claims(record: Record) -> bool:
    return record.get("type") in _LINES and "payload" in record


class _Rollout:
    def __init__(self, session: str) -> None:
        self.chain = Chain(session, unique_keys=False)
        self.described = False
        self.model = self.provider = self.billing = ""
        self.input_at: str | None = None
        self.started_at: str | None = None
        self.human = self.compacted = False
        self.totals: Totals | None = None
        self.uncounted = Request()  # holds the tool calls until their request's counts come
        self.calls = OpenCalls()
        self.records: dict[str | None, Request] = {}
        self.summaries: list[tuple[int, str]] = []  # a place among the requests, and a response id

    def item(self, line: Line, item: Payload) -> None:
        if item.type.endswith("_output"):
            self.input_at = line.timestamp
            self.calls.answer(item.call_id, len(item.output))
        elif item.role not in ("user", "developer"):
            self.started_at = self.started_at or self.input_at or line.timestamp
            if item.type in _CALLS:
                tool = item.name or item.type.removesuffix("_call")
                self.calls.add(item.call_id, self.uncounted, tool)

    def request(self, line: Line, usage: Usage, key: str) -> Request:
        request = counted(usage, Request(model=self.model, key=key, billing=self.billing))
        request.provider = self.provider
        request.start_s = epoch_s(self.started_at or self.input_at or line.timestamp)
        request.new_turn, request.compacted = self.human, self.compacted
        return request

    def add_unseen(self, line: Line, usage: Usage, totals: Totals, earlier: Totals) -> None:
        """If the running total rose by more than this request, the log has lost some others."""
        unseen: dict[str, Any] = {
            name: (getattr(totals, name) or 0)
            - (getattr(earlier, name) or 0)
            - (getattr(usage, name) or 0)
            for name in Totals.__struct_fields__
        }
        if unseen["input_tokens"] > 0 and min(unseen.values()) >= 0:
            request = self.request(line, Usage(**unseen), f"before {totals}")
            request.kind, request.count = TOTAL, 0
            request.new_turn = request.compacted = False
            self.chain.requests.append(request)

    def token_count(self, line: Line, info: Info) -> None:
        usage, totals = info.last_token_usage, info.total_token_usage
        if usage is None or not usage.input_tokens or (totals and totals == self.totals):
            return
        if totals and self.totals:
            self.add_unseen(line, usage, totals, self.totals)
        request = self.request(line, usage, str(totals or ""))
        request.tools, request.result_sizes = self.uncounted.tools, self.uncounted.result_sizes
        self.chain.requests.append(request)
        self.totals, self.uncounted, self.started_at = totals, Request(), None
        self.human = self.compacted = False

    def take(self, line: Line, payload: Payload) -> None:
        item = payload.item or _NO_ITEM
        if line.type == "response_item":
            self.item(line, payload)
        elif payload.info:
            self.token_count(line, payload.info)
        elif payload.thread_settings:
            self.billing = billing_of(payload.thread_settings.service_tier)
            self.provider = payload.thread_settings.model_provider_id or self.provider
        elif agent := payload.new_thread_id or item.agent_thread_id:
            self.chain.named_agents.append(agent)
        elif payload.type == "user_message" or item.type == "UserMessage":
            self.human, self.input_at, self.started_at = True, line.timestamp, None
        elif line.type == "turn_context":
            self.model = payload.model or self.model
        elif line.type == "token_usage_record" and payload.usage:
            record = self.request(line, payload.usage, payload.response_id or "")
            self.records[payload.response_id] = record
        elif line.type == "compacted":
            self.compacted, self.input_at, self.started_at = True, line.timestamp, None
            if payload.compaction_response_id:
                self.summaries.append((len(self.chain.requests), payload.compaction_response_id))
        elif line.type == "session_meta" and not self.described:  # a fork repeats its parent's
            self.described, self.chain.is_copy = True, bool(payload.forked_from_id)
            self.chain.session = payload.id or self.chain.session
            self.chain.forked_from = payload.forked_from_id or ""
            self.chain.project = folder_name(payload.cwd)
            self.provider = payload.model_provider or ""
            self.chain.agent = "subagent" if bytes(payload.source).startswith(b"{") else ""

    def finish(self) -> Chain:
        requests = self.chain.requests
        counted_by_events = bool(requests)
        if not counted_by_events:
            requests += self.records.values()
        for place, response_id in reversed(self.summaries):
            if summary := self.records.get(response_id):
                summary.summarising, summary.compacted, summary.new_turn = True, False, False
                if place and requests[place - 1].counts == summary.counts:  # it was counted too
                    requests[place - 1].summarising = True
                elif counted_by_events:
                    requests.insert(place, summary)
        return self.chain


def read(source: Source) -> list[Chain]:
    rollout = _Rollout(source.stem)
    for line in source.records(Line):
        if line.payload:
            rollout.take(line, line.payload)
    return [rollout.finish()]
