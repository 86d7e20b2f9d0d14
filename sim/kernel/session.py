"""One session, call by call: `prepare` finds the next call, and `commit` makes it."""

import numpy as np

from sim.kernel.append import (
    append_definitions,
    append_response,
    append_unnamed_use,
    append_user,
    claim_missing_tools,
)
from sim.kernel.cache import leave_entries, lifetime_s, quote
from sim.kernel.calls import (
    draft_extra_step,
    draft_message,
    draft_ping,
    draft_search,
    draft_side_call,
    draft_summary,
    finish,
    submit,
)
from sim.kernel.codes import (
    ASKING,
    CALLING,
    COMPACTING,
    COMPACTION,
    COMPLETED,
    MESSAGE,
    NONE,
    OFF,
    PING,
    REWORK,
    SEARCH,
    SIDE,
    THRASHING,
    TRIMMING,
    UNLIMITED,
    WAITING,
    WINDOW_EXCEEDED,
    WINDOW_FULL,
    WRAPPED_UP,
)
from sim.kernel.edits import clear_thinking, gate_is_open, trim
from sim.kernel.history import order_summary, prompt_tokens, summarise
from sim.kernel.jit import entry, helper
from sim.kernel.ledger import add_fees, bill, note_what_was_seen, write_row
from sim.kernel.records import Array, Inputs, Memory, Record, Rows
from sim.kernel.replay import begin_logged_step, order_logged_compaction, skip_refetching
from sim.kernel.rework import is_thrashing, owes_a_step, repay_step


@helper
def start(w: Inputs, m: Memory, s: Record, span: Record, place: Record, now: float) -> None:
    """Set a zeroed state at the start of its session; `place` says which memory is its own."""
    setup = w.setups[span["setup"]]
    s["id"], s["setup"], s["model"] = span["id"], span["setup"], setup["model"]
    s["step"] = s["first_step"] = s["oldest_step"] = span["first_step"]
    s["end_step"] = span["end_step"]
    s["prefix"] = setup["prefix"] + span["prefix"]
    s["static_prefix"] = setup["prefix"] + span["static_prefix"]
    s["prefix_lifetime"] = setup["prefix_lifetime"]
    s["history_lifetime"] = setup["history_lifetime"]
    s["turn"] = s["last_thought"] = s["broken_by"] = s["edited"] = s["postponed"] = NONE
    s["next_side_call"], s["end_side_call"] = span["first_side_call"], span["end_side_call"]
    s["first"] = s["end"] = place["first_unit"]
    s["entries_base"] = s["entries_end"] = place["first_entry"]
    s["uses_end"] = place["first_use"]
    s["clearable_base"] = s["clearable_head"] = s["clearable_end"] = place["first_use"]
    s["first_loaded"], s["prefix_entry"] = place["first_loaded"], place["prefix_entry"]
    s["shares_prefix"] = place["shares_prefix"]
    s["arrival_s"] = s["clock_s"] = s["ended_s"] = now
    s["due_s"] = now + w.steps[span["first_step"]]["wait_s"]
    s["ping_until_s"] = -np.inf
    if not s["shares_prefix"]:
        m.prefixes[s["prefix_entry"]]["expires_s"] = -np.inf
    if setup["deferred_tokens"] > 0:
        for tool in range(setup["tool_count"]):
            m.loaded[s["first_loaded"] + tool] = NONE
    for _ in range(span["inherited_steps"]):
        s["sendings"] += 1
        append_unnamed_use(w, m, s, setup, span["inherited_call"], span["inherited_result"], True)


@helper
def side_call_is_due(w: Inputs, s: Record) -> bool:
    if s["next_side_call"] == s["end_side_call"]:
        return False
    return w.side_calls[s["next_side_call"]]["before_step"] <= s["step"] - s["first_step"]


@helper
def ping_is_due(s: Record, setup: Record, model: Record) -> bool:
    every_s = setup["ping_every_s"]
    if every_s == 0:
        every_s = setup["ping_share"] * lifetime_s(model, s["pending"]["history_lifetime"])
    at_s = max(s["last_start_s"] + every_s, s["ended_s"])
    open_ended = s["held"] or (s["step"] == s["end_step"] and setup["pings_after_end"])
    if s["left"] == 0 or at_s > s["ping_until_s"] or not (open_ended or at_s < s["due_s"]):
        return False
    s["clock_s"] = s["pending"]["asked_s"] = at_s
    return True


@helper
def begin(w: Inputs, m: Memory, s: Record, setup: Record) -> None:
    skip_refetching(w, s)
    step = w.steps[s["step"]]
    s["clock_s"] = max(s["due_s"], s["last_start_s"]) if s["calls"] > 0 else s["due_s"]
    s["calls_before_step"] = s["calls"]
    s["turn"] += step["starts_turn"]
    s["opens_turn"] = step["starts_turn"]
    if step["user"] > 0:
        append_user(m, s, setup, step)
    if setup["logged"]:
        begin_logged_step(w, m, s, setup)
    s["phase"] = TRIMMING


@helper
def edit(w: Inputs, m: Memory, s: Record, setup: Record) -> None:
    if s["opens_turn"] and setup["thinking_turns"] != UNLIMITED:
        clear_thinking(m, s, setup["thinking_turns"])
    for position in range(setup["first_edit"], setup["first_compact"]):
        if gate_is_open(s, w.edits[position]):
            trim(m, s, setup, w.edits[position], w.models[s["model"]], w.tools)
    s["next_edit"] = setup["first_compact"]
    s["phase"] = ASKING if setup["custom"] else COMPACTING


@helper
def next_compaction(w: Inputs, s: Record, setup: Record) -> None:
    while s["next_edit"] < setup["end_edit"]:
        rule = w.edits[s["next_edit"]]
        s["next_edit"] += 1
        if prompt_tokens(s) >= rule["trigger"] and gate_is_open(s, rule):
            order_summary(s, rule["summary"], rule["summary"] + rule["reattach"], rule["keep"])
            order = s["order"]
            order["server"] = not rule["client"]
            order["model"], order["model_scale"] = rule["model"], rule["model_scale"]
            order["reads_cache"] = rule["reads_cache"]
            return
    if s["postponed"] != NONE and prompt_tokens(s) >= s["postponed_at"]:
        order_logged_compaction(s, w.logged[s["postponed"]])
    s["phase"] = CALLING


@helper
def prepare(w: Inputs, m: Memory, s: Record, setup: Record) -> bool:
    """Go on to the next call, due at `clock_s`. False if the session is over or must wait."""
    if s["phase"] == WAITING:
        if s["ping_until_s"] >= s["ended_s"] and ping_is_due(s, setup, w.models[s["model"]]):
            draft_ping(s)
            s["has_call"] = True
            return True
        if s["held"]:
            return False
        if side_call_is_due(w, s):
            s["clock_s"], s["ping_until_s"] = max(s["clock_s"], s["due_s"]), -np.inf
            draft_side_call(s, setup, w.side_calls[s["next_side_call"]])
            s["next_side_call"] += 1
            s["has_call"] = True
            return True
        if s["step"] == s["end_step"]:
            finish(s, COMPLETED)
            return False
        begin(w, m, s, setup)
    elif s["phase"] > CALLING:
        return False

    step = w.steps[s["step"]]
    if s["phase"] == TRIMMING and not s["order"]["open"]:
        edit(w, m, s, setup)
    if s["phase"] == ASKING:
        return False
    if s["phase"] == COMPACTING and not s["order"]["open"]:
        next_compaction(w, s, setup)
    if s["order"]["open"]:
        draft_summary(s)
    elif owes_a_step(s):
        if is_thrashing(s):
            finish(s, THRASHING)
            return False
        draft_extra_step(s, setup, w.models[s["model"]])
    else:
        draft_message(w, s, setup, step)
        if setup["deferred_tokens"] > 0 and not s["pending"]["wraps_up"]:
            missing = claim_missing_tools(w, m, s, setup, step)
            if missing > 0:
                draft_search(s, setup, missing)
    submit(s, setup, w.models[s["pending"]["model"]])
    return s["has_call"]


@helper
def end_step(w: Inputs, s: Record, setup: Record, start_s: float) -> None:
    s["next_call"] = w.steps[s["step"]]["end_call"]
    s["step"] += 1
    s["phase"] = WAITING
    s["due_s"] = start_s if setup["logged"] else s["ended_s"]  # logs give start-to-start gaps
    if s["step"] < s["end_step"]:
        s["due_s"] += w.steps[s["step"]]["wait_s"]
    s["ping_until_s"] = s["ended_s"] + setup["ping_limit_s"]


@helper
def commit(w: Inputs, m: Memory, rows: Rows, s: Record, setup: Record, now: float) -> None:
    """Make the pending call, as last quoted, starting `now`."""
    call = s["pending"]
    model = w.models[call["model"]]
    to_first_token_s = (
        model["first_token_s"] + (call["context"] - call["read"]) * model["prefill_s"]
    )
    duration_s = to_first_token_s + call["output"] * model["output_s"]
    row = NONE
    is_made = call["wanted"] > 0 or not call["estimated"]
    if is_made:
        cost = bill(s, model)
        if not call["estimated"]:
            row = write_row(rows, s, now, duration_s, cost)
            s["edited"] = NONE
    if is_made and call["kind"] != SIDE:
        if not call["bypasses_cache"]:
            leave_entries(m, s, model, now, now + to_first_token_s)
        s["calls"] += 1
        s["calls_before_step"] += call["estimated"]
        s["last_start_s"] = now
        cold = s["history_lifetime"] == OFF
        s["cold_s"] = -np.inf if cold else now + lifetime_s(model, s["history_lifetime"])
    s["has_call"] = False
    s["total"]["queue_s"] += now - call["asked_s"]
    if call["kind"] == SIDE:
        add_fees(rows, s, row)
    if call["kind"] in (PING, SIDE):
        return
    # A logged gap already holds the time that its compaction took.
    s["clock_s"] = s["ended_s"] = now if call["estimated"] else now + duration_s
    s["total"]["duration_s"] = s["ended_s"] - s["arrival_s"]

    if call["kind"] == MESSAGE:
        note_what_was_seen(s, setup)
    if call["kind"] in (MESSAGE, REWORK):
        s["sendings"] += 1
        s["leaves_no_entry"] = False
    fetched = repay_step(s) if call["kind"] == REWORK else 0
    if call["stop"] == WINDOW_FULL:
        finish(s, WINDOW_EXCEEDED)
    elif call["kind"] == COMPACTION:
        s["order"]["open"] = False
        summarise(m, s, setup)
    elif call["kind"] == SEARCH:
        append_definitions(m, s, setup)
    elif call["kind"] == REWORK:
        append_unnamed_use(w, m, s, setup, call["output"], fetched, False)
        s["phase"], s["opens_turn"] = TRIMMING, False  # the edits apply again
    elif call["wraps_up"]:
        finish(s, WRAPPED_UP)
    else:
        append_response(w, m, s, setup, w.steps[s["step"]])
        if call["fee_usd"] > 0:
            add_fees(rows, s, row)
        end_step(w, s, setup, now)


@entry
def run_ahead(w: Inputs, m: Memory, rows: Rows, spans: Array, places: Array, states: Array) -> None:
    """Run sessions that share nothing to their ends, one after another in the same memory."""
    for index in range(len(spans)):
        s = states[index]
        start(w, m, s, spans[index], places[0], 0.0)
        setup = w.setups[s["setup"]]
        while prepare(w, m, s, setup):
            quote(w, m, s, setup, s["clock_s"])
            commit(w, m, rows, s, setup, s["clock_s"])
