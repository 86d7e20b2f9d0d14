"""The charts of `optimize`."""

from sim.base.formats import percent, usd
from sim.commands.common.charts.cost import by_kind
from sim.commands.optimize.findings import OptimizeFindings
from sim.report.style import OKABE_ITO, Canvas, dollars, label_axis
from sim.results.plots import Charts
from sim.results.study import Study


def frontier(study: Study[OptimizeFindings], canvas: Canvas) -> None:
    table, answer = study.table("candidates"), study.findings.answers[0]
    table, best = table[table["model"] == answer.model], answer.best
    edge = table[table["frontier"]]
    last = edge.iloc[-1]
    claim = f"{usd(best.cost_usd)} a session retains {percent(best.retained_share)} of the history"
    if last["retained_share"] > best.retained_share + 0.01:
        claim += f"; retaining {percent(last['retained_share'])} takes {usd(last['cost_mean_usd'])}"
    (axes,) = canvas.start(
        claim, f"Strategies on {answer.model} that complete the most sessions.", 4
    )
    tried = table[table["completed_share"] == best.completed_share]
    shape, name = ("*", "best") if answer.outcome == "switch" else ("o", "baseline")
    if answer.unmet:
        shape, name = "o", "nearest"
    handles = [
        *axes.plot(
            tried["retained_share"], tried["cost_mean_usd"], ".", color="#cccccc", markersize=3
        ),
        *axes.plot(edge["retained_share"], edge["cost_mean_usd"], ".-", color=OKABE_ITO[2]),
        *axes.plot(best.retained_share, best.cost_usd, shape, c=OKABE_ITO[5], markersize=12),
    ]
    axes.set(xlim=(0, 1.03), ylim=(0, 1.3 * max(edge["cost_mean_usd"].max(), best.cost_usd) or 1))
    label_axis(axes.xaxis, "history retained word for word", percent)
    label_axis(axes.yaxis, "mean cost of a session (USD)", dollars)
    canvas.legend(handles, ["tried", "frontier", name])


def charts(study: Study[OptimizeFindings]) -> Charts:
    return {"frontier": frontier, "tokens": by_kind}
