"""Converting the usage objects of Anthropic, OpenAI, Codex and LiteLLM to our token counts."""

from typing import Annotated

from msgspec import Meta, Struct

from sim.logs.readers.request import SIDE_CALL, Chain, Request

MAX_COUNT = 10**12  # a total may be that of a team's month
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)] | None
Usd = Annotated[float, Meta(le=1e9, ge=-1e9)] | None

# Anthropic's `priority` is capacity that is paid for apart, and does not change a token's price.
_TIERS = {"batch": "batch", "flex": "flex", "priority": "fast", "fast": "fast"}


class Writes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0
    ttl_12h_tokens: Count = 0


class Details(Struct, gc=False):
    cached_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_tokens_details: Writes | None = None
    cache_creation_token_details: Writes | None = None
    reasoning_tokens: Count = 0
    thinking_tokens: Count = 0


class ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    total_tokens: Count = 0
    cache_read_input_tokens: Count = None
    cache_creation_input_tokens: Count = 0
    cache_creation: Writes | None = None
    server_tool_use: ServerTools | None = None
    service_tier: str | None = None
    inference_geo: str | None = None
    speed: str | None = None
    iterations: "list[Usage] | None" = None
    type: str | None = None  # of an iteration, as is `model`
    model: str | None = None
    # Where any of these is given, the input count includes the cached tokens.
    prompt_tokens: Count = None
    prompt_tokens_details: Details | None = None
    input_tokens_details: Details | None = None
    cached_input_tokens: Count = None
    prompt_cache_hit_tokens: Count = None
    cache_write_input_tokens: Count = 0
    completion_tokens: Count = 0
    completion_tokens_details: Details | None = None
    output_tokens_details: Details | None = None
    reasoning_output_tokens: Count = 0


def counted(usage: Usage, request: Request) -> Request:
    """Fill in a request's counts, and return it."""
    read, written = usage.cache_read_input_tokens, usage.cache_creation_input_tokens or 0
    writes = usage.cache_creation
    details = usage.prompt_tokens_details or usage.input_tokens_details
    if details or usage.prompt_tokens is not None or usage.cached_input_tokens is not None:
        request.input_has_cache = True
        others = usage.cached_input_tokens, usage.prompt_cache_hit_tokens
        for other in (*others, details.cached_tokens if details else None):
            if not read and other is not None:
                read = other
        written = written or usage.cache_write_input_tokens or 0
        if details:
            written = written or details.cache_write_tokens or 0
            by_lifetime = details.cache_creation_token_details or details.cache_write_tokens_details
            writes = writes or by_lifetime
    long = 0
    if writes:
        long = writes.ephemeral_1h_input_tokens or writes.ttl_12h_tokens or 0
        written = max(written, long + (writes.ephemeral_5m_input_tokens or 0))
    request.input = usage.prompt_tokens or usage.input_tokens or 0
    request.cache_read, request.counts_cache = read or 0, read is not None or written > 0
    request.cache_write_5m, request.cache_write_1h = written - long, long
    request.output = usage.output_tokens or usage.completion_tokens or 0
    request.thinking = usage.reasoning_output_tokens or 0
    if details := usage.completion_tokens_details or usage.output_tokens_details:
        request.thinking = details.reasoning_tokens or details.thinking_tokens or 0
    request.stated_tokens = usage.total_tokens or 0
    return request


def billing_of(service_tier: object) -> str:
    """Return the billing option for a service tier of OpenAI, Google or Bedrock."""
    return _TIERS.get(str(service_tier), "")


def _billing(usage: Usage) -> str:
    if usage.service_tier != "batch" and usage.speed != "fast" and usage.inference_geo != "us":
        return ""
    served = {
        "batch": usage.service_tier == "batch",
        "fast": usage.speed == "fast",
        "us_only": usage.inference_geo == "us",
    }
    return "+".join(option for option, is_served in served.items() if is_served)


def _passes(passes: list[Usage], response: Request) -> list[Request]:
    """Make a request of each of a response's `iterations`. Its own counts omit some of them."""
    own: list[Request] = []
    aside: list[Request] = []
    fell_back = any(each.type == "fallback_message" for each in passes)
    for number, each in enumerate(passes):
        request = Request(model=each.model or response.model, kind=response.kind)
        request.key = response.key and f"{response.key}#{number}"
        request.start_s, request.billing = response.start_s, response.billing
        request.output_exact, request.provider = response.output_exact, response.provider
        counted(each, request)
        request.summarising = each.type == "compaction"
        is_refusal = fell_back and each.type == "message"
        if not is_refusal and each.type != "advisor_message":
            request.compacted = bool(own) and own[-1].summarising
            own.append(request)
        elif request.output or not is_refusal:  # a refusal is free if it produced nothing
            request.kind = SIDE_CALL
            aside.append(request)
    if own:
        first, last = own[0], own[-1]
        first.messages, first.miss_cause = response.messages, response.miss_cause
        first.new_turn, first.compacted = response.new_turn, response.compacted
        last.tools, last.result_sizes = response.tools, response.result_sizes
        last.searches = response.searches
    return own + aside


def add_response(chain: Chain, usage: Usage, response: Request) -> None:
    """Add the billed requests behind one response, which has all their fields but the counts."""
    response.billing = _billing(usage) or response.billing
    if usage.server_tool_use:
        response.searches = usage.server_tool_use.web_search_requests or 0
    passes = usage.iterations
    if passes and (len(passes) > 1 or passes[0].type not in ("message", None)):
        chain.requests += _passes(passes, response)
    else:
        chain.requests.append(counted(usage, response))
