"""Converting the usage objects of Anthropic, OpenAI, Codex and LiteLLM to our token counts."""

from typing import Annotated

from msgspec import Meta, Struct

from sim.logs.readers.request import Chain, Request

MAX_COUNT = 10**9
Count = Annotated[int, Meta(ge=0, le=MAX_COUNT)] | None


# Anthropic's `priority` is capacity that is paid for apart, and does not change a token's price.
_TIERS = {"batch": "batch", "flex": "flex", "priority": "fast", "fast": "fast"}


class Lifetimes(Struct, gc=False):
    ttl_12h_tokens: Count = 0


class Details(Struct, gc=False):
    cached_tokens: Count = 0
    cache_write_tokens: Count = 0
    cache_write_tokens_details: Lifetimes | None = None
    reasoning_tokens: Count = 0
    thinking_tokens: Count = 0


class Writes(Struct, gc=False):
    ephemeral_5m_input_tokens: Count = 0
    ephemeral_1h_input_tokens: Count = 0


class ServerTools(Struct, gc=False):
    web_search_requests: Count = 0


class Usage(Struct, gc=False):
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_input_tokens: Count = 0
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
    cache_write_input_tokens: Count = 0
    completion_tokens: Count = 0
    completion_tokens_details: Details | None = None
    output_tokens_details: Details | None = None
    reasoning_output_tokens: Count = 0

    @property
    def leaves_out_writes(self) -> bool:
        """Some versions of LiteLLM count reads in `prompt_tokens`, but not writes."""
        cached = (self.cache_read_input_tokens or 0) + (self.cache_creation_input_tokens or 0)
        return self.prompt_tokens is not None and cached > self.prompt_tokens


def counted(usage: Usage, writes_apart: bool = False) -> Request:
    plain, read = usage.input_tokens or 0, usage.cache_read_input_tokens or 0
    written, long = usage.cache_creation_input_tokens or 0, 0
    if tiers := usage.cache_creation:
        long = tiers.ephemeral_1h_input_tokens or 0
        written = max(written, long + (tiers.ephemeral_5m_input_tokens or 0))
    details = usage.prompt_tokens_details or usage.input_tokens_details
    if details or usage.prompt_tokens is not None or usage.cached_input_tokens is not None:
        read = read or usage.cached_input_tokens or (details and details.cached_tokens) or 0
        written = written or usage.cache_write_input_tokens or 0
        written = written or (details and details.cache_write_tokens) or 0
        if details and details.cache_write_tokens_details:
            long = min(details.cache_write_tokens_details.ttl_12h_tokens or 0, written)
        plain = max((usage.prompt_tokens or plain) - read - (0 if writes_apart else written), 0)
    thinking = usage.reasoning_output_tokens or 0
    if details := usage.completion_tokens_details or usage.output_tokens_details:
        thinking = details.reasoning_tokens or details.thinking_tokens or 0
    output = usage.output_tokens or usage.completion_tokens or 0
    return Request(plain, read, written - long, long, output, thinking)


def billing_of(service_tier: str | None) -> str:
    """Return the billing option for a service tier of OpenAI or Google."""
    return _TIERS.get(service_tier or "", "")


def _billing(usage: Usage) -> str:
    if usage.service_tier != "batch" and usage.speed != "fast" and usage.inference_geo != "us":
        return ""
    served = {
        "batch": usage.service_tier == "batch",
        "fast": usage.speed == "fast",
        "us_only": usage.inference_geo == "us",
    }
    return "+".join(filter(served.__getitem__, served))


def _passes(usage: Usage, model: str, key: str) -> tuple[list[Request], list[Request]]:
    """Split `iterations` into the conversation's own and the others.

    The totals omit some of them.
    """
    own: list[Request] = []
    aside: list[Request] = []
    fell_back = any(each.type == "fallback_message" for each in usage.iterations or ())
    for number, each in enumerate(usage.iterations or ()):
        request = counted(each)
        request.model, request.key = each.model or model, key and f"{key}#{number}"
        request.summarising = each.type == "compaction"
        if fell_back and each.type == "message":  # a refusal is free if it produced nothing
            aside += [request] if request.output else []
        elif each.type == "advisor_message":
            aside.append(request)
        else:
            request.compacted = bool(own) and own[-1].summarising
            own.append(request)
    return own, aside


def add_response(
    chain: Chain, chains: list[Chain], usage: Usage, response: Request, writes_apart: bool = False
) -> None:
    """Add the billed requests behind one response.

    `response` has all their fields but the counts.
    """
    passes = usage.iterations
    aside: list[Request] = []
    if passes and (len(passes) > 1 or passes[0].type not in ("message", None)):
        own, aside = _passes(usage, response.model, response.key)
    else:
        own = [counted(usage, writes_apart)]
        own[0].model, own[0].key = response.model, response.key
        own[0].summarising = response.summarising
    billing = _billing(usage) or response.billing
    for request in own + aside if aside else own:
        request.start_s, request.billing = response.start_s, billing
        request.output_exact = response.output_exact
    if own:
        first, last = own[0], own[-1]
        first.messages = response.messages
        first.new_turn, first.compacted = response.new_turn, response.compacted
        last.tools, last.result_sizes = response.tools, response.result_sizes
        last.searches = (usage.server_tool_use and usage.server_tool_use.web_search_requests) or 0
    chain.requests += own
    for request in aside:
        chains.append(Chain(chain.session, f"aside-{len(chains)}", [request]))
