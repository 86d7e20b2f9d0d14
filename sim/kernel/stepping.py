"""The entries through which Python runs a session one request at a time.

Each takes the inputs, the memory, the states, and the slot of one session among those states.
"""

from sim.kernel.codes import WAITING
from sim.kernel.custom import apply_actions
from sim.kernel.jit import entry
from sim.kernel.records import Array, Inputs, Memory, Rows
from sim.kernel.requests.cache import quote
from sim.kernel.session import commit, prepare, release, start


@entry
def begin_session(
    inputs: Inputs,
    memory: Memory,
    states: Array,
    slot: int,
    spans: Array,
    places: Array,
    now: float,
) -> None:
    start(inputs, memory, states[slot], spans[slot], places[slot], now)


@entry
def next_request(inputs: Inputs, memory: Memory, states: Array, slot: int) -> bool:
    return prepare(inputs, memory, states[slot], inputs.setups[states[slot]["setup"]])


@entry
def edit_history(inputs: Inputs, memory: Memory, states: Array, slot: int, actions: Array) -> None:
    apply_actions(inputs, memory, states[slot], actions)


@entry
def quote_request(inputs: Inputs, memory: Memory, states: Array, slot: int, now: float) -> int:
    """Return the tokens that the pending request would read from the cache."""
    quote(inputs, memory, states[slot], inputs.setups[states[slot]["setup"]], now)
    return states[slot]["pending"]["read"]


@entry
def send_request(
    inputs: Inputs, memory: Memory, states: Array, slot: int, rows: Rows, now: float
) -> None:
    state, setup = states[slot], inputs.setups[states[slot]["setup"]]
    quote(inputs, memory, state, setup, now)
    commit(inputs, memory, rows, state, setup, now)


@entry
def hold(inputs: Inputs, memory: Memory, states: Array, slot: int) -> None:
    """Make the session wait for its tools. Until it resumes, it can only send pings."""
    state = states[slot]
    state["held"] = True
    state["ping_until_s"] = state["ended_s"] + inputs.setups[state["setup"]]["ping_limit_s"]


@entry
def resume(
    inputs: Inputs, memory: Memory, states: Array, slot: int, delay_s: float, now: float
) -> None:
    """The tools took `delay_s` longer than the script says, and the last of them ended `now`."""
    state = states[slot]
    if state["phase"] == WAITING:
        state["due_s"] += delay_s
    else:  # after an extra step, the step that it interrupted goes on at once
        state["clock_s"] = max(now, state["last_start_s"])
    release(state, now)
