"""What one browser tab has chosen, and how each event changes that."""

from sim.commands.explore.form import layout
from sim.commands.explore.form.controls import Control, Shown, controls_in, fold_id, shown
from sim.commands.explore.form.strategies import add_strategy, open_at_first
from sim.commands.explore.inputs import Inputs
from sim.commands.explore.scenario_keys import Keys
from sim.commands.explore.subject import Subject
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


class State:
    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.tab = "details" if subject.logs else "charts"
        self.pinned: Keys | None = None
        self.to_save: Result | None = None
        self.choose(next(iter(subject.starts)))

    def choose(self, preset: str) -> None:
        if preset in self.subject.starts:
            self.preset, self.walk = preset, Walk()
            self.inputs = Inputs(self.subject.starts[preset], self.subject.sources)
            self.opened = open_at_first(self.scenario)
            self._last: Control | None = None

    @property
    def scenario(self) -> Keys:
        return self.inputs.scenario

    @property
    def tabs(self) -> dict[str, str]:
        tabs = {key: title for key, title in TABS.items() if key != "change" or self.pinned}
        if self.subject.logs:
            tabs = {"details": "", **tabs} | {"details": "The bill"}
        return tabs if self.subject.can_simulate else {"details": "The bill", "takeaway": "Export"}

    def open_tab(self, tab: str) -> None:
        self.tab = tab if tab in self.tabs else next(iter(self.tabs))

    def pin(self, is_wanted: bool) -> None:
        self.pinned = self.scenario if is_wanted else None
        self.open_tab(self.tab)

    def sidebar(self) -> list[Control | Shown]:
        if not self.subject.can_simulate:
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

    def adopt(self, best: Keys) -> None:
        """Add the strategy that `optimize` found to the scenario."""
        before, self._last, self.tab = self.scenario, None, next(iter(self.tabs))
        self.inputs.enter(add_strategy(before, "best", best), "")
        self._open_new_strategies(before)
