"""One browser tab: it takes events, starts the work that they call for, and sends back HTML."""

import logging
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from sim.base.errors import InputError
from sim.base.workers import Progress
from sim.commands.explore import view
from sim.commands.explore.answer import Answer
from sim.commands.explore.form.controls import CHECKED, page_key
from sim.commands.explore.lanes import Lane, Superseded, Ticket
from sim.commands.explore.scenario_keys import Keys, fingerprint
from sim.commands.explore.state import JOBS, Job, Saved, State
from sim.commands.explore.subject import Subject
from sim.commands.explore.tabs.content import DRAWING, Content, File, charts, with_charts
from sim.commands.explore.tabs.takeaway import scenario_file, takeaway
from sim.commands.explore.tabs.walk import Walk, walk_through
from sim.report.document import Items, Section
from sim.results.result import Result

Send = Callable[[dict[str, Any]], None]


def _problem(message: str) -> Content:
    return Content([Section("", [Items([message], warns=True)])])


class Session:
    """Events are handled at once. All else happens in lanes, so that none of it delays them."""

    def __init__(self, subject: Subject, out: Path, send: Send) -> None:
        """Reports are saved under `out`."""
        self.state, self._out, self._send = State(subject), out, send
        self._lock = threading.RLock()
        self._lanes = {name: Lane() for name in ("answer", "tab", "change", "job", "save")}
        self._content = Content()  # of the open tab, unless that is a job's
        self._change = Content()  # against the pinned baseline
        self._outdated: set[str] = set()  # the lanes whose work is not yet shown
        self._keys: dict[str, Any] = {}  # what each lane last worked for
        self._progress: dict[str, tuple[str, float]] = {}
        self._sent: dict[str, str] = {}
        self._seen = ""

    def handle(self, event: Mapping[str, Any]) -> None:
        """Take `{id, text, serial}` from the page. Each reply names the last serial handled."""
        id, text = str(event.get("id")), str(event.get("text"))
        with self._changing():
            self._seen = str(event.get("serial"))
            if name := page_key(id):
                self._act(name, text)
            else:
                self.state.enter(id, text)

    def close(self) -> None:
        with self._lock:
            for lane in self._lanes.values():
                lane.cancel()

    @property
    def is_idle(self) -> bool:
        with self._lock:  # one lane may be about to start another
            return all(lane.is_idle for lane in self._lanes.values())

    def _act(self, name: str, text: str) -> None:
        state = self.state
        match name:
            case "hello":
                self._sent.clear()
            case "preset":
                state.choose(text)
            case "fold":
                state.opened ^= {text}
            case "tab" if text in state.tabs:
                state.tab = text
            case "pin":
                state.toggle_pin(text == CHECKED)
            case "discard":
                state.inputs.refused.clear()
            case "session" | "strategy" | "request":
                state.walk = state.walk.moved(name, text)
            case "adopt":
                state.adopt_best()
            case "cancel" if state.tab in state.jobs:
                self._lanes["job"].cancel()
                state.jobs[state.tab] = Job(is_running=False, was_cancelled=True)
            case "again":
                state.jobs.pop(state.tab, None)
            case "save" if result := state.result:
                state.saved = Saved(result, "Saving…")
                self._lanes["save"].want(result, partial(self._save, result))

    @contextmanager
    def _changing(self, ticket: Ticket | None = None) -> Iterator[None]:
        """Change the state inside this. Work that is no longer wanted never gets in."""
        with self._lock:
            if ticket:
                ticket.check()
            yield
            self._start_what_is_needed()
            self._publish()

    def _need(self, lane: str, key: Any, work: Callable[[Ticket], None] | None) -> bool:
        """Mark a lane's part as outdated if its `key` is new. Without `work`, it has to wait."""
        if is_new := self._keys.get(lane) != key:
            self._keys[lane] = key
            self._outdated.add(lane)
            self._lanes[lane].cancel()
        if work and lane in self._outdated:
            self._lanes[lane].want(key, work)
        return is_new

    def _start_what_is_needed(self) -> None:
        state = self.state
        scenario, key = state.scenario, fingerprint(state.scenario)
        self._need("answer", key, partial(self._answer, scenario))
        answer = state.answer if "answer" not in self._outdated and not state.failure else None
        tab = partial(self._tab, answer, state.tab, state.walk) if answer else None
        if state.tab in (*JOBS, "change"):
            self._need("tab", None, None)
            self._outdated.discard("tab")
        else:
            self._need("tab", (key, state.tab, state.walk), tab)
        if state.pinned:
            is_next = answer and "tab" not in self._outdated  # so as not to slow the charts
            compare = partial(self._compare, state.pinned, scenario) if is_next else None
            self._need("change", (key, state.pinned, state.tab == "change"), compare)
        else:
            self._need("change", None, None)
            self._change = Content()
            self._outdated.discard("change")
        self._start_job(may_start=answer is not None)

    def _start_job(self, may_start: bool) -> None:
        state, lane = self.state, self._lanes["job"]
        if self._keys.get("job") != (key := fingerprint(state.scenario, with_fleet=True)):
            self._keys["job"] = key
            lane.cancel()
            state.jobs.clear()
        if may_start and state.tab in JOBS and state.tab not in state.jobs:
            state.jobs = {name: job for name, job in state.jobs.items() if not job.is_running}
            state.jobs[state.tab] = job = Job()
            self._progress.pop("job", None)
            lane.want(object(), partial(self._job, state.tab, job, state.scenario))

    def _reporter(self, lane: str, ticket: Ticket) -> Progress:
        """Commands call this as they work, which is also where they are stopped."""

        def report(label: str, done: int, total: int) -> None:
            with self._lock:
                ticket.check()
                self._progress[lane] = label, done / max(total, 1)
                self._publish()

        return report

    @contextmanager
    def _failures(self, ticket: Ticket, show: Callable[[str], None]) -> Iterator[None]:
        """Show on the page whatever goes wrong in a lane, since nobody else would see it."""
        try:
            yield
        except Superseded:
            raise
        except Exception as error:
            is_expected = isinstance(error, InputError | OSError | MemoryError)
            if not is_expected:
                logging.getLogger(__name__).exception("ctxsim explore failed")
            with self._changing(ticket):
                show(str(error) if is_expected and str(error) else f"It failed: {error!r}.")

    def _answer(self, scenario: Keys, ticket: Ticket) -> None:
        def show(failure: str, answer: Answer | None = None) -> None:
            self.state.failure, self.state.answer = failure, answer or self.state.answer
            self._outdated.discard("answer")

        self._progress.pop("answer", None)
        with self._failures(ticket, show):
            found = self.state.subject.answer(scenario, self._reporter("answer", ticket))
            ticket.check()
            answer = Answer(scenario, *found)
            with self._changing(ticket):
                show("", answer)

    def _tab(self, answer: Answer, tab: str, walk: Walk, ticket: Ticket) -> None:
        def show(content: Content) -> None:
            self._content = content
            self._outdated.discard("tab")

        with self._failures(ticket, lambda message: show(_problem(message))):
            if tab == "walk":
                content, walk = walk_through(answer, walk)
                with self._changing(ticket):
                    self.state.walk, self._keys["tab"] = walk, (*ticket.key[:2], walk)
                    show(content)
                return
            for content in self._tab_contents(answer, tab, ticket):
                with self._changing(ticket):
                    show(content)

    def _tab_contents(self, answer: Answer, tab: str, ticket: Ticket) -> Iterator[Content]:
        if tab == "charts":
            yield charts(answer.preview, ticket)
        elif tab == "takeaway":
            yield takeaway(answer, self.state.subject.not_in_yaml)
        else:
            yield from with_charts(answer.result, list(answer.details()), ticket)

    def _compare(self, before: Keys, after: Keys, ticket: Ticket) -> None:
        def show(content: Content) -> None:
            self._change = content
            self._outdated.discard("change")

        with self._failures(ticket, lambda message: show(_problem(message))):
            result = self.state.subject.compared(before, after, self._reporter("change", ticket))
            sections = list(result.sections())
            is_open = ticket.key[-1]
            for content in (
                with_charts(result, sections, ticket) if is_open else [Content(sections)]
            ):
                with self._changing(ticket):
                    show(content)

    def _job(self, name: Any, job: Job, scenario: Keys, ticket: Ticket) -> None:
        def fail(message: str) -> None:
            job.content, job.is_running = _problem(message), False

        with self._failures(ticket, fail):
            result = self.state.subject.job(name, scenario, self._reporter("job", ticket))
            files = [scenario_file(scenario, "fleet", with_fleet=True)] * (name == "plan")
            for content in with_charts(result, result.sections(), ticket):
                with self._changing(ticket):
                    job.content = replace(content, files=files)
            with self._changing(ticket):
                job.result, job.is_running = result, False

    def _save(self, result: Result, ticket: Ticket) -> None:
        def show(message: str, report: File | None = None) -> None:
            self.state.saved = Saved(result, message, report)
            self._lanes["save"].cancel()  # so that it can be asked for again

        with self._failures(ticket, lambda cause: show(f"The report was not saved. {cause}")):
            with DRAWING:
                path = result.save(self._out, inside=True) / "report.html"
            with self._changing(ticket):
                show(f"Saved in {path.parent}.", File(path.name, path.read_text("utf-8")))

    def _publish(self) -> None:
        """Send the parts of the page that have changed, and say which are still outdated."""
        state, outdated = self.state, set(self._outdated)
        job = state.jobs.get(state.tab)
        content = self._change if state.tab == "change" else self._content
        if state.tab in JOBS:
            content = job.content if job else Content()
        elif state.tab == "change" and "change" in outdated:
            outdated.add("tab")
        progress = self._progress.get("job") if job and job.is_running else None
        parts = view.parts(state, content, self._change, progress)
        parts["progress"] = view.progress(
            self._progress.get("answer") if "answer" in outdated else None
        )
        new = {name: html for name, html in parts.items() if self._sent.get(name) != html}
        self._sent |= new
        is_last_good = bool(state.failure or state.inputs.refused)
        status = {"seen": self._seen, "outdated": sorted(outdated), "last_good": is_last_good}
        self._send(status | {"parts": new})
