"""The values that `optimize` tries for each of a client's settings."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sim.scenario.clients.settings import Given, read_value
from sim.scenario.clients.template import Run, filled_in
from sim.scenario.in_client import InClient


class Ladder(NamedTuple):
    setting: str
    owner: str  # "" for the main agent; otherwise what comes before the setting's name
    values: list[Any]
    group: str  # the optional group that it belongs to, if any
    is_switch: bool  # giving it a value turns that group on
    beside: Given  # other settings that go with it

    @property
    def place(self) -> tuple[str, str]:
        return self.owner, self.group


def _as_setting(size: int, form: dict[str, Any], run: Run) -> Any:
    """Express a prompt size as the value of a setting. `form` says how the client does that."""
    if "as" in form:
        return [form["as"], size]
    if "within" in form:
        return filled_in(form["within"], {"size": size})
    if form.get("of_window"):
        return round(size / run.window, 3)
    if form.get("below_window") or form.get("below_input"):
        return (run.window if form.get("below_window") else run.max_input) - size
    return size + form.get("above", 0)


def ladders(found: InClient, owner: str, sizes: Sequence[int]) -> Iterator[Ladder]:
    """Yield a ladder for each setting that is searched. `sizes` are the triggers worth trying."""
    client, groups = found.client, set()
    for name, tried in client.search.items():
        spec, beside = client.settings[name], {}
        if isinstance(tried, dict):
            beside = tried.get("with", {})
            tried = [_as_setting(size, tried["sizes"], found.run) for size in sizes]
        if "range" in spec:
            tried = [value for value in tried if spec["range"][0] <= value <= spec["range"][1]]
        first = name.partition(".")[0]
        group = first if first in client.optional else ""
        values = [read_value(spec, value) for value in tried]
        yield Ladder(name, owner, values, group, group not in groups or not group, beside)
        groups.add(group)
