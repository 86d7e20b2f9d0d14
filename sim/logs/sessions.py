"""Logged sessions as a population that the engine can run under other strategies and models."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.engine.alone import play
from sim.engine.memory import new_rows
from sim.engine.rules import Role, Rules
from sim.kernel.codes import LONG, MESSAGE, OFF, REWORK, SHORT, UNLIMITED
from sim.kernel.records import LOGGED, ROW_CODES, ROW_COUNTS, SIDE_CALL, SPAN, Array, Rows, stack
from sim.logs import compactions, departures
from sim.logs.growth import (
    Requests,
    before,
    inherited_steps,
    output_kept,
    steps_and_calls,
    tool_names,
)
from sim.logs.pricing import Tariff
from sim.logs.reading import Logs
from sim.models import data
from sim.models.profile import TOKEN_KINDS, Profile
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Script, Shape

_LARGE_WINDOW = 1_000_000


class LoggedSessions:
    """A `Population`. Requests with no price are left out, unless another model will run them.

    `billed` has every request, and `requests` those of the conversations: all but the side calls.
    """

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
        # A filter can leave a session nothing but its side calls, which then stand for it.
        only_side_calls = table["side_call"].groupby(table["session"].cat.codes).transform("all")
        self.in_conversation = (~table["side_call"] | only_side_calls).to_numpy()
        self.billed = Requests(table)
        self.requests = self.billed.selected(self.in_conversation)
        self.size = len(self.requests.firsts)
        self.tools = tool_names(table)
        self.mean_steps = len(self.requests.table) / self.size
        self.knows_thinking = bool(table["thinking_tokens"].any())
        self.labels = table["session"].iloc[self.billed.firsts].astype(str).to_numpy()
        self.models = [self._as_seen(index, tariff) for index, tariff in enumerate(self.tariffs)]
        self._scripts: dict[Shape, Script] = {}

    @property
    def conversation_models(self) -> list[Profile]:
        return [self.models[index] for index in np.unique(self.requests["tariff"])]

    def _as_seen(self, index: int, tariff: Tariff) -> Profile:
        """The profile, giving way wherever the logs show that the model did otherwise."""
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
        lifetime = (
            written.groupby(requests.session)
            .ffill()
            .groupby(requests.session)
            .bfill()
            .fillna(SHORT)
        )
        caches = reports_writes & (requests.cached > 0)
        clients = data.facts("clients", "sim.logs")
        misses = [name for name, client in clients.items() if not client.get("reads_cache", True)]

        logged = np.zeros(len(prompt), LOGGED)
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
        """Each is made, as it was logged, before the conversation's next step."""
        aside = ~self.in_conversation
        calls, session = np.zeros(aside.sum(), SIDE_CALL), billed.session[aside]
        calls["before_step"] = np.cumsum(self.in_conversation)[aside] - spans["first_step"][session]
        calls["model"], calls["fee_usd"] = billed["tariff"][aside], billed["fee_usd"][aside]
        for kind in TOKEN_KINDS:
            calls[kind] = billed[f"{kind}_tokens"][aside]
        spans["first_side_call"] = np.searchsorted(session, np.arange(len(spans)))
        spans["end_side_call"] = np.searchsorted(session, np.arange(len(spans)), side="right")
        return calls

    def _script(self, billed: Requests, requests: Requests) -> Script:
        steps, calls = steps_and_calls(requests)
        spans = np.zeros(len(requests.firsts), SPAN)
        spans["id"], spans["first_step"] = np.arange(len(spans)), requests.firsts
        spans["end_step"] = np.append(requests.firsts[1:], len(steps))
        spans["call_count"] = np.add.reduceat(requests["tool_calls"], requests.firsts)
        spans["prefix"] = requests.prefixes
        spans["static_prefix"] = departures.static_prefixes(requests)
        number, call, result = inherited_steps(requests, calls)
        spans["inherited_steps"] = number
        spans["inherited_call"], spans["inherited_result"] = call, result
        steps["user"][requests.firsts] -= number * (call + result)
        logged = self._logged(requests)
        logged["unlogged_output"] = np.maximum(output_kept(steps, calls) - logged["output"], 0)
        return Script(spans, steps, calls, logged, side_calls=self._side_calls(billed, spans))

    def played_as_logged(self, script: Script, room: int = 0, **rework: object) -> Rows:
        """A row for each billed request. `room` is for more rows than that."""
        workload = Workload.model_construct(logs=["logs"]).model_copy(update=rework)
        role = Role(workload, Strategy.model_construct(), self.billed_models(None), self.tools)
        rows = new_rows(len(self.billed.table) + room)
        rules = Rules([role])
        # Sizes that were scaled for another model may not fit this one.
        rules.models["window"] = rules.models["max_input"] = UNLIMITED
        play(rules, script, rows)
        return rows

    def blind_script(self) -> Script:
        """A script that knows each session's first read, and no later one."""
        script = self._script(self.billed, self.requests)
        static = script.spans["static_prefix"]
        departures.foreseen(script.logged, self.requests, static, self.models)
        script.side_calls["cache_write_5m"] += script.side_calls["cache_read"]
        script.side_calls["cache_read"] = 0
        return script

    def _calibrated(self, billed: Requests, shape: Shape) -> Script:
        requests = billed.selected(self.in_conversation) if shape.ratios else self.requests
        script = self._script(billed, requests)
        rows = self.played_as_logged(script)
        predicted = rows.counts[ROW_COUNTS.index("cache_read_tokens"), self.in_conversation]
        miss = rows.codes[ROW_CODES.index("cache_miss"), self.in_conversation]
        departures.measured(script.logged, requests, script.spans["static_prefix"], predicted, miss)
        if requests.compacted.any():
            owed = self._owed_for_compactions(script, shape)
            compactions.mark_refetching(script.logged, requests, *owed)
        return script

    def _owed_for_compactions(self, script: Script, shape: Shape) -> list[Array]:
        """For each request: the extra steps that the rework rule adds, and their tokens."""
        logged = stack(LOGGED, [script.logged])
        logged["owes_rework"] = True
        logged["compact_at"][logged["compact_at"] > 0] = 0
        rows = self.played_as_logged(
            replace(script, logged=logged),
            room=int(script.most_extra_steps.sum()),
            rework=shape.rework,
            rework_factor=shape.rework_factor,
        )
        kind, context = rows.codes[0], rows.counts[ROW_COUNTS.index("context_tokens")]
        extra = np.flatnonzero(kind == REWORK)
        step = script.spans["first_step"][rows.counts[0, extra]] + rows.small[0, extra]
        added = np.where(np.isin(np.roll(kind, -1), (MESSAGE, REWORK)), np.roll(context, -1), 0)
        added = (added - context)[extra].clip(0)
        return [np.bincount(step, each, len(logged)) for each in (None, added)]

    def script(self, shape: Shape) -> Script:
        if shape not in self._scripts:
            self._scripts[shape] = self._shaped(shape)
        return self._scripts[shape]

    def _shaped(self, shape: Shape) -> Script:
        if shape.one_model:
            script = self.script(shape._replace(one_model=False))
            logged, side_calls = stack(LOGGED, [script.logged]), script.side_calls.copy()
            logged["model"] = side_calls["model"] = 0
            return replace(script, logged=logged, side_calls=side_calls)
        billed = self.billed
        if any(ratio != 1 for ratio in shape.ratios):
            billed = Requests(billed.table, np.take(shape.ratios, billed["tariff"]))
        return self._calibrated(billed, shape)

    def index_of(self, ids: Array) -> Array:
        """Past the logged sessions, ids draw among them again, as a fleet needs."""
        scattered = pd.util.hash_array(ids) % np.uint64(self.size)
        return np.where(ids < self.size, ids, scattered.astype(np.int64))

    def scripts(self, ids: Array, shapes: set[Shape]) -> dict[Shape, Script]:
        chosen = {}
        for shape in shapes:
            spans = self.script(shape).spans[self.index_of(ids)]
            spans["id"] = ids
            chosen[shape] = replace(self.script(shape), spans=spans)
        return chosen
