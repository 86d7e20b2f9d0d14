"""Logged sessions as a population that the engine can run under other strategies and models."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.base.errors import InputError, KeyPath, Problem
from sim.engine.columns import Columns, named, play_requests
from sim.engine.config import SessionConfig
from sim.engine.population import Configured, Population
from sim.logs.billing.pricing import Tariff
from sim.logs.billing.reading import Logs
from sim.logs.reconstruct import cache_residuals, compactions
from sim.logs.reconstruct.clients import compaction_facts
from sim.logs.reconstruct.growth import (
    Requests,
    before,
    inherited_steps,
    output_kept,
    steps_and_calls,
    tool_names,
)
from sim.models import data
from sim.models.profile import TOKEN_KINDS, Profile
from sim.scenario import compatibility
from sim.scenario.strategy import NO_EDITS, Strategy
from sim.scenario.workload import Workload
from sim.workload.logged import LONG, OFF, SHORT, UNLIMITED, blank, copied
from sim.workload.script import Script, Shape

_LARGE_WINDOW = 1_000_000


class LoggedSessions(Population):
    """Logged sessions. Requests with no price are left out, unless another model will run them.

    `billed` has every request, and `requests` those of the conversations: all but the side calls.
    """

    name_for_models = "the logged models"
    size: int

    def __init__(self, logs: Logs, keep_unpriced: bool = False) -> None:
        table, self.logs, self.tariffs = logs.table, logs, logs.tariffs
        priced = (table["tariff"] >= 0).to_numpy()
        self.is_priced = bool(priced.any())
        if not self.is_priced and not keep_unpriced:
            raise InputError(logs.problems[0])
        if not self.is_priced:  # the cache rules still need a model to be measured against
            free = {"name": "unpriced", "window": 1, "price": dict.fromkeys(TOKEN_KINDS, 0)}
            self.tariffs, table = [Tariff(Profile.model_validate(free), ())], table.assign(tariff=0)
        elif not priced.all():
            table = table[priced].reset_index(drop=True)
        # If a filter leaves a session only its side calls, treat them as its conversation.
        only_side_calls = table["side_call"].groupby(table["session"].cat.codes).transform("all")
        self.in_conversation = (~table["side_call"] | only_side_calls).to_numpy()
        self.billed = Requests(table)
        self.requests = self.billed.selected(self.in_conversation)
        self.size = len(self.requests.firsts)
        self.tools = tool_names(table)
        self.mean_steps = len(self.requests.table) / self.size
        self.knows_thinking = bool(table["thinking_tokens"].any())
        self.has_baseline, self.problems = self.is_priced, logs.problems
        self.least_prefix = int(self.requests.prefixes.min())
        self.names = table["session"].iloc[self.billed.firsts].astype(str).to_numpy()
        self.models = [self._as_seen(index, tariff) for index, tariff in enumerate(self.tariffs)]
        self._scripts: dict[Shape, Script] = {}

    @property
    def conversation_models(self) -> list[Profile]:
        return [self.models[index] for index in np.unique(self.requests["tariff"])]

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
            plain_grows = (requests["cache_read_tokens"] > before(requests.cached))[
                mine & ~requests.is_first
            ].any()
            charges = written or (rules.charges_writes and not plain_grows)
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

    def billed_models(self, billing: Sequence[str] | None) -> list[Profile]:
        """Each tariff's model, paid for as logged or as `billing` says."""
        return [
            model.billed(options if billing is None else [*billing, *{"regional"} & set(options)])
            for model, (_, options) in zip(self.models, self.tariffs, strict=True)
        ]

    @cached_property
    def summary_sizes(self) -> tuple[int, int] | None:
        """The `summary` and `reattach` of an average logged compaction."""
        requests = self.requests
        if not requests.compacted.any():
            return None
        history = round((requests.prompt - requests.prefix)[requests.compacted].mean())
        summary = max(min(history, compactions.SUMMARY_TOKENS), 1)
        return summary, max(history - summary, 0)

    def _logged(self, requests: Requests) -> Array:
        tariff, prompt = requests["tariff"], requests.prompt
        reports_writes = np.array([model.cache_rules.charges_writes for model in self.models])[
            tariff
        ]
        short, long = requests["cache_write_5m_tokens"], requests["cache_write_1h_tokens"]
        written = pd.Series(np.select([short > 0, long > 0], [SHORT, LONG], np.nan))
        latest = written.groupby(requests.session).ffill()
        lifetime = latest.groupby(requests.session).bfill().fillna(SHORT)
        caches = reports_writes & (requests.cached > 0)
        clients = data.facts("clients", "sim.logs.reconstruct")
        misses = [name for name, client in clients.items() if not client.get("reads_cache", True)]

        logged = blank("logged", len(prompt))
        logged["model"], logged["output"] = tariff, requests["output_tokens"]
        logged["fee_usd"], logged["summarising"] = requests["fee_usd"], requests["summarising"]
        logged["lifetime"] = np.where(reports_writes & ~caches, OFF, lifetime)
        logged["long_written"] = long * (short > 0)
        logged["plain"] = (prompt - requests.cached) * caches
        logged["cached_floor"] = np.minimum(requests.prefix, prompt - logged["plain"])
        history = prompt - requests.prefix
        logged["kept_share"] = np.where(
            requests.change < 0, history / np.maximum(before(history), 1), 1
        )
        logged["read_ceiling"] = UNLIMITED
        logged["summary_reads_cache"] = ~requests.table["client"].isin(misses)
        compactions.describe(logged, requests)
        return logged

    def _side_calls(self, billed: Requests, spans: Array) -> Array:
        """List the side calls.

        Each is sent as it was logged, before the conversation's next step.
        """
        aside = ~self.in_conversation
        calls, session = blank("side_calls", aside.sum()), billed.session[aside]
        calls["before_step"] = np.cumsum(self.in_conversation)[aside] - spans["first_step"][session]
        calls["model"], calls["fee_usd"] = billed["tariff"][aside], billed["fee_usd"][aside]
        for kind in TOKEN_KINDS:
            calls[kind] = billed[f"{kind}_tokens"][aside]
        spans["first_side_call"] = np.searchsorted(session, np.arange(len(spans)))
        spans["end_side_call"] = np.searchsorted(session, np.arange(len(spans)), side="right")
        return calls

    def _script(self, billed: Requests, requests: Requests) -> Script:
        steps, calls = steps_and_calls(requests)
        spans = blank("spans", len(requests.firsts))
        spans["id"], spans["first_step"] = np.arange(len(spans)), requests.firsts
        spans["end_step"] = np.append(requests.firsts[1:], len(steps))
        spans["call_count"] = np.add.reduceat(requests["tool_calls"], requests.firsts)
        spans["prefix"] = requests.prefixes
        spans["static_prefix"] = cache_residuals.static_prefixes(requests)
        number, call, result = inherited_steps(requests, calls)
        spans["inherited_steps"] = number
        spans["inherited_call"], spans["inherited_result"] = call, result
        steps["user"][requests.firsts] -= number * (call + result)
        logged = self._logged(requests)
        logged["unlogged_output"] = np.maximum(output_kept(steps, calls) - logged["output"], 0)
        return Script(spans, steps, calls, logged, side_calls=self._side_calls(billed, spans))

    def played_as_logged(self, script: Script, room: int = 0, **rework: object) -> Columns:
        """Run a script with no strategy. `room` is for more requests than were billed."""
        workload = Workload.model_construct(logs=["logs"]).model_copy(update=rework)
        # Sizes that were scaled for another model may not fit this one.
        roomy = {"window": UNLIMITED, "max_input": None}
        models = [each.model_copy(update=roomy) for each in self.billed_models(None)]
        config = SessionConfig(workload, NO_EDITS, models, self.tools)
        return play_requests(config, script, len(self.billed.table) + room)

    def blind_script(self) -> Script:
        """A script that knows each session's first read, and no later one."""
        script = self._script(self.billed, self.requests)
        static = script.spans["static_prefix"]
        cache_residuals.foreseen(script.logged, self.requests, static, self.models)
        script.side_calls["cache_write_5m"] += script.side_calls["cache_read"]
        script.side_calls["cache_read"] = 0
        return script

    def _calibrated(self, billed: Requests, shape: Shape) -> Script:
        requests = billed.selected(self.in_conversation) if shape.ratios else self.requests
        script = self._script(billed, requests)
        rows = self.played_as_logged(script)
        predicted = rows["cache_read_tokens"][self.in_conversation]
        timed_out = (rows["cache_miss"] == "expired")[self.in_conversation]
        static = script.spans["static_prefix"]
        cache_residuals.measured(script.logged, requests, static, predicted, timed_out)
        if requests.compacted.any():
            owed = self._owed_for_compactions(script, shape)
            compactions.mark_refetching(script.logged, requests, *owed)
        return script

    def _owed_for_compactions(self, script: Script, shape: Shape) -> list[Array]:
        """For each request: the extra steps that the rework rule adds, and their tokens."""
        logged = copied(script.logged)
        logged["owes_rework"] = True
        logged["compact_at"][logged["compact_at"] > 0] = 0
        rework = {"rework": shape.rework, "rework_factor": shape.rework_factor}
        room = int(script.most_extra_steps.sum())
        rows = self.played_as_logged(replace(script, logged=logged), room, **rework)
        kind, context = rows["kind"], rows["context_tokens"]
        extra = np.flatnonzero(kind == "rework")
        step = script.spans["first_step"][rows["session"][extra]] + rows["step"][extra]
        added = np.roll(context * kind.isin(["message", "rework"]), -1)
        added = (added - context)[extra].clip(0)
        return [np.bincount(step, each, len(logged)) for each in (None, added)]

    def script(self, shape: Shape) -> Script:
        if shape not in self._scripts:
            self._scripts[shape] = self._shaped(shape)
        return self._scripts[shape]

    def _shaped(self, shape: Shape) -> Script:
        if shape.one_model:
            script = self.script(shape._replace(one_model=False))
            logged, side_calls = copied(script.logged), script.side_calls.copy()
            logged["model"] = side_calls["model"] = 0
            return replace(script, logged=logged, side_calls=side_calls)
        billed = self.billed
        if any(ratio != 1 for ratio in shape.ratios):
            billed = Requests(billed.table, np.take(shape.ratios, billed["tariff"]))
        return self._calibrated(billed, shape)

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
        return compaction_facts(self.requests, has_sizes=bool(sizes)) | sizes

    def configure(
        self, workload: Workload, model: Profile | None, strategy: Strategy, path: KeyPath
    ) -> Configured:
        if strategy.clear_thinking and not self.knows_thinking:
            message = "these logs do not count thinking apart, so it cannot be cleared."
            raise Problem(message, *path, "clear_thinking")
        if sizes := self.summary_sizes:
            strategy = strategy.with_compaction_defaults(summary=sizes[0], reattach=sizes[1])
        billing = strategy.billing or []
        models = [model.billed(billing)] if model else self.billed_models(strategy.billing)
        in_use = models if model else self.conversation_models
        compatibility.check_tools(strategy, self.tools, path)
        for each in in_use:
            compatibility.check_billing(billing, each, (*path, "billing"))
            compatibility.check_strategy(strategy, workload, each, 0, path)
        ratios = tuple(compatibility.size_ratio(own, model) for own in self.models) if model else ()
        shape = Shape(ratios, False, bool(model), workload.rework, workload.rework_factor)
        self.script(shape)  # built now, so that threads need not race to build it
        config = SessionConfig(
            workload, strategy, models, self.tools, self.models, end_is_unknown=True
        )
        return Configured([config], shape, strategy, in_use)
