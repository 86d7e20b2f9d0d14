"""What one browser tab has chosen, and how each event changes that."""

from dataclasses import dataclass, field
from typing import NamedTuple

from sim.commands.explore.answer import Answer
from sim.commands.explore.form import layout
from sim.commands.explore.form.controls import Control, Shown, controls_in, fold_id, shown
from sim.commands.explore.inputs import Inputs
from sim.commands.explore.scenario_keys import Keys, fingerprint
from sim.commands.explore.subject import Subject
from sim.commands.explore.tabs.content import Content, File
from sim.commands.explore.tabs.walk import Walk
from sim.results.result import Result

TABS = {
    "charts": "Charts",
    "details": "Details",
    "walk": "One session",
    "change": "Baseline",
    "optimize": "Find the best settings",
    "sensitivity": "Rank the inputs",
    "plan": "Plan a fleet",
    "takeaway": "Export",
}
JOBS = ("optimize", "sensitivity", "plan")


class Saved(NamedTuple):
    result: Result
    message: str
    report: File | None = None


@dataclass
class Job:
    """A longer command, for the present inputs."""

    content: Content = field(default_factory=Content)
    result: Result | None = None
    is_running: bool = True
    was_cancelled: bool = False


class State:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.tab = "details" if subject.logs else "charts"
        self.pinned: Keys | None = None
        self.saved: Saved | None = None
        self.answer: Answer | None = None  # the last good one
        self.failure = ""  # why the present inputs have none
        self.jobs: dict[str, Job] = {}
        self.choose(next(iter(subject.starts)))

    def choose(self, preset: str) -> None:
        if preset in self.subject.starts:
            self.preset, self.walk = preset, Walk()
            self.inputs = Inputs(self.subject.starts[preset], self.subject.sources)
            self.opened = layout.open_at_first(self.scenario)
            self._last: Control | None = None

    @property
    def scenario(self) -> Keys:
        return self.inputs.scenario

    @property
    def is_answered(self) -> bool:
        return self.answer is not None and fingerprint(self.answer.scenario) == fingerprint(
            self.scenario
        )

    @property
    def tabs(self) -> dict[str, str]:
        tabs = {key: title for key, title in TABS.items() if key != "change" or self.pinned}
        if self.subject.logs:
            tabs = {"details": "", **tabs} | {"details": "The bill"}
        can_simulate = self.answer is None or self.answer.has_strategies
        return tabs if can_simulate else {key: tabs[key] for key in ("details", "takeaway")}

    @property
    def result(self) -> Result | None:
        """The finished result that the open tab belongs to."""
        if self.tab in JOBS:
            return self.jobs[self.tab].result if self.tab in self.jobs else None
        return self.answer.result if self.answer and self.is_answered else None

    def sidebar(self) -> list[Control | Shown]:
        if self.answer and not self.answer.has_strategies:
            return []
        return shown([*layout.sidebar(self.scenario, self.inputs.opened_with)], self.opened)

    def tab_form(self) -> list[Control | Shown]:
        build = {"plan": layout.fleet, "optimize": layout.search}.get(self.tab)
        return shown(build(self.scenario), self.opened) if build else []

    def enter(self, id: str, text: str) -> None:
        """Give a control new text. Only a control that is on the page can change the scenario."""
        on_page = (each for each in controls_in(self.sidebar() + self.tab_form()) if each.id == id)
        if not (control := next(on_page, None)):
            return
        # A slider scales the distribution that it began with, so that rounding does not add up.
        if self._last and self._last.id == id and control.kind == "text" and control.options:
            control = self._last
        self._last, before = control, self.scenario
        self.inputs.enter(control, text)
        self._open_new_strategies(before)

    def _open_new_strategies(self, before: Keys) -> None:
        for name in self.scenario["strategies"].keys() - before["strategies"].keys():
            self.opened.add(fold_id(("strategies", name)))

    def adopt_best(self) -> None:
        """Add the strategy that `optimize` found to the scenario."""
        if best := getattr(self.result, "best", None):
            before, self._last, self.tab = self.scenario, None, next(iter(self.tabs))
            self.inputs.enter(layout.add_strategy(before, "best", best), "")
            self._open_new_strategies(before)

    def toggle_pin(self, wanted: bool) -> None:
        if wanted and not self.failure:
            self.pinned = self.scenario
        elif not wanted:
            self.pinned = None
            self.tab = self.tab if self.tab in self.tabs else next(iter(self.tabs))
