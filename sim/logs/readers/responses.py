"""Raw Anthropic or OpenAI responses, one to a line: bare, in a wrapper, or as batch results."""

from typing import Any

from msgspec import Raw, Struct

from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.source import Source
from sim.logs.readers.usage import Usage, add_response, billing_of

NAME = "responses"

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
    content: str | list[Named] | None = None
    output: str | list[Named] | None = None
    choices: list[Choice] | None = None
    created: float | str | None = None
    created_at: float | str | None = None
    timestamp: float | str | None = None
    time: float | str | None = None
    session: str | int | None = None
    session_id: str | int | None = None
    conversation_id: str | int | None = None
    custom_id: str | None = None
    messages: list[Raw] | str | int | None = None
    response: "Response | str | None" = None
    result: "Response | str | None" = None
    message: "Response | str | None" = None
    body: "Response | str | None" = None

    @property
    def tools(self) -> list[str]:
        blocks = [b for part in (self.content, self.output) if isinstance(part, list) for b in part]
        calls = [b for b in blocks if b.type in ("tool_use", "function_call", "custom_tool_call")]
        for choice in self.choices or ():
            calls += (choice.message and choice.message.tool_calls) or ()
        return [(call.function or call).name or "tool" for call in calls]

    @property
    def moment(self) -> float | str | None:
        return self.timestamp or self.time or self.created or self.created_at


def claims(record: dict[str, Any]) -> bool:
    inner = (record[key] for key in _WRAPPERS if isinstance(record.get(key), dict))
    return isinstance(record.get("usage"), dict) or any(map(claims, inner))


def _layers(record: Response) -> list[Response]:
    """Yield the record, and each response nested in it, down to the one that has the usage."""
    layers = [record]
    while layers[-1].usage is None:
        inner = [getattr(layers[-1], key) for key in _WRAPPERS]
        if not (found := [each for each in inner if isinstance(each, Response)]):
            return []
        layers.append(found[0])
    return layers


def read(source: Source) -> list[Chain]:
    found = []
    for record in source.records(Response):
        if layers := _layers(record):
            response = layers[-1]
            said = Request(
                0, 0, 0, 0, 0, model=response.model or record.model or "", key=response.id or ""
            )
            said.start_s, said.tools = epoch_s(record.moment or response.moment), response.tools
            said.billing = "batch" if record.custom_id else billing_of(response.service_tier)
            said.messages = len(record.messages) if isinstance(record.messages, list) else 0
            names = (record.session, record.session_id, record.conversation_id, record.custom_id)
            session = next((str(name) for name in names if name is not None), "")
            found.append((session, response.usage or Usage(), said))

    writes_apart = any(usage.leaves_out_writes for _, usage, _ in found)
    if all(said.start_s >= 0 for _, _, said in found):
        found.sort(key=lambda each: each[2].start_s)
    by_session: dict[str, Chain] = {}
    aside: list[Chain] = []
    for session, usage, said in found:
        chain = by_session.setdefault(
            session, Chain(session or source.path.stem, unnamed=not session)
        )
        said.new_turn = not (chain.requests and chain.requests[-1].tools)
        add_response(chain, aside, usage, said, writes_apart)
    return [*by_session.values(), *aside]
