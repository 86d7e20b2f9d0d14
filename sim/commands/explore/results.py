"""The results that one browser tab shows, each kept up to date with its inputs."""

import threading
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sim.base.workers import Progress
from sim.commands.explore.answer import Answer
from sim.commands.explore.scenario_keys import Keys, fingerprint
from sim.commands.explore.slots import Slot, still_wanted
from sim.commands.explore.state import State
from sim.commands.explore.subject import JOBS, Subject
from sim.commands.explore.tabs.content import DRAWING, Content, File, charts, with_charts
from sim.commands.explore.tabs.takeaway import scenario_file, takeaway
from sim.commands.explore.tabs.walk import Walk, walk_through
from sim.results.result import Result


class Results:
    def __init__(
        self, subject: Subject, out: Path, lock: threading.RLock, on_change: Callable[[], None]
    ) -> None:
        """Reports are saved under `out`."""
        self._subject, self._out = subject, out
        self.answer = Slot[Answer](lock, on_change)
        self.view = Slot[Content](lock, on_change)  # a tab that only shows more of the answer
        self.change = Slot[Content](lock, on_change)  # against the pinned baseline
        self.jobs = {name: Slot[Content](lock, on_change) for name in JOBS}
        self.saved = Slot[tuple[Path, File]](lock, on_change)

    @property
    def slots(self) -> list[Slot[Any]]:
        return [self.answer, self.view, self.change, self.saved, *self.jobs.values()]

    def of_tab(self, tab: str) -> Slot[Content]:
        return self.change if tab == "change" else self.jobs.get(tab, self.view)

    def finished(self, tab: str) -> Result | None:
        """Return the result that a tab belongs to, once it is complete."""
        if job := self.jobs.get(tab):
            return job.current.result if job.current and not job.is_running else None
        return self.answer.current.result if self.answer.current else None

    def follow(self, state: State) -> None:
        """Start whatever is needed. The answer goes first, so that nothing else slows it."""
        scenario, inputs, tab = state.scenario, fingerprint(state.scenario), state.tab
        self.answer.want(inputs, partial(self._answer, scenario))
        answer = self.answer.current

        is_shown = self.of_tab(tab) is self.view
        view = partial(self._view, answer, tab, state.walk) if answer and is_shown else None
        self.view.want((inputs, tab, state.walk), view)

        compare = None
        if state.pinned and answer and not self.view.is_running:
            compare = partial(self._compare, state.pinned, scenario, tab == "change")
        self.change.want((inputs, state.pinned, tab == "change"), compare)

        for name, job in self.jobs.items():
            work = partial(self._job, name, scenario) if answer and name == tab else None
            job.want(fingerprint(scenario, with_fleet=name == "plan"), work)

        self.saved.want(
            state.to_save, partial(self._save, state.to_save) if state.to_save else None
        )

    def _answer(self, scenario: Keys, progress: Progress) -> Iterator[Answer]:
        study, result_type = self._subject.answer(scenario, progress)
        still_wanted(progress)
        yield Answer(scenario, study, result_type)

    def _view(self, answer: Answer, tab: str, walk: Walk, progress: Progress) -> Iterator[Content]:
        if tab == "charts":
            yield charts(answer.preview, progress)
        elif tab == "walk":
            yield walk_through(answer, walk)
        elif tab == "takeaway":
            yield takeaway(answer, self._subject.not_in_yaml)
        else:
            yield from with_charts(answer.result, list(answer.details()), progress)

    def _compare(
        self, before: Keys, after: Keys, is_shown: bool, progress: Progress
    ) -> Iterator[Content]:
        result = self._subject.compared(before, after, progress)
        sections = list(result.sections())
        yield Content(sections)
        if is_shown:
            *_, whole = with_charts(result, sections, progress)
            yield whole

    def _job(self, name: str, scenario: Keys, progress: Progress) -> Iterator[Content]:
        result = self._subject.job(name, scenario, progress)
        files = [scenario_file(scenario, "fleet", with_fleet=True)] if name == "plan" else []
        for content in with_charts(result, result.sections(), progress):
            yield replace(content, files=files, result=result)

    def _save(self, result: Result, _: Progress) -> Iterator[tuple[Path, File]]:
        with DRAWING:
            folder = result.save(self._out, inside=True)
        yield folder, File("report.html", (folder / "report.html").read_text("utf-8"))
