"""The scenario as the controls have left it, and the values that were refused."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from sim.base.errors import InputError, KeyPath
from sim.commands.common.sources import Sources
from sim.commands.explore.form.controls import Control
from sim.commands.explore.scenario_keys import AS_FLEET, Keys, changed, draft, keys_of
from sim.engine.experiment import Experiment


@dataclass(frozen=True)
class Entry:
    """Text that was entered in a control, and why it cannot be used."""

    control: Control
    text: str
    problem: str = ""


class Inputs:
    def __init__(self, scenario: Keys, sources: Sources) -> None:
        self.opened_with = self.scenario = scenario
        self.refused: dict[str, Entry] = {}
        self._sources = sources

    def enter(self, control: Control, text: str) -> None:
        """Change the scenario, or else keep the text among those that were refused."""
        entry = Entry(control, text)
        others = {
            id: each
            for id, each in self.refused.items()
            if each.control.kind != "button" and not _is_inside(each.control.path, control.path)
        }
        self.refused = others
        # A value may have been refused because of another, which this one puts right.
        with suppress(InputError):
            if others:
                self.scenario, self.refused = self._with([*others.values(), entry]), {}
                return
        try:
            self.scenario = self._with([entry])
        except InputError as error:
            self.refused[control.id] = Entry(control, text, _reason(error, control.path))

    def _with(self, entries: Iterable[Entry]) -> Keys:
        scenario = self.scenario
        for entry in entries:
            scenario = changed(scenario, entry.control.path, entry.control.read(entry.text))
        scenario = keys_of(draft(scenario, with_fleet=True).checked(), scenario[AS_FLEET])
        # Only now is each strategy checked against its model.
        _ = Experiment(draft(scenario).checked(), self._sources).variants
        return scenario


def _is_inside(path: KeyPath, group: KeyPath) -> bool:
    return path[: len(group)] == group


def _reason(error: InputError, path: KeyPath) -> str:
    """Return the first problem. It needs no key path if it is about the control's own key."""
    message = str(error).partition("\n")[0]
    place, _, cause = message.partition(": ")
    named = [[key for key in keys if str(key) != "0"] for keys in (place.split("."), path)]
    return cause if cause and named[0] == named[1] else message
