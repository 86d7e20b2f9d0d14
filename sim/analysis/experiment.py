"""A scenario made ready to run: its sessions, and each model and strategy as rules."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from sim.base.errors import InputError, KeyPath, Problem
from sim.engine.rules import Role, Rules
from sim.models.profile import Profile
from sim.models.tiers import Limits
from sim.scenario import compatibility
from sim.scenario.edits import Compact
from sim.scenario.loading import load_scenario
from sim.scenario.schema import DEFAULT_SESSIONS, Scenario
from sim.scenario.strategy import Cache, Strategy
from sim.scenario.workload import Workload
from sim.workload.described import Described
from sim.workload.script import Population, Shape

if TYPE_CHECKING:
    from sim.logs.sessions import LoggedSessions

AS_LOGGED = "as_logged"
SEVERAL_MODELS = "the logged models"
NO_EDITS = Strategy.model_construct()

LogReader = Callable[[Scenario], "LoggedSessions"]


def read_scenario_logs(scenario: Scenario) -> "LoggedSessions":
    from sim.base.workers import Workers
    from sim.logs.reading import Reading, read
    from sim.logs.sessions import LoggedSessions

    try:
        with Workers() as workers:
            logs = read(scenario.workload.logs, Reading(), workers)
        return LoggedSessions(logs, keep_unpriced=bool(scenario.model))
    except InputError as error:
        raise Problem(str(error), "workload", "logs") from None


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
    limits: Sequence[Limits] = field(default=())  # for each pool, in a fleet


class Experiment:
    def __init__(
        self, scenario: Scenario, read_logs: LogReader = read_scenario_logs, alone: bool = False
    ) -> None:
        """`alone` leaves out the scenario's fleet."""
        self.scenario, self.workload = scenario, scenario.workload
        self.fleet = None if alone else scenario.fleet
        self.logged: LoggedSessions | None = None
        with scenario.origin.located():
            if self.workload.logs:
                self.logged = read_logs(scenario)
            self.population: Population = self.logged or Described(self.workload, scenario.seed)
            self.others = list(self._mixed_in())

    def _mixed_in(self) -> Iterator["Experiment"]:
        for position, mixed in enumerate(self.fleet.mix if self.fleet else ()):
            try:
                other = Experiment(load_scenario(mixed.scenario), alone=True)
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
            first = [self._variant(None, AS_LOGGED, NO_EDITS, {})]
            if self.strategies.get(AS_LOGGED, NO_EDITS).model_fields_set:
                problem = (
                    ("strategies", AS_LOGGED),
                    "this name is for the logs as they are; use another.",
                )
                raise self.scenario.origin.describe([problem])
        taken = [(variant.model, variant.name) for variant in first]
        rest = [
            self.variant(m, name, each)
            for m in self.models
            for name, each in self.strategies.items()
        ]
        return first + [variant for variant in rest if (variant.model, variant.name) not in taken]

    def variant(
        self, model: Profile | None, name: str, strategy: Strategy, **workload: Any
    ) -> Variant:
        """`workload` may change keys that the script does not depend on, such as `rework`."""
        defaults = {"cache": self.scenario.cache, "billing": self.scenario.billing}
        return self._variant(model, name, _filled(strategy, defaults), workload)

    def changed(
        self, variant: Variant, strategy: Strategy | None = None, **workload: Any
    ) -> Variant:
        return self._variant(variant.profile, variant.name, strategy or variant.strategy, workload)

    def _variant(
        self, model: Profile | None, name: str, strategy: Strategy, workload: dict[str, Any]
    ) -> Variant:
        with self.scenario.origin.located():
            cast = self._logged_cast if self.logged else self._described_cast
            roles, shape = cast(model, strategy, ("strategies", name), workload)
        shapes, first_setups = [shape], [0]
        for other, mixed in zip(self.others, self.fleet.mix if self.fleet else (), strict=True):
            chosen = mixed.strategy or (
                name if name in other.strategies else next(iter(other.strategies), AS_LOGGED)
            )
            theirs = other.variant(other.models[0], chosen, other.strategies.get(chosen, NO_EDITS))
            shapes.append(theirs.shapes[0])
            first_setups.append(len(roles))
            roles = [*roles, *theirs.roles]
        own_names = {each.name for each in roles[0].models}
        label = own_names.pop() if len(own_names) == 1 else SEVERAL_MODELS
        rules = Rules(roles, self.scenario.exposure)
        return Variant(label, name, model, roles[0].strategy, roles, rules, shapes, first_setups)

    def _described_role(
        self,
        given: Workload,
        model: Profile,
        strategy: Strategy,
        paths: tuple[KeyPath, KeyPath],
        changes: dict[str, Any],
    ) -> Role:
        is_parent = given is self.workload
        workload = given.model_copy(update=changes) if changes and is_parent else given
        strategy = _filled(strategy, {"cache": Cache.model_construct()})
        billing = strategy.billing or []
        inlined = [] if strategy.delegate else [agent.workload for agent in given.agents.values()]
        role = Role(
            workload,
            strategy,
            [model.billed(billing)],
            self.population.tools,
            compatibility.size_ratio(workload.tokenizer or self.scenario.tokenizer, model),
            has_media=any(each.has_media for each in (given, *inlined)),
            pings_after_end=is_parent and workload.pause is not None,
        )
        in_workload, in_strategy = paths
        compatibility.check_workload(workload, model, in_workload)
        billing_place = (
            ("billing",) if billing == self.scenario.billing else (*in_strategy, "billing")
        )
        compatibility.check_billing(billing, model, billing_place)
        compatibility.check_tools(strategy, self.population.tools, in_strategy)
        compatibility.check_strategy(strategy, workload, model, role.prefix, in_strategy)
        return role

    def _described_cast(
        self, model: Any, strategy: Strategy, path: KeyPath, changes: dict[str, Any]
    ) -> tuple[list[Role], Shape]:
        roles = [
            self._described_role(self.workload, model, strategy, (("workload",), path), changes)
        ]
        for tool, agent in self.workload.agents.items() if strategy.delegate else ():
            place, own_model = ("workload", "tools", tool, "agent"), agent.model or model
            billing = [o for o in strategy.billing or () if o != "fast" or own_model.fast_mode]
            own = _filled(agent.strategy, {"cache": self.scenario.cache, "billing": billing})
            paths = ((*place, "workload"), (*place, "strategy"))
            roles.append(self._described_role(agent.workload, own_model, own, paths, changes))
        return roles, Shape(tuple(role.ratio for role in roles), inline=not strategy.delegate)

    def _logged_cast(
        self, model: Profile | None, strategy: Strategy, path: KeyPath, changes: dict[str, Any]
    ) -> tuple[list[Role], Shape]:
        logged: Any = self.logged
        if strategy.clear_thinking and not logged.knows_thinking:
            raise Problem(
                "these logs do not count thinking apart, so it cannot be cleared.",
                *path,
                "clear_thinking",
            )
        if sizes := logged.summary_sizes:
            strategy = strategy.model_copy(
                update={"compact": [_sized(e, sizes, strategy) for e in strategy.compact]}
            )
        models = (
            [model.billed(strategy.billing or [])]
            if model
            else logged.billed_models(strategy.billing)
        )
        compatibility.check_tools(strategy, logged.tools, path)
        for each in models:
            compatibility.check_billing(strategy.billing or [], each, (*path, "billing"))
            compatibility.check_strategy(strategy, self.workload, each, 0, path)
        ratios = (
            tuple(compatibility.size_ratio(own, model) for own in logged.models) if model else ()
        )
        shape = Shape(ratios, one_model=bool(model), undo_compactions=strategy.bounds_history)
        logged.script(shape)  # built now, so that threads need not race to
        workload = self.workload.model_copy(update=changes) if changes else self.workload
        return [Role(workload, strategy, models, logged.tools, pings_after_end=True)], shape


def _filled(strategy: Strategy, defaults: dict[str, Any]) -> Strategy:
    missing = {k: v for k, v in defaults.items() if v is not None and getattr(strategy, k) is None}
    return strategy.model_copy(update=missing) if missing else strategy


def _sized(edit: Compact, sizes: tuple[int, int], strategy: Strategy) -> Compact:
    """A compaction that gives no sizes leaves as much behind as the logged ones did."""
    if edit.was_set("summary") or edit.was_set("reattach") or strategy.edits:
        return edit
    return edit.model_copy(update={"summary": sizes[0], "reattach": sizes[1]})
