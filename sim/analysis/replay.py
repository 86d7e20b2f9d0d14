"""`replay`: what logged sessions cost, why, and what would have been cheaper."""

from dataclasses import replace
from functools import cache

from sim.analysis import run
from sim.analysis.bill import Bill
from sim.analysis.experiment import Experiment
from sim.analysis.study import Facts, Study, TableMakers
from sim.analysis.validation import scores, validation_table
from sim.base.workers import Workers
from sim.logs import clients
from sim.logs.reading import Logs
from sim.logs.sessions import LoggedSessions
from sim.scenario.loading import Draft

_ASSUMPTIONS = [
    "Every request is priced at today's list prices, whatever its date or your plan.",
    "Cache misses that no rule explains happen in every what-if too.",
    "A what-if that compacts takes the place of the logged compactions, and of the "
    "re-reading after each. Any other keeps them.",
    "Savings count the summarising calls that the logs omit, as estimated; costs do not.",
]


def replay(logs: Logs, draft: Draft, workers: Workers, validate: bool) -> Study:
    """`draft` holds the what-ifs; with no strategies, they are those that the client offers."""
    logged = LoggedSessions(logs, keep_unpriced="model" in draft.data)
    if not draft.data.keys() & {"strategies", "model", "cache", "billing"}:
        draft = replace(
            draft, data={**draft.data, "strategies": clients.default_strategies(logged)}
        )
    comparison = run.prepared(Experiment(draft.checked(), lambda _: logged)).run(workers)
    what_ifs = run.study_of(comparison, workers)
    if not logged.is_priced:
        return what_ifs
    bill = cache(lambda: Bill(logged))
    makers: TableMakers = {
        **what_ifs.table_makers,
        "by_model": lambda: bill().by_model(),
        "misses": lambda: bill().misses(),
        "tools": lambda: bill().tools(),
        "dearest": lambda: bill().dearest(),
        "dearest_steps": lambda: bill().dearest_steps(),
    }
    if validate:
        makers["validation"] = lambda: validation_table(logged)

    def facts() -> Facts:
        found = what_ifs.make_facts()
        for verdict in found["verdicts"]:
            best, switches = comparison.variants[verdict["row"]], verdict["outcome"] == "switch"
            verdict["settings"] = clients.settings_for(best.strategy, logged) if switches else []
        found["assumptions"][:0] = _ASSUMPTIONS
        found["logs"] = {
            **logs.counts,
            "sessions": logged.size,
            "subagent_sessions": logged.requests["subagent"][logged.requests.firsts].sum(),
            "requests": len(logged.requests.table),
            "cost_usd": logged.requests["cost_usd"].sum(),
            "unlogged_usd": comparison.sums["unlogged_usd"][0],
            "understated_output_usd": bill().understated_output_usd(),
        }
        if validate:
            found["validation"] = scores(study.table("validation"))
        return found

    study = Study("replay", what_ifs.scenario, makers, facts, what_ifs.trace)
    return study
