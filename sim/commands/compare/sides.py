"""Reading each side of a change: a scenario, or the scenario inside a result."""

from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from sim.base.documents import Origin
from sim.base.errors import InputError
from sim.results.loading import load_inputs
from sim.results.result import Result
from sim.scenario.loading import Draft, ScenarioLike, draft_of

# The answers of the other commands are about more than their scenario.
_OF_ONE_SCENARIO = ("run", "plan")


class Side(NamedTuple):
    draft: Draft
    saved_models: list[dict[str, Any]] | None = None  # of a result: its profiles, as they were


def read_side(source: ScenarioLike | Result, word: str) -> Side:
    """`word` names the side in messages, if it has no path."""
    if isinstance(source, Result):
        name, inputs = word, (source.command, source.scenario, source.facts["models"])
    elif isinstance(source, str | PathLike) and Path(source).expanduser().is_dir():
        name, inputs = str(source), load_inputs(Path(source))
    else:
        return Side(draft_of(source))
    command, scenario, models = inputs
    if command not in _OF_ONE_SCENARIO:
        raise InputError(
            f"{name}: this is a result of `{command}`, and only those of `run` and `plan` can be "
            "compared. To compare the scenario that it started from, give its scenario.yaml."
        )
    return Side(Draft(scenario, Origin(name), Path()), models)
