"""Running a scenario's strategies, and finding which to recommend."""

from sim.base.workers import Workers
from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.prompt_files import configs_of, file_sizes_table
from sim.commands.common.sources import Sources
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.verdicts import verdicts
from sim.commands.run.migration import migration_table
from sim.commands.run.tool_costs import tool_costs_table
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.results.study import TableMakers
from sim.scenario.schema import Scenario


class RunStudy(ComparisonStudy[ComparisonFindings]):
    def __init__(
        self, scenario: Scenario, workers: Workers, sources: Sources | None = None
    ) -> None:
        sources = sources or Sources(workers)
        comparison = Comparison.of(Experiment(scenario, sources)).run(workers)
        super().__init__(comparison, sources, workers)

    def table_makers(self) -> TableMakers:
        makers, variants = super().table_makers() | self.step_by_step(), self.comparison.variants
        workloads = [config.workload for config in configs_of(variants)]
        if any(each.prompt_files or each.tool_files for each in workloads):
            makers["file_sizes"] = lambda: file_sizes_table(self.comparison.experiment, variants)
        if any(each.tool_files for each in workloads):
            makers["tool_costs"] = lambda: tool_costs_table(self.comparison, self.table("requests"))
        if len(self.comparison.experiment.models) > 1:
            makers["migration"] = lambda: migration_table(
                self.comparison, self.findings.verdicts, self.workers
            )
        return makers

    def find(self) -> ComparisonFindings:
        found = verdicts(self.comparison, self.stress, self.workers)
        return ComparisonFindings(**basic_findings(self.comparison), verdicts=found)
