"""Telling a session's side calls, such as one that writes its title, from its conversation.

A side call is billed to the session, but its prompt is not the conversation's history.
"""

import numpy as np
import pandas as pd

from sim.base.arrays import Array, run_starts

_NEIGHBOURS = 8  # on each side
_DIP = 0.25  # a side call's prompt is under this share of those around it
_TINY = 0.1  # the same, at the start or end of a session
_JOINS = (0.9, 2.0)  # the range of the ratio of a conversation's next prompt to its last
_LEAST_WORK = 3  # tool calls that show a run on another model to be an agent at work


def _largest_near(prompt: Array, stretch: Array, direction: int) -> Array:
    """Return the largest of the next few prompts in one direction, or 0 if there is none."""
    largest = np.zeros_like(prompt)
    for distance in range(1, _NEIGHBOURS + 1):
        near, far = slice(None, -distance), slice(distance, None)
        own, other = (near, far) if direction > 0 else (far, near)
        beside = prompt[other] * (stretch[own] == stretch[other])
        np.maximum(largest[own], beside, out=largest[own])
    return largest


def _skips_cache(table: pd.DataFrame, session: Array) -> Array:
    """Requests that neither read nor wrote, in a session that writes to the cache."""
    written = table["cache_write_5m_tokens"].to_numpy() + table["cache_write_1h_tokens"].to_numpy()
    uses_none = written + table["cache_read_tokens"].to_numpy() == 0
    return uses_none & (np.bincount(session, written)[session] > 0)


def _dips(table: pd.DataFrame, prompt: Array, session: Array) -> Array:
    """Find prompts far smaller than the conversation, which then carries on without them."""
    compacted = table["compacted"].to_numpy()
    stretch = np.cumsum(run_starts(session) | compacted)
    before, after = (_largest_near(prompt, stretch, direction) for direction in (-1, 1))
    between = (prompt < _DIP * before) & (after >= _JOINS[0] * before)
    # With less evidence, as at either end, we need a tiny prompt or one that skips the cache.
    following = np.where(np.roll(stretch, -1) == stretch, np.roll(prompt, -1), 0)
    is_tiny = prompt < _TINY * np.where(before > 0, before, following)
    stands_out = is_tiny | (_skips_cache(table, session) & (prompt < _JOINS[0] * before))
    return (between | (stands_out & (table["tool_calls"].to_numpy() == 0))) & ~compacted


def _detours(table: pd.DataFrame, prompt: Array, session: Array) -> Array:
    """Runs of requests on another model that do not carry the conversation on."""
    model = table["model"].cat.codes.to_numpy()
    rows = pd.DataFrame({"session": session, "model": model, "prompt": prompt})
    sent = rows.groupby(["session", "model"])["prompt"].transform("sum")
    is_main = model == model[sent.groupby(session).transform("idxmax")]
    main_prompt = rows["prompt"].where(is_main).groupby(session)
    earlier, later = main_prompt.ffill().to_numpy(), main_prompt.bfill().to_numpy()

    def joins(last: Array, following: Array, compacted: Array) -> Array:
        return compacted | ((following >= _JOINS[0] * last) & (following <= _JOINS[1] * last))

    starts = run_starts(session) | run_starts(model)
    firsts = np.flatnonzero(starts)
    lasts = np.append(firsts[1:], len(model)) - 1
    compacted = table["compacted"].to_numpy()
    comes_from = joins(earlier[firsts], prompt[firsts], compacted[firsts])
    leads_to = joins(prompt[lasts], later[lasts], np.roll(compacted, -1)[lasts])
    fits = (comes_from | np.isnan(earlier[firsts])) & (leads_to | np.isnan(later[lasts]))
    fits &= ~np.logical_and.reduceat(_skips_cache(table, session), firsts)
    works = np.add.reduceat(table["tool_calls"].to_numpy().clip(max=1), firsts) >= _LEAST_WORK
    # A run with many tool calls is the conversation, unless the earlier one resumes after it.
    is_bridged = joins(earlier[firsts], later[lasts], np.zeros(len(firsts), bool))
    is_conversation = fits | (works & (comes_from | leads_to | ~is_bridged))
    return ~is_main & ~is_conversation[np.cumsum(starts) - 1]


def find_side_calls(table: pd.DataFrame, prompt: Array) -> Array:
    """Find the side calls. `prompt` has the requests' sizes, all converted to one tokenizer."""
    session = table["session"].cat.codes.to_numpy()
    summarising = table["summarising"].to_numpy()
    found = _dips(table, prompt, session) & ~summarising
    if len(table["model"].cat.categories) > 1:
        rest = ~found & ~summarising
        found[rest] = _detours(table[rest], prompt[rest], session[rest])
    return found
