"""Logged sessions as a population that the engine can run under other strategies and models."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.errors import InputError, KeyPath, Problem, suggestion
from sim.engine.columns import named
from sim.engine.config import SessionConfig
from sim.engine.population import Configured, Population
from sim.logs.billing.logs import Logs
from sim.logs.billing.pricing import Tariff
from sim.logs.clients import OTHER
from sim.logs.reconstruct import compactions
from sim.logs.reconstruct.by_client import by_client
from sim.logs.reconstruct.growth import Requests, before, tool_names
from sim.logs.reconstruct.scripts import ScriptBuilder
from sim.models.profile import TOKEN_KINDS, Profile
from sim.scenario import compatibility
from sim.scenario.in_client import in_client
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Script, Shape

_LARGE_WINDOW = 1_000_000


def why_no_what_ifs(logs: Logs, keep_unpriced: bool) -> str:
    """Say why these logs cannot be simulated, or return "" if they can."""
    is_step = logs.table["kind"] == ""
    if not is_step.any():
        return "these logs hold only totals, and a what-if needs the size and time of each request."
    if keep_unpriced or (logs.table["tariff"][is_step] >= 0).any():
        return ""
    return "we have no price for the models in these logs. Give a profile with --prices FILE."


def _in_sessions_with(table: pd.DataFrame, rows: pd.Series) -> pd.Series:
    return rows.groupby(table["session"].cat.codes).transform("any")


class LoggedSessions(Population):
    """Logged sessions. Requests with no price are left out, unless another model will run them.

    `billed` has every request, and `requests` those of the conversations: all but the side calls.
    Each client has two setups: one for its main agents, and then one for its sub-agents.
    """

    name_for_models = "the logged models"
    size: int

    def __init__(self, logs: Logs, keep_unpriced: bool = False) -> None:
        table, self.logs, self.tariffs = logs.table, logs, logs.tariffs
        if reason := why_no_what_ifs(logs, keep_unpriced):
            raise InputError(logs.problems[0] if logs.counts["unpriced"] else reason)
        self.is_priced = not why_no_what_ifs(logs, keep_unpriced=False)
        if not self.is_priced:  # the cache rules still need a model to be measured against
            free = {"name": "unpriced", "window": 1, "price": dict.fromkeys(TOKEN_KINDS, 0)}
            self.tariffs, table = [Tariff(Profile.model_validate(free), ())], table.assign(tariff=0)
        is_priced = table["tariff"] >= 0
        usable = is_priced & _in_sessions_with(table, is_priced & (table["kind"] == ""))
        if not usable.all():
            table = table[usable].reset_index(drop=True)
        # If a filter leaves a session only what seemed side calls, they are its conversation.
        is_left_alone = ~_in_sessions_with(table, ~table["side_call"]) & (table["kind"] == "")
        self.in_conversation = (~table["side_call"] | is_left_alone).to_numpy()
        self.billed = Requests(table)
        self.requests = requests = self.billed.selected(self.in_conversation)
        self.size, self.tools = len(requests.firsts), tool_names(table)
        self.mean_steps = len(requests.table) / self.size
        self.knows_thinking = bool(table["thinking_tokens"].any())
        self.has_baseline, self.problems = self.is_priced, logs.problems
        self.has_subagent_sessions = bool(table["subagent"].any())
        self.prefix_changes = bool((table["prefix_change"] != "").any())
        self.least_prefix = int(requests.prefixes.min())
        self.names = table["session"].iloc[self.billed.firsts].astype(str).to_numpy()
        self.models = [self._as_seen(index, tariff) for index, tariff in enumerate(self.tariffs)]
        self.clients = by_client(requests, self.models)
        facts = self.clients[0].facts
        self.least_trigger = facts.get("least_window", 0) - facts.get("reserve", 0)
        self._setups = requests["subagent"][requests.firsts].astype(np.int64)
        for number, client in enumerate(self.clients):
            self._setups[client.sessions] += 2 * number
        self._prompt_tokens = np.bincount(requests["tariff"], requests.prompt)  # by tariff
        self._substitutes: Mapping[str, Profile] = {}
        self._scripts: dict[Shape, Script] = {}

    @cached_property
    def builder(self) -> ScriptBuilder:
        models = self.billed_models()
        return ScriptBuilder(self.billed, self.in_conversation, models, self.tools, self._setups)

    @cached_property
    def _tariffs_by_setup(self) -> list[Array]:
        setups = self._setups[self.requests.session]
        return [
            np.unique(self.requests["tariff"][setups == n]) for n in range(2 * len(self.clients))
        ]

    def _as_seen(self, index: int, tariff: Tariff) -> Profile:
        """Return the model's profile, corrected wherever the logs contradict it."""
        requests, model = self.requests, tariff.model
        mine = requests["tariff"] == index
        if not mine.any():
            return model
        needed = int((requests.prompt + requests["output_tokens"])[mine].max())
        cached = requests.cached[mine]
        rules = model.cache_rules
        if cached.any():
            written = bool((cached > requests["cache_read_tokens"][mine]).any())
            # Reads that grow with no write in between come from a log that omits writes.
            read_grew = requests["cache_read_tokens"] > before(requests.cached)
            omits_writes = read_grew[mine & ~requests.is_first].any()
            charges = written or (rules.charges_writes and not omits_writes)
            rules = rules.model_copy(update={"charges_writes": charges})
        fits = requests.prompt[mine].max() <= model.largest_prompt
        return model.model_copy(
            update={
                "window": model.window if needed <= model.window else max(needed, _LARGE_WINDOW),
                "max_input": model.max_input if fits else None,
                "min_cacheable": int(cached[cached > 0].min(initial=model.min_cacheable)),
                "cache_rules": rules,
            }
        )

    def billed_models(self) -> list[Profile]:
        """Each tariff's model, paid for as it was logged."""
        pairs = zip(self.models, self.tariffs, strict=True)
        return [model.billed(tariff.options) for model, tariff in pairs]

    def with_models(self, substitutes: Mapping[str, Profile]) -> Self:
        """Return the same sessions, with other models in place of those that are named."""
        changed = copy(self)
        changed._substitutes = substitutes
        return changed

    @cached_property
    def summary_sizes(self) -> tuple[int, int] | None:
        """The `summary` and `reattach` of an average logged compaction."""
        requests = self.requests
        if not requests.compacted.any():
            return None
        history = round((requests.prompt - requests.prefix)[requests.compacted].mean())
        summary = max(min(history, compactions.SUMMARY_TOKENS), 1)
        return summary, max(history - summary, 0)

    def script(self, shape: Shape) -> Script:
        if shape not in self._scripts:
            self._scripts[shape] = self.builder.calibrated(shape)
        return self._scripts[shape]

    def script_on(self, model: Profile) -> Script:
        """Return the script with every size counted as `model` would count it."""
        ratios = [compatibility.size_ratio(own, model) for own in self.models]
        return self.script(Shape(_unless_all_one(ratios * 2 * len(self.clients))))

    def _index_of(self, ids: Array) -> Array:
        """Map ids to logged sessions. Higher ids, which a fleet needs, pick one at random."""
        scattered = pd.util.hash_array(ids) % np.uint64(self.size)
        return np.where(ids < self.size, ids, scattered.astype(np.int64))

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        chosen = {}
        for shape in shapes:
            spans = self.script(shape).spans[self._index_of(ids)]
            spans["id"] = ids
            chosen[shape] = replace(self.script(shape), spans=spans)
        return chosen

    def labels(self, ids: Array) -> Any:
        return named(self._index_of(ids), list(self.names))

    def compaction_settings(self) -> dict[str, Any]:
        sizes = dict(zip(("summary", "reattach"), self.summary_sizes or (), strict=False))
        return self.clients[0].compaction_facts(has_sizes=bool(sizes)) | sizes

    def offers(self, lever: str) -> bool:
        return all(each.client == OTHER or each.offers(lever) for each in self.clients)

    def advice(self, strategy: Strategy) -> list[str]:
        return [text for client in self.clients for text in client.advice(strategy)]

    def _with_logged_sizes(self, strategy: Strategy) -> Strategy:
        if not (sizes := self.summary_sizes):
            return strategy
        return strategy.with_compaction_defaults(summary=sizes[0], reattach=sizes[1])

    def _runs_on(self, model: Profile | None) -> list[Profile]:
        """For each tariff, the model that its requests are sent to."""
        return [model or self._substitutes.get(own.name, own) for own in self.models]

    def _config(
        self,
        workload: Workload,
        model: Profile | None,
        strategy: Strategy,
        tariffs: Array,
        path: KeyPath,
    ) -> SessionConfig:
        """Build and check the settings of sessions whose conversations use these `tariffs`."""
        if strategy.clear_thinking and not self.knows_thinking:
            message = "these logs do not count thinking apart, so it cannot be cleared."
            raise Problem(message, *path, "clear_thinking")
        strategy, models = self._with_logged_sizes(strategy), []
        for runs_on, (_, logged) in zip(self._runs_on(model), self.tariffs, strict=True):
            options = set(strategy.billing_options(logged))
            if "regional" in logged:  # no strategy changes the endpoint
                options.add("regional")
            models.append(runs_on.billed(sorted(filter(runs_on.offers, options))))
        compatibility.check_tools(strategy, self.tools, path)
        for tariff in tariffs:
            compatibility.check_billing(
                strategy.billing_options(), models[tariff], (*path, "billing")
            )
            compatibility.check_strategy(strategy, workload, models[tariff], 0, path)
        main = int(max(tariffs, key=self._prompt_tokens.__getitem__, default=0))
        return SessionConfig(
            workload, strategy, models, self.tools, self.models, end_is_unknown=True, main=main
        )

    def _check_clients(self, strategy: Strategy, path: KeyPath) -> None:
        known = [name for c in self.clients for name in (c.client, f"{c.client}/{c.vendor}")]
        for name in strategy.by_client:
            if name not in known:
                message = f"these logs hold no session of that client. {suggestion(name, known)}"
                raise Problem(message, *path, "by_client", name)

    def configure(
        self, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
    ) -> Configured:
        self._check_clients(strategy, path)
        usual_model = model or self.clients[0].models[0]
        strategy = in_client(strategy, workload, usual_model, self.tools, path)
        kinds: list[tuple[Strategy, Profile | None]] = []
        for client in self.clients:
            main = client.own_part(strategy)
            agents = main.agents if client.has_agents else None
            kinds += [(main, model), (main.changed_by(agents), (agents and agents.model) or model)]
        made: dict[int, SessionConfig] = {}  # setups that are alike share one, which is quicker
        for number, (own, runs_on) in enumerate(kinds):
            if number not in made:
                alike = [n for n, kind in enumerate(kinds) if kind[0] is own and kind[1] is runs_on]
                tariffs = np.unique(np.concatenate([self._tariffs_by_setup[n] for n in alike]))
                made |= dict.fromkeys(alike, self._config(workload, runs_on, own, tariffs, path))
        ratios = [
            compatibility.size_ratio(own, other)
            for _, runs_on in kinds
            for own, other in zip(self.models, self._runs_on(runs_on), strict=True)
        ]
        shape = Shape(_unless_all_one(ratios), False, workload.rework, workload.rework_factor)
        self.script(shape)  # built now, so that threads need not race to build it
        configs = [made[number] for number in range(len(kinds))]
        in_use = [configs[0].models[n] for n in np.unique(np.concatenate(self._tariffs_by_setup))]
        return Configured(configs, shape, self._with_logged_sizes(strategy), in_use)


def _unless_all_one(ratios: list[float]) -> tuple[float, ...]:
    return tuple(ratios) if any(ratio != 1 for ratio in ratios) else ()
