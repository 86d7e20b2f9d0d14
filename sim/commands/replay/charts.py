"""Charts of logged sessions."""

from matplotlib.ticker import FuncFormatter, NullLocator

from sim.base.formats import count, percent, plural, usd
from sim.commands.common.charts.cost import KIND_COLOURS, KINDS
from sim.commands.replay.findings import ReplayFindings, by_session
from sim.commands.run.charts import charts as run_charts
from sim.report.style import (
    LIMIT,
    MOST_SERIES,
    OKABE_ITO,
    Canvas,
    dollars,
    label_axis,
    line_style,
    short,
    stacked_bars,
)
from sim.results.plots import Charts
from sim.results.study import Study

_DEAREST = 5


def bill(study: Study[ReplayFindings], canvas: Canvas) -> None:
    models = study.table("by_model")
    largest = max(KINDS, key=lambda kind: models[f"{kind}_usd"].sum())
    share = models[f"{largest}_usd"].sum() / (models["cost_usd"].sum() or 1)
    shown = models.head(MOST_SERIES)
    (axes,) = canvas.start(
        f"{percent(share)} of the bill is {KINDS[largest]}", "", 1.25 + 0.33 * len(shown)
    )
    parts = {title: shown[f"{kind}_usd"].to_numpy() for kind, title in KINDS.items()}
    stacked_bars(canvas, axes, list(map(short, shown["model"])), parts, KIND_COLOURS)
    label_axis(axes.xaxis, "logged cost (USD)", dollars)


def dearest(study: Study[ReplayFindings], canvas: Canvas) -> None:
    sessions, steps = study.table("dearest").head(_DEAREST), study.table("dearest_steps")
    share = sessions["cost_usd"].sum() / (study.findings.logs.cost_usd or 1)
    (axes,) = canvas.start(
        f"The costliest {plural(len(sessions), 'session')} made {percent(share)} of the bill", "", 4
    )
    handles, labels = [], []
    for number, row in enumerate(sessions.to_dict("records")):
        own = steps[steps["session"] == row["session"]]
        dots = "o" if len(own) < 3 else ""
        handles += axes.plot(own["step"], own["context_tokens"], marker=dots, **line_style(number))
        labels.append(f"{short(row['log_session'], 22)}: {usd(row['cost_usd'])}")
    axes.set_ylim(bottom=0)
    label_axis(axes.xaxis, "step", count, whole=True)
    label_axis(axes.yaxis, "prompt (tokens)", count)
    canvas.legend(handles, labels)


def validation(study: Study[ReplayFindings], canvas: Canvas) -> None:
    sessions, scores = by_session(study.table("validation")), study.findings.validation
    assert scores
    sessions = sessions[(sessions["billed_usd"] > 0) & (sessions["predicted_usd"] > 0)]
    claim = f"Predicted blind, the input bill is off by {percent(scores.total_error)} in total"
    note = "Each dot is a session. Those under the line lost their cache for no visible reason."
    (axes,) = canvas.start(claim, note, 4.2)
    if len(sessions):
        ends = (sessions["billed_usd"].min() / 1.5, sessions["billed_usd"].max() * 1.5)
        axes.plot(ends, ends, **LIMIT)
        look = {"color": OKABE_ITO[2], "alpha": 0.55, "markersize": 4}
        axes.loglog(sessions["billed_usd"], sessions["predicted_usd"], "o", **look)
    for axis, label in ((axes.xaxis, "billed"), (axes.yaxis, "predicted")):
        axis.set_label_text(f"{label} input cost of a session (USD)")
        axis.set_major_formatter(FuncFormatter(lambda value, _: dollars(value)))
        axis.set_minor_locator(NullLocator())


def charts(study: Study[ReplayFindings]) -> Charts:
    own: Charts = {"bill": bill, "dearest": dearest}
    return (
        own | ({"validation": validation} if study.findings.validation else {}) | run_charts(study)
    )
