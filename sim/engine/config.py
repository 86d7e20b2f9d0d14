"""The settings of one kind of session: a workload, on a model, under a strategy."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sim.base.errors import KeyPath, Problem
from sim.kernel.history import rework
from sim.models.profile import Profile
from sim.scenario import compatibility
from sim.scenario.files.sizes import file_tokens, tool_tokens
from sim.scenario.schema import Scenario
from sim.scenario.strategy import Cache, Strategy
from sim.scenario.workload import Workload

PING_SHARE_OF_LIFETIME = 0.9
# The extra steps that losing a fresh result costs: with a trace of it left, and with none.
REWORK_WEIGHTS = rework.WITH_TRACE / rework.ONE, rework.WITHOUT_TRACE / rework.ONE


@dataclass(frozen=True)
class SessionConfig:
    """One kind of session: a workload on a model under a strategy."""

    workload: Workload
    strategy: Strategy  # its `cache` is None only where the logged lifetimes apply
    models: Sequence[Profile]  # with the prices that are billed; a logged session may use several
    tools: Sequence[str]
    counted_on: Sequence[Profile] = ()  # the models that its sizes were counted with
    ratio: float = 1.0  # converts those sizes to this model's tokens
    has_media: bool = False
    end_is_unknown: bool = False  # the client cannot tell a last answer from a pause
    main: int = 0  # the place in `models` of the one that its conversation mostly runs on

    def __post_init__(self) -> None:
        object.__setattr__(self, "strategy", self.strategy.sized_for(self.model))

    @property
    def model(self) -> Profile:
        return self.models[self.main]

    @property
    def max_tokens(self) -> int:
        return self.workload.max_tokens or self.model.max_output

    @property
    def pings_after_end(self) -> bool:
        chosen = self.strategy.keep_alive and self.strategy.keep_alive.after_last_turn
        return self.end_is_unknown if chosen is None else bool(chosen)

    def scaled(self, size: float) -> int:
        return int(size * self.ratio + 0.5)

    @property
    def system_tokens(self) -> int:
        """Files are counted for this model, so unlike other sizes they are not scaled."""
        given = self.workload.system_prompt
        if isinstance(given, int):
            return self.scaled(given)
        return sum(file_tokens(file, self.model) for file in given)

    @property
    def tool_sizes(self) -> dict[str, int]:
        """The tokens of each definition, where files give them."""
        return tool_tokens(self.workload.tool_files, self.model)

    @property
    def definition_tokens(self) -> int:
        """The tokens of all tool definitions, with the hidden prompt that they bring."""
        if sizes := self.tool_sizes:
            return sum(sizes.values()) + self.model.tool_prompt
        return self.scaled(self.workload.definitions[0])

    def mean_definitions(self, number: int) -> int:
        """The tokens of so many definitions of the mean size."""
        if sizes := self.tool_sizes:
            return round(number * sum(sizes.values()) / len(sizes))
        return self.scaled(number * self.workload.definitions[1])

    @property
    def deferred_tokens(self) -> int:
        search = self.strategy.tool_search
        if search is None:
            return 0
        if sizes := self.tool_sizes:
            return sum(size for name, size in sizes.items() if name not in search.always_loaded)
        kept = self.model.tool_prompt + self.mean_definitions(len(set(search.always_loaded)))
        return max(self.definition_tokens - kept, 0)

    @property
    def tenant_prefix(self) -> int:
        return self.scaled(self.workload.tenants.prefix) if self.workload.tenants else 0

    @property
    def prefix(self) -> int:
        whole = self.system_tokens + self.definition_tokens
        search = self.strategy.tool_search
        whole += self.tenant_prefix + self.strategy.adds_prefix
        return whole - self.deferred_tokens + (search.search_tool if search else 0)


def filled(strategy: Strategy, **defaults: Any) -> Strategy:
    """Return the strategy with these defaults filled in, where it has no value of its own."""
    missing = {k: v for k, v in defaults.items() if v is not None and getattr(strategy, k) is None}
    return strategy.model_copy(update=missing) if missing else strategy


def session_config(
    scenario: Scenario,
    tools: list[str],
    workload: Workload,
    model: Profile,
    strategy: Strategy,
    at_workload: KeyPath,
    at_strategy: KeyPath,
) -> SessionConfig:
    """Build the settings, and check that the API would accept them. `at_*` locate any error."""
    if strategy.by_client:
        raise Problem("only sessions from logs have a client.", *at_strategy, "by_client")
    strategy, billing = filled(strategy, cache=Cache.model_construct()), strategy.billing_options()
    if strategy.standard_speed:
        strategy = strategy.model_copy(update={"billing": billing})
    inlined = [] if strategy.delegate else [agent.workload for agent in workload.agents.values()]
    tokenizer = workload.tokenizer or scenario.tokenizer
    config = SessionConfig(
        workload,
        strategy,
        [model.billed(billing)],
        tools,
        counted_on=[tokenizer or model],
        ratio=compatibility.size_ratio(tokenizer, model),
        has_media=any(each.has_media for each in (workload, *inlined)),
        end_is_unknown=at_strategy[0] == "strategies" and workload.pause is not None,
    )
    at_billing = ("billing",) if billing == scenario.billing else (*at_strategy, "billing")
    compatibility.check_workload(workload, model, at_workload)
    compatibility.check_billing(billing, model, at_billing)
    compatibility.check_strategy(config.strategy, workload, model, config.prefix, at_strategy)
    return config
