"""The parts of the page as HTML. Results are rendered by the report's own template."""

from base64 import b64encode
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from sim.commands.explore.form.controls import Control, page_control
from sim.commands.explore.results import Results
from sim.commands.explore.slots import Slot
from sim.commands.explore.state import State
from sim.commands.explore.tabs.content import Content, File
from sim.report.document import Items, Section, Table
from sim.report.html import Picture, as_html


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


def _preset_control(state: State) -> list[Control]:
    names = list(state.subject.starts)
    control = page_control("preset", "Start from", "select", state.preset, names)
    return [control] if len(names) > 1 else []


def _costs(change: Content) -> list[Sequence[str]]:
    """From the page of `compare`: each strategy, its cost before and after, and the change."""
    tables = (part for each in change.sections for part in each.parts if isinstance(part, Table))
    return next(([row[:4] for row in each.rows] for each in tables if "before" in each.headers), [])


def _content(slot: Slot[Content], content: Content | None) -> Content:
    """Return `content`, unless the slot's work has failed."""
    if slot.problem and not slot.is_outdated:
        return Content([Section("", [Items([slot.problem], warns=True)])])
    return content or Content()


def _saved(state: State, results: Results) -> tuple[str, File | None]:
    """Say what became of saving the open tab's report, and offer it for download."""
    slot = results.saved
    if state.to_save is None or state.to_save is not results.finished(state.tab):
        return "", None
    if slot.current:
        folder, report = slot.current
        return f"Saved in {folder}.", report
    return "Saving…" if slot.is_outdated else f"The report was not saved. {slot.problem}", None


def outdated(state: State, results: Results) -> list[str]:
    """Name the parts that still show older inputs. A job's tab is emptied instead."""
    is_outdated = {
        "answer": results.answer.is_outdated,
        "change": bool(state.pinned) and results.change.is_outdated,
        "tab": state.tab not in results.jobs and results.of_tab(state.tab).is_outdated,
    }
    return [name for name in is_outdated if is_outdated[name]]


def parts(state: State, results: Results) -> dict[str, str]:
    """Render each part, by its name in the page."""
    macros, answer, refused = _macros(), results.answer.value, state.inputs.refused
    tab, job = results.of_tab(state.tab), results.jobs.get(state.tab)
    change = _content(results.change, results.change.value) if state.pinned else Content()
    # A quick answer reports no progress, and a bar for it would only flicker.
    is_waiting = results.answer.is_running and (results.answer.progress[0] or not answer)
    saved = _saved(state, results)
    found = {
        "title": macros.title(state),
        "controls": macros.form([*_preset_control(state), *state.sidebar()], refused),
        "notice": macros.notice(results.answer.problem, refused.values(), bool(answer)),
        "headline": _report([Section("", answer.headlines)]) if answer else "",
        "progress": macros.progress(results.answer.progress) if is_waiting else "",
        "answer": macros.answer(answer) if answer else "",
        "change": macros.change(_costs(change), change.sections) if change.sections else "",
        "tabs": macros.tabs(state, state.tab_form(), refused),
        "actions": macros.actions(state.tab, job, results.finished(state.tab), *saved),
        "tab": macros.tab(state.tab, _content(tab, tab.current if job else tab.value)),
    }
    return {name: str(html) for name, html in found.items()}
