"""`optimize`: the settings to ship, and how far they can be trusted."""

from functools import cache, partial

import pandas as pd

from sim.analysis import run
from sim.analysis.choice import Choice
from sim.analysis.comparison import Comparison, check_size
from sim.analysis.experiment import Experiment, Variant, log_reader
from sim.analysis.frontier import candidates_table
from sim.analysis.recommendation import Recommendation
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.summary import scores, summary_table
from sim.base.workers import Workers
from sim.scenario.schema import Scenario


def _recommendation(comparison: Comparison, choice: Choice, rows: list[int]) -> Recommendation[int]:
    """The search's choice, in terms of the rows of the summary."""
    best, found = rows[choice.outcome == "switch"], scores(comparison, rows)
    reason = choice.search.recommender.reason
    set_aside = {row: why for row in rows if (why := reason(found[row], found[best]))}
    return Recommendation("tie" if choice.unmet else choice.outcome, best, rows[0], set_aside)


def optimize(scenario: Scenario, workers: Workers) -> Study:
    experiment = Experiment(scenario, log_reader(workers), alone=True)
    check_size([Comparison(experiment, experiment.variants)])
    choices = [Choice(experiment, model, workers) for model in experiment.models]
    answers = [choice.answer() for choice in choices]

    variants: list[Variant] = []
    contests = []
    for choice in choices:
        if not any(variant is choice.baseline for variant in variants):  # logs have just one
            baseline = len(variants)
            variants.append(choice.baseline)
        own = choice.variants()
        contests.append([baseline, *range(len(variants), len(variants) + len(own))])
        variants += own
    comparison, later = Comparison(experiment, variants).run(workers), workers.local()

    def summary() -> pd.DataFrame:
        found = list(map(partial(_recommendation, comparison), choices, contests))
        return summary_table(comparison, found)

    @cache
    def candidates() -> pd.DataFrame:
        tables = {
            answer["model"]: candidates_table(choice.search, choice.best)
            for choice, answer in zip(choices, answers, strict=True)
        }
        return pd.concat(tables, names=["model"]).reset_index("model").reset_index(drop=True)

    def facts() -> Facts:
        return {**run.common_facts(comparison), "answers": answers}

    makers: TableMakers = {
        **run.table_makers(comparison, later),
        "summary": summary,
        "candidates": candidates,
        "frontier": lambda: candidates().query("frontier").reset_index(drop=True),
        "checks": lambda: pd.DataFrame([row for each in answers for row in each["best"]["checks"]]),
    }
    return Study(
        "optimize",
        run.resolved(experiment),
        makers,
        facts,
        partial(run.trace, comparison, later),
        experiment.logs_read,
    )
