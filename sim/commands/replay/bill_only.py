"""The bill of some logs by itself, which is all that logs of totals can give."""

from typing import Any

import pandas as pd

from sim.base.errors import InputError
from sim.commands.common.sources import full_paths
from sim.commands.replay import breakdown
from sim.commands.replay.findings import LogCounts, ReplayFindings
from sim.logs.billing.logs import Logs
from sim.logs.readers.request import TOTAL
from sim.results.study import Study, TableMakers
from sim.scenario.schema import AS_LOGGED, FORMAT_VERSION, Scenario

AT_LIST_PRICES = "Every request is priced at today's list prices, whatever its date or your plan."


def logged_counts(logs: Logs) -> dict[str, Any]:
    """Return the fields of `LogCounts` that need no simulation."""
    table = breakdown.with_cost(logs)
    return logs.counts | {
        "sessions": table["session"].nunique(),
        "subagent_sessions": table["session"][table["subagent"]].nunique(),
        "requests": table["requests"].sum(),
        "cost_usd": table["cost_usd"].sum(),
        "from_totals_usd": table["cost_usd"][table["kind"] == TOTAL].sum(),
        "days": breakdown.days_of_pace(logs),
    }


class BillStudy(Study[ReplayFindings]):
    def __init__(self, logs: Logs, scenario: Scenario, reason: str) -> None:
        """`reason` says why the logs cannot be simulated."""
        paths = full_paths(scenario.workload.logs)
        workload = {"logs": list(paths)}
        written = {"format": FORMAT_VERSION, **scenario.written(), "workload": workload}
        super().__init__(written, {paths: logs})
        self._logs, self._scenario, self._reason = logs, scenario, reason

    def _requests(self) -> pd.DataFrame:
        table = breakdown.with_cost(self._logs)
        numbers, names = pd.factorize(table["session"])
        kinds = table["kind"].astype(str).replace("", "message")
        rows = pd.DataFrame({"model": table["model"].astype(str), "strategy": AS_LOGGED})
        rows = rows.assign(session=numbers, log_session=table["session"].astype(str), kind=kinds)
        rows = rows.join(table[["requests", *breakdown.TOKEN_COLUMNS, "cost_usd"]])
        rows.attrs = dict.fromkeys(("sessions", "sessions_held"), len(names))
        return rows

    def _sessions(self) -> pd.DataFrame:
        rows = self.table("requests").drop(columns=["model", "kind"])
        sums = rows.groupby(["strategy", "session", "log_session"], as_index=False).sum()
        sums.attrs = {}
        return sums

    def _summary(self) -> pd.DataFrame:
        costs, models = self.table("sessions")["cost_usd"], self.table("by_model")["model"]
        row = {
            "model": models[0] if len(models) == 1 else "the logged models",
            "strategy": AS_LOGGED,
            "sessions": len(costs),
            "cost_mean_usd": costs.mean(),
            "cost_p50_usd": costs.quantile(0.5),
            "cost_p90_usd": costs.quantile(0.9),
        }
        return pd.DataFrame([row])

    def table_makers(self) -> TableMakers:
        own = {"summary": self._summary, "sessions": self._sessions, "requests": self._requests}
        return own | breakdown.table_makers(self._logs)

    def trace(self, session: int) -> pd.DataFrame:
        raise InputError(f"there is no session to trace: {self._reason}")

    def find(self) -> ReplayFindings:
        counts = logged_counts(self._logs)
        counts |= {"unlogged_usd": 0, "understated_output_usd": 0, "whole_usd": counts["cost_usd"]}
        models = {tariff.model.name: tariff.model for tariff in self._logs.tariffs}
        return ReplayFindings(
            name=self._scenario.name,
            sessions=counts["sessions"],
            seed=self._scenario.seed,
            exposure=[],
            warnings=self._logs.problems,
            assumed=[],
            assumptions=[AT_LIST_PRICES],
            models=[model.model_dump(exclude_none=True) for model in models.values()],
            verdicts=[],
            logs=LogCounts(**counts),
            no_what_ifs=self._reason,
        )
