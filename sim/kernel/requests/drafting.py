"""Drafting each kind of request: its prompt, its output, and whether the API would refuse it."""

from sim.kernel import codes
from sim.kernel.history.rework import extra_step_output
from sim.kernel.history.units import prompt_tokens
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Record


@helper
def finish(state: Record, outcome: Record) -> None:
    state["phase"], state["outcome"], state["has_request"] = codes.FINISHED, outcome, False


@helper
def draft(state: Record, kind: Record, wanted: int, max_tokens: int, stop: Record) -> None:
    """Draft a request that sends the current prompt to the session's model."""
    request = state["pending"]
    request["kind"], request["model"], request["stop"] = kind, state["model"], stop
    request["context"] = prompt_tokens(state)
    request["cached"] = state["prefix"] + state["history"]
    request["end"], request["positions"] = state["end"], state["positions"]
    request["thinking_sent"] = state["thinking"]
    request["prefix_lifetime"] = state["prefix_lifetime"]
    request["history_lifetime"] = state["history_lifetime"]
    request["wanted"], request["max_tokens"] = wanted, max_tokens
    request["thinking"] = request["long_written"] = request["instruction"] = request["unlogged"] = 0
    request["remaining"], request["fee_usd"] = codes.NONE, 0.0
    request["estimated"] = request["wraps_up"] = request["bypasses_cache"] = False


@helper
def draft_ping(state: Record) -> None:
    """Draft a keep-alive ping: the cached part of the last request again, with no output."""
    request = state["pending"]
    request["kind"], request["stop"] = codes.PING, codes.MAX_TOKENS
    request["context"] = request["cached"]
    request["wanted"] = request["output"] = request["unlogged"] = 0
    request["thinking"] = request["long_written"] = 0
    request["remaining"], request["fee_usd"] = codes.NONE, 0.0


@helper
def draft_side_call(state: Record, setup: Record, logged: Record) -> None:
    """Draft a logged request from outside the conversation. It is billed as it was logged."""
    request = state["pending"]
    draft(state, codes.SIDE, logged["output"], logged["output"], codes.END_TURN)
    request["model"], request["output"] = setup["model"] + logged["model"], logged["output"]
    request["read"], request["miss"], request["thinking_sent"] = logged["cache_read"], codes.NONE, 0
    request["write_5m"], request["write_1h"] = logged["cache_write_5m"], logged["cache_write_1h"]
    request["context"] = (
        logged["input"] + request["read"] + request["write_5m"] + request["write_1h"]
    )
    request["fee_usd"], request["asked_s"] = logged["fee_usd"], state["clock_s"]


@helper
def draft_summary(state: Record) -> None:
    order, request = state["order"], state["pending"]
    draft(state, codes.COMPACTION, order["output"], order["output"], codes.SUMMARISED)
    request["estimated"] = order["estimated"]
    if order["unsent_positions"] > 0:
        request["context"] = request["cached"] = request["context"] - order["unsent_tokens"]
        request["end"] = order["tail"]
        request["positions"] -= order["unsent_positions"]
        request["thinking_sent"] -= order["unsent_thinking"]
    if order["prompt"] > 0:
        request["context"], request["thinking_sent"] = order["prompt"], 0
    if order["model"] != codes.NONE:
        request["model"] = order["model"]
        request["context"] = int(request["context"] * order["model_scale"] + 0.5)
    if not order["reads_cache"]:
        request["prefix_lifetime"] = request["history_lifetime"] = codes.OFF
        request["bypasses_cache"] = True
    if order["writes_cache"]:
        request["history_lifetime"] = state["history_lifetime"]
        request["cached"] = request["context"]
    if order["prompt"] == 0:
        request["instruction"] = codes.SUMMARY_INSTRUCTION_TOKENS
        request["context"] += codes.SUMMARY_INSTRUCTION_TOKENS


@helper
def draft_search(state: Record, setup: Record, tools: int) -> None:
    draft(state, codes.SEARCH, tools * setup["search_query"], setup["max_tokens"], codes.TOOL_USE)


@helper
def remaining_tokens(state: Record, setup: Record, model: Record) -> int:
    """Return the tokens that the model is told it has left, or NONE if it is not told."""
    if setup["task_budget"] > 0:
        return max(setup["task_budget"] - state["spent"], 0)
    return max(model["window"] - prompt_tokens(state), 0) if model["context_aware"] else codes.NONE


@helper
def draft_extra_step(state: Record, setup: Record, model: Record) -> None:
    output = extra_step_output(state)
    # A log does not say what `max_tokens` was.
    max_tokens = output if setup["logged"] else setup["max_tokens"]
    draft(state, codes.REWORK, output, max_tokens, codes.TOOL_USE)
    state["pending"]["remaining"] = remaining_tokens(state, setup, model)


@helper
def answer_tokens(inputs: Inputs, state: Record) -> int:
    """Return the size of the answer that the current turn would have ended with."""
    for position in range(state["step"], state["end_step"]):
        step = inputs.steps[position]
        if step["first_call"] == step["end_call"]:
            return step["text"]
    return max(inputs.steps[state["step"]]["text"], 1)


@helper
def draft_message(inputs: Inputs, state: Record, setup: Record, step: Record) -> None:
    thinks = setup["thinks"] and (setup["interleaves"] or step["starts_turn"])
    thinking, text, call_tokens = step["thinking"] if thinks else 0, step["text"], 0
    has_calls = step["end_call"] > step["first_call"]
    remaining = remaining_tokens(state, setup, inputs.models[state["model"]])
    wraps_up = 0 <= remaining < setup["wrap_up_below"] and (
        has_calls or state["step"] < state["end_step"] - 1
    )
    if wraps_up:
        text, has_calls = answer_tokens(inputs, state), False
    else:
        for position in range(step["first_call"], step["end_call"]):
            call_tokens += inputs.calls[position]["input"]

    wanted = thinking + text + call_tokens
    stop = codes.TOOL_USE if has_calls else codes.END_TURN
    draft(state, codes.MESSAGE, wanted, setup["max_tokens"], stop)
    request = state["pending"]
    request["thinking"], request["text"], request["inputs"] = thinking, text, call_tokens
    request["remaining"], request["wraps_up"] = remaining, wraps_up
    if setup["logged"]:
        logged = inputs.logged[state["step"]]
        room = inputs.models[state["model"]]["window"] - request["context"] - logged["output"]
        request["unlogged"] = max(min(logged["unlogged_output"], room), 0)
        request["wanted"] = request["max_tokens"] = logged["output"] + request["unlogged"]
        request["cached"] = max(request["context"] - logged["plain"], logged["cached_floor"])
        request["fee_usd"] = logged["fee_usd"]
        if logged["summarising"]:
            request["stop"] = codes.SUMMARISED
        if setup["history_lifetime"] == codes.AS_LOGGED:
            request["long_written"] = logged["long_written"]


@helper
def refusal(state: Record, setup: Record, model: Record) -> int:
    request = state["pending"]
    if state["images"] > 0:
        if state["images"] > model["max_images"]:
            return codes.TOO_MANY_IMAGES
        text_bytes = (request["context"] - state["image"]) * codes.TEXT_BYTES_PER_TOKEN
        if state["images"] * setup["image_bytes"] + text_bytes > model["max_bytes"]:
            return codes.REQUEST_TOO_LARGE
    if request["context"] > model["max_input"]:
        return codes.PROMPT_TOO_LONG
    if not model["soft_overflow"] and request["context"] + request["max_tokens"] > model["window"]:
        return codes.MAX_TOKENS_REJECTED
    return codes.NONE


@helper
def submit(state: Record, setup: Record, model: Record) -> None:
    """End the session if the API would refuse the draft. Otherwise cut its output to what fits."""
    request = state["pending"]
    refused = codes.NONE if request["estimated"] else refusal(state, setup, model)
    if refused != codes.NONE:
        finish(state, refused)
        return
    state["has_request"], request["asked_s"] = True, state["clock_s"]
    room = model["window"] - request["context"]
    output = min(request["wanted"], request["max_tokens"])
    if output < request["wanted"]:
        request["stop"] = codes.MAX_TOKENS
    if room < output and not request["estimated"]:
        output, request["stop"] = room, codes.WINDOW_FULL
    request["output"] = output
    if setup["unlogged_share"] > 0 and request["kind"] == codes.MESSAGE:
        request["unlogged"] = int(output * setup["unlogged_share"])
    request["unlogged"] = min(request["unlogged"], output)

    cut = request["wanted"] - output
    if cut > 0 and request["kind"] == codes.MESSAGE:
        from_thinking = min(cut, request["thinking"])
        from_text = min(cut - from_thinking, request["text"])
        request["thinking"] -= from_thinking
        request["text"] -= from_text
        request["inputs"] -= cut - from_thinking - from_text
