"""Amazon Bedrock's model invocation logs, from S3 or CloudWatch. Their counts are disjoint."""

from collections.abc import Iterator

from msgspec import Raw, Struct, field

from sim.logs.readers.request import Chain, Chains, Moment, Request, epoch_s, in_order
from sim.logs.readers.usage import Count, Writes
from sim.logs.sources.source import Record, Source, embedded

NAME, CLIENT = "bedrock", "other"

_SIGN = "ModelInvocationLog"
# Words in the keys of a caller's own metadata that name a session, a person and a project.
_TAGS = (("session", "conversation"), ("user",), ("project", "team", "app"))
_WRAPPERS = ("events", "logEvents", "results")


class Lifetime(Struct, gc=False):
    ttl: str = ""
    inputTokens: Count = 0


class Used(Struct, gc=False):
    """A response's usage, as Converse or as Anthropic names it."""

    cacheReadInputTokens: Count = 0
    cacheWriteInputTokens: Count = 0
    cacheDetails: list[Lifetime] | None = None
    cache_read_input_tokens: Count = 0
    cache_creation_input_tokens: Count = 0
    cache_creation: Writes | None = None


class Block(Struct, gc=False):
    type: str = ""
    name: str = ""
    toolUse: "Block | None" = None


class Body(Struct, gc=False):
    """A response, an event of a streamed one, or the message in either."""

    model: str | None = None
    usage: Used | None = None
    content: list[Block] | str | None = None
    content_block: Block | None = None
    message: "Body | str | None" = None
    output: "Body | list[Raw] | str | None" = None


class Input(Struct, gc=False):
    inputTokenCount: Count = 0
    cacheReadInputTokenCount: Count = None
    cacheWriteInputTokenCount: Count = None


class Output(Struct, gc=False):
    outputTokenCount: Count = 0
    outputBodyJson: Body | list[Body] | str | None = None


class Identity(Struct, gc=False):
    arn: str = ""


class Invocation(Struct, gc=False):
    """A record, or one of CloudWatch's wrappers, which hold records as text."""

    timestamp: Moment = None
    requestId: str = ""
    modelId: str = ""
    identity: Identity | None = None
    requestMetadata: dict[str, str] | None = None
    input: Input | None = None
    output: Output | None = None
    message: str | None = None
    value: str | None = None
    label: str = field(default="", name="field")
    events: "list[Invocation] | None" = None
    logEvents: "list[Invocation] | None" = None
    results: "list[list[Invocation] | Invocation] | None" = None


def claims(record: Record) -> bool:
    wrapped = (record.get(key) for key in (*_WRAPPERS, "message"))
    return record.get("schemaType") == _SIGN or any(_SIGN in str(each) for each in wrapped if each)


def _unwrapped(record: Invocation, source: Source) -> Iterator[Invocation]:
    text = record.value if record.label == "@message" else record.message
    if record.modelId:
        yield record
    elif text:
        if inner := embedded(text, Invocation):
            yield inner
        else:
            source.notes.counts["broken_lines"] += 1
    for item in record.events or record.logEvents or record.results or ():
        for inner in item if isinstance(item, list) else [item]:
            yield from _unwrapped(inner, source)


def _bodies(body: object) -> Iterator[Body]:
    for each in body if isinstance(body, list) else [body]:
        if isinstance(each, Body):
            yield each
            if inner := each.message or each.output:
                yield from _bodies(inner)


def _request(record: Invocation, given: Input, output: Output) -> Request:
    request = Request(given.inputTokenCount or 0, model=record.modelId, key=record.requestId)
    request.output, request.start_s = output.outputTokenCount or 0, epoch_s(record.timestamp)
    used = None
    for body in _bodies(output.outputBodyJson):
        used = used or body.usage
        if "application-inference-profile" in request.model:  # its id does not name the model
            request.model = body.model or request.model
        for block in body.content if isinstance(body.content, list) else [body.content_block]:
            if block and (block.toolUse or block.type == "tool_use"):
                request.tools.append((block.toolUse or block).name)
    request.counts_cache = used is not None or given.cacheReadInputTokenCount is not None
    used = used or Used()
    reads = given.cacheReadInputTokenCount, used.cacheReadInputTokens, used.cache_read_input_tokens
    writes = (
        given.cacheWriteInputTokenCount,
        used.cacheWriteInputTokens,
        used.cache_creation_input_tokens,
    )
    long = sum(each.inputTokens or 0 for each in used.cacheDetails or () if each.ttl == "1h")
    long = long or (used.cache_creation or Writes()).ephemeral_1h_input_tokens or 0
    request.cache_read = next(filter(None, reads), 0)
    request.cache_write_5m = max(next(filter(None, writes), 0) - long, 0)
    request.cache_write_1h = long
    return request


def _tagged(tags: dict[str, str], words: tuple[str, ...]) -> str:
    return next((text for key, text in tags.items() if any(w in key.lower() for w in words)), "")


def read(source: Source) -> list[Chain]:
    chains = Chains(NAME, pool=NAME)
    records = (each for line in source.records(Invocation) for each in _unwrapped(line, source))
    for record in records:
        if "embed" in record.modelId:
            source.notes.counts["embeddings"] += 1
            continue
        tags, caller = record.requestMetadata or {}, (record.identity or Identity()).arn
        session, person, project = (_tagged(tags, each) for each in _TAGS) if tags else ("", "", "")
        chain = chains.of(session, person or caller.rpartition("/")[2], project)
        chain.requests.append(_request(record, record.input or Input(), record.output or Output()))
    return list(map(in_order, chains.values()))
