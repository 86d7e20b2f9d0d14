"""A fleet: many sessions at once, sharing rate limits."""

import re
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from sim.base import units
from sim.base.errors import Problem, suggestion
from sim.base.units import Count, Keyword, Name, Positive, Seconds, Settings, Share, Tokens, Weight
from sim.models.catalog import folder_of
from sim.models.quotas import Platform
from sim.models.tiers import Limits, tier_names

DAY_S = 86400.0
_ENOUGH_SESSIONS = 1000
_LONGEST_DEFAULT_S = 14 * DAY_S
FOLDER_KEY = "_folder"  # in a scenario inside `mix`: where its relative paths start from
_TIERS = Literal[
    "start", "build", "scale", "tier-1", "tier-2", "tier-3", "tier-4", "tier-5", "default"
]


class Arrivals(Settings):
    """How sessions arrive: at random, `per_hour`; or all at once, as a `burst`."""

    per_hour: Positive | None = units.slider("Sessions an hour", 1, 10_000)
    """Sessions an hour, on average."""
    by_hour: Annotated[list[Weight], Field(min_length=24, max_length=24)] | None = None
    """24 weights that shape the day; `per_hour` stays the mean."""
    burst: Count | None = None
    """The number of sessions that arrive at once, as in a nightly job."""
    concurrency: Count | None = None
    """The most sessions of a burst that may run at the same time."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"per_hour": value}

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if (self.per_hour is None) == (self.burst is None):
            raise Problem("give either per_hour or burst.")
        if self.by_hour and (self.burst or not any(self.by_hour)):
            raise Problem("goes with per_hour, and needs a weight above 0.", "by_hour")
        if self.concurrency and not self.burst:
            raise Problem("goes with burst.", "concurrency")
        return self


def _tier_or_limits(value: Any) -> str | Limits | None:
    if isinstance(value, dict | Limits):
        return Limits.model_validate(value)
    tier = units.word("off" if value is None else value)
    if tier == "off":
        return Limits()
    tier = re.sub(r"^tier[ _-]?", "tier-", str(tier))
    if tier not in tier_names():
        known = tier in ("evaluation", "custom")
        problem = "has no published limits" if known else "is not a tier"
        hint = suggestion(str(value), tier_names())
        raise Problem(f"{str(value)[:40]!r} {problem}. {hint} Or give {{rpm, itpm, otpm, tpm}}.")
    return tier


def _located(value: Any, info: ValidationInfo) -> Any:
    """Resolve a path. A scenario written in place is checked later, so note its folder in it."""
    folder = folder_of(info)
    if isinstance(value, dict) and folder != Path():
        return {FOLDER_KEY: str(folder), **value}
    return str(folder / Path(value).expanduser()) if isinstance(value, str | Path) else value


class Mixed(Settings):
    """Another scenario's share of the arrivals. It runs on its own first model."""

    scenario: Annotated[str | dict[str, Any], BeforeValidator(_located)]
    """A file, or the scenario itself."""
    share: Share
    """Its share of the arrivals."""
    strategy: Name | None = None
    """Default: its strategy of the same name as the one being run, or else its first."""


class Fleet(Settings):
    """Traffic and limits, for `plan` and `run`."""

    arrivals: Arrivals
    duration: Annotated[Seconds, Field(ge=1)] = 8 * 3600
    """The time that is measured, after the warm-up. With `by_hour` it is rounded up to whole
    days. Left out, it is longer for a quiet fleet: enough for 1,000 sessions, up to 14 days."""
    warmup: Seconds | None = None
    """Time simulated before measuring. Default: enough to be within 1% of a steady load, up to two
    days."""
    replications: Annotated[Count, Field(le=1000)] = 5
    """Independent runs, over which the intervals are taken."""
    platform: Annotated[Platform | None, BeforeValidator(lambda v: v, str | Platform)] = None
    """Whose quota rules apply, as in `bedrock`. Default: each model's vendor's."""
    limits: Annotated[str | Limits | None, BeforeValidator(_tier_or_limits, _TIERS | Limits)] = (
        Field(None, title="Rate limits", examples=[{"rpm": 1000, "itpm": 500_000, "otpm": 100_000}])
    )
    """A tier, or your own limits. If it is left out, `plan` finds what is needed and `run` has no
    limits."""
    on_limit: Annotated[Literal["queue", "retry"], Keyword] = "queue"
    """What a request over a limit does: wait in a queue, or get a 429 and retry as the SDK does."""
    max_retries: Annotated[Tokens, Field(le=100)] = 2
    """How many times a request is retried after a 429."""
    max_wait: Seconds = units.slider("Longest acceptable wait (p95)", 1, 600, 10)
    """The p95 wait that `plan` accepts."""
    hours_per_month: Annotated[Positive, Field(le=744)] = 730
    """The hours of traffic in the monthly bill, at the mean rate of arrivals."""
    runs_per_month: Positive = 1
    """The bursts in the monthly bill."""
    mix: Annotated[list[Mixed], Field(max_length=20)] = Field(default=[])
    """Other scenarios that share the limits. This one gets the arrivals that they leave."""

    @model_validator(mode="after")
    def _leaves_a_share(self) -> Self:
        if sum(other.share for other in self.mix) >= 1:
            raise Problem("the shares must leave some for this scenario's own workload.", "mix")
        return self

    @property
    def measured_s(self) -> float:
        """The time that is measured. A day with a shape is measured whole."""
        seconds, per_hour = self.duration, self.arrivals.per_hour
        if per_hour and not self.was_set("duration"):  # a few sessions would give a rough bill
            hours = ceil(_ENOUGH_SESSIONS / self.replications / per_hour)
            seconds = max(seconds, min(3600 * hours, _LONGEST_DEFAULT_S))
        return ceil(seconds / DAY_S) * DAY_S if self.arrivals.by_hour else seconds

    def when_busy(self) -> Self:
        """Return it with a duration that suits any load, however quiet its own arrivals are."""
        return self.model_copy(update={"duration": self.duration})
