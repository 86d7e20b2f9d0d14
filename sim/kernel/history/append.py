"""What a step adds to the history: a user message, loaded tools, a response and results."""

from sim.kernel.codes import DEFINITIONS, NONE, RESPONSE, USER, ZERO
from sim.kernel.history.edits import offer_for_clearing
from sim.kernel.history.rework import WITH_TRACE, owe
from sim.kernel.history.units import count_unit, count_use, reset_unit
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Memory, Record


@helper
def media_tokens(setup: Record, holder: Record) -> int:
    return holder["images"] * setup["image_tokens"] + holder["pages"] * setup["page_tokens"]


@helper
def append_user(memory: Memory, state: Record, setup: Record, step: Record) -> None:
    unit = memory.units[state["end"]]
    reset_unit(unit, state, USER)
    unit["first_message"] = state["step"] == state["first_step"]
    unit["text"] = step["user"]
    unit["media"] = media_tokens(setup, step)
    unit["images"] = step["images"] + step["pages"]
    if setup["keeps_retrieved"]:
        unit["extra"] = step["retrieved"]
    else:
        state["passages"] = step["retrieved"]
    unit["verbatim"] = unit["text"] + unit["extra"] + unit["media"]
    unit["positions"] = 1
    count_unit(state, unit, 1)
    state["unedited"] += unit["verbatim"]
    state["end"] += 1


@helper
def is_loaded(memory: Memory, state: Record, tool: int) -> bool:
    index = memory.loaded[state["first_loaded"] + tool]
    if index == state["end"]:  # the search now being made loads it
        return True
    return index >= state["first"] and memory.units[index]["kind"] == DEFINITIONS


@helper
def claim_missing_tools(
    inputs: Inputs, memory: Memory, state: Record, setup: Record, step: Record
) -> int:
    """Count the tools that this step calls but has not loaded, and mark them as being loaded."""
    missing = 0
    if state["definitions"] < setup["deferred_tokens"]:
        for position in range(step["first_call"], step["end_call"]):
            tool = inputs.calls[position]["tool"]
            if inputs.tools[setup["first_tool"] + tool]["deferred"] and not is_loaded(
                memory, state, tool
            ):
                memory.loaded[state["first_loaded"] + tool] = state["end"]
                missing += 1
    return missing


@helper
def append_definitions(memory: Memory, state: Record, setup: Record) -> None:
    unit = memory.units[state["end"]]
    reset_unit(unit, state, DEFINITIONS)
    found = state["pending"]["wanted"] // setup["search_query"] * setup["search_result"]
    unit["text"] = min(found, setup["deferred_tokens"] - state["definitions"])
    unit["extra"] = state["pending"]["output"]
    unit["positions"] = 2
    count_unit(state, unit, 1)
    state["spent"] += unit["text"] + unit["extra"]
    state["end"] += 1


@helper
def hold_use(inputs: Inputs, memory: Memory, state: Record, setup: Record, use: Record) -> None:
    """Add a tool use to the newest unit. The caller has filled in its tool and sizes."""
    use["unit"], use["hidden"], use["hidden_call"], use["cleared"] = state["end"], 0, 0, False
    count_use(state, use, 1)
    state["spent"] += use["result"] + use["media"]
    if setup["clears"]:
        offer_for_clearing(
            memory, state, setup, inputs.tools[setup["first_tool"] + use["tool"]], state["uses_end"]
        )
    state["uses_end"] += 1


@helper
def capped(state: Record, setup: Record, tool: Record, result: int) -> int:
    """Return what is left of a result under its tool's cap, and owe rework for the rest."""
    cap = tool["result_cap"]
    if result <= cap:
        return result
    left = min(cap, setup["preview"])
    owe(state, setup, WITH_TRACE, ZERO, result - left, (result - left + cap - 1) // cap)
    return left


@helper
def count_messages(state: Record, setup: Record, unit: Record) -> None:
    """Count a response that calls tools, and its results, as the client does."""
    if setup["counts_messages"]:
        calls = unit["end_use"] - unit["first_use"]
        messages = setup["messages_for_calls"] + setup["messages_per_call"] * calls
        messages += setup["messages_for_text"] * (unit["text"] > 0)
        state["messages"] += messages - unit["messages"]
        unit["messages"] = messages


@helper
def append_uses(
    inputs: Inputs, memory: Memory, state: Record, setup: Record, step: Record, room: int
) -> None:
    """Append the calls that fit in `room` tokens of output, with their results."""
    for position in range(step["first_call"], step["end_call"]):
        call = inputs.calls[position]
        use = memory.uses[state["uses_end"]]
        use["tool"] = call["tool"]
        use["call"] = use["verbatim_call"] = min(call["input"], room)
        text, media = call["result"], media_tokens(setup, call)
        if text > setup["least_cap"]:
            text = capped(state, setup, inputs.tools[setup["first_tool"] + call["tool"]], text)
        use["result"], use["media"], use["verbatim_result"] = text, media, text + media
        use["images"] = call["images"] + call["pages"]
        hold_use(inputs, memory, state, setup, use)
        state["unedited"] += use["call"] + call["result"] + media
        state["pending"]["fee_usd"] += call["fee_usd"]
        state["held"] |= call["child"] != NONE
        room -= use["call"]
        if room == 0 and not setup["logged"]:
            break


@helper
def append_unnamed_use(
    inputs: Inputs,
    memory: Memory,
    state: Record,
    setup: Record,
    call: int,
    result: int,
    is_new: bool,
) -> None:
    """Append a response that is not in the script, with one call to an unnamed tool.

    `is_new` is false for a result that is fetched again, which does not count as history retained.
    """
    unit = memory.units[state["end"]]
    reset_unit(unit, state, RESPONSE)
    unit["positions"] = 2
    count_unit(state, unit, 1)
    use = memory.uses[state["uses_end"]]
    use["tool"], use["call"], use["result"] = setup["tool_count"], call, result
    use["media"] = use["images"] = 0
    use["verbatim_call"], use["verbatim_result"] = call * is_new, result * is_new
    state["unedited"] += (call + result) * is_new
    hold_use(inputs, memory, state, setup, use)
    state["spent"] += call
    unit["end_use"] = state["uses_end"]
    count_messages(state, setup, unit)
    state["end"] += 1


@helper
def append_response(
    inputs: Inputs, memory: Memory, state: Record, setup: Record, step: Record
) -> None:
    pending = state["pending"]
    unit = memory.units[state["end"]]
    reset_unit(unit, state, RESPONSE)
    thinking, text = pending["thinking"], pending["text"]
    has_calls = step["end_call"] > step["first_call"]
    unit["thinking"] = thinking
    unit["text"] = unit["verbatim"] = text
    unit["positions"] = int(thinking > 0) + int(text > 0) + 2 * int(has_calls)
    count_unit(state, unit, 1)
    if thinking > 0:
        unit["previous_thought"] = state["last_thought"]
        state["last_thought"] = state["end"]
    state["unedited"] += thinking + text
    state["spent"] += pending["output"]
    state["scripted_output"] += pending["output"]
    if has_calls:
        append_uses(inputs, memory, state, setup, step, pending["inputs"])
        unit["end_use"] = state["uses_end"]
        count_messages(state, setup, unit)
    state["end"] += 1
