"""The charts of `run`."""

from sim.commands.common.charts import context, cost, fleet
from sim.commands.common.findings import ComparisonFindings
from sim.results.plots import Charts
from sim.results.study import Study


def charts(study: Study[ComparisonFindings]) -> Charts:
    return {
        "context": context.trajectories,
        "prompt": context.prompt,
        "cost": cost.cumulative,
        "tradeoff": cost.tradeoff,
        **({"limits": fleet.limits, "queue": fleet.queue} if study.findings.fleet else {}),
        "tokens": cost.by_kind,
    }
