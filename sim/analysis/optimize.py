"""`optimize`: the settings to ship, and how far they can be trusted."""

from functools import cache, partial

import pandas as pd

from sim.analysis import run
from sim.analysis.choice import Choice
from sim.analysis.comparison import Comparison, check_size
from sim.analysis.experiment import Experiment, Variant
from sim.analysis.frontier import candidates_table
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.summary import summary_table
from sim.base.workers import Workers
from sim.scenario.schema import Scenario


def optimize(scenario: Scenario, workers: Workers) -> Study:
    experiment = Experiment(scenario, alone=True)
    check_size([Comparison(experiment, experiment.variants)])
    choices = [Choice(experiment, model, workers) for model in experiment.models]
    answers = [choice.answer() for choice in choices]

    variants: list[Variant] = []
    winners = []
    for choice in choices:
        if not any(variant is choice.baseline for variant in variants):  # logs have just one
            variants.append(choice.baseline)
        if not choice.unmet:
            winners.append(len(variants))
        variants += choice.variants()
    comparison, later = Comparison(experiment, variants).run(workers), workers.local()

    def summary() -> pd.DataFrame:
        table = summary_table(comparison)
        return table.assign(recommended=table.index.isin(winners))

    @cache
    def candidates() -> pd.DataFrame:
        tables = {
            answer["model"]: candidates_table(choice.search, choice.space, choice.best)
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
        "optimize", run.resolved(experiment), makers, facts, partial(run.trace, comparison, later)
    )
