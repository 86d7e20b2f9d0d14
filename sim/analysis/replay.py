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
    "A what-if that always compacts or drops takes the place of the client's own compactions. In "
    "any other, each of those waits until the prompt is as large as it was in the log.",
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
        output_usd = bill().understated_output_usd()
        found["logs"] = {
            **logs.counts,
            "sessions": logged.size,
            "subagent_sessions": logged.requests["subagent"][logged.requests.firsts].sum(),
            "requests": len(logged.billed.table),
            "cost_usd": logged.billed["cost_usd"].sum(),
            "side_calls": (~logged.in_conversation).sum(),
            "resumed_sessions": logged.requests["has_history"][logged.requests.firsts].sum(),
            "unlogged_usd": max(round(comparison.sums["unlogged_usd"][0] - output_usd, 9), 0),
            "understated_output_usd": output_usd,
        }
        if validate:
            found["validation"] = scores(study.table("validation"))
        return found

    study = Study("replay", what_ifs.scenario, makers, facts, what_ifs.trace, what_ifs.logs)
    return study
