"""Sub-agents in a script: as sessions of their own, or with their work done inline."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from sim.kernel.codes import NONE
from sim.kernel.records import Array, copied, taken
from sim.scenario.schema import MAX_SESSIONS
from sim.workload.script import Script, joined, owners


def with_children(script: Script, agents: Mapping[int, Callable[[Array], Script]]) -> Script:
    """Give each call of an agent tool a session, whose answer becomes the call's result."""
    spans = script.spans
    callers = np.flatnonzero(np.isin(script.calls["tool"], list(agents)))
    if not len(callers):
        return script
    parents = np.repeat(np.arange(len(spans)), spans["call_count"])[callers]
    nth = np.arange(len(callers)) - np.searchsorted(parents, parents)
    ids = (spans["id"][parents] + 1) * MAX_SESSIONS + nth  # independent of all other sessions

    parts, parent_slots = [script], [script.parent_slots]
    links = []
    for setup, (tool, draw) in enumerate(agents.items(), 1):
        mine = script.calls["tool"][callers] == tool
        children = draw(ids[mine])
        children.spans["setup"], children.spans["parent"] = setup, spans["id"][parents[mine]] + 1
        parts.append(children)
        parent_slots.append(parents[mine])
        links.append(callers[mine])
    whole = joined(parts)
    calls, slots = np.concatenate(links), np.arange(len(spans), len(whole.spans))
    whole.calls["child"][calls] = slots
    answers = whole.steps["text"][whole.spans["end_step"][slots] - 1]
    whole.calls["result"][calls] = np.maximum(answers, 1)
    return replace(whole, parents=np.concatenate(parent_slots))


def inlined(script: Script) -> Script:
    """Move each sub-agent's steps into its parent, after the tool call that would have started it.

    That call stays, as the plan for the work. The sub-agent's first message and answer are dropped.
    """
    if script.parents is None:
        return script
    spans, steps = script.spans, script.steps
    tops = int((script.parents == NONE).sum())
    callers = np.flatnonzero(script.calls["child"] != NONE)
    caller_of = np.zeros(len(spans), np.int64)
    caller_of[script.calls["child"][callers]] = callers

    span_of = owners(spans["first_step"], spans["end_step"])
    step_of_call = owners(steps["first_call"], steps["end_call"])
    is_child = span_of >= tops
    after = np.where(is_child, step_of_call[caller_of[span_of]], np.arange(len(steps)))
    order = np.lexsort((np.where(is_child, caller_of[span_of], -1), after))
    is_answer = is_child & (np.arange(len(steps)) == spans["end_step"][span_of] - 1)
    is_answer &= steps["first_call"] == steps["end_call"]

    kept = ~is_answer[order]
    waited_s = np.cumsum(steps["wait_s"][order])[kept]  # an answer's wait passes to the next step
    order = order[kept]
    merged, moved = taken(steps, order), np.flatnonzero(is_child[order])
    for name in ("user", "retrieved", "images", "pages", "starts_turn"):
        merged[name][moved] = 0
    merged["wait_s"] = np.diff(waited_s, prepend=0).clip(0)

    own_spans, calls = copied(spans[:tops]), copied(script.calls)
    session_of = span_of[after[order]]
    own_spans["first_step"] = np.searchsorted(session_of, np.arange(tops))
    own_spans["end_step"] = np.searchsorted(session_of, np.arange(tops), side="right")
    merged["wait_s"][own_spans["first_step"]] = steps["wait_s"][spans["first_step"][:tops]]
    np.add.at(own_spans["call_count"], script.parents[tops:], spans["call_count"][tops:])
    calls["result"][callers], calls["child"][callers] = 1, NONE
    return Script(own_spans, merged, calls)
