"""What every analysis returns: tables and facts, each computed when first asked for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import pandas as pd

Facts = dict[str, Any]  # plain enough for JSON


@dataclass
class Study:
    kind: str  # the command that made it
    scenario: dict[str, Any]
    table_makers: Mapping[str, Callable[[], pd.DataFrame]]
    make_facts: Callable[[], Facts]
    trace: Callable[[int], pd.DataFrame] | None = None
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, init=False)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self.table_makers[name]()
        return self._tables[name]

    @cached_property
    def facts(self) -> Facts:
        return self.make_facts()
