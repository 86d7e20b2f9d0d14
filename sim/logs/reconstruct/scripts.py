"""Building the script that makes the engine repeat some logged sessions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from sim.base.arrays import Array
from sim.engine.columns import Columns, play_requests
from sim.engine.config import SessionConfig
from sim.logs.readers.request import PING
from sim.logs.reconstruct import cache_residuals, compactions
from sim.logs.reconstruct.growth import (
    Requests,
    before,
    inherited_steps,
    output_kept,
    steps_and_calls,
)
from sim.models.profile import TOKEN_KINDS, Profile
from sim.scenario.clients.definition import all_clients
from sim.scenario.strategy import NO_EDITS
from sim.scenario.workload import Workload
from sim.workload.logged import LONG, OFF, SHORT, UNLIMITED, blank, copied
from sim.workload.script import Script, Shape


class ScriptBuilder:
    """Builds scripts from `billed`, which has every request.

    `models` has each tariff's model, paid for as it was logged. `setups` gives the number of each
    session's config.
    """

    def __init__(
        self,
        billed: Requests,
        in_conversation: Array,
        models: Sequence[Profile],
        tools: list[str],
        setups: Array,
    ) -> None:
        self.billed, self.in_conversation = billed, in_conversation
        self.requests = billed.selected(in_conversation)
        self.models, self.tools, self.setups = models, tools, setups

    def _logged(self, requests: Requests) -> Array:
        tariff, prompt = requests["tariff"], requests.prompt
        charges_writes = np.array([model.cache_rules.charges_writes for model in self.models])
        reports_writes = charges_writes[tariff]
        short, long = requests["cache_write_5m_tokens"], requests["cache_write_1h_tokens"]
        written = pd.Series(np.select([short > 0, long > 0], [SHORT, LONG], np.nan))
        latest = written.groupby(requests.session).ffill()
        lifetime = latest.groupby(requests.session).bfill().fillna(SHORT)
        caches = reports_writes & (requests.cached > 0)
        misses = [id for id, client in all_clients().items() if client.has_own_summariser]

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
        """List the side calls. Each is sent as logged, before the conversation's next step."""
        aside = ~self.in_conversation
        calls, session = blank("side_calls", aside.sum()), billed.session[aside]
        calls["before_step"] = np.cumsum(self.in_conversation)[aside] - spans["first_step"][session]
        calls["model"], calls["fee_usd"] = billed["tariff"][aside], billed["fee_usd"][aside]
        calls["is_ping"] = (billed.table["kind"] == PING).to_numpy()[aside]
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
        spans["setup"] = self.setups
        spans["call_count"] = np.add.reduceat(requests["tool_calls"], requests.firsts)
        spans["prefix"] = requests.prefixes
        spans["static_prefix"] = cache_residuals.static_prefixes(requests)
        number, call, result = inherited_steps(requests, calls)
        spans["inherited_steps"] = number
        spans["inherited_call"], spans["inherited_result"] = call, result
        steps["user"][requests.firsts] -= number * (call + result)
        logged = self._logged(requests)
        logged["unlogged_output"] = np.maximum(output_kept(steps, calls) - logged["output"], 0)
        pings = np.cumsum((billed.table["kind"] == PING).to_numpy())[self.in_conversation]
        logged["pinged"] = np.diff(pings, prepend=0) > 0
        return Script(spans, steps, calls, logged, side_calls=self._side_calls(billed, spans))

    def played_as_logged(self, script: Script, room: int = 0, **rework: object) -> Columns:
        """Run a script with no strategy. `room` is for more requests than were billed."""
        workload = Workload.model_construct(logs=["logs"]).model_copy(update=rework)
        # Sizes that were scaled for another model may not fit this one.
        roomy = {"window": UNLIMITED, "max_input": None}
        models = [each.model_copy(update=roomy) for each in self.models]
        config = SessionConfig(workload, NO_EDITS, models, self.tools)
        return play_requests(
            [config] * (self.setups.max() + 1), script, len(self.billed.table) + room
        )

    def blind_script(self) -> Script:
        """A script that knows each session's first read, and no later one."""
        script = self._script(self.billed, self.requests)
        static = script.spans["static_prefix"]
        cache_residuals.foreseen(script.logged, self.requests, static, self.models)
        script.side_calls["cache_write_5m"] += script.side_calls["cache_read"]
        script.side_calls["cache_read"] = 0
        return script

    def calibrated(self, shape: Shape) -> Script:
        """A script that reproduces the bill. `shape.ratios` are by setup, and then by tariff."""
        billed, requests = self.billed, self.requests
        if shape.ratios:
            ratios = np.reshape(shape.ratios, (-1, len(self.models)))
            billed = Requests(billed.table, ratios[self.setups[billed.session], billed["tariff"]])
            requests = billed.selected(self.in_conversation)
        script = self._script(billed, requests)
        cache_residuals.mark_prefix_changes(script, requests)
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
