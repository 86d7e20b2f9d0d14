"""Rate-limit tiers."""

from typing import Self

from pydantic import model_validator

from sim.base.errors import Problem
from sim.base.units import Positive, Seconds, Settings
from sim.models.data import facts
from sim.models.profile import Profile

RATE_LIMITS = ("rpm", "itpm", "otpm")
BATCH_POOL, FAST_POOL = " (batch)", " (fast)"  # how the names of these pools end


class Limits(Settings):
    """Rate limits a minute, for each pool of models that share them. Any left out is unlimited."""

    rpm: Positive | None = None
    """Requests a minute."""
    itpm: Positive | None = None
    """Uncached input tokens a minute. On OpenAI, Gemini and Haiku 3.5, cache reads count too."""
    otpm: Positive | None = None
    """Output tokens a minute."""
    burst: Seconds = 60
    """How many seconds of each limit can be saved up and used at once."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.burst <= 0:
            raise Problem("must be above 0; the default is 60s.", "burst")
        return self


def tier_names() -> list[str]:
    """List the tiers, lowest first."""
    return list(facts("tiers")["tiers"])


def spend_cap_usd(tier: str) -> float:
    return float(facts("tiers")["tiers"][tier]["monthly_spend_cap_usd"])


def pool_name(model: Profile) -> str:
    return model.rate_limit_pool or model.name


def tier_limits(tier: str, pool: str) -> Limits | None:
    """Return a tier's limits, or None if unpublished. We assume that fast mode has the same."""
    pool = pool.removesuffix(BATCH_POOL).removesuffix(FAST_POOL)
    pools = facts("tiers")["tiers"][tier]["pools"]
    figures = pools.get(facts("tiers")["borrowed"].get(pool, pool))
    return Limits.model_validate(figures) if figures else None
