"""mini-swe-agent trajectories: one task, whose assistant messages hold the provider's response."""

from typing import Any

from msgspec import Struct

from sim.logs.readers.request import Chain, Request, epoch_s
from sim.logs.readers.responses import Response
from sim.logs.readers.source import Source
from sim.logs.readers.usage import add_response

NAME = "mini-swe-agent"


class Extra(Struct, gc=False):
    response: Response | None = None
    timestamp: float | None = None


class Message(Struct, gc=False):
    extra: Extra | None = None


class Trajectory(Struct, gc=False):
    messages: list[Message]


def claims(record: dict[str, Any]) -> bool:
    return "messages" in record and ("trajectory_format" in record or "info" in record)


def _chain(trajectory: Trajectory, session: str, aside: list[Chain]) -> Chain:
    chain = Chain(session)
    extras = [message.extra for message in trajectory.messages if message.extra]
    billed = [
        (e.response, e.response.usage, e.timestamp)
        for e in extras
        if e.response and e.response.usage
    ]
    writes_apart = any(usage.leaves_out_writes for _, usage, _ in billed)
    for response, usage, ended in billed:
        said = Request(0, 0, 0, 0, 0, model=response.model or "", key=response.id or "")
        said.start_s, said.new_turn = epoch_s(response.moment or ended), not chain.requests
        said.tools = response.tools or ["bash"]  # version 1 writes its command in the reply's text
        add_response(chain, aside, usage, said, writes_apart)
    return chain


def read(source: Source) -> list[Chain]:
    aside: list[Chain] = []
    session = source.path.stem.removesuffix(".traj")
    return [_chain(trajectory, session, aside) for trajectory in source.records(Trajectory)] + aside
