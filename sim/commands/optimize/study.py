"""`optimize`: the settings to ship, and how far they can be trusted."""

from functools import partial

import pandas as pd

from sim.base.workers import Workers
from sim.commands.common.recommendation import Recommendation
from sim.commands.common.sources import Sources
from sim.commands.common.study import ComparisonStudy, basic_findings
from sim.commands.common.summary import scores, summary_table
from sim.commands.optimize.choice import Choice
from sim.commands.optimize.findings import OptimizeFindings
from sim.commands.optimize.frontier import candidates_table
from sim.engine.comparison import Comparison, check_size
from sim.engine.experiment import Experiment, Variant
from sim.results.findings import plain
from sim.results.study import TableMakers
from sim.scenario.schema import Scenario


def _recommendation(comparison: Comparison, choice: Choice, rows: list[int]) -> Recommendation[int]:
    """The search's choice, in terms of the rows of the summary."""
    best, found = rows[1 if choice.outcome == "switch" else 0], scores(comparison, rows)
    reason = choice.search.recommender.reason
    set_aside = {row: why for row in rows if (why := reason(found[row], found[best]))}
    return Recommendation("tie" if choice.unmet else choice.outcome, best, rows[0], set_aside)


class OptimizeStudy(ComparisonStudy[OptimizeFindings]):
    """Compares the strategies that the search found with each model's baseline."""

    def __init__(
        self, scenario: Scenario, workers: Workers, sources: Sources | None = None
    ) -> None:
        sources = sources or Sources(workers)
        experiment = Experiment(scenario, sources, with_fleet=False)
        check_size([Comparison.of(experiment)])
        self.choices = [Choice(experiment, model, workers) for model in experiment.models]
        self.answers = [choice.answer() for choice in self.choices]

        variants: list[Variant] = []
        self.contests = []  # for each model, its rows of the summary
        for choice in self.choices:
            if not any(variant is choice.baseline for variant in variants):  # logs have just one
                baseline = len(variants)
                variants.append(choice.baseline)
            own = choice.variants()
            self.contests.append([baseline, *range(len(variants), len(variants) + len(own))])
            variants += own
        super().__init__(Comparison(experiment, variants).run(workers), sources, workers)

    def _summary(self) -> pd.DataFrame:
        found = map(partial(_recommendation, self.comparison), self.choices, self.contests)
        return summary_table(self.comparison, list(found))

    def _candidates(self) -> pd.DataFrame:
        tables = {
            answer.model: candidates_table(choice.search, choice.best)
            for choice, answer in zip(self.choices, self.answers, strict=True)
        }
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)

    def table_makers(self) -> TableMakers:
        checks = [check for answer in self.answers for check in answer.best.checks]
        return super().table_makers() | {
            "summary": self._summary,
            "candidates": self._candidates,
            "frontier": lambda: self.table("candidates").query("frontier").reset_index(drop=True),
            "checks": lambda: pd.DataFrame(plain(checks)),
        }

    def find(self) -> OptimizeFindings:
        return OptimizeFindings(**basic_findings(self.comparison), answers=self.answers)
