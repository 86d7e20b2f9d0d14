"""`sim.Sessions`: a scenario's sessions as processes in the user's own SimPy model."""

import builtins
from collections.abc import Mapping
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import simpy

from sim.base.errors import InputError, suggestion, warn_of
from sim.base.workers import Workers
from sim.commands.common.sources import Sources
from sim.engine.batches import sort_by_session
from sim.engine.columns import requests_frame, written_columns
from sim.engine.drivers.clock import Process
from sim.engine.drivers.stepwise import RequestHook, Shared, Stepwise, ToolHook
from sim.engine.experiment import Experiment, Variant
from sim.engine.tables import repeated
from sim.scenario.loading import ScenarioLike, load_scenario
from sim.scenario.schema import MAX_SESSIONS


def _chosen(variants: list[Variant], strategy: str | None) -> Variant:
    names = [variant.name for variant in variants]
    chosen = [variant for variant in variants if strategy in (None, variant.name)]
    if not chosen:
        raise InputError(f"strategy: there is no {strategy!r}. {suggestion(str(strategy), names)}")
    if len({variant.name for variant in chosen}) > 1:
        raise InputError(f"strategy: name one of {', '.join(dict.fromkeys(names))}.")
    if len(chosen) > 1:
        raise InputError("the scenario has several models. Choose one with set={'model': name}.")
    return chosen[0]


class Sessions:
    """A scenario's sessions under one strategy, to run in your own `simpy.Environment`.

    Args:
        scenario: The path of a YAML file, a dict with the same keys, or a `Scenario`.
        strategy: The name of one of its strategies. You can leave it out if there is only one.
        set: Keys of the scenario to change, by path, as in `{"workload.requests": 200}`.
        share_prefix: Let the sessions read each other's cached prefix, as they do in a fleet.
            Default: each has a cache of its own, as in `run`.
    """

    def __init__(
        self,
        scenario: ScenarioLike,
        strategy: str | None = None,
        *,
        set: Mapping[str, Any] | None = None,
        share_prefix: bool = False,
    ) -> None:
        checked = load_scenario(scenario, set)
        self._experiment = Experiment(checked, Sources(Workers(1)), with_fleet=False)
        self._variant = _chosen(self._experiment.variants, strategy)
        if share_prefix and checked.workload.logs:
            raise InputError("share_prefix: logs do not say which sessions had the same prefix.")
        warn_of(self._experiment.population.problems)
        if checked.fleet:
            warn_of(["`fleet` is not used here: your own model decides arrivals and limits."])
        self._shared = Shared(self._variant.rules, share_prefix)
        self._started: builtins.set[int] = builtins.set()

    def __len__(self) -> int:
        """The number of sessions that `run` would simulate."""
        return self._experiment.sessions

    def process(
        self,
        env: simpy.Environment,
        session: int,
        *,
        before_request: RequestHook | None = None,
        use_tool: ToolHook | None = None,
    ) -> Process:
        """Return one session as a generator, for `env.process` or `yield from`.

        Its value is the session's outcome, such as `"completed"`. Sub-agents use the same hooks.

        Args:
            env: Your environment. Its clock must be in seconds.
            session: The session's number, from 0. It is the same session as that number in `run`.
            before_request: A generator function that takes a `Request`. The request is sent when
                the generator ends. Default: it is sent at once.
            use_tool: A generator function that takes a `ToolCall` and stands for the whole call,
                its duration included. The calls of one response run at the same time.
                Default: each takes its `duration_s`.
        """
        population, shape = self._experiment.population, self._variant.shapes[0]
        most = population.size or MAX_SESSIONS
        if not isinstance(session, Integral) or not 0 <= session < most:
            raise InputError(f"session: expected a number from 0 to {most - 1:,}, not {session!r}.")
        if session in self._started:
            raise InputError(f"session {session} has been run. Make a new `Sessions` to repeat it.")
        self._started.add(session)
        script = population.scripts(np.array([session], np.int64), {shape})[shape]
        return Stepwise(env, self._shared, script, before_request, use_tool).session()

    @property
    def requests(self) -> pd.DataFrame:
        """A row for each request sent so far, as in `run`. Its times are those of your clock."""
        rows, variant = self._shared.rows, self._variant
        rows = deepcopy(rows)
        sort_by_session(rows, 0)
        columns = {name: repeated([label], rows.cursor) for name, label in variant.labels.items()}
        own = written_columns(rows, variant.rules, self._experiment.has_agents)
        return requests_frame(columns | own)
