"""The cost of forgetting: an agent takes extra steps to fetch again the results that it lost.

A *redo* is the number of times that a lost result is fetched again, on average. Redos and the steps
owed are counted in millionths, so that all of the arithmetic is in whole numbers.
"""

from sim.kernel.codes import NONE, constant
from sim.kernel.jit import helper
from sim.kernel.records import Record

ONE = 1_000_000
BY_AGE = NONE  # in place of a flat redo
# The redo of a result that no request has sent yet. docs/validation.md has the evidence.
WITHOUT_TRACE = constant(1_400_000)  # the agent no longer knows that it had the result
WITH_TRACE = constant(400_000)  # a placeholder, a cut or a summary stands for it
LEAST_THRASHING_CALLS = 20


@helper
def owe(state: Record, setup: Record, weight: int, age: int, lost: int, pieces: int) -> None:
    """Record the loss of `lost` tokens of a result that `age` requests have sent.

    `pieces` is the number of steps that it would take to fetch all of them again.
    """
    if lost > 0:
        redo = setup["flat_redo"]
        if redo == BY_AGE:
            redo = weight * (120 + age) // (120 + 20 * age)
        if setup["rework_factor"] != ONE:
            redo = redo * setup["rework_factor"] // ONE
        state["owed_tokens"] += redo * lost // ONE
        state["owed_steps"] += redo * pieces
        state["total"]["lost_results"] += 1


@helper
def owes_a_step(state: Record) -> bool:
    return state["owed_steps"] >= ONE


@helper
def is_thrashing(state: Record) -> bool:
    """Say whether extra steps and compactions have become as many as the scripted steps."""
    calls = state["total"]["extra_steps"] + state["total"]["compactions"]
    return calls >= max(state["end_step"] - state["first_step"], LEAST_THRASHING_CALLS)


@helper
def extra_step_output(state: Record) -> int:
    """An extra step writes one tool call, as long as the mean scripted response so far."""
    return max(state["scripted_output"] // max(int(state["total"]["steps"]), 1), 1)


@helper
def repay_step(state: Record) -> int:
    """Take one step off what is owed, and return the size of the result that it fetches."""
    fetched = state["owed_tokens"] * ONE // state["owed_steps"]
    state["owed_tokens"] -= fetched
    state["owed_steps"] -= ONE
    state["total"]["extra_steps"] += 1
    return max(fetched, 1)
