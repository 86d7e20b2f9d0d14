"""The section that leads a run on several models."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from sim.base.formats import percent, signed, span, usd
from sim.commands.common.pages.basics import completed_column
from sim.commands.common.recommendation import NEAR
from sim.report.document import Column, Headline, Part, Row, Section, Text, listed, table

PARTS = ("price", "tokenizer", "cache_rules", "other", "strategy")
WIDEST_FACTOR = 4.0  # a flip is looked for this far on each side of the assumed ratio
_LEAST_SHOWN_USD = 5e-7


def _change(row: Row) -> str:
    if pd.isna(row["change_share"]):
        return ""
    noise = span(row["change_ci_low_share"], row["change_ci_high_share"], signed(percent))
    return signed(percent)(row["change_share"]) + (f" ({noise})" if noise else "")


def _headline(models: pd.DataFrame) -> str:
    first, most = models.iloc[0], models["completed_share"].max()
    if not most:
        return "No model completes a session."
    sound = models[models["completed_share"] == most]
    best = sound.loc[sound["cost_mean_usd"].idxmin()]
    name, base = best["model"], first["model"]
    cost = f"{usd(best['cost_mean_usd'])} a session with {best['strategy']}"
    if first["completed_share"] < most:
        done, before = percent(most), percent(first["completed_share"])
        return f"{name} completes {done} of sessions, against {before} on {base}. It costs {cost}."
    if name == base:
        return f"{base} stays the cheapest of those that complete as many sessions: {cost}."
    if NEAR * (1 + best["change_share"]) > 1 or best["change_ci_high_share"] > 0:
        return f"A tie: no model is clearly cheaper than {base}."
    return f"{name} costs {percent(-best['change_share'])} less than {base}: {cost}."


def _flips(models: pd.DataFrame) -> Iterator[str]:
    first = models["model"].iloc[0]
    for _, row in models.iloc[1:].dropna(subset="flip_ratio").iterrows():
        flip = f"It is the cheaper below {row['flip_ratio']:.2f}, and the dearer above."
        if np.isinf(row["flip_ratio"]):
            flip = f"Their order holds even if that is wrong by a factor of {WIDEST_FACTOR:g}."
        ratio = f"{row['tokenizer_ratio']:.2f}"
        yield f"{row['model']} is assumed to take {ratio} times as many tokens as {first}. {flip}"


def across_models(models: pd.DataFrame) -> Iterator[Section]:
    columns: dict[str, Column] = {
        "model": "model",
        "best strategy": "strategy",
        **completed_column(models),
        "a session": ("cost_mean_usd", usd),
        "change": _change,
    }
    note = (
        "A change is from the first model, on the sessions that both complete. Its range is "
        "sampling noise. We assume that the models work equally well, in as many steps."
    )
    parts: list[Part] = [
        Headline(_headline(models)),
        table(models, columns, 2),
        Text(note, muted=True),
    ]
    yield Section("", parts)
    shown = [
        part
        for part in PARTS
        if part in PARTS[:3] or (models[f"{part}_usd"].abs() > _LEAST_SHOWN_USD).any()
    ]
    split: dict[str, Column] = {"model": "model"}
    split |= {
        part.replace("_", " "): (f"{part}_usd", signed(usd, _LEAST_SHOWN_USD)) for part in shown
    }
    parts = [table(models.iloc[1:], split)]
    if "other" in shown:
        parts.append(Text("Other: the window, the thinking that is kept, and speed.", muted=True))
    yield Section("What makes up the change in a session's cost", parts)
    yield listed("If the tokenizers differ from what we assume", _flips(models))
