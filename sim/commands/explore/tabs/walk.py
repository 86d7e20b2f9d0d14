"""Stepping through one session, request by request."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from sim.base import units
from sim.base.errors import InputError
from sim.base.formats import count, duration, series, usd
from sim.commands.common.charts import context
from sim.commands.common.charts.series import rows_of
from sim.commands.common.pages.basics import MISS_CAUSES, has_several_models, row_name
from sim.commands.explore.answer import Answer
from sim.commands.explore.form.controls import Control, page_control
from sim.commands.explore.tabs.content import DRAWING, Content
from sim.report.document import Chart, Column, Items, Row, Section, Text, table
from sim.report.html import Picture
from sim.report.style import Canvas

_AROUND = 3  # the requests that the table shows on each side
_KINDS = {
    "compaction": "It writes a summary of the history.",
    "tool_search": "It searches for a tool's definition.",
    "rework": "It is an extra step, to fetch again what was removed.",
    "side_call": "It is a side call, outside the conversation.",
}


@dataclass(frozen=True)
class Walk:
    """Where the user is. Left empty, it is a long session under the recommended strategy."""

    session: str = ""
    strategy: str = ""
    request: int = 0

    def moved(self, name: str, text: str, last: int) -> "Walk":
        """Change one field. A request with a sign is a step from the present one."""
        text = text.strip()
        if name == "session":
            return replace(self, session=text)
        if name == "strategy":
            return replace(self, strategy=text)
        if not re.fullmatch(r"[+-]?[0-9]{1,9}", text):
            return self
        start = min(self.request, last) if text[0] in "+-" else 0
        return replace(self, request=max(start + int(text), 0))


def _written(row: Row) -> int:
    return int(row["cache_write_5m_tokens"] + row["cache_write_1h_tokens"])


def _story(row: Row, place: int) -> list[str]:
    billed = {
        "read from the cache": row["cache_read_tokens"],
        "written to it": _written(row),
        "sent uncached": row["input_tokens"],
    }
    parts = series([f"{count(tokens)} {how}" for how, tokens in billed.items() if tokens])
    said = [
        f"Request {place}, {duration(row['start_s'])} in, costs {usd(row['cost_usd'])}. Its prompt "
        f"is {count(row['context_tokens'])} tokens{parts and ': '}{parts}.",
        _KINDS.get(row["kind"], ""),
    ]
    if pd.notna(row["edit"]):
        said.append(f"Before it, {row['edit']} changed the history.")
    if pd.notna(miss := row["cache_miss"]):
        said.append(f"It missed the cache: {MISS_CAUSES.get(miss, miss)}.")
    return [text for text in said if text]


def _event(row: Row) -> str:
    marks = {"edit": pd.notna(row["edit"]), "miss": pd.notna(row["cache_miss"])}
    marks[row["kind"]] = row["kind"] != "message"
    return ", ".join(word for word, applies in marks.items() if applies)


_COLUMNS: dict[str, Column] = {
    "request": "place",
    "event": _event,
    "prompt": ("context_tokens", count),
    "read": ("cache_read_tokens", count),
    "written": lambda row: count(_written(row)),
    "cost": ("cost_usd", usd),
}


def _steppers(calls: pd.DataFrame, place: int) -> list[Control]:
    events = np.flatnonzero(calls["edit"].notna() | calls["cache_miss"].notna())
    stops = np.unique([*np.linspace(0, len(calls) - 1, 2000).astype(int), place])
    found = [
        page_control("request", "Request", "text", str(place), list(map(str, stops))),
        page_control("request", "Previous", "button", "-1"),
        page_control("request", "Next", "button", "+1"),
    ]
    if len(events):
        following = next(iter(events[events > place]), events[0])
        found.append(page_control("request", "Next edit or cache miss", "button", str(following)))
    return found


def _requests(answer: Answer, session: str) -> pd.DataFrame:
    """The session's own requests, without those of its sub-agents."""
    number = units.tokens(session) if session else None
    found = answer.study.table("example") if number is None else answer.study.trace(number)
    return found[found["session"] == found["session"].min()]


def walk_through(answer: Answer, walk: Walk) -> Content:
    summary = answer.study.table("summary")
    rows = {row_name(row, has_several_models(summary)): row for row in summary.to_dict("records")}
    usual = next((name for name, row in rows.items() if row["recommended"]), next(iter(rows)))
    name = walk.strategy if walk.strategy in rows else usual
    controls = [
        page_control("session", "Session", "text", walk.session),
        page_control("strategy", "Strategy", "select", name, list(rows)),
    ]
    try:
        requests = _requests(answer, walk.session)
    except InputError as error:
        return Content([Section("", [Items([str(error)], warns=True)])], controls=controls)
    calls = rows_of(requests, rows[name])
    calls = calls[calls["kind"] != "keep_alive"].reset_index(drop=True)
    if calls.empty:
        refused = Text("This session was refused before its first request.")
        return Content([Section("", [refused])], controls=controls)
    controls[0] = replace(controls[0], text=str(calls["session"][0]))
    place = min(walk.request, len(calls) - 1)
    with DRAWING, Canvas() as canvas:
        context.draw_prompt(canvas, calls, name, at=place)
        pictures = {"prompt": Picture.of(canvas.figure)}
    around = calls.assign(place=calls.index, is_here=calls.index == place)
    around = around.iloc[max(place - _AROUND, 0) : place + _AROUND + 1]
    story = Text(" ".join(_story(calls.iloc[place].to_dict(), place)))
    sections = [
        Section("", [story, table(around, _COLUMNS, labels=2, mark="is_here")]),
        Section("", [Chart("prompt")]),
    ]
    controls += _steppers(calls, place)
    return Content(sections, pictures, controls, last_request=len(calls) - 1)
