"""A scenario made ready to run: its sessions, and a *variant* for each model and strategy."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from sim.base.errors import InputError, Problem
from sim.engine.config import SessionConfig, filled
from sim.engine.drivers.rules import Rules
from sim.engine.population import Population
from sim.models.profile import Profile
from sim.models.tiers import Limits
from sim.scenario.fleet import FOLDER_KEY, Fleet, Mixed
from sim.scenario.loading import draft_of, load_scenario
from sim.scenario.schema import AS_LOGGED, DEFAULT_SESSIONS, Scenario, baseline_name
from sim.scenario.strategy import NO_EDITS, Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Shape


@dataclass(frozen=True)
class Variant:
    """One strategy on one model: a row of the summary."""

    model: str  # as the tables name it
    name: str
    profile: Profile | None  # None runs each session on its own model
    models: Sequence[Profile]  # the models that its conversations run on
    strategy: Strategy
    configs: Sequence[SessionConfig]
    rules: Rules
    # For this scenario, and then for each that its fleet mixes in:
    shapes: Sequence[Shape]
    first_setups: Sequence[int]  # the place in `configs` of its first config
    limits: Sequence[Limits] = ()  # in a fleet, for each pool of models

    @property
    def platform(self) -> str:
        """Whose quota rules its models follow. Several are joined with `+`."""
        return "+".join(dict.fromkeys(quota.platform for quota in self.rules.quotas))

    @property
    def behaviour(self) -> Hashable:
        """Equal for variants that simulate alike, whatever their names."""
        rules = self.rules
        arrays = (rules.setups, rules.models, rules.edits, rules.tools)
        own = (*map(id, rules.functions), *self.shapes, repr(rules.quotas), repr(self.limits))
        return (*(array.tobytes() for array in arrays), *own)

    @property
    def labels(self) -> dict[str, Any]:
        """The columns that identify it in a table."""
        return {"model": self.model, "strategy": self.name}


def _scenario_of(mixed: Mixed) -> Scenario:
    if isinstance(mixed.scenario, str):
        return load_scenario(mixed.scenario)
    keys = dict(mixed.scenario)
    folder = Path(str(keys.pop(FOLDER_KEY, ".")))
    return replace(draft_of(keys), folder=folder).checked()


def _without_mix(scenario: Scenario) -> Scenario:
    """Drop a mix that will not be run, so that its paths cannot reach a saved result."""
    if not (scenario.fleet and scenario.fleet.mix):
        return scenario
    return scenario.model_copy(update={"fleet": scenario.fleet.model_copy(update={"mix": []})})


class Experiment:
    """A scenario's sessions and variants. `others` are the scenarios that its fleet mixes in."""

    def __init__(
        self,
        scenario: Scenario,
        find_population: Callable[[Scenario], Population],
        with_fleet: bool = True,
    ) -> None:
        if not with_fleet:
            scenario = _without_mix(scenario)
        self.scenario, self.workload = scenario, scenario.workload
        self.fleet = scenario.fleet if with_fleet else None
        with scenario.origin.located():
            self.population = find_population(scenario)
            self.others = list(self._mixed_in(find_population))

    def _mixed_in(self, find: Callable[[Scenario], Population]) -> Iterator["Experiment"]:
        for position, mixed in enumerate(self.fleet.mix if self.fleet else ()):
            try:
                other = Experiment(_scenario_of(mixed), find, with_fleet=False)
                if mixed.strategy and mixed.strategy not in other.strategies:
                    raise InputError(f"it has no strategy {mixed.strategy!r}.")
            except InputError as error:
                raise Problem(str(error), "fleet", "mix", position, "scenario") from None
            yield other

    @property
    def sessions(self) -> int:
        wanted, size = self.scenario.sessions, self.population.size
        if size:
            return min(wanted or size, size)
        return wanted or (1 if self.workload.script else DEFAULT_SESSIONS)

    @property
    def is_exact(self) -> bool:
        """Every session is the same, so there is no sampling error."""
        loses_cache = any(c.strategy.cache_loss for each in self.variants for c in each.configs)
        return self.population.is_fixed and not (self.fleet or loses_cache)

    @property
    def traffic(self) -> Fleet:
        """The fleet, for code that runs only where there is one."""
        assert self.fleet
        return self.fleet

    @property
    def has_agents(self) -> bool:
        return any(member.workload.agents for member in (self, *self.others))

    @property
    def shares(self) -> list[float]:
        """The share of the arrivals for this scenario, and then for each one in `fleet.mix`."""
        others = [mixed.share for mixed in self.fleet.mix] if self.fleet else []
        return [1 - sum(others), *others]

    @property
    def mean_steps(self) -> float:
        members = zip(self.shares, (self, *self.others), strict=True)
        return sum(share * member.population.mean_steps for share, member in members)

    @property
    def models(self) -> list[Profile | None]:
        return [*self.scenario.model] or [None]

    @property
    def strategies(self) -> dict[str, Strategy]:
        scenario = self.scenario
        changes_all = scenario.model or scenario.cache or scenario.billing is not None
        name = baseline_name(scenario.client)
        needs_none = changes_all or not self.population.has_baseline
        return scenario.strategies or ({name: NO_EDITS} if needs_none else {})

    @cached_property
    def variants(self) -> list[Variant]:
        """With logs, the first is `as_logged`, which is the baseline for every model."""
        first = []
        if self.population.has_baseline:
            first = [self._variant(None, AS_LOGGED, NO_EDITS, self.workload)]
            if self.strategies.get(AS_LOGGED, NO_EDITS).model_fields_set:
                message = "this name is for the logs as they are; use another."
                raise self.scenario.origin.describe([(("strategies", AS_LOGGED), message)])
        taken = [(variant.model, variant.name) for variant in first]
        rest = [self.variant(m, *named) for m in self.models for named in self.strategies.items()]
        return first + [variant for variant in rest if (variant.model, variant.name) not in taken]

    def variant(self, model: Profile | None, name: str, strategy: Strategy) -> Variant:
        scenario = self.scenario
        strategy = filled(
            strategy, cache=scenario.cache, billing=scenario.billing, client=scenario.client
        )
        return self._variant(model, name, strategy, self.workload)

    def changed(self, variant: Variant, strategy: Strategy | None = None, **keys: Any) -> Variant:
        """Copy a variant with another strategy, or with workload keys that change no script."""
        workload = self.workload.model_copy(update=keys)
        return self._variant(variant.profile, variant.name, strategy or variant.strategy, workload)

    def with_rework(self, variant: Variant, flat: float | None = None, times: float = 1) -> Variant:
        """Copy a variant with a `flat` share of rework, or `times` as much, sub-agents included."""
        configs = []
        for config in variant.configs:
            scaled = {"rework_factor": config.workload.rework_factor * times}
            keys = scaled if flat is None else {"rework": flat, "rework_factor": times}
            configs.append(replace(config, workload=config.workload.model_copy(update=keys)))
        return replace(variant, configs=configs, rules=variant.rules.with_rework_of(configs))

    def _variant_when_mixed_in(self, wanted: str) -> Variant:
        name = wanted if wanted in self.strategies else next(iter(self.strategies), AS_LOGGED)
        return self.variant(self.models[0], name, self.strategies.get(name, NO_EDITS))

    def _variant(
        self, model: Profile | None, name: str, strategy: Strategy, workload: Workload
    ) -> Variant:
        with self.scenario.origin.located():
            own = self.population.configure(workload, model, strategy, ("strategies", name))
        configs, shapes, firsts = list(own.configs), [own.shape], [0]
        for other, mixed in zip(self.others, self.fleet.mix if self.fleet else (), strict=True):
            theirs = other._variant_when_mixed_in(mixed.strategy or name)
            shapes.append(theirs.shapes[0])
            firsts.append(len(configs))
            configs += theirs.configs
        names = {each.name for each in own.models}
        label = names.pop() if len(names) == 1 else self.population.name_for_models
        rules = Rules(configs, self.scenario.exposure, self.fleet.platform if self.fleet else None)
        return Variant(label, name, model, own.models, own.strategy, configs, rules, shapes, firsts)
