"""Claude Code's OpenTelemetry events and spans. Their counts are disjoint."""

from collections import defaultdict

from msgspec import Struct

from sim.logs.readers.request import SIDE_CALL, Chain, Chains, Moment, Request, epoch_s
from sim.logs.readers.spans import Fields, Span
from sim.logs.readers.usage import Count, Usd

_CONVERSATIONS = ("repl_main_thread", "sdk", "agent")  # how their `query_source` starts
_SLACK_S = 0.25  # a start is worked out from a duration, so it may come just before its input
_MARKS = ("user_prompt", "tool_result", "compaction")


class Event(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_creation_tokens: Count = 0
    cache_creation_1h_tokens: Count = 0
    cost_usd: Usd = 0
    duration_ms: float = 0
    model: str = ""
    request_id: str = ""
    speed: str = ""
    agent_id: str = ""
    tool_name: str = ""
    tool_result_size_bytes: Count = 0
    time: Moment = None
    session: str = ""
    source: str = ""
    agent_name: str = ""
    person: str = ""
    project: str = ""


_FIELDS = Fields(
    Event,
    {name: [name] for name in Event.__struct_fields__}
    | {
        "time": ["event.timestamp"],
        "session": ["session.id"],
        "source": ["query_source", "query_source_safe"],
        "agent_name": ["agent.name"],
        "person": ["user.email", "user.account_uuid", "user.id"],
        "project": ["vcs.repository.name", "project.name", "project"],
    },
)


def _request(span: Span, event: Event) -> Request:
    long = event.cache_creation_1h_tokens or 0
    short = max((event.cache_creation_tokens or 0) - long, 0)
    request = Request(event.input_tokens or 0, event.cache_read_tokens or 0, short, long)
    request.output, request.stated_usd = event.output_tokens or 0, event.cost_usd or 0.0
    request.model, request.start_s = event.model, span.time_s
    if not span.id:  # an event is stamped when the response ends
        request.start_s = epoch_s(event.time or span.time_s) - event.duration_ms / 1000
    request.key = event.request_id or f"{request.start_s:.3f}"
    request.billing = "fast" if event.speed == "fast" else ""
    request.summarising = event.source == "compact"
    if event.source and not request.summarising and not event.source.startswith(_CONVERSATIONS):
        request.kind = SIDE_CALL
    return request


class Sessions:
    """Collects the events of a file. They come in the order in which things ended."""

    def __init__(self) -> None:
        self.chains = Chains("claude-code", pool="claude-code")
        self.results: dict[str, list[tuple[str, int]]] = defaultdict(list)  # by request id
        # For each chain, the times of things that mark or follow a request.
        self.marks: dict[int, list[tuple[float, str, str, int]]] = defaultdict(list)

    def _chain(self, event: Event) -> Chain:
        unnumbered = (event.agent_name or "agent") if event.source.startswith("agent") else ""
        return self.chains.of(
            event.session, event.person, event.project, event.agent_id or unnumbered
        )

    def take(self, span: Span) -> bool:
        """Take a span or an event if it is Claude Code's, and say whether it was."""
        if span.name.startswith("claude_code."):
            name = "api_request" if span.name == "claude_code.llm_request" else ""
        elif not span.id and "session.id" in span.attributes:
            name = str(span.attributes.get("event.name", "gen_ai")).removeprefix("claude_code.")
        else:
            return False
        if name == "api_request":
            event = _FIELDS.of(span.attributes)
            self._chain(event).requests.append(_request(span, event))
        elif name in _MARKS:
            event = _FIELDS.of(span.attributes)
            result = event.tool_name, event.tool_result_size_bytes or 0
            if event.tool_name and event.request_id:
                self.results[event.request_id].append(result)
            else:
                self.marks[id(self._chain(event))].append((span.time_s, name, *result))
        return not name.startswith("gen_ai")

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
            chain.client, chain.is_copy = "claude-code", True  # a transcript of it would say more
            self._mark(chain)
        return list(self.chains.values())
