"""Raw Anthropic or OpenAI responses, one to a line: bare, in a wrapper, or as batch results."""

from msgspec import Raw, Struct

from sim.logs.readers.request import Chain, Moment, Request, epoch_s, in_order
from sim.logs.readers.usage import Usage, Usd, add_response, billing_of
from sim.logs.sources.source import Record, Source

NAME, CLIENT = "responses", "other"

_WRAPPERS = ("response", "result", "message", "body")


class Named(Struct, gc=False):
    type: str | None = None
    name: str | None = None
    function: "Named | None" = None


class Reply(Struct, gc=False):
    tool_calls: list[Named] | None = None


class Choice(Struct, gc=False):
    message: Reply | None = None


class Response(Struct, gc=False):
    id: str | None = None
    model: str | None = None
    usage: Usage | None = None
    service_tier: str | None = None
    provider: Raw = Raw()
    content: str | list[Named] | None = None
    output: str | list[Named] | None = None
    choices: list[Choice] | None = None
    created: float | str | None = None
    created_at: float | str | None = None
    timestamp: float | str | None = None
    time: float | str | None = None
    object: str | None = None

    @property
    def tools(self) -> list[str]:
        blocks = [b for part in (self.content, self.output) if isinstance(part, list) for b in part]
        calls = [b for b in blocks if b.type in ("tool_use", "function_call", "custom_tool_call")]
        for choice in self.choices or ():
            calls += (choice.message and choice.message.tool_calls) or ()
        return [(call.function or call).name or "tool" for call in calls]

    @property
    def moment(self) -> Moment:
        return self.timestamp or self.time or self.created or self.created_at

    def request(self) -> Request:
        """Return all that the response says of its request, but the counts."""
        request = Request(model=self.model or "", key=self.id or "", tools=self.tools)
        request.start_s, request.billing = epoch_s(self.moment), billing_of(self.service_tier)
        if self.provider and request.key.startswith("gen-"):  # it names the host that it paid
            request.provider = "openrouter"
        return request


class Logged(Response, gc=False):
    """A response, or what a logger wraps one in."""

    session: str | int | None = None
    session_id: str | int | None = None
    conversation_id: str | int | None = None
    custom_id: str | None = None
    messages: list[Raw] | str | int | None = None
    cost: Usd | dict[str, Raw] | str = None
    latency_sec: float | None = None
    context_window: int | None = None
    response: "Logged | str | None" = None
    result: "Logged | str | None" = None
    message: "Logged | str | None" = None
    body: "Logged | str | None" = None


def claims(record: Record) -> bool:
    inner = (record[key] for key in _WRAPPERS if isinstance(record.get(key), dict))
    usage = record.get("usage")
    is_usage = isinstance(usage, dict) and bool(usage.keys() & {"input_tokens", "prompt_tokens"})
    return is_usage or any(map(claims, inner))


def _with_usage(record: Logged) -> Logged | None:
    """Return the record, or the response nested in it, that has the usage."""
    while record.usage is None:
        inner = [getattr(record, key) for key in _WRAPPERS]
        if not (found := [each for each in inner if isinstance(each, Logged)]):
            return None
        record = found[0]
    return record


def _request(record: Logged, response: Response) -> Request:
    request = response.request()
    request.model = request.model or record.model or ""
    if record.moment:  # a logger stamps a record when the response has come
        request.start_s = epoch_s(record.moment) - (record.latency_sec or 0)
    request.billing = "batch" if record.custom_id else request.billing
    request.messages = len(record.messages) if isinstance(record.messages, list) else 0
    request.stated_usd = record.cost if isinstance(record.cost, float) else 0.0
    return request


def read(source: Source) -> list[Chain]:
    chains: dict[str, Chain] = {}
    for record in source.records(Logged):
        if not (response := _with_usage(record)):
            continue
        if response.object == "list":
            source.notes.counts["embeddings"] += 1
            continue
        names = (record.session, record.session_id, record.conversation_id, record.custom_id)
        session = next((str(name) for name in names if name is not None), "")
        if session not in chains:
            chains[session] = Chain(session or source.stem, unnamed=not session)
            is_completion_log = record.context_window and record.latency_sec is not None
            chains[session].client = "openhands" if is_completion_log else ""
        add_response(chains[session], response.usage or Usage(), _request(record, response))
    if unnamed := chains.get(""):
        is_single = len(unnamed.requests) <= 1  # a logger may write a file for each request
        unnamed.pool = source.folder if is_single else source.folder + source.stem
    return [in_order(chain) for chain in chains.values()]
