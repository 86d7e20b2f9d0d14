"""Charts, each with one claim in its title. The first that a study offers is its main one."""

from collections.abc import Callable

from sim.analysis.study import Study
from sim.report.charts import context, cost, fleet, logs, search
from sim.report.charts.style import Plot, styled

Drawer = Callable[[Study], Plot]

# Each chart, and the table that a study must have for it.
_CHARTS: dict[str, tuple[Drawer, str]] = {
    "bill": (logs.bill, "by_model"),
    "dearest": (logs.dearest, "dearest_steps"),
    "validation": (logs.validation, "validation"),
    "frontier": (search.frontier, "candidates"),
    "context": (context.trajectories, "trajectories"),
    "prompt": (context.prompt, "example"),
    "cost": (cost.cumulative, "trajectories"),
    "tradeoff": (cost.tradeoff, "trajectories"),
    "limits": (fleet.limits, "timeline"),
    "queue": (fleet.queue, "timeline"),
    "throughput": (fleet.throughput, "curves"),
    "load_cost": (fleet.load_cost, "curves"),
    "tokens": (cost.by_kind, "summary"),
}


def charts_of(study: Study) -> dict[str, Drawer]:
    if study.kind == "sweep":
        return {"sweep": styled(search.sweep)}
    return {
        name: styled(draw) for name, (draw, needs) in _CHARTS.items() if needs in study.table_makers
    }
