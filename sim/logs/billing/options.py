"""How to read logs: which requests to keep, and what the logs cannot say themselves."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sim.base.errors import InputError
from sim.logs.readers.columns import check_mapping
from sim.logs.sources.source import Hints

if TYPE_CHECKING:
    from sim.models.profile import Profile

DAY_S = 86400

Moment = str | date | None


@dataclass(frozen=True)
class LogOptions:
    """The arguments that `sim.read_logs` shares with every function that reads logs."""

    since: Moment = None
    until: Moment = None
    model: str | Sequence[str] | None = None
    prices: Any = None
    columns: Mapping[str, str | Sequence[str]] | None = None
    inclusive_input: bool = False
    exclusive_input: bool = False

    @property
    def given(self) -> list[str]:
        return [name for name, value in vars(self).items() if value]

    def profiles(self) -> list["Profile"]:
        if not self.prices:  # and pydantic need not load yet
            return []
        from sim.base.documents import Origin
        from sim.base.units import listed
        from sim.models.catalog import resolve

        with Origin("prices").located():
            references: Any = listed(self.prices)
            return [profile for each in references for profile in resolve(each, Path())]

    def hints(self) -> Hints:
        if self.inclusive_input and self.exclusive_input:
            raise InputError("give either --inclusive-input or --exclusive-input, not both.")
        if not isinstance(self.columns or {}, Mapping):
            raise InputError("columns: expected a mapping, such as {'model': 'engine'}.")
        is_given = self.inclusive_input or self.exclusive_input
        return Hints(check_mapping(self.columns or {}), self.inclusive_input if is_given else None)
