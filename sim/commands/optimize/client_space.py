"""The strategies that a client's user can choose among: values of that client's own settings."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import Any

from sim.base.documents import inline_yaml
from sim.commands.optimize.client_ladders import ladders
from sim.commands.optimize.edit_space import EditSpace
from sim.commands.optimize.findings import Snippet
from sim.commands.optimize.space import BASELINE, Candidate, Space, spread
from sim.scenario.clients.settings import Given, as_typed, client_value
from sim.scenario.clients.snippets import snippet
from sim.scenario.in_client import InClient

_OF_AGENTS = "sub-agents: "  # before the name of a setting that sub-agents have for themselves
_OFF = -1  # the rung at which an optional group is switched off
_COARSE_RUNGS = 5


class ClientSpace(Space):
    """Its candidates are the baseline with some settings changed."""

    def __init__(self, edits: EditSpace) -> None:
        """`edits` is the space of our own edits for the same baseline. It has the sizes to try."""
        experiment, baseline = edits.experiment, edits.baseline
        super().__init__(experiment, edits.profile, baseline)
        self.plain, self._baseline_keys = edits.plain, edits.baseline_keys
        main: InClient = baseline.strategy.in_client
        self.client, self._owners = main.client, {"": main}
        agents = [config.strategy.in_client for config in baseline.configs[1:]]
        own = [each for each in agents if each and each.id == main.id and each.run.is_agent]
        if own and not self.client.agents_share_settings:
            self._owners[_OF_AGENTS] = own[0]
        self._ladders = {
            owner + ladder.setting: ladder
            for owner, found in self._owners.items()
            for ladder in ladders(found, owner, edits.sizes)
            if ladder.values
        }
        # A lifetime that the scenario gives in our terms must come back out in the client's.
        is_ours = "cache" in self._baseline_keys or experiment.scenario.cache
        lifetimes = [name for name in self._ladders if name in self.client.reads("cache")]
        is_theirs = main.given.keys() & self.client.reads("cache")
        self._needed = lifetimes[:1] if is_ours and not is_theirs else []

    def _changed(self, c: Candidate, **rungs: int | None) -> Candidate:
        """Return the candidate with these rungs, less any setting that then has no effect."""
        chosen = {name: at for name, at in (dict(c.settings) | rungs).items() if at is not None}
        is_on = {
            (owner, g): bool(found.given.get(g))
            for owner, found in self._owners.items()
            for g in self.client.optional
        }
        for name, rung in chosen.items():
            if (ladder := self._ladders[name]).is_switch:
                is_on[ladder.place] = rung != _OFF
        touched = {self._ladders[name].place for name in chosen}
        for name, ladder in self._ladders.items():
            if not ladder.is_switch and not is_on[ladder.place]:
                chosen.pop(name, None)
            elif ladder.group and len(ladder.values) == 1 and ladder.place in touched:
                chosen.setdefault(name, 0)  # the only value that we would recommend
        if chosen:
            chosen = dict.fromkeys(self._needed, 0) | chosen
        return BASELINE._replace(settings=tuple(sorted(chosen.items())))

    def _rungs(self, name: str, count: int) -> list[int | None]:
        ladder = self._ladders[name]
        can_switch_off = ladder.is_switch and self._owners[ladder.owner].given.get(ladder.group)
        off = [_OFF] if can_switch_off else []
        return [None, *off, *spread(range(len(ladder.values)), count)]

    def coarse(self) -> set[Candidate]:
        grid = {BASELINE}
        for owner in self._owners:
            names = [
                n for n, each in self._ladders.items() if each.is_switch and each.owner == owner
            ]
            for some in combinations(names, min(len(names), 3)):
                for rungs in product(*(self._rungs(name, _COARSE_RUNGS) for name in some)):
                    grid.add(self._changed(BASELINE, **dict(zip(some, rungs, strict=True))))
        return grid

    def around(self, c: Candidate) -> set[Candidate]:
        moves = {
            self._changed(c, **{name: at}) for name in self._ladders for at in self._rungs(name, 6)
        }

        def steps(name: str, rung: int, reach: Sequence[int]) -> list[int]:
            near = (rung + sign * step for step in reach for sign in (-1, 1))
            return [at for at in near if 0 <= at < len(self._ladders[name].values)]

        for name, rung in c.settings:
            moves |= {self._changed(c, **{name: at}) for at in steps(name, rung, (1, 2, 3, 5, 8))}
        for (one, low), (other, high) in combinations(c.settings, 2):
            pairs = product(steps(one, low, (1, 3)), steps(other, high, (1, 3)))
            moves |= {self._changed(c, **{one: first, other: second}) for first, second in pairs}
        return moves

    def without_each_edit(self, c: Candidate) -> list[Candidate]:
        simpler = (self._changed(c, **{name: None}) for name, _ in c.settings)
        return [each for each in dict.fromkeys(simpler) if each != c]

    def along(self, c: Candidate, name: str) -> list[Candidate]:
        rungs = range(len(self._ladders[name].values))
        return list(dict.fromkeys(self._changed(c, **{name: rung}) for rung in rungs))

    def lines(self, c: Candidate) -> Iterator[Candidate]:
        return (each for name in self._ladders for each in self.along(c, name))

    def tuned(self, c: Candidate) -> dict[str, str]:
        return {
            name: name
            for name, at in c.settings
            if at != _OFF and len(self._ladders[name].values) > 1
        }

    def value(self, c: Candidate, name: str) -> Any:
        ladder, rung = self._ladders[name], dict(c.settings).get(name)
        if rung is None:
            return None
        value = client_value(self.client, ladder.setting, ladder.values[rung], list)
        return value if type(value) in (int, str) else inline_yaml(value)

    def _given(self, c: Candidate, owner: str) -> Given:
        given = dict(self._owners[owner].given)
        for name, rung in c.settings:
            if (ladder := self._ladders[name]).owner != owner:
                continue
            if rung == _OFF:
                gone = (f"{ladder.group}.", *(f"{key}." for key in ladder.beside))
                given = {key: on for key, on in given.items() if not f"{key}.".startswith(gone)}
            else:
                if ladder.group:
                    given[ladder.group] = True
                given |= {ladder.setting: ladder.values[rung], **ladder.beside}
        order = [*self.client.optional, *self.client.settings]
        return {name: given[name] for name in order if name in given}

    def written(self, c: Candidate) -> dict[str, Any]:
        keys, given = dict(self._baseline_keys), self._given(c, "")
        if given.keys() & self.client.reads("cache"):
            keys.pop("cache", None)
        if c.settings:
            keys["settings"] = as_typed(self.client, given)
        if any(name.startswith(_OF_AGENTS) for name, _ in c.settings):
            own = as_typed(self.client, self._given(c, _OF_AGENTS))
            keys["agents"] = keys.get("agents", {}) | {"settings": own}
        return keys

    def in_client(self, c: Candidate) -> dict[str, Any]:
        client, snippets = self.client, []
        for owner in self._owners:
            if given := self._given(c, owner):
                where = "In each sub-agent's code" if owner else f"In {client.paste['into']}"
                text = snippet(client, given)
                snippets.append(Snippet(where=where, language=client.paste["language"], text=text))
        return {"client_settings": as_typed(client, self._given(c, "")), "snippets": snippets}
