"""Charts of logged sessions."""

from matplotlib.ticker import FuncFormatter, NullLocator

from sim.analysis.study import Study
from sim.analysis.validation import by_session
from sim.base.formats import count, percent, plural, usd
from sim.report.charts.cost import KIND_COLOURS, KINDS
from sim.report.charts.style import (
    LIMIT,
    MOST_SERIES,
    OKABE_ITO,
    Plot,
    dollars,
    label_axis,
    legend_below,
    line_style,
    new_plot,
    short,
    stacked_bars,
)

_DEAREST = 5


def bill(study: Study) -> Plot:
    models = study.table("by_model")
    largest = max(KINDS, key=lambda kind: models[f"{kind}_usd"].sum())
    share = models[f"{largest}_usd"].sum() / (models["cost_usd"].sum() or 1)
    shown = models.head(MOST_SERIES)
    plot, (axes,) = new_plot(
        f"{percent(share)} of the bill is {KINDS[largest]}", "", 1.25 + 0.33 * len(shown)
    )
    parts = {title: shown[f"{kind}_usd"].to_numpy() for kind, title in KINDS.items()}
    stacked_bars(plot, axes, list(map(short, shown["model"])), parts, KIND_COLOURS)
    label_axis(axes.xaxis, "logged cost (USD)", dollars)
    return plot


def dearest(study: Study) -> Plot:
    sessions, steps = study.table("dearest").head(_DEAREST), study.table("dearest_steps")
    share = sessions["cost_usd"].sum() / (study.facts["logs"]["cost_usd"] or 1)
    plot, (axes,) = new_plot(
        f"The dearest {plural(len(sessions), 'session')} made {percent(share)} of the bill", "", 4
    )
    handles, labels = [], []
    for number, row in enumerate(sessions.to_dict("records")):
        own = steps[steps["session"] == row["session"]]
        handles += axes.plot(
            own["step"],
            own["context_tokens"],
            marker="o" if len(own) < 3 else "",
            **line_style(number),
        )
        labels.append(f"{short(row['log_session'], 22)}: {usd(row['cost_usd'])}")
    axes.set_ylim(bottom=0)
    label_axis(axes.xaxis, "step", count, whole=True)
    label_axis(axes.yaxis, "prompt (tokens)", count)
    legend_below(plot, handles, labels)
    return plot


def validation(study: Study) -> Plot:
    sessions, scores = by_session(study.table("validation")), study.facts["validation"]
    sessions = sessions[(sessions["billed_usd"] > 0) & (sessions["predicted_usd"] > 0)]
    plot, (axes,) = new_plot(
        f"Predicted blind, the input bill is off by {percent(scores['total_error'])} in total",
        "Each dot is a session. Those under the line lost their cache for no visible reason.",
        4.2,
    )
    if len(sessions):
        ends = (sessions["billed_usd"].min() / 1.5, sessions["billed_usd"].max() * 1.5)
        axes.plot(ends, ends, **LIMIT)
        axes.loglog(
            sessions["billed_usd"],
            sessions["predicted_usd"],
            "o",
            color=OKABE_ITO[2],
            alpha=0.55,
            markersize=4,
        )
    for axis, label in ((axes.xaxis, "billed"), (axes.yaxis, "predicted")):
        axis.set_label_text(f"{label} input cost of a session (USD)")
        axis.set_major_formatter(FuncFormatter(lambda value, _: dollars(value)))
        axis.set_minor_locator(NullLocator())
    return plot
