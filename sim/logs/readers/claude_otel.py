"""Claude Code's OpenTelemetry events and spans. Their counts are disjoint."""

from collections import defaultdict

import msgspec
from msgspec import Struct

from sim.logs.readers.request import SIDE_CALL, Chain, Chains, Request, epoch_s
from sim.logs.readers.spans import Span
from sim.logs.readers.usage import Count, Usd

_CONVERSATIONS = ("repl_main_thread", "sdk", "agent")  # how their `query_source` starts
_SLACK_S = 0.25  # a start is worked out from a duration, so it may come just before its input
_PERSON = ("user.email", "user.account_uuid", "user.id")
_PROJECT = ("vcs.repository.name", "project.name", "project")


class Numbers(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_creation_tokens: Count = 0
    cache_creation_1h_tokens: Count = 0
    cost_usd: Usd = 0
    duration_ms: float | None = 0


def _request(span: Span) -> Request:
    attributes = span.attributes
    given = {name: attributes.first(name) for name in Numbers.__struct_fields__}
    used = msgspec.convert(given, Numbers, strict=False)
    long = used.cache_creation_1h_tokens or 0
    short = max((used.cache_creation_tokens or 0) - long, 0)
    request = Request(used.input_tokens or 0, used.cache_read_tokens or 0, short, long)
    request.output, request.stated_usd = used.output_tokens or 0, used.cost_usd or 0.0
    request.model, request.start_s = attributes.text("model"), span.time_s
    if not span.id:  # an event is stamped when the response ends
        ended_s = epoch_s(attributes.first("event.timestamp") or span.time_s)
        request.start_s = ended_s - (used.duration_ms or 0) / 1000
    request.key = attributes.text("request_id") or f"{request.start_s:.3f}"
    request.billing = "fast" if attributes.text("speed") == "fast" else ""
    return request


class Sessions:
    """Collects the events of a file. They come in the order in which things ended."""

    def __init__(self) -> None:
        self.chains = Chains("claude-code", pool="claude-code")
        self.results: dict[str, list[tuple[str, int]]] = defaultdict(list)  # by request id
        # For each chain, the times of things that mark or follow a request.
        self.marks: dict[int, list[tuple[float, str, str, int]]] = defaultdict(list)

    def _chain(self, span: Span, agent: str) -> Chain:
        names = span.attributes.text(*_PERSON), span.attributes.text(*_PROJECT)
        chain = self.chains.of(span.attributes.text("session.id"), *names, agent)
        chain.client, chain.is_copy = "claude-code", True  # a transcript of it would say more
        return chain

    def _add_request(self, span: Span) -> None:
        attributes, request = span.attributes, _request(span)
        source, agent = attributes.text("query_source", "query_source_safe"), ""
        if source.startswith("agent") or attributes.first("agent_id"):
            agent = attributes.text("agent_id", "agent.name") or "agent"
        request.summarising = source == "compact"
        if source and not request.summarising and not source.startswith(_CONVERSATIONS):
            request.kind = SIDE_CALL
        self._chain(span, agent).requests.append(request)

    def take(self, span: Span) -> bool:
        """Take a span or an event if it is Claude Code's, and say whether it was."""
        attributes = span.attributes
        if span.name.startswith("claude_code."):
            event = "api_request" if span.name == "claude_code.llm_request" else ""
        elif "event.name" in attributes and "session.id" in attributes and not span.id:
            event = attributes.text("event.name").removeprefix("claude_code.")
        else:
            return False
        if event == "api_request":
            self._add_request(span)
        elif event in ("user_prompt", "tool_result", "compaction"):
            size = msgspec.convert(attributes.first("tool_result_size_bytes"), Count, strict=False)
            tool, caller = attributes.text("tool_name"), attributes.text("request_id")
            if tool and caller:
                self.results[caller].append((tool, size or 0))
            else:
                chain = self._chain(span, attributes.text("agent_id"))
                self.marks[id(chain)].append((span.time_s, event, tool, size or 0))
        return not event.startswith("gen_ai")

    def _mark(self, chain: Chain) -> None:
        marks = sorted(self.marks[id(chain)], reverse=True)
        previous, compacted = None, False
        for request in (each for each in chain.requests if not each.kind):
            events = []
            while marks and marks[-1][0] <= request.start_s + _SLACK_S:
                events.append(marks.pop())
            results = [(tool, size) for _, event, tool, size in events if event == "tool_result"]
            for each, own in ((previous, results), (request, self.results.get(request.key, []))):
                if each and own:
                    each.tools, each.result_sizes = map(list, zip(*own, strict=True))
            kinds = {event for _, event, _, _ in events}
            request.new_turn = "user_prompt" in kinds or previous is None
            request.compacted = not request.summarising and (compacted or "compaction" in kinds)
            previous, compacted = request, request.summarising

    def finish(self) -> list[Chain]:
        for chain in self.chains.values():
            chain.requests.sort(key=lambda request: request.start_s)
            self._mark(chain)
        return list(self.chains.values())
