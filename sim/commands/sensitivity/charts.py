"""The charts of `sensitivity`."""

import numpy as np

from sim.base.formats import percent, usd
from sim.commands.common.pages.basics import has_several_models, row_name
from sim.commands.sensitivity.findings import SensitivityFindings
from sim.commands.sensitivity.page import bars_of, end_of
from sim.report.style import (
    MOST_SERIES,
    OKABE_ITO,
    Canvas,
    dollars,
    label_axis,
    line_style,
    name_rows,
    short,
)
from sim.results.plots import Charts
from sim.results.study import Study

_ENDS = {"low": OKABE_ITO[2], "high": OKABE_ITO[1]}
_LABELLED = 0.01  # a bar shorter than this share of the axis has no room for its label


def _cost_label(findings: SensitivityFindings) -> str:
    return "monthly bill (USD)" if findings.per == "month" else "mean cost of a session (USD)"


def tornado(study: Study[SensitivityFindings], canvas: Canvas) -> None:
    findings = study.findings
    summary = canvas.chosen(study.table("summary"))
    models = [each.model for each in findings.spreads if each.model in set(summary["model"])]
    bars = bars_of(summary, models[0] if models else summary["model"].iloc[0])
    top, places = bars.iloc[0], np.arange(len(bars))
    central = top["central_usd"]
    claim = (
        f"{short(top['input'], 50)} moves the cost most"
        if top["width_usd"]
        else "No input moves the cost"
    )
    note = (
        f"{short(top['strategy'])} on {short(top['model'])}, with one input moved at a time. The "
        f"line is the scenario's {usd(central)}. Each bar ends with the input's value."
    )
    (axes,) = canvas.start(claim, note, 1.2 + 0.32 * len(bars))
    reach = top["width_usd"] or central or 1
    handles = []
    for end, colour in _ENDS.items():
        changes = bars[f"{end}_usd"] - central
        drawn = axes.barh(places, changes.fillna(0), 0.66, central, color=colour)
        for bar, change in zip(drawn, changes.fillna(0), strict=True):
            bar.set_zorder(2 - abs(change) / reach)  # where both point one way, the shorter shows
        labels = [
            end_of(bar, end) if abs(change) > _LABELLED * reach else ""
            for bar, change in zip(bars.to_dict("records"), changes, strict=True)
        ]
        axes.bar_label(drawn, labels, padding=3, size=8.5, color="#555555")
        handles.append(drawn)
    axes.axvline(central, color="#111111", linewidth=1)
    ends = bars[["low_usd", "high_usd", "central_usd"]].to_numpy()
    axes.set_xlim(np.nanmin(ends) - 0.14 * reach, np.nanmax(ends) + 0.14 * reach)
    name_rows(axes, [short(path.removeprefix("workload."), 34) for path in bars["input"]])
    label_axis(axes.xaxis, _cost_label(findings), dollars)
    canvas.legend(handles, ["input at its low end", "input at its high end"])


def ranges(study: Study[SensitivityFindings], canvas: Canvas) -> None:
    strategies = study.table("strategies")
    shown = canvas.chosen(strategies).head(MOST_SERIES)
    with_model, best = has_several_models(strategies), shown.loc[shown["win_share"].idxmax()]
    name = short(row_name(dict(best), with_model))
    claim = f"{name} wins in {percent(best['win_share'])} of the draws"
    note = (
        "Lines: the 5% to 95% points, from doubt about the inputs. Dots: the scenario as given. A "
        "draw moves every strategy together, so ranges can overlap and one still always win."
    )
    (axes,) = canvas.start(claim, note, 0.9 + 0.36 * len(shown))
    rows = shown.to_dict("records")
    for place, (number, row) in enumerate(zip(shown.index, rows, strict=True)):
        colour = line_style(number)["color"]
        axes.plot([row["low_usd"], row["high_usd"]], [place] * 2, color=colour, linewidth=3)
        axes.plot(row["central_usd"], place, "o", color=colour, markersize=8)
        end = (max(row["high_usd"], row["central_usd"]), place)
        wins = f"wins {percent(row['win_share'])}"
        axes.annotate(wins, end, (8, 0), textcoords="offset points", va="center", size=9.5)
    name_rows(axes, [short(row_name(row, with_model)) for row in rows])
    most = shown[["high_usd", "central_usd"]].to_numpy().max()
    axes.set_xlim(0, 1.22 * most or 1)
    label_axis(axes.xaxis, _cost_label(study.findings), dollars)


def charts(study: Study[SensitivityFindings]) -> Charts:
    return {"tornado": tornado, "range": ranges}
