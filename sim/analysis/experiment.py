"""A scenario made ready to run: its sessions, and each model and strategy as rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.analysis.casting import Cast, described_cast, filled, logged_cast, mixed_cast
from sim.base.errors import InputError, Problem
from sim.base.workers import Workers
from sim.engine.rules import Role, Rules
from sim.models.profile import Profile
from sim.models.tiers import Limits
from sim.scenario.fleet import Fleet
from sim.scenario.loading import load_scenario
from sim.scenario.schema import DEFAULT_SESSIONS, Scenario
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload
from sim.workload.described import Described
from sim.workload.mixed import Mixed
from sim.workload.script import Population, Shape

if TYPE_CHECKING:
    from sim.logs.reading import Logs
    from sim.logs.sessions import LoggedSessions

AS_LOGGED = "as_logged"
LOGGED_MODELS, MIXED_MODELS = "the logged models", "the mix of models"
NO_EDITS = Strategy.model_construct()

LogReader = Callable[[Scenario], "LoggedSessions"]


def log_reader(workers: Workers) -> LogReader:
    """Reads a scenario's logs with these workers, and the same logs only once."""
    held: dict[tuple[object, ...], LoggedSessions] = {}

    def read_logs(scenario: Scenario) -> "LoggedSessions":
        from sim.logs.reading import Reading, read
        from sim.logs.sessions import LoggedSessions

        paths, keep_unpriced = scenario.workload.logs, bool(scenario.model)
        if (key := (*paths, keep_unpriced)) not in held:
            try:
                held[key] = LoggedSessions(read(paths, Reading(), workers), keep_unpriced)
            except InputError as error:
                raise Problem(str(error), "workload", "logs") from None
        return held[key]

    return read_logs


@dataclass(frozen=True)
class Variant:
    """A strategy on a model. In a mixed fleet it has roles and a shape for each scenario."""

    model: str
    name: str
    profile: Profile | None  # None runs each logged session on its own model
    strategy: Strategy
    roles: Sequence[Role]
    rules: Rules
    shapes: Sequence[Shape]
    first_setups: Sequence[int]
    own_role_count: int
    limits: Sequence[Limits] = field(default=())  # for each pool, in a fleet

    @property
    def own_roles(self) -> Sequence[Role]:
        """The roles of the scenario's own sessions: no sub-agent's, and no other scenario's."""
        return self.roles[: self.own_role_count]


class Experiment:
    def __init__(self, scenario: Scenario, read_logs: LogReader, alone: bool = False) -> None:
        """`alone` leaves out the scenario's fleet."""
        self.scenario, self.workload = scenario, scenario.workload
        self.fleet = None if alone else scenario.fleet
        self.logged: LoggedSessions | None = None
        with scenario.origin.located():
            if self.workload.logs:
                self.logged = read_logs(scenario)
            self.population: Population = self.logged or (
                Mixed(self.workload.groups(), scenario.seed)
                if self.workload.mix
                else Described(self.workload, scenario.seed)
            )
            self.others = list(self._mixed_in(read_logs))

    def _mixed_in(self, read_logs: LogReader) -> Iterator["Experiment"]:
        for position, mixed in enumerate(self.fleet.mix if self.fleet else ()):
            try:
                other = Experiment(load_scenario(mixed.scenario), read_logs, alone=True)
                if mixed.strategy and mixed.strategy not in other.strategies:
                    raise InputError(f"it has no strategy {mixed.strategy!r}.")
            except InputError as error:
                raise Problem(str(error), "fleet", "mix", position, "scenario") from None
            yield other

    @property
    def sessions(self) -> int:
        if self.logged:
            return min(self.scenario.sessions or self.logged.size, self.logged.size)
        return self.scenario.sessions or (1 if self.workload.script else DEFAULT_SESSIONS)

    @property
    def is_exact(self) -> bool:
        """Every session is the same, so there is no sampling error."""
        return (
            isinstance(self.population, Described) and self.population.is_fixed and not self.fleet
        )

    @property
    def traffic(self) -> Fleet:
        """The fleet, for code that runs only where there is one."""
        assert self.fleet
        return self.fleet

    @property
    def logs_read(self) -> dict[tuple[str, ...], "Logs"]:
        """By their full paths, the logs of this scenario and of those mixed in."""
        members = (self, *self.others)
        return {each.log_paths: each.logged.logs for each in members if each.logged}

    @property
    def log_paths(self) -> tuple[str, ...]:
        return tuple(str(Path(path).absolute()) for path in self.workload.logs)

    @property
    def has_agents(self) -> bool:
        return any(member.workload.agents for member in (self, *self.others))

    @property
    def shares(self) -> list[float]:
        """Of the arrivals, for this scenario and each one mixed in."""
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
        given = self.scenario.strategies
        changes_all = (
            self.scenario.model or self.scenario.cache or self.scenario.billing is not None
        )
        return given or ({} if self.logged and not changes_all else {"none": NO_EDITS})

    @cached_property
    def variants(self) -> list[Variant]:
        """With logs, the first is `as_logged`, the baseline for every model."""
        first = []
        if self.logged and self.logged.is_priced:
            first = [self._variant(None, AS_LOGGED, NO_EDITS, self.workload)]
            if self.strategies.get(AS_LOGGED, NO_EDITS).model_fields_set:
                message = "this name is for the logs as they are; use another."
                raise self.scenario.origin.describe([(("strategies", AS_LOGGED), message)])
        taken = [(variant.model, variant.name) for variant in first]
        rest = [
            self.variant(m, name, each)
            for m in self.models
            for name, each in self.strategies.items()
        ]
        return first + [variant for variant in rest if (variant.model, variant.name) not in taken]

    def variant(self, model: Profile | None, name: str, strategy: Strategy) -> Variant:
        strategy = filled(strategy, cache=self.scenario.cache, billing=self.scenario.billing)
        return self._variant(model, name, strategy, self.workload)

    def changed(self, variant: Variant, strategy: Strategy | None = None, **keys: Any) -> Variant:
        """With another strategy, or workload keys that no script depends on."""
        workload = self.workload.model_copy(update=keys)
        return self._variant(variant.profile, variant.name, strategy or variant.strategy, workload)

    def with_rework(self, variant: Variant, flat: float | None = None, times: float = 1) -> Variant:
        """With a `flat` share, or `times` the rework, in every kind of session that it runs."""
        roles = []
        for role in variant.roles:
            scaled = {"rework_factor": role.workload.rework_factor * times}
            keys = scaled if flat is None else {"rework": flat, "rework_factor": times}
            roles.append(replace(role, workload=role.workload.model_copy(update=keys)))
        return replace(variant, roles=roles, rules=Rules(roles, self.scenario.exposure))

    def _cast(
        self, model: Profile | None, name: str, strategy: Strategy, workload: Workload
    ) -> Cast:
        path = ("strategies", name)
        with self.scenario.origin.located():
            if self.logged:
                return logged_cast(self.logged, workload, model, strategy, path)
            if workload.mix:
                return mixed_cast(self.scenario, workload, model, strategy, path)
            assert model
            return described_cast(
                self.scenario, workload, self.population.tools, model, strategy, path
            )

    def _mixed_variant(self, wanted: str) -> Variant:
        """This scenario's part in another's fleet."""
        name = wanted if wanted in self.strategies else next(iter(self.strategies), AS_LOGGED)
        return self.variant(self.models[0], name, self.strategies.get(name, NO_EDITS))

    def _variant(
        self, model: Profile | None, name: str, strategy: Strategy, workload: Workload
    ) -> Variant:
        roles, shape = self._cast(model, name, strategy, workload)
        shapes, first_setups = [shape], [0]
        for other, mixed in zip(self.others, self.fleet.mix if self.fleet else (), strict=True):
            theirs = other._mixed_variant(mixed.strategy or name)
            shapes.append(theirs.shapes[0])
            first_setups.append(len(roles))
            roles += theirs.roles
        own_count = len(workload.mix) or 1
        names = {each.name for role in roles[:own_count] for each in role.models}
        if self.logged and not model:
            names = {each.name for each in self.logged.conversation_models}
        label = names.pop() if len(names) == 1 else LOGGED_MODELS if self.logged else MIXED_MODELS
        rules = Rules(roles, self.scenario.exposure)
        # A mix keeps its strategy as given, since each group fills in what that leaves out.
        whole = strategy if workload.mix else roles[0].strategy
        return Variant(label, name, model, whole, roles, rules, shapes, first_setups, own_count)
