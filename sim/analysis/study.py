"""What every analysis returns: tables and facts, each computed when first asked for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from sim.logs.reading import Logs

Facts = dict[str, Any]
TableMakers = dict[str, Callable[[], pd.DataFrame]]


def plain(value: Any) -> Any:
    """As JSON can hold it, so that a result says the same before and after it is saved."""
    if isinstance(value, Mapping):
        return {plain(key): plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if callable(value):
        return f"Python function {getattr(value, '__name__', type(value).__name__)}"
    return value if value is None or isinstance(value, int | str) else str(value)


@dataclass
class Study:
    kind: str  # the command that made it
    scenario: dict[str, Any]
    table_makers: TableMakers
    make_facts: Callable[[], Facts]
    trace: Callable[[int], pd.DataFrame]
    logs: dict[tuple[str, ...], "Logs"] = field(default_factory=dict)  # by their paths
    _tables: dict[str, pd.DataFrame] = field(default_factory=dict, init=False)

    def table(self, name: str) -> pd.DataFrame:
        if name not in self._tables:
            self._tables[name] = self.table_makers[name]()
        return self._tables[name]

    @cached_property
    def facts(self) -> Facts:
        return plain(self.make_facts())
