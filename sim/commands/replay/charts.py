"""Charts of logged sessions."""

import numpy as np
from matplotlib.ticker import FuncFormatter, NullLocator

from sim.base.formats import count, percent, plural, usd
from sim.commands.common.charts.cost import KIND_COLOURS
from sim.commands.common.pages.basics import KINDS
from sim.commands.replay.findings import ReplayFindings, by_session
from sim.commands.replay.page_savings import amount, best_of_each, lever_name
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

_DEAREST, _MOST_DATES = 5, 6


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


def levers(study: Study[ReplayFindings], canvas: Canvas) -> None:
    logs, tried = study.findings.logs, study.table("levers")
    rows, with_client = best_of_each(tried).to_dict("records"), tried["client"].nunique() > 1
    names = [lever_name(row, with_client) for row in rows]
    best = next((row for row in rows if row["is_offered"]), None)
    claim = "The client has no setting for these"
    if best:
        claim = f"The largest saving is {amount(best, logs)}"
    (axes,) = canvas.start(claim, "", 1.25 + 0.33 * len(rows))
    saved = np.array([row["monthly_usd" if logs.days else "saving_usd"] for row in rows])
    is_offered = np.array([row["is_offered"] for row in rows])
    parts = {
        "the client has a setting": saved * is_offered,
        "the client has no setting": saved * ~is_offered,
    }
    stacked_bars(
        canvas, axes, [short(name, 44) for name in names], parts, [OKABE_ITO[2], "#b0b0b0"]
    )
    label_axis(axes.xaxis, f"saving (USD {'a month' if logs.days else 'on these logs'})", dollars)


def days(study: Study[ReplayFindings], canvas: Canvas) -> None:
    table = study.table("by_day")
    top = table.loc[table["cost_usd"].idxmax()]
    (axes,) = canvas.start(
        f"The costliest day was {top['day']}, at {usd(top['cost_usd'])}", "", 3.2
    )
    dates = table["day"].to_numpy("datetime64[D]")
    places = (dates - dates[0]).astype(int)
    axes.bar(places, table["cost_usd"], color=OKABE_ITO[2], edgecolor=OKABE_ITO[2], linewidth=0.5)
    ticks = np.unique(np.linspace(0, places[-1], _MOST_DATES).round().astype(int))
    axes.set_xticks(ticks, (dates[0] + ticks).astype(str))
    axes.set_xlabel("day (UTC)")
    label_axis(axes.yaxis, "logged cost (USD)", dollars)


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
    findings, tables = study.findings, study.table_makers()
    own: Charts = {"bill": bill}
    if "by_day" in tables and len(study.table("by_day")) > 1:
        own["days"] = days
    if "levers" in tables and len(best_of_each(study.table("levers"))):
        own["levers"] = levers
    if findings.validation:
        own["validation"] = validation
    return own if findings.no_what_ifs else own | {"dearest": dearest} | run_charts(study)
