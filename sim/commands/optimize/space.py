"""What a search needs to know about the strategies that it chooses among.

Each setting has a *ladder* of round values. `edit_space.py` has the ladders of our own edits, and
`client_space.py` those of a client's settings.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from sim.base.arrays import even_places
from sim.engine.experiment import Experiment, Variant
from sim.models.profile import Profile
from sim.scenario.strategy import Strategy


class Candidate(NamedTuple):
    """One value for each setting. None leaves an edit out, or leaves `cache` as it is."""

    cache: str | None = None
    thinking: int | None = None
    compact: int | None = None
    cold_compact: int | None = None
    clear: int | None = None
    keep: int = 0
    at_least: int = 0
    fifo: int | None = None
    fifo_share: float = 0.0
    cap: int | None = None
    keep_alive: str | None = None
    tool_search: bool | None = None
    keeps_baseline: bool = False  # for any edit that it leaves out, use the baseline's
    settings: tuple[tuple[str, int], ...] = ()  # of a client: each name, and its rung of the ladder

    @property
    def family(self) -> tuple[object, ...]:
        """Its family: which edits it has, whatever their settings."""
        names = ("compact", "cold_compact", "clear", "fifo", "keeps_baseline")
        groups = frozenset(name.partition(".")[0] for name, _ in self.settings)
        return self.cache, groups, *(bool(getattr(self, name)) for name in names)


BASELINE = Candidate(keeps_baseline=True)


def spread(ladder: Sequence[Any], count: int) -> list[Any]:
    return [ladder[place] for place in even_places(len(ladder), count)] if ladder else []


class Space(ABC):
    plain: Variant  # with none of the edits that are searched
    server_only = False  # it offers only what the API can do by itself

    def __init__(self, experiment: Experiment, profile: Profile | None, baseline: Variant) -> None:
        self.experiment, self.profile, self.baseline = experiment, profile, baseline

    @property
    def model(self) -> Profile:
        return self.plain.configs[0].model

    @abstractmethod
    def coarse(self) -> set[Candidate]:
        """Return the grid that a search starts from, with the baseline."""

    @abstractmethod
    def around(self, c: Candidate) -> set[Candidate]:
        """Return its neighbours: changes to one setting, and small changes to two at once."""

    @abstractmethod
    def along(self, c: Candidate, name: str) -> list[Candidate]:
        """Return the candidate at each value of one ladder, in order."""

    @abstractmethod
    def lines(self, c: Candidate) -> Iterator[Candidate]:
        """Yield every candidate that differs from this one in a single setting."""

    @abstractmethod
    def without_each_edit(self, c: Candidate) -> list[Candidate]:
        """Return the candidate with each of its changes left out in turn."""

    @abstractmethod
    def tuned(self, c: Candidate) -> dict[str, str]:
        """Return the ladders on which a candidate has a value, each with its title."""

    @abstractmethod
    def value(self, c: Candidate, name: str) -> Any:
        """Return its value on a ladder, or None."""

    @abstractmethod
    def written(self, c: Candidate) -> dict[str, Any]:
        """Return the strategy as a scenario would hold it."""

    def in_client(self, c: Candidate) -> dict[str, Any]:
        """Describe a candidate in its client's own terms, if it has a client."""
        return {}

    def variant(self, c: Candidate, name: str) -> Variant:
        if c == BASELINE:
            return replace(self.baseline, name=name)
        strategy = Strategy.model_validate(self.written(c))
        return self.experiment.variant(self.profile, name, strategy)
