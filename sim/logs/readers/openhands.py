"""OpenHands' saved conversations, and the events of its earlier versions.

Its completion logs are responses in a wrapper, which `responses` reads.
"""

import math
from fnmatch import fnmatchcase
from pathlib import Path

from msgspec import Raw, Struct

from sim.logs.readers.request import (
    SIDE_CALL,
    Chain,
    Moment,
    Request,
    epoch_s,
    folder_name,
    in_order,
    is_id,
)
from sim.logs.readers.responses import Response
from sim.logs.readers.usage import Count, Usd, add_response
from sim.logs.sources.json_text import read_beside
from sim.logs.sources.source import Record, Source

NAME = CLIENT = "openhands"

_STATE, _EVENTS, _EVENT = "base_state.json", "events", "event-*.json"


class Used(Struct, gc=False):
    """One entry of any of the lists that the metrics keep."""

    model: str = ""
    response_id: str = ""
    prompt_tokens: Count = 0
    completion_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0
    reasoning_tokens: Count = 0
    latency: float = 0
    cost: Usd = None
    timestamp: float | None = None  # the request's end


class Metrics(Struct, gc=False):
    token_usages: list[Used] = []
    costs: list[Used] = []
    response_latencies: list[Used] = []


class Stats(Struct, gc=False):
    usage_to_metrics: dict[str, Metrics] = {}


class Workspace(Struct, gc=False):
    working_dir: str | None = None


class Call(Struct, gc=False):
    model_response: Response | None = None


class Entry(Struct, gc=False):
    """A conversation's state, or an event."""

    id: str | int = ""
    stats: Stats | None = None
    workspace: Workspace | None = None
    kind: str = ""
    source: str | None = None
    timestamp: Moment = None  # local time, with no zone
    llm_response_id: str | None = None
    tool_name: str | None = None
    observation: Raw = Raw()
    tool_call_metadata: Call | None = None


def claims(record: Record) -> bool:
    stats = record.get("stats")
    is_state = isinstance(stats, dict) and "usage_to_metrics" in stats
    is_event = record.keys() >= {"id", "timestamp", "source"}
    return is_state or (is_event and bool(record.keys() & {"kind", "tool_call_metadata"}))


def is_read_with_its_state(path: Path) -> bool:
    """Say whether a file is an event of a saved conversation. There is one for every step."""
    return (
        fnmatchcase(path.name, _EVENT)
        and (folder := path.parent).name == _EVENTS
        and folder.with_name(_STATE).is_file()
    )


def _requests(metrics: Metrics) -> list[Request]:
    latencies_s = {each.response_id: each.latency for each in metrics.response_latencies}
    # A cost names no response, and one of 0 is left out, so the lists pair up only if as long.
    costs = metrics.costs if len(metrics.costs) == len(metrics.token_usages) else []
    requests = []
    for place, used in enumerate(metrics.token_usages):
        counts = used.prompt_tokens or 0, used.cache_read_tokens or 0, used.cache_write_tokens or 0
        request = Request(*counts, model=used.model, key=used.response_id, input_has_cache=True)
        request.output, request.thinking = used.completion_tokens or 0, used.reasoning_tokens or 0
        if costs:
            request.start_s = epoch_s(costs[place].timestamp) - latencies_s.get(used.response_id, 0)
            request.stated_usd = costs[place].cost or 0.0
        requests.append(request)
    return requests


def _add_events(source: Source, requests: dict[str, Request]) -> None:
    """Mark turns, tool calls and compactions, which only the events show."""
    folder = source.path.with_name(_EVENTS)
    latest, human, compacted, answered = Request(), False, False, 0
    for path in sorted(folder.glob(_EVENT), key=lambda path: (len(path.name), path.name)):
        if not (event := read_beside(path, Entry)):
            source.notes.counts["broken_lines"] += 1
            continue
        request = requests.get(event.llm_response_id or "")
        human |= event.kind == "MessageEvent" and event.source == "user"
        if request and math.isnan(request.start_s):
            request.start_s = epoch_s(event.timestamp)
        if event.kind == "Condensation":
            compacted = True
            if request:
                request.summarising, request.kind = True, ""
        elif request and request is not latest:
            request.new_turn, request.compacted = human, compacted
            latest, human, compacted, answered = request, False, False, 0
        if event.kind == "ActionEvent" and request:
            request.tools.append(event.tool_name or "tool")
            request.result_sizes.append(0)
        elif event.kind == "ObservationEvent" and answered < len(latest.result_sizes):
            latest.result_sizes[answered], answered = len(event.observation), answered + 1


def _conversation(source: Source, state: Entry, stats: Stats) -> Chain:
    chain = Chain(str(state.id) or source.folder)
    chain.project = folder_name((state.workspace or Workspace()).working_dir)
    uses = {name: _requests(metrics) for name, metrics in stats.usage_to_metrics.items()}
    main = max(uses.values(), key=len, default=[])
    for requests in uses.values():
        for request in requests:
            request.kind = "" if requests is main else SIDE_CALL
        chain.requests += requests
    _add_events(source, {each.key: each for each in chain.requests})
    if all(request.start_s >= 0 for request in chain.requests):
        chain.requests.sort(key=lambda request: request.start_s)
    return chain


def read(source: Source) -> list[Chain]:
    chains, old = [], Chain(source.stem)  # `old` is for the events of earlier versions
    if source.path.parent.name == _EVENTS:  # each event has a file of its own
        above = source.path.absolute().parent.parent.name
        old = Chain(above if is_id(above) else source.folder, pool=NAME)
    for entry in source.records(Entry):
        response = entry.tool_call_metadata and entry.tool_call_metadata.model_response
        if entry.stats:
            chains.append(_conversation(source, entry, entry.stats))
        elif response and response.usage:  # an action and its observation both repeat it
            add_response(old, response.usage, response.request())
    return [*chains, in_order(old)]
