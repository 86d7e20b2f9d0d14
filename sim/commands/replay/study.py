"""Running logged sessions as they were and under other strategies, and explaining their bill."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from sim.base.workers import Workers
from sim.commands.common.sources import Sources, full_paths
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.verdicts import verdicts
from sim.commands.replay.bill import Bill
from sim.commands.replay.findings import LogCounts, ReplayFindings
from sim.commands.replay.validation import scores, validation_table
from sim.commands.replay.what_ifs import default_strategies, settings_for
from sim.commands.run.study import RunStudy
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.logs.billing.reading import Logs
from sim.logs.reconstruct.sessions import LoggedSessions
from sim.results.study import Study, TableMakers
from sim.scenario.loading import Draft
from sim.scenario.schema import Scenario

_ASSUMPTIONS = [
    "Every request is priced at today's list prices, whatever its date or your plan.",
    "Cache misses that no rule explains happen in every what-if too.",
    "A what-if that always compacts or drops takes the place of the client's own compactions. In "
    "any other, each of those waits until the prompt is as large as it was in the log.",
]


class ReplayStudy(ComparisonStudy[ReplayFindings]):
    def __init__(
        self, scenario: Scenario, workers: Workers, sources: Sources, validate: bool
    ) -> None:
        experiment = Experiment(scenario, sources)
        assert isinstance(experiment.population, LoggedSessions)
        self.logged, self.validate = experiment.population, validate
        super().__init__(Comparison.of(experiment).run(workers), sources, workers)

    @cached_property
    def _bill(self) -> Bill:
        return Bill(self.logged)

    def table_makers(self) -> TableMakers:
        return {
            **super().table_makers(),
            **self.step_by_step(),
            "by_model": lambda: self._bill.by_model(),
            "misses": lambda: self._bill.misses(),
            "tools": lambda: self._bill.tools(),
            "dearest": lambda: self._bill.dearest(),
            "dearest_steps": lambda: self._bill.dearest_steps(),
            **({"validation": partial(validation_table, self.logged)} if self.validate else {}),
        }

    def _counts(self) -> LogCounts:
        logged, firsts = self.logged, self.logged.requests.firsts
        output_usd = self._bill.understated_output_usd()
        return LogCounts(
            **logged.logs.counts,
            sessions=logged.size,
            subagent_sessions=logged.requests["subagent"][firsts].sum(),
            resumed_sessions=logged.requests["has_history"][firsts].sum(),
            requests=len(logged.billed.table),
            side_calls=int((~logged.in_conversation).sum()),
            cost_usd=logged.billed["cost_usd"].sum(),
            unlogged_usd=max(round(self.comparison.sums["unlogged_usd"][0] - output_usd, 9), 0),
            understated_output_usd=output_usd,
        )

    def find(self) -> ReplayFindings:
        fields, found = basic_findings(self.comparison), []
        fields["assumptions"][:0] = _ASSUMPTIONS
        for verdict in verdicts(self.comparison, stress=not self.comparison.load):
            best = self.comparison.variants[verdict.row].strategy
            settings = settings_for(best, self.logged) if verdict.outcome == "switch" else []
            found.append(verdict.model_copy(update={"settings": settings}))
        if self.validate:
            fields["validation"] = scores(self.table("validation"))
        return ReplayFindings(**fields, verdicts=found, logs=self._counts())


def replay_study(logs: Logs, draft: Draft, workers: Workers, validate: bool) -> Study[Any]:
    """`draft` holds the strategies to try. If it has none, we try those that the client offers."""
    logged = LoggedSessions(logs, keep_unpriced="model" in draft.data)
    if not draft.data.keys() & {"strategies", "model", "cache", "billing"}:
        draft = replace(draft, data={**draft.data, "strategies": default_strategies(logged)})
    scenario, sources = draft.checked(), Sources(workers)
    paths = full_paths(scenario.workload.logs)
    sources.logs[paths], sources.populations[paths, bool(scenario.model)] = logs, logged
    if not logged.is_priced:  # there is no bill to explain
        return RunStudy(scenario, workers, sources)
    return ReplayStudy(scenario, workers, sources, validate)
