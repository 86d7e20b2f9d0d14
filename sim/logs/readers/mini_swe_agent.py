"""mini-swe-agent trajectories: one task, whose messages hold the provider's responses."""

from msgspec import Struct

from sim.logs.readers.request import Chain, Request, Total, epoch_s
from sim.logs.readers.responses import Response
from sim.logs.readers.usage import Count, Usd, add_response
from sim.logs.sources.source import Record, Source

NAME = CLIENT = "mini-swe-agent"


class Extra(Struct, gc=False):
    response: Response | str | None = None
    timestamp: float | None = None
    cost: Usd = None


class Message(Response, gc=False):
    """With OpenAI's Responses API, a message is itself the response."""

    extra: Extra | None = None


class Stats(Struct, gc=False):
    api_calls: Count = 0


class Info(Struct, gc=False):
    model_stats: Stats | None = None


class Trajectory(Struct, gc=False):
    messages: list[Message]
    info: Info | None = None


def claims(record: Record) -> bool:
    info = record.get("info")
    is_info = isinstance(info, dict) and "id" not in info  # OpenCode's has one
    return "messages" in record and ("trajectory_format" in record or is_info)


def _chain(trajectory: Trajectory, session: str) -> Chain:
    chain = Chain(session)
    for message in trajectory.messages:
        extra = message.extra or Extra()
        response = extra.response if isinstance(extra.response, Response) else message
        if response.usage:
            request = response.request()
            request.start_s = epoch_s(response.moment or extra.timestamp)
            request.new_turn, request.stated_usd = not chain.requests, extra.cost or 0.0
            request.tools = request.tools or ["bash"]  # version 1 writes its command in the text
            add_response(chain, response.usage, request)
    if trajectory.info and (stats := trajectory.info.model_stats):
        chain.totals = [Total([Request(count=stats.api_calls or 0)], is_last=False)]
    return chain


def read(source: Source) -> list[Chain]:
    session = source.stem.removesuffix(".traj")
    return [_chain(trajectory, session) for trajectory in source.records(Trajectory)]
