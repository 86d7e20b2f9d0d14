"""Turning the spans of traces into conversations, whichever tool recorded them."""

from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from msgspec import Struct

from sim.logs.readers.request import TOTAL, Chain, Chains, Request

_NAMES = [attrgetter(name) for name in ("session", "person", "project")]


class Step(Struct, gc=False):
    """What one span means to us."""

    trace: str
    id: str
    parent: str | None
    start_s: float
    request: Request | None = None  # of kind TOTAL if the span sums up others
    tool: str = ""  # the name of the tool that it runs
    session: str = ""
    person: str = ""
    project: str = ""


def _ancestors(step: Step, by_id: dict[str, Step]) -> Iterable[Step]:
    seen = {step.id}  # a damaged log could hold a circle
    while step.parent in by_id and step.parent not in seen:
        seen.add(step.parent)
        step = by_id[step.parent]
        yield step


def _agents(steps: list[Step], by_id: dict[str, Step]) -> dict[str, str]:
    """Return for each span the id of the nearest tool span above it, or "" if there is none."""
    agents: dict[str, str] = {}
    for step in steps:
        if step.parent not in by_id or step.id in agents:
            continue
        path, agent = [step.id], ""
        for outer in _ancestors(step, by_id):
            if outer.tool or outer.id in agents:
                agent = outer.id if outer.tool else agents[outer.id]
                break
            path.append(outer.id)
        agents |= {name: agents.get(name, agent) for name in path}
    return agents


def _billed(steps: list[Step], by_id: dict[str, Step]) -> list[Step]:
    """Return the innermost spans that have usage. An outer one repeats the requests inside it."""
    outer: set[str] = set()
    for step in (step for step in steps if step.request and step.parent in by_id):
        for ancestor in _ancestors(step, by_id):
            if ancestor.id in outer:
                break
            outer.add(ancestor.id)
    found = [step for step in steps if step.request and step.id not in outer]
    return [step for step in found if step.request and step.request.kind != TOTAL] or found


def _add_trace(steps: list[Step], chains: Chains) -> None:
    steps.sort(key=lambda step: step.start_s)
    by_id = {step.id: step for step in steps}
    billed, agents = set(map(id, _billed(steps, by_id))), _agents(steps, by_id)
    session, person, project = (next(filter(None, map(name, steps)), "") for name in _NAMES)
    latest: dict[str, Request] = {}
    names_tools = any(step.request and step.request.tools for step in steps)
    for step in steps:
        agent = agents.get(step.id, "")  # requests that are made inside a tool are a sub-agent's
        if step.request and id(step) in billed:
            step.request.new_turn, latest[agent] = agent not in latest, step.request
            chain = chains.of(step.session or session or step.trace, person, project, agent)
            chain.requests.append(step.request)
            chain.id_may_be_made_up = not session
        elif step.tool and agent in latest and not names_tools:
            latest[agent].tools.append(step.tool)


def conversations(steps: Iterable[Step], name: str) -> list[Chain]:
    """A trace is one turn. With no session id, it is also the whole conversation."""
    by_trace, chains = defaultdict(list), Chains(name, pool=name)
    for step in steps:
        by_trace[step.trace].append(step)
    for own in by_trace.values():
        _add_trace(own, chains)
    for chain in chains.values():
        chain.requests.sort(key=lambda request: request.start_s)
    return list(chains.values())
