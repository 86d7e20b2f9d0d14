"""Drafting each kind of call: its prompt, its output, and whether the API would refuse it."""

from sim.kernel.codes import (
    AS_LOGGED,
    COMPACTION,
    END_TURN,
    FINISHED,
    MAX_TOKENS,
    MAX_TOKENS_REJECTED,
    MESSAGE,
    NONE,
    OFF,
    PING,
    PROMPT_TOO_LONG,
    REQUEST_TOO_LARGE,
    REWORK,
    SEARCH,
    SIDE,
    SUMMARISED,
    SUMMARY_INSTRUCTION_TOKENS,
    TEXT_BYTES_PER_TOKEN,
    TOO_MANY_IMAGES,
    TOOL_USE,
    WINDOW_FULL,
)
from sim.kernel.history import prompt_tokens
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Record
from sim.kernel.rework import extra_step_output


@helper
def finish(s: Record, outcome: Record) -> None:
    s["phase"], s["outcome"], s["has_call"] = FINISHED, outcome, False


@helper
def draft(s: Record, kind: Record, wanted: int, max_tokens: int, stop: Record) -> None:
    """A call that sends the prompt as it stands to the session's model."""
    call = s["pending"]
    call["kind"], call["model"], call["stop"] = kind, s["model"], stop
    call["context"] = prompt_tokens(s)
    call["cached"] = s["prefix"] + s["history"]
    call["end"], call["positions"], call["thinking_sent"] = s["end"], s["positions"], s["thinking"]
    call["prefix_lifetime"], call["history_lifetime"] = s["prefix_lifetime"], s["history_lifetime"]
    call["wanted"], call["max_tokens"] = wanted, max_tokens
    call["thinking"] = call["long_written"] = call["instruction"] = call["unlogged"] = 0
    call["remaining"], call["fee_usd"] = NONE, 0.0
    call["estimated"] = call["wraps_up"] = call["bypasses_cache"] = False


@helper
def draft_ping(s: Record) -> None:
    """The previous call again, up to its last breakpoint, asking for no output."""
    call = s["pending"]
    call["kind"], call["stop"] = PING, MAX_TOKENS
    call["context"] = call["cached"]
    call["wanted"] = call["output"] = call["unlogged"] = call["thinking"] = call["long_written"] = 0
    call["remaining"], call["fee_usd"] = NONE, 0.0


@helper
def draft_side_call(s: Record, setup: Record, logged: Record) -> None:
    """A logged call outside the conversation. It is billed as it was, and changes nothing."""
    call = s["pending"]
    draft(s, SIDE, logged["output"], logged["output"], END_TURN)
    call["model"], call["output"] = setup["model"] + logged["model"], logged["output"]
    call["read"], call["miss"], call["thinking_sent"] = logged["cache_read"], NONE, 0
    call["write_5m"], call["write_1h"] = logged["cache_write_5m"], logged["cache_write_1h"]
    call["context"] = logged["input"] + call["read"] + call["write_5m"] + call["write_1h"]
    call["fee_usd"], call["asked_s"] = logged["fee_usd"], s["clock_s"]


@helper
def draft_summary(s: Record) -> None:
    order, call = s["order"], s["pending"]
    draft(s, COMPACTION, order["output"], order["output"], SUMMARISED)
    call["estimated"] = order["estimated"]
    if order["model"] != NONE:
        call["model"] = order["model"]
        call["context"] = int(call["context"] * order["model_scale"] + 0.5)
    if not order["reads_cache"]:
        call["prefix_lifetime"] = call["history_lifetime"] = OFF
        call["bypasses_cache"] = True
    call["instruction"] = SUMMARY_INSTRUCTION_TOKENS
    call["context"] += SUMMARY_INSTRUCTION_TOKENS


@helper
def draft_search(s: Record, setup: Record, tools: int) -> None:
    draft(s, SEARCH, tools * setup["search_query"], setup["max_tokens"], TOOL_USE)


@helper
def remaining_tokens(s: Record, setup: Record, model: Record) -> int:
    """What the model is told that it has left, or NONE."""
    if setup["task_budget"] > 0:
        return max(setup["task_budget"] - s["spent"], 0)
    return max(model["window"] - prompt_tokens(s), 0) if model["context_aware"] else NONE


@helper
def draft_extra_step(s: Record, setup: Record, model: Record) -> None:
    output = extra_step_output(s)
    # A log does not say what `max_tokens` was.
    draft(s, REWORK, output, output if setup["logged"] else setup["max_tokens"], TOOL_USE)
    s["pending"]["remaining"] = remaining_tokens(s, setup, model)


@helper
def answer_tokens(w: Inputs, s: Record) -> int:
    """The answer that the current turn would have ended with."""
    for position in range(s["step"], s["end_step"]):
        step = w.steps[position]
        if step["first_call"] == step["end_call"]:
            return step["text"]
    return max(w.steps[s["step"]]["text"], 1)


@helper
def draft_message(w: Inputs, s: Record, setup: Record, step: Record) -> None:
    thinks = setup["thinks"] and (setup["interleaves"] or step["starts_turn"])
    thinking, text, inputs = step["thinking"] if thinks else 0, step["text"], 0
    has_calls = step["end_call"] > step["first_call"]
    remaining = remaining_tokens(s, setup, w.models[s["model"]])
    wraps_up = 0 <= remaining < setup["wrap_up_below"] and (
        has_calls or s["step"] < s["end_step"] - 1
    )
    if wraps_up:
        text, has_calls = answer_tokens(w, s), False
    else:
        for position in range(step["first_call"], step["end_call"]):
            inputs += w.calls[position]["input"]

    wanted = thinking + text + inputs
    draft(s, MESSAGE, wanted, setup["max_tokens"], TOOL_USE if has_calls else END_TURN)
    call = s["pending"]
    call["thinking"], call["text"], call["inputs"] = thinking, text, inputs
    call["remaining"], call["wraps_up"] = remaining, wraps_up
    if setup["logged"]:
        logged = w.logged[s["step"]]
        room = w.models[s["model"]]["window"] - call["context"] - logged["output"]
        call["unlogged"] = max(min(logged["unlogged_output"], room), 0)
        call["wanted"] = call["max_tokens"] = logged["output"] + call["unlogged"]
        call["cached"] = max(call["context"] - logged["plain"], logged["cached_floor"])
        call["fee_usd"] = logged["fee_usd"]
        if logged["summarising"]:
            call["stop"] = SUMMARISED
        if setup["history_lifetime"] == AS_LOGGED:
            call["long_written"] = logged["long_written"]


@helper
def refusal(s: Record, setup: Record, model: Record) -> int:
    call = s["pending"]
    if s["images"] > 0:
        if s["images"] > model["max_images"]:
            return TOO_MANY_IMAGES
        text_bytes = (call["context"] - s["image"]) * TEXT_BYTES_PER_TOKEN
        if s["images"] * setup["image_bytes"] + text_bytes > model["max_bytes"]:
            return REQUEST_TOO_LARGE
    if call["context"] > model["max_input"]:
        return PROMPT_TOO_LONG
    if not model["soft_overflow"] and call["context"] + call["max_tokens"] > model["window"]:
        return MAX_TOKENS_REJECTED
    return NONE


@helper
def submit(s: Record, setup: Record, model: Record) -> None:
    """End the session if the drafted call is refused; otherwise settle its output."""
    call = s["pending"]
    refused = NONE if call["estimated"] else refusal(s, setup, model)
    if refused != NONE:
        finish(s, refused)
        return
    s["has_call"], call["asked_s"] = True, s["clock_s"]
    room = model["window"] - call["context"]
    output = min(call["wanted"], call["max_tokens"])
    if output < call["wanted"]:
        call["stop"] = MAX_TOKENS
    if room < output and not call["estimated"]:
        output, call["stop"] = room, WINDOW_FULL
    call["output"] = output
    if setup["unlogged_share"] > 0 and call["kind"] == MESSAGE:
        call["unlogged"] = int(output * setup["unlogged_share"])
    call["unlogged"] = min(call["unlogged"], output)

    cut = call["wanted"] - output
    if cut > 0 and call["kind"] == MESSAGE:
        from_thinking = min(cut, call["thinking"])
        from_text = min(cut - from_thinking, call["text"])
        call["thinking"] -= from_thinking
        call["text"] -= from_text
        call["inputs"] -= cut - from_thinking - from_text
