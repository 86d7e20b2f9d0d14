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
from sim.kernel.codes import LONG, NONE, OFF, SHORT, UNLIMITED
from sim.kernel.records import LOGGED, ROW_CODES, ROW_COUNTS, SPAN, Array, Rows, stack
from sim.logs import departures
from sim.logs.growth import Requests, before, steps_and_calls, tool_names
from sim.logs.pricing import Tariff
from sim.logs.reading import Logs
from sim.models.profile import TOKEN_KINDS, Profile
from sim.scenario.strategy import Strategy
from sim.scenario.workload import Workload
from sim.workload.script import Script, Shape

SUMMARY_TOKENS = 4000  # of a real client's summary; the rest of what follows is re-attached
_LARGE_WINDOW = 1_000_000


class LoggedSessions:
    """A `Population`. Requests with no price are left out, unless another model will run them."""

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
        self.requests = Requests(table)
        self.size = len(self.requests.firsts)
        self.tools = tool_names(table)
        self.mean_steps = len(table) / self.size
        self.knows_thinking = bool(table["thinking_tokens"].any())
        self.labels = table["session"].iloc[self.requests.firsts].astype(str).to_numpy()
        self.models = [self._as_seen(index, tariff) for index, tariff in enumerate(self.tariffs)]
        self._scripts: dict[Shape, Script] = {}

    def _as_seen(self, index: int, tariff: Tariff) -> Profile:
        """The profile, giving way wherever the logs show that the model did otherwise."""
        requests, model = self.requests, tariff.model
        mine = requests["tariff"] == index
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
        return model.model_copy(
            update={
                "window": model.window if needed <= model.window else max(needed, _LARGE_WINDOW),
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
        """The `summary` and `reattach` of the median logged compaction."""
        requests = self.requests
        if not requests.compacted.any():
            return None
        history = int(np.median((requests.prompt - requests.prefix)[requests.compacted]))
        return max(min(history, SUMMARY_TOKENS), 1), max(history - SUMMARY_TOKENS, 0)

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
        logged["compacted_to"] = np.where(requests.compacted, history, NONE)
        omitted = requests.compacted & ~before(requests["summarising"])
        logged["estimated_summary"] = np.minimum(history, SUMMARY_TOKENS) * omitted
        logged["read_ceiling"] = UNLIMITED
        return logged

    def _script(self, requests: Requests, undo_compactions: bool = False) -> Script:
        steps, calls = steps_and_calls(requests, undo_compactions)
        spans = np.zeros(len(requests.firsts), SPAN)
        spans["id"], spans["first_step"] = np.arange(len(spans)), requests.firsts
        spans["end_step"] = np.append(requests.firsts[1:], len(steps))
        spans["call_count"] = np.add.reduceat(requests["tool_calls"], requests.firsts)
        spans["prefix"], spans["static_prefix"] = (
            requests.prefixes,
            departures.static_prefixes(requests),
        )
        return Script(spans, steps, calls, self._logged(requests))

    def played_as_logged(self, script: Script) -> Rows:
        """A row for each logged request."""
        workload = Workload.model_construct(logs=["logs"])
        role = Role(workload, Strategy.model_construct(), self.billed_models(None), self.tools)
        rows = new_rows(len(script.steps))
        rules = Rules([role])
        rules.models["window"] = UNLIMITED  # sizes scaled for another model may not fit this one
        play(rules, script, rows)
        return rows

    def blind_script(self) -> Script:
        """A script that knows each session's first read, and no later one."""
        script = self._script(self.requests)
        static = script.spans["static_prefix"]
        departures.foreseen(script.logged, self.requests, static, self.models)
        return script

    def _calibrated(self, requests: Requests) -> Script:
        script = self._script(requests)
        rows = self.played_as_logged(script)
        predicted = rows.counts[ROW_COUNTS.index("cache_read_tokens")]
        miss = rows.codes[ROW_CODES.index("cache_miss")]
        departures.measured(script.logged, requests, script.spans["static_prefix"], predicted, miss)
        return script

    def _undone(self, requests: Requests, kept: Script) -> Script:
        """Without the logged compactions, their summarising calls and the re-reading after them."""
        stays = ~requests["summarising"] | requests.is_first
        ratio = requests.ratio[stays] if isinstance(requests.ratio, np.ndarray) else requests.ratio
        left = Requests(requests.table[stays], ratio)
        script = self._script(left, undo_compactions=True)
        script.logged["compacted_to"] = NONE
        apart = ~left.compacted & ~left.follows_compaction
        for name in departures.DEPARTURES:
            script.logged[name][apart] = kept.logged[name][stays][apart]
        return script

    def script(self, shape: Shape) -> Script:
        if shape not in self._scripts:
            self._scripts[shape] = self._shaped(shape)
        return self._scripts[shape]

    def _shaped(self, shape: Shape) -> Script:
        if shape.one_model:
            script = self.script(shape._replace(one_model=False))
            logged = stack(LOGGED, [script.logged])
            logged["model"] = 0
            return replace(script, logged=logged)
        requests = self.requests
        if any(ratio != 1 for ratio in shape.ratios):
            requests = Requests(requests.table, np.take(shape.ratios, requests["tariff"]))
        if not shape.undo_compactions:
            return self._calibrated(requests)
        kept = self.script(shape._replace(undo_compactions=False))
        return self._undone(requests, kept) if requests.compacted.any() else kept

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
