"""Running logged sessions as they were and under other strategies, and explaining their bill."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from sim.base.arrays import Array
from sim.base.workers import Workers
from sim.commands.common.sources import Sources, full_paths
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.verdicts import verdicts
from sim.commands.replay import breakdown
from sim.commands.replay.bill import Bill
from sim.commands.replay.bill_only import AT_LIST_PRICES, BillStudy, logged_counts
from sim.commands.replay.findings import LogCounts, ReplayFindings
from sim.commands.replay.savings import Savings
from sim.commands.replay.search import DefaultWhatIfs
from sim.commands.replay.validation import scores, validation_table
from sim.commands.run.study import RunStudy
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.logs.billing.logs import Logs
from sim.logs.reconstruct.sessions import LoggedSessions, why_no_what_ifs
from sim.results.findings import plain
from sim.results.study import Study, TableMakers
from sim.scenario.loading import Draft
from sim.scenario.schema import Scenario

_ASSUMPTIONS = [
    AT_LIST_PRICES,
    "Cache misses that no rule explains happen in every what-if too.",
    "A what-if that always compacts or drops takes the place of the client's own compactions. In "
    "any other, each of those waits until the prompt is as large as it was in the log.",
]


class ReplayStudy(ComparisonStudy[ReplayFindings]):
    def __init__(
        self,
        scenario: Scenario,
        workers: Workers,
        sources: Sources,
        validate: bool,
        defaults: DefaultWhatIfs | None,
    ) -> None:
        """`defaults` is the search that chose the scenario's strategies, unless the user did."""
        experiment = Experiment(scenario, sources)
        assert isinstance(experiment.population, LoggedSessions)
        self.logged, self.validate = experiment.population, validate
        super().__init__(Comparison.of(experiment).run(workers), sources, workers)
        self._defaults = None if self.comparison.load else defaults

    @cached_property
    def _bill(self) -> Bill:
        return Bill(self.logged)

    @cached_property
    def _savings(self) -> Savings:
        return Savings(self.comparison, self.logged, self.workers)

    def table_makers(self) -> TableMakers:
        makers = {
            **super().table_makers(),
            **self.step_by_step(),
            **breakdown.table_makers(self.logged.logs),
            "misses": lambda: self._bill.misses(),
            "tools": lambda: self._bill.tools(),
            "dearest": lambda: self._bill.dearest(),
            "dearest_steps": lambda: self._bill.dearest_steps(),
        }
        if defaults := self._defaults:
            makers["levers"] = lambda: self._savings.levers(defaults)
            makers["other_models"] = lambda: self._savings.other_models()
        if self.validate:
            makers["validation"] = partial(validation_table, self.logged)
        return makers

    def _unlogged_usd(self) -> Array:
        """Estimate what each session's log omits, running it as logged if the study did not."""
        as_logged, size = self.comparison, self.logged.size
        if as_logged.load or len(as_logged.ids) != size:
            experiment = as_logged.experiment
            as_logged = Comparison(experiment, experiment.variants[:1], np.arange(size))
            as_logged.run(self.workers)
        return as_logged.columns["unlogged_usd"][0]

    def _counts(self) -> LogCounts:
        logged, requests = self.logged, self.logged.requests
        counts = logged_counts(logged.logs)
        # A session whose log states its totals lacks nothing.
        may_lack = ~requests["is_checked"][requests.firsts]
        estimated_usd = self._unlogged_usd()[may_lack].sum()
        output_usd = self._bill.understated_output_usd()[may_lack].sum()
        is_inferred_side_call = logged.billed["side_call"] & (logged.billed.table["kind"] == "")
        changes = requests.table.groupby("prefix_change", observed=True)["session"].nunique()
        return LogCounts(
            **counts,
            resumed_sessions=requests["has_history"][requests.firsts].sum(),
            side_calls=int(is_inferred_side_call.sum()),
            prefix_changes=changes.drop("", errors="ignore").to_dict(),
            unlogged_usd=max(round(estimated_usd - output_usd, 9), 0),
            understated_output_usd=output_usd,
            whole_usd=counts["cost_usd"] + max(estimated_usd, output_usd),
        )

    def _dollars_saved(self, row: int) -> dict[str, Any]:
        saved = {} if self.comparison.load else self._savings.of_row(row)
        return plain({key: saved.get(key) for key in ("saving_usd", "monthly_usd")})

    def find(self) -> ReplayFindings:
        fields, found = basic_findings(self.comparison), []
        fields["assumptions"][:0] = _ASSUMPTIONS
        for verdict in verdicts(self.comparison, self.stress):
            advice: dict[str, Any] = {"settings": []}
            if verdict.outcome == "switch":
                best = self.comparison.variants[verdict.row].strategy
                advice = {"settings": self.logged.advice(best)} | self._dollars_saved(verdict.row)
            found.append(verdict.model_copy(update=advice))
        if self.validate:
            fields["validation"] = scores(self.table("validation"))
        return ReplayFindings(**fields, verdicts=found, logs=self._counts())


def replay_study(
    logs: Logs, draft: Draft, workers: Workers, validate: bool, sources: Sources | None = None
) -> Study[Any]:
    """Try the strategies in `draft` on the logs, or the large levers if it has none."""
    scenario, sources, defaults = draft.checked(), sources or Sources(workers), None
    paths, has_model = full_paths(scenario.workload.logs), bool(scenario.model)
    if (reason := why_no_what_ifs(logs, has_model)) and logs.table["cost_usd"].notna().any():
        return BillStudy(logs, scenario, reason)
    sources.logs[paths] = logs
    logged = sources.logged_sessions(paths, keep_unpriced=has_model)
    if not logged.is_priced:  # there is no bill to explain
        return RunStudy(scenario, workers, sources)
    if not draft.data.keys() & {"strategies", "model", "cache", "billing"}:
        defaults = DefaultWhatIfs(Experiment(scenario, sources, with_fleet=False), workers)
        data = {**draft.data, "strategies": defaults.strategies()}
        scenario = replace(draft, data=data).checked()
    return ReplayStudy(scenario, workers, sources, validate, defaults)
