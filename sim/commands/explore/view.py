"""The parts of the page as HTML. Results are rendered by the report's own template."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sim.commands.explore.form.controls import Control, page_control
from sim.commands.explore.state import JOBS, State
from sim.commands.explore.tabs.content import Content
from sim.report.document import Section, Table
from sim.report.html import Picture, as_html

Progress = tuple[str, float] | None  # what is being done, and the share that is done


def _report(sections: Iterable[Section], pictures: Mapping[str, Picture] | None = None) -> Markup:
    return Markup(as_html(sections, pictures or {}))


@cache
def _macros() -> Any:
    loader = PackageLoader("sim.commands.explore.web", ".")
    options: dict[str, Any] = {"trim_blocks": True, "lstrip_blocks": True}
    environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, **options)
    environment.filters.update(
        report=_report, base64=lambda text: b64encode(text.encode()).decode()
    )
    environment.tests["control"] = lambda item: isinstance(item, Control)
    return environment.get_template("parts.html").module


def progress(now: Progress) -> str:
    return str(_macros().progress(now)) if now else ""


def _preset_control(state: State) -> list[Control]:
    names = list(state.subject.starts)
    control = page_control("preset", "Start from", "select", state.preset, names)
    return [control] if len(names) > 1 else []


def _costs(change: Content) -> list[Sequence[str]]:
    """From the page of `compare`: each strategy, its cost before and after, and the change."""
    tables = (part for each in change.sections for part in each.parts if isinstance(part, Table))
    return next(([row[:4] for row in each.rows] for each in tables if "before" in each.headers), [])


def parts(
    state: State, content: Content, change: Content, job_progress: Progress
) -> dict[str, str]:
    """Render each part, by its name in the page. `content` is that of the open tab."""
    macros, answer, refused = _macros(), state.answer, state.inputs.refused
    job = state.jobs.get(state.tab)
    saved = state.saved if state.saved and state.saved.result is state.result else None
    found = {
        "title": macros.title(state),
        "controls": macros.form([*_preset_control(state), *state.sidebar()], refused),
        "notice": macros.notice(state.failure, refused.values(), bool(answer)),
        "headline": _report([Section("", answer.headlines)]) if answer else macros.waiting(),
        "answer": macros.answer(answer) if answer else "",
        "change": macros.change(_costs(change), change.sections)
        if state.pinned and change.sections
        else "",
        "tabs": macros.tabs(
            state, state.tab_form(), refused, job, job_progress, saved, state.tab in JOBS
        ),
        "tab": macros.tab(state.tab, content),
    }
    return {name: str(html) for name, html in found.items()}
