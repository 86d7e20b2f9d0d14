"""Quantities that vary from draw to draw."""

from collections.abc import Callable
from itertools import pairwise
from typing import Annotated, Any, Generic, Self, TypeVar

import numpy as np
from pydantic import BeforeValidator, Field, model_serializer, model_validator

from sim.base import units
from sim.base.errors import Problem
from sim.base.units import Seconds, Settings

Unit = TypeVar("Unit", bound=float)


def _rank(value: object) -> float:
    rank = units.amount(str(value).lower().removeprefix("p").removesuffix("%"))
    if rank > 100:
        raise Problem("a percentile lies between 0 and 100.")
    return rank


class Distribution(Settings, Generic[Unit], title="Distribution"):
    """A constant, or one of these forms. `min` and `max` alone give a uniform distribution."""

    median: Unit | None = None
    """With `p90`, it gives a lognormal distribution."""
    p90: Unit | None = None
    """The 90th percentile of that lognormal."""
    mean: Unit | None = None
    """The mean of an exponential distribution."""
    min: Unit | None = None
    """Any smaller draw is raised to this."""
    max: Unit | None = None
    """Any larger draw is lowered to this."""
    percentiles: dict[Annotated[float, BeforeValidator(_rank)], Unit] | None = None
    """Values by percentile, from 0 to 100, joined by straight lines."""
    values: Annotated[list[Unit], Field(min_length=1)] | None = None
    """A list of values, each equally likely."""

    @model_validator(mode="after")
    def _is_one_form(self) -> Self:
        forms = [key for key in ("median", "mean", "percentiles", "values") if self._has(key)]
        if len(forms) > 1:
            raise Problem(f"give either {forms[0]} or {forms[1]}, not both.", forms[1])
        if self._has("median") != self._has("p90"):
            raise Problem("median and p90 go together, as in {median: 200, p90: 900}.")
        if not forms and not (self._has("min") and self._has("max")):
            raise Problem(
                "give a number, {median, p90}, {mean}, {min, max}, {percentiles} or {values}."
            )
        if self.min is not None and self.max is not None and self.max < self.min:
            raise Problem(f"{self.max:g} is below min ({self.min:g}). Swap them?", "max")
        if self.median is not None and self.p90 is not None:
            if self.p90 < self.median:
                raise Problem(
                    f"{self.p90:g} is below the median ({self.median:g}). Swap them?", "p90"
                )
            if self.median == 0 < self.p90:
                raise Problem("a lognormal's median is above 0; use percentiles.", "median")
        if self.percentiles is not None:
            points = sorted(self.percentiles.items())
            if not points or (points[0][0], points[-1][0]) != (0, 100):
                raise Problem("give 0 and 100 too: they set the tails.", "percentiles")
            for (_, low), (rank, high) in pairwise(points):
                if high < low:
                    raise Problem(f"percentile {rank:g} is below the one before.", "percentiles")
        return self

    def _has(self, key: str) -> bool:
        return getattr(self, key) is not None

    @property
    def constant(self) -> float | None:
        return self.min if self.min == self.max else None

    @property
    def typical(self) -> float:
        """Its median, or its mean if that is how it was given."""
        if self.percentiles:
            ranks, values = np.transpose(sorted(self.percentiles.items()))
            return float(np.interp(50, ranks, values))
        middle = self.mean if self.median is None else self.median
        if middle is None:
            return (
                float(np.median(self.values))
                if self.values
                else ((self.min or 0) + (self.max or 0)) / 2
            )
        return middle

    @model_serializer(mode="wrap")
    def _as_written(self, dump: Callable[[Any], Any]) -> Any:
        if self.constant is None:
            return dump(self)
        return int(self.constant) if self.constant.is_integer() else self.constant


def _or_constant(parse: Callable[[object], float], least: float, full: Any) -> BeforeValidator:
    def expand(value: Any) -> Any:
        if isinstance(value, dict | Distribution):
            return value
        if isinstance(value, list):
            raise Problem("to draw from a list, write {values: [...]}.")
        if (number := parse(value)) < least:
            raise Problem(f"must be at least {least}.")
        return {"min": number, "max": number}

    return BeforeValidator(expand, float | units.text_for(parse) | full)


# These are classes with names so that they can be pickled.
class SizeDistribution(Distribution[Annotated[float, BeforeValidator(units.size, float | str)]]):
    pass


class TimeDistribution(Distribution[Seconds]):
    pass


Sizes = Annotated[SizeDistribution, _or_constant(units.tokens, 0, SizeDistribution)]
Messages = Annotated[SizeDistribution, _or_constant(units.tokens, 1, SizeDistribution)]
Counts = Annotated[SizeDistribution, _or_constant(units.size, 1, SizeDistribution)]
Times = Annotated[TimeDistribution, _or_constant(units.seconds, 0, TimeDistribution)]
