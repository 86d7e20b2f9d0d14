"""Populations: where sessions come from. The rest of the engine treats every source alike."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sim.base.arrays import Array
from sim.base.errors import KeyPath
from sim.engine.config import SessionConfig, filled, session_config
from sim.kernel.records import copied
from sim.models.profile import Profile
from sim.scenario.compatibility import check_tools
from sim.scenario.in_client import in_client
from sim.scenario.schema import Scenario
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Script, Shape, drawn_among, joined
from sim.workload.synthetic import SyntheticSessions

_OWN_STREAM = 1 << 62  # so that `workload.mix` and `fleet.mix` draw independently


class Configured(NamedTuple):
    """A strategy on a model, applied to one population."""

    configs: list[SessionConfig]  # one for each kind of session, sub-agents included
    shape: Shape
    strategy: Strategy  # with what it leaves out filled in, as far as all sessions agree
    models: Sequence[Profile]  # those that the conversations run on


class Population(ABC):
    """The sessions of a workload. A session's script depends on its number alone."""

    mean_steps: float
    size: int | None = None  # None where any number of sessions can be drawn
    is_fixed = False  # every session is the same
    has_baseline = False  # its sessions already ran under a strategy, which is the baseline
    name_for_models = "the mix of models"  # where its sessions are on several
    problems: Sequence[str] = ()  # warnings about the source
    has_subagent_sessions = False  # some of its sessions are the sub-agents of others
    prefix_changes = False  # in some of its sessions
    least_trigger = 0  # the lowest at which the program that runs them can compact
    least_prefix = 0  # tokens of prefix that every session has beyond its config's

    @abstractmethod
    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        """Return the script of these sessions, once for each shape."""

    @abstractmethod
    def configure(
        self, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
    ) -> Configured:
        """Check and apply the strategy at `path`. With no `model`, each session keeps its own."""

    def labels(self, ids: Array) -> Any:
        """The names that the source gives these sessions, or None."""
        return None

    def compaction_settings(self) -> dict[str, Any]:
        """What the source shows about its own compactions, as settings of `compact`."""
        return {}

    def offers(self, lever: str) -> bool:
        """Say whether the program that runs these sessions has a setting for a lever."""
        return True

    def advice(self, strategy: Strategy) -> list[str]:
        """Say how to adopt a strategy in that program, where the source names it."""
        return []


class Synthetic(Population):
    """Sessions that a scenario describes, by distributions or step by step."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario = scenario
        self._sessions = sessions = SyntheticSessions(scenario.workload, scenario.seed)
        self.mean_steps, self.is_fixed = sessions.mean_steps, sessions.is_fixed
        workloads = [
            scenario.workload,
            *(each.workload for each in scenario.workload.agents.values()),
        ]
        self.prefix_changes = any(each.prefix_changes != "never" for each in workloads)

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        return self._sessions.scripts(ids, shapes)

    def configure(
        self, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
    ) -> Configured:
        assert model
        scenario, tools = self._scenario, self._sessions.tools
        strategy = in_client(strategy, workload, model, tools, path)
        kinds = [(workload, model, strategy, ("workload",), path)]
        for tool, agent in workload.agents.items() if strategy.delegate else ():
            place, keys = ("workload", "tools", tool, "agent"), strategy.agents
            runs_on = (keys and keys.model) or agent.model or model
            billing = list(filter(runs_on.offers, strategy.billing_options()))
            own = filled(agent.strategy.changed_by(keys), cache=scenario.cache, billing=billing)
            at_strategy = (*path, "agents") if keys else (*place, "strategy")
            own = in_client(own, agent.workload, runs_on, tools, at_strategy, parent=strategy)
            if strategy.steady_prefix and not own.was_set("steady_prefix"):
                own = own.model_copy(update={"steady_prefix": True})
            work = agent.workload.with_rework_of(workload)
            kinds.append((work, runs_on, own, (*place, "workload"), at_strategy))  # type: ignore[arg-type]
        for work, _, each, _, key_path in kinds:
            check_tools(each, [*tools, *work.defined_tools], key_path)
        configs = [session_config(scenario, tools, *kind) for kind in kinds]
        shape = Shape(tuple(each.ratio for each in configs), inline=not strategy.delegate)
        return Configured(configs, shape, configs[0].strategy, configs[0].models)


class Mix(Population):
    """Several kinds of session. The sessions of the nth group use the nth config."""

    def __init__(self, scenario: Scenario) -> None:
        self._scenario, groups = scenario, scenario.workload.groups()
        self._members = [SyntheticSessions(group.workload, scenario.seed) for group in groups]
        self._shares = [group.share for group in groups]
        self.prefix_changes = any(group.workload.prefix_changes != "never" for group in groups)
        lengths = [each.mean_steps for each in self._members]
        self.mean_steps = float(np.average(lengths, weights=self._shares))

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        kinds = drawn_among(ids, self._shares, self._scenario.seed ^ _OWN_STREAM)
        place_of_id = np.argsort(np.argsort(kinds, kind="stable"))
        found = {}
        for shape in shapes:
            parts = []
            for setup, (member, ratio) in enumerate(zip(self._members, shape.ratios, strict=True)):
                own = Shape((ratio,))
                parts.append(member.scripts(ids[kinds == setup], {own})[own])
                parts[-1].spans["setup"] = setup
            whole = joined(parts)
            found[shape] = replace(whole, spans=copied(whole.spans[place_of_id]))
        return found

    def configure(
        self, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
    ) -> Configured:
        configs = []
        for position, group in enumerate(workload.groups()):
            own = filled(strategy, cache=group.cache, billing=group.billing)
            if group.compact_at and not own.client:
                own = own.with_compaction_defaults(trigger=group.compact_at)
            tokenizer = group.model or group.workload.tokenizer
            work = group.workload.model_copy(update={"tokenizer": tokenizer})
            runs_on, place = model or group.model, ("workload", "mix", position, "workload")
            assert runs_on
            own = in_client(own, work, runs_on, work.tool_names, path)
            config = session_config(
                self._scenario, work.tool_names, work, runs_on, own, place, path
            )
            configs.append(config)
        names = [name for each in configs for name in (*each.tools, *each.workload.defined_tools)]
        check_tools(strategy, names, path)
        shape = Shape(tuple(config.ratio for config in configs))
        strategy = configs[0].strategy if configs[0].strategy.in_client else strategy
        return Configured(configs, shape, strategy, [config.model for config in configs])
