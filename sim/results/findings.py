"""What a command found, as typed data. Pages, `--json` and saved results are all made from it."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, model_validator

Number = float | None  # None where it is unknown or infinite


def plain(value: Any) -> Any:
    """The value as JSON can hold it, so that saving a result does not change it."""
    if isinstance(value, Finding):
        return value.model_dump(exclude_unset=True)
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


class Finding(BaseModel):
    """A frozen group of facts. It keeps any others that an earlier release saved."""

    model_config = ConfigDict(frozen=True, extra="allow", defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_json_holds_it(cls, value: Any) -> Any:
        return plain(value)


class FleetSettings(Finding):
    """A scenario's `fleet`, as it was simulated."""

    arrivals: dict[str, Any]
    duration: float
    warmup: float
    replications: int
    limits: str | dict[str, Number] | None
    on_limit: str
    max_retries: int
    max_wait: float
    hours_per_month: float
    runs_per_month: float
    scale: float  # the fraction of its arrivals and limits that was simulated


class Findings(Finding):
    """What every result says about itself."""

    name: str
    sessions: int
    seed: int
    exposure: list[int]
    warnings: list[str]
    assumed: list[str]  # figures of the models that are not published
    assumptions: list[str]
    models: list[dict[str, Any]]
    fleet: FleetSettings | None = None
