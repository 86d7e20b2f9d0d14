"""LiteLLM's spend logs and standard logging payloads, as JSON or as an exported table."""

from typing import Any

from msgspec import Struct

from sim.logs.readers.request import Chain, Chains, Moment, Request, epoch_s, in_order
from sim.logs.readers.responses import Response
from sim.logs.readers.usage import Count, Usage, Usd, add_response, billing_of
from sim.logs.sources.source import Record, Source, embedded

NAME, CLIENT = "litellm", "other"


class Breakdown(Struct, gc=False):
    service_tier: str | None = None


class Metadata(Struct, gc=False):
    usage_object: Usage | None = None
    additional_usage_values: Usage | None = None
    cost_breakdown: Breakdown | None = None
    user_api_key_user_email: str | None = None
    user_api_key_user_id: str | None = None
    user_api_key_alias: str | None = None
    user_api_key_team_alias: str | None = None


class Row(Struct, gc=False):
    request_id: str | None = None
    id: str | None = None
    call_type: str | None = None
    cache_hit: str | bool | None = None  # of LiteLLM's own cache of whole responses
    startTime: Moment = None
    model: str | None = None
    custom_llm_provider: str | None = None
    session_id: str | None = None
    trace_id: str | None = None
    user: str | None = None
    end_user: str | None = None
    team_id: str | None = None
    spend: Usd = None
    response_cost: Usd = None
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    total_tokens: Count = 0
    cost_breakdown: Breakdown | None = None
    metadata: Metadata | str | None = None
    response: Response | str | list[Any] | None = None
    data: "list[Row] | None" = None  # a page of the API


def claims(record: Record) -> bool:
    rows = record.get("data")
    if isinstance(rows, list) and rows and isinstance(rows[0], dict):
        record = rows[0]
    has_cost = bool(record.keys() & {"spend", "response_cost"})
    return has_cost and record.keys() >= {"startTime", "prompt_tokens"}


def _usage(row: Row, metadata: Metadata, response: Response) -> Usage:
    usage = metadata.usage_object or response.usage or metadata.additional_usage_values or Usage()
    if not (usage.prompt_tokens or usage.input_tokens):  # the row itself has no cache counts
        usage.prompt_tokens, usage.completion_tokens = row.prompt_tokens, row.completion_tokens
        usage.total_tokens = row.total_tokens
    return usage


def _add(row: Row, chains: Chains, source: Source) -> None:
    if str(row.cache_hit).lower() in ("true", "t"):  # no model was called
        source.notes.counts["cached_responses"] += 1
        return
    if "embedding" in (row.call_type or ""):
        source.notes.counts["embeddings"] += 1
        return
    metadata = embedded(row.metadata, Metadata) or Metadata()
    response = embedded(row.response, Response) or Response()
    breakdown = row.cost_breakdown or metadata.cost_breakdown or Breakdown()
    request = Request(model=row.model or "", key=row.request_id or row.id or "")
    request.start_s, request.tools = epoch_s(row.startTime), response.tools
    request.provider = row.custom_llm_provider or ""
    request.stated_usd = row.spend or row.response_cost or 0.0
    if "claude" not in request.model:
        request.billing = billing_of(breakdown.service_tier or response.service_tier)
    user = metadata.user_api_key_user_email or row.user or metadata.user_api_key_user_id
    person = user or row.end_user or ""
    project = metadata.user_api_key_team_alias or metadata.user_api_key_alias or row.team_id or ""
    chain = chains.of(row.session_id or row.trace_id or "", person, project)
    chain.id_may_be_made_up = True  # if the caller gives none, each request gets its own
    add_response(chain, _usage(row, metadata, response), request)


def read(source: Source) -> list[Chain]:
    chains = Chains(NAME, pool=NAME)
    for record in source.records(Row):
        for row in [record] if record.data is None else record.data:
            _add(row, chains, source)
    return list(map(in_order, chains.values()))
