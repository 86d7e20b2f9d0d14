"""ctxsim: simulate how an LLM agent's context grows, and what each way of managing it costs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sim.base.version import VERSION

__version__ = VERSION

if TYPE_CHECKING:
    from sim.api import fit, load, optimize, plan, read_logs, replay, run, sweep, validate
    from sim.base.errors import InputError
    from sim.engine.custom import Block, Drop, History, Shrink, Summarise
    from sim.results.result import Result
    from sim.scenario.loading import load_scenario
    from sim.scenario.schema import Scenario

__all__ = [
    "Block",
    "Drop",
    "History",
    "InputError",
    "Result",
    "Scenario",
    "Shrink",
    "Summarise",
    "fit",
    "load",
    "load_scenario",
    "optimize",
    "plan",
    "read_logs",
    "replay",
    "run",
    "sweep",
    "validate",
]

_HOMES = {
    "InputError": "base.errors",
    "Result": "results.result",
    "Scenario": "scenario.schema",
    "load_scenario": "scenario.loading",
    **dict.fromkeys(("Block", "Drop", "History", "Shrink", "Summarise"), "engine.custom"),
}


def __getattr__(name: str) -> Any:
    # Imported at first use, so that `--help` and log-reading workers start quickly.
    if name not in __all__:
        raise AttributeError(f"module 'sim' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"sim.{_HOMES.get(name, 'api')}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
