"""What a step adds to the history: a user message, loaded tools, a response and results."""

from sim.kernel.codes import DEFINITIONS, NONE, RESPONSE, USER, ZERO
from sim.kernel.edits import offer_for_clearing
from sim.kernel.history import count_unit, count_use, reset_unit
from sim.kernel.jit import helper
from sim.kernel.records import Inputs, Memory, Record
from sim.kernel.rework import WITH_TRACE, owe


@helper
def media_tokens(setup: Record, holder: Record) -> int:
    return holder["images"] * setup["image_tokens"] + holder["pages"] * setup["page_tokens"]


@helper
def append_user(m: Memory, s: Record, setup: Record, step: Record) -> None:
    unit = m.units[s["end"]]
    reset_unit(unit, s, USER)
    unit["first_message"] = s["step"] == s["first_step"]
    unit["text"] = step["user"]
    unit["media"] = media_tokens(setup, step)
    unit["images"] = step["images"] + step["pages"]
    if setup["keeps_retrieved"]:
        unit["extra"] = step["retrieved"]
    else:
        s["passages"] = step["retrieved"]
    unit["verbatim"] = unit["text"] + unit["extra"] + unit["media"]
    unit["positions"] = 1
    count_unit(s, unit, 1)
    s["unedited"] += unit["verbatim"]
    s["end"] += 1


@helper
def is_loaded(m: Memory, s: Record, tool: int) -> bool:
    index = m.loaded[s["first_loaded"] + tool]
    if index == s["end"]:  # the search now being made loads it
        return True
    return index >= s["first"] and m.units[index]["kind"] == DEFINITIONS


@helper
def claim_missing_tools(w: Inputs, m: Memory, s: Record, setup: Record, step: Record) -> int:
    """Count the deferred tools that the step needs; the next unit will define them."""
    missing = 0
    if s["definitions"] < setup["deferred_tokens"]:
        for position in range(step["first_call"], step["end_call"]):
            tool = w.calls[position]["tool"]
            if w.tools[setup["first_tool"] + tool]["deferred"] and not is_loaded(m, s, tool):
                m.loaded[s["first_loaded"] + tool] = s["end"]
                missing += 1
    return missing


@helper
def append_definitions(m: Memory, s: Record, setup: Record) -> None:
    unit = m.units[s["end"]]
    reset_unit(unit, s, DEFINITIONS)
    found = s["pending"]["wanted"] // setup["search_query"] * setup["search_result"]
    unit["text"] = min(found, setup["deferred_tokens"] - s["definitions"])
    unit["extra"] = s["pending"]["output"]
    unit["positions"] = 2
    count_unit(s, unit, 1)
    s["spent"] += unit["text"] + unit["extra"]
    s["end"] += 1


@helper
def hold_use(w: Inputs, m: Memory, s: Record, setup: Record, use: Record) -> None:
    """Add the next tool use, whose tool and sizes are filled in, to the newest unit."""
    use["unit"], use["hidden"], use["cleared"] = s["end"], 0, False
    count_use(s, use, 1)
    s["spent"] += use["result"] + use["media"]
    if setup["clears"]:
        offer_for_clearing(m, s, w.tools[setup["first_tool"] + use["tool"]], s["uses_end"])
    s["uses_end"] += 1


@helper
def append_uses(w: Inputs, m: Memory, s: Record, setup: Record, step: Record, room: int) -> None:
    """Append the calls that fit in `room` tokens of output, with their results."""
    for position in range(step["first_call"], step["end_call"]):
        call = w.calls[position]
        use = m.uses[s["uses_end"]]
        use["tool"] = call["tool"]
        use["call"] = use["verbatim_call"] = min(call["input"], room)
        text, media = min(call["result"], setup["result_cap"]), media_tokens(setup, call)
        if text < call["result"]:
            lost = call["result"] - text
            owe(s, setup, WITH_TRACE, ZERO, lost, (lost + text - 1) // text)
        use["result"], use["media"], use["verbatim_result"] = text, media, text + media
        use["images"] = call["images"] + call["pages"]
        hold_use(w, m, s, setup, use)
        s["unedited"] += use["call"] + call["result"] + media
        s["pending"]["fee_usd"] += call["fee_usd"]
        s["held"] |= call["child"] != NONE
        room -= use["call"]
        if room == 0 and not setup["logged"]:
            break


@helper
def append_unnamed_use(
    w: Inputs, m: Memory, s: Record, setup: Record, call: int, result: int, is_new: bool
) -> None:
    """Append a response that is not in the script: one call, of no tool that has a name.

    What is fetched again is not new, and so does not count as history retained.
    """
    unit = m.units[s["end"]]
    reset_unit(unit, s, RESPONSE)
    unit["positions"] = 2
    count_unit(s, unit, 1)
    use = m.uses[s["uses_end"]]
    use["tool"], use["call"], use["result"] = setup["tool_count"], call, result
    use["media"] = use["images"] = 0
    use["verbatim_call"], use["verbatim_result"] = call * is_new, result * is_new
    s["unedited"] += (call + result) * is_new
    hold_use(w, m, s, setup, use)
    s["spent"] += call
    unit["end_use"] = s["uses_end"]
    s["end"] += 1


@helper
def append_response(w: Inputs, m: Memory, s: Record, setup: Record, step: Record) -> None:
    pending = s["pending"]
    unit = m.units[s["end"]]
    reset_unit(unit, s, RESPONSE)
    thinking, text = pending["thinking"], pending["text"]
    has_calls = step["end_call"] > step["first_call"]
    unit["thinking"] = thinking
    unit["text"] = unit["verbatim"] = text
    unit["positions"] = int(thinking > 0) + int(text > 0) + 2 * int(has_calls)
    count_unit(s, unit, 1)
    if thinking > 0:
        unit["previous_thought"] = s["last_thought"]
        s["last_thought"] = s["end"]
    s["unedited"] += thinking + text
    s["spent"] += pending["output"]
    s["scripted_output"] += pending["output"]
    if has_calls:
        append_uses(w, m, s, setup, step, pending["inputs"])
        unit["end_use"] = s["uses_end"]
    s["end"] += 1
