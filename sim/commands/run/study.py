"""Running a scenario's strategies, and finding which to recommend."""

from sim.base.workers import Workers
from sim.commands.common.findings import ComparisonFindings
from sim.commands.common.sources import Sources
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.verdicts import verdicts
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
        return super().table_makers() | self.step_by_step()

    def find(self) -> ComparisonFindings:
        found = verdicts(self.comparison, stress=not self.comparison.load)
        return ComparisonFindings(**basic_findings(self.comparison), verdicts=found)
