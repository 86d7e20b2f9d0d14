"""Running one session: `prepare` drafts its next request, and `commit` sends it."""

import numpy as np

from sim.kernel import codes
from sim.kernel.history.append import (
    append_definitions,
    append_response,
    append_unnamed_use,
    append_user,
    claim_missing_tools,
)
from sim.kernel.history.compaction import order_compaction, summarise
from sim.kernel.history.edits import clear_thinking, gate_is_open, is_triggered, trim
from sim.kernel.history.logged import begin_logged_step, order_logged_compaction, skip_refetching
from sim.kernel.history.rework import is_thrashing, owes_a_step, repay_step
from sim.kernel.history.units import prompt_tokens
from sim.kernel.jit import entry, helper, rare
from sim.kernel.records import Array, Inputs, Memory, Record, Rows
from sim.kernel.requests.billing import add_fees, bill, note_what_was_seen, write_row
from sim.kernel.requests.cache import change_prefix, leave_entries, lifetime_s, quote
from sim.kernel.requests.drafting import (
    draft_extra_step,
    draft_message,
    draft_ping,
    draft_search,
    draft_side_call,
    draft_summary,
    finish,
    submit,
)

_GOLDEN_RATIO = 0.6180339887498949  # its multiples spread cache losses evenly over the sessions


@helper
def start(
    inputs: Inputs, memory: Memory, state: Record, span: Record, place: Record, now: float
) -> None:
    """Start a session in a zeroed `state`. `place` says which part of the memory is its own."""
    setup = inputs.setups[span["setup"]]
    state["id"], state["setup"], state["model"] = span["id"], span["setup"], setup["model"]
    state["step"] = state["first_step"] = state["oldest_step"] = span["first_step"]
    state["end_step"] = span["end_step"]
    state["prefix"] = setup["prefix"] + span["prefix"]
    state["static_prefix"] = setup["prefix"] + span["static_prefix"]
    state["prefix_lifetime"] = setup["prefix_lifetime"]
    state["history_lifetime"] = setup["history_lifetime"]
    state["turn"] = state["last_thought"] = state["broken_by"] = codes.NONE
    state["edited"] = state["postponed"] = codes.NONE
    state["parent"] = span["parent"]
    state["next_side_call"], state["end_side_call"] = span["first_side_call"], span["end_side_call"]
    state["first"] = state["end"] = place["first_unit"]
    state["entries_base"] = state["entries_end"] = place["first_entry"]
    state["uses_end"] = place["first_use"]
    state["clearable_base"] = state["clearable_head"] = state["clearable_end"] = place["first_use"]
    state["first_loaded"], state["prefix_entry"] = place["first_loaded"], place["prefix_entry"]
    state["common_entry"], state["shares_prefix"] = place["common_entry"], place["shares_prefix"]
    state["loss_due"] = (0.5 + span["id"] * _GOLDEN_RATIO) % 1
    state["arrival_s"] = state["clock_s"] = state["ended_s"] = now
    state["due_s"] = now + inputs.steps[span["first_step"]]["wait_s"]
    state["ping_until_s"] = -np.inf
    if not state["shares_prefix"]:
        memory.prefixes[state["prefix_entry"]]["expires_s"] = -np.inf
    if setup["deferred_tokens"] > 0:
        for tool in range(setup["tool_count"]):
            memory.loaded[state["first_loaded"] + tool] = codes.NONE
    for _ in range(span["inherited_steps"]):
        state["sendings"] += 1
        append_unnamed_use(
            inputs, memory, state, setup, span["inherited_call"], span["inherited_result"], True
        )


@helper
def side_call_is_due(inputs: Inputs, state: Record, setup: Record) -> bool:
    while state["next_side_call"] < state["end_side_call"]:
        side_call = inputs.side_calls[state["next_side_call"]]
        if not (side_call["is_ping"] and setup["replaces_pings"]):
            return side_call["before_step"] <= state["step"] - state["first_step"]
        state["next_side_call"] += 1
    return False


@helper
def ping_is_due(state: Record, setup: Record, model: Record) -> bool:
    every_s = setup["ping_every_s"]
    if every_s == 0:
        every_s = setup["ping_share"] * lifetime_s(model, state["pending"]["history_lifetime"])
    at_s = max(state["last_start_s"] + every_s, state["ended_s"])
    open_ended = state["held"] or (state["step"] == state["end_step"] and setup["pings_after_end"])
    if (
        state["left"] == 0
        or at_s > state["ping_until_s"]
        or not (open_ended or at_s < state["due_s"])
    ):
        return False
    state["clock_s"] = state["pending"]["asked_s"] = at_s
    return True


@rare
def compacts_while_idle(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> bool:
    """Order a compaction just before the cache expires, if the user is still away then."""
    state["may_idle"] = False
    lifetime = lifetime_s(inputs.models[state["model"]], state["history_lifetime"])
    at_s = max(state["last_start_s"] + setup["ping_share"] * lifetime, state["ended_s"])
    if state["step"] == state["end_step"]:
        is_away = setup["end_is_unknown"]
    else:
        is_away = inputs.steps[state["step"]]["starts_turn"] and at_s < state["due_s"]
    if is_away and state["history_lifetime"] != codes.OFF:
        for position in range(setup["first_compact"], setup["end_compact"]):
            rule = inputs.edits[position]
            if rule["when"] == codes.IDLE and is_triggered(state, rule):
                order_compaction(memory, state, setup, rule)
                state["clock_s"], state["ping_until_s"] = at_s, -np.inf
                break
    return state["order"]["open"]


@helper
def break_cache(state: Record, setup: Record, step: Record) -> None:
    """Apply a prefix that changes at each turn, and the losses that the client causes."""
    if step["starts_turn"] and setup["prefix_changes"] == codes.EACH_TURN:
        change_prefix(state)
    state["loss_due"] += setup["loss_at_turn"] if step["starts_turn"] else setup["loss_in_turn"]
    if state["loss_due"] >= 1:
        state["loses_cache"], state["loss_due"] = True, state["loss_due"] - 1


@helper
def begin(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> None:
    skip_refetching(inputs, state)
    step = inputs.steps[state["step"]]
    state["clock_s"] = (
        max(state["due_s"], state["last_start_s"]) if state["requests"] > 0 else state["due_s"]
    )
    state["requests_before_step"] = state["requests"]
    state["turn"] += step["starts_turn"]
    state["opens_turn"] = step["starts_turn"]
    if step["changes_prefix"] and not setup["steady_prefix"]:
        change_prefix(state)
    state["loses_cache"] = step["cache_lost"]
    if setup["breaks_cache"]:
        break_cache(state, setup, step)
    if step["user"] > 0:
        append_user(memory, state, setup, step)
    if setup["logged"]:
        begin_logged_step(inputs, memory, state, setup)
    state["phase"] = codes.TRIMMING


@helper
def trim_all(
    inputs: Inputs, memory: Memory, state: Record, setup: Record, first: int, end: int
) -> None:
    for position in range(first, end):
        if gate_is_open(state, inputs.edits[position]):
            model = inputs.models[state["model"]]
            trim(memory, state, setup, inputs.edits[position], model, inputs.tools)


@rare
def clear_a_copy(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> None:
    trim_all(inputs, memory, state, setup, setup["end_compact"], setup["end_edit"])


@helper
def edit(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> None:
    if state["opens_turn"] and setup["thinking_turns"] != codes.UNLIMITED:
        clear_thinking(memory, state, setup["thinking_turns"])
    trim_all(inputs, memory, state, setup, setup["first_edit"], setup["first_compact"])
    state["next_edit"] = setup["first_compact"]
    state["phase"] = codes.ASKING if setup["custom"] else codes.COMPACTING


@helper
def next_compaction(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> None:
    """Order the next compaction that is due. After the last, apply any stateless clearing."""
    while state["next_edit"] < setup["end_compact"]:
        rule = inputs.edits[state["next_edit"]]
        state["next_edit"] += 1
        if is_triggered(state, rule) and gate_is_open(state, rule):
            state["next_edit"] += rule["alternatives"]
            order_compaction(memory, state, setup, rule)
            if state["order"]["open"] and state["order"]["calls_left"] == 0:
                summarise(memory, state, setup, inputs.tools)
            if state["order"]["open"]:
                return
    if setup["keeps_originals"]:
        clear_a_copy(inputs, memory, state, setup)
    if state["postponed"] != codes.NONE and prompt_tokens(state) >= state["postponed_at"]:
        order_logged_compaction(state, inputs.logged[state["postponed"]])
    state["phase"] = codes.CALLING


@helper
def prepare(inputs: Inputs, memory: Memory, state: Record, setup: Record) -> bool:
    """Draft the next request, due at `clock_s`. Return False if the session ends or must wait."""
    if state["phase"] == codes.WAITING or state["held"]:
        if state["ping_until_s"] >= state["ended_s"] and ping_is_due(
            state, setup, inputs.models[state["model"]]
        ):
            draft_ping(state)
            state["has_request"] = True
            return True
        if state["held"]:
            return False
        if side_call_is_due(inputs, state, setup):
            state["clock_s"], state["ping_until_s"] = max(state["clock_s"], state["due_s"]), -np.inf
            draft_side_call(state, setup, inputs.side_calls[state["next_side_call"]])
            state["next_side_call"] += 1
            state["has_request"] = True
            return True
        if state["may_idle"] and compacts_while_idle(inputs, memory, state, setup):
            draft_summary(state)
            submit(state, setup, inputs.models[state["pending"]["model"]])
            return state["has_request"]
        if state["step"] == state["end_step"]:
            finish(state, codes.COMPLETED)
            return False
        begin(inputs, memory, state, setup)
    elif state["phase"] > codes.CALLING:
        return False

    step = inputs.steps[state["step"]]
    if state["phase"] == codes.TRIMMING and not state["order"]["open"]:
        edit(inputs, memory, state, setup)
    if state["phase"] == codes.ASKING:
        return False
    if state["phase"] == codes.COMPACTING and not state["order"]["open"]:
        next_compaction(inputs, memory, state, setup)
    if state["order"]["open"]:
        draft_summary(state)
    elif owes_a_step(state):
        if is_thrashing(state):
            finish(state, codes.THRASHING)
            return False
        draft_extra_step(state, setup, inputs.models[state["model"]])
    else:
        draft_message(inputs, state, setup, step)
        if setup["deferred_tokens"] > 0 and not state["pending"]["wraps_up"]:
            missing = claim_missing_tools(inputs, memory, state, setup, step)
            if missing > 0:
                draft_search(state, setup, missing)
    if setup["prefix_changes"] == codes.EACH_CALL:
        change_prefix(state)
    submit(state, setup, inputs.models[state["pending"]["model"]])
    return state["has_request"]


@helper
def end_step(inputs: Inputs, state: Record, setup: Record, start_s: float) -> None:
    state["next_call"] = inputs.steps[state["step"]]["end_call"]
    state["step"] += 1
    state["phase"] = codes.WAITING
    # Logs give the gap from one request's start to the next one's.
    state["due_s"] = start_s if setup["logged"] else state["ended_s"]
    if state["step"] < state["end_step"]:
        state["due_s"] += inputs.steps[state["step"]]["wait_s"]
    state["ping_until_s"] = state["ended_s"] + setup["ping_limit_s"]
    state["may_idle"] = setup["compacts_idle"]


@helper
def commit(
    inputs: Inputs, memory: Memory, rows: Rows, state: Record, setup: Record, now: float
) -> None:
    """Send the pending request at `now`. `quote` must have been called for the same time."""
    request = state["pending"]
    model = inputs.models[request["model"]]
    to_first_token_s = (
        model["first_token_s"] + (request["context"] - request["read"]) * model["prefill_s"]
    )
    duration_s = to_first_token_s + request["output"] * model["output_s"]
    row = codes.NONE
    is_made = request["wanted"] > 0 or not request["estimated"]
    if is_made:
        cost = bill(state, model)
        if not request["estimated"]:
            row = write_row(rows, state, now, duration_s, cost)
            state["edited"] = codes.NONE
    if is_made and request["kind"] != codes.SIDE:
        if not request["bypasses_cache"]:
            leave_entries(memory, state, model, now, now + to_first_token_s)
        state["requests"] += 1
        state["requests_before_step"] += request["estimated"]
        state["last_start_s"] = now
        cold = state["history_lifetime"] == codes.OFF
        state["cold_s"] = -np.inf if cold else now + lifetime_s(model, state["history_lifetime"])
    state["has_request"] = False
    state["total"]["queue_s"] += now - request["asked_s"]
    if request["kind"] == codes.SIDE:
        add_fees(rows, state, row)
    if request["kind"] in (codes.PING, codes.SIDE):
        return
    if state["phase"] == codes.WAITING:  # an idle compaction delays only a user who is back
        state["due_s"] = max(state["due_s"], now + duration_s)
    else:
        # A compaction that a log omits takes no time, since the logged gap already includes it.
        state["clock_s"] = state["ended_s"] = now if request["estimated"] else now + duration_s
        state["total"]["duration_s"] = state["ended_s"] - state["arrival_s"]

    if request["kind"] == codes.MESSAGE:
        note_what_was_seen(state, setup)
    if request["kind"] in (codes.MESSAGE, codes.REWORK):
        state["sendings"] += 1
        state["leaves_no_entry"] = False
    fetched = repay_step(state) if request["kind"] == codes.REWORK else 0
    if request["stop"] == codes.WINDOW_FULL:
        finish(state, codes.WINDOW_EXCEEDED)
    elif request["kind"] == codes.COMPACTION and state["order"]["calls_left"] > 1:
        state["order"]["calls_left"] -= 1
        state["order"]["prompt"] += request["output"]  # the next call checks this draft
    elif request["kind"] == codes.COMPACTION:
        summarise(memory, state, setup, inputs.tools)
    elif request["kind"] == codes.SEARCH:
        append_definitions(memory, state, setup)
    elif request["kind"] == codes.REWORK:
        append_unnamed_use(inputs, memory, state, setup, request["output"], fetched, False)
        state["phase"], state["opens_turn"] = codes.TRIMMING, False  # the edits apply again
    elif request["wraps_up"]:
        finish(state, codes.WRAPPED_UP)
    else:
        append_response(inputs, memory, state, setup, inputs.steps[state["step"]])
        if request["fee_usd"] > 0:
            add_fees(rows, state, row)
        end_step(inputs, state, setup, now)


@helper
def release(state: Record, now: float) -> None:
    """Let a held session go on. A ping that is drafted, but not yet sent, is dropped."""
    state["held"] = state["has_request"] = False
    state["due_s"] = max(state["due_s"], now)
    if state["step"] == state["end_step"]:
        state["ended_s"] = max(state["ended_s"], now)
        state["total"]["duration_s"] = state["ended_s"] - state["arrival_s"]


@entry
def run_ahead(
    inputs: Inputs, memory: Memory, rows: Rows, spans: Array, places: Array, states: Array
) -> None:
    """Run sessions that share nothing to their ends, one after another in the same memory."""
    for index in range(len(spans)):
        state = states[index]
        start(inputs, memory, state, spans[index], places[0], 0.0)
        setup = inputs.setups[state["setup"]]
        while prepare(inputs, memory, state, setup):
            quote(inputs, memory, state, setup, state["clock_s"])
            commit(inputs, memory, rows, state, setup, state["clock_s"])
