"""Rate-limit tiers."""

from math import inf
from typing import Any, Self

from pydantic import model_validator

from sim.base.errors import Problem
from sim.base.units import Positive, Seconds, Settings
from sim.models.data import facts

RATE_LIMITS = ("rpm", "itpm", "otpm", "tpm")
BATCH_POOL, FAST_POOL = " (batch)", " (fast)"  # how the names of these pools end


class Limits(Settings):
    """Rate limits a minute, for each pool of models that share them. Any left out is unlimited."""

    rpm: Positive | None = None
    """Requests a minute."""
    itpm: Positive | None = None
    """Uncached input tokens a minute. On OpenAI, Gemini and Haiku 3.5, cache reads count too."""
    otpm: Positive | None = None
    """Output tokens a minute."""
    tpm: Positive | None = None
    """Input and output tokens a minute together, as the platform weighs and reserves them."""
    burst: Seconds = 60
    """How many seconds of each limit can be saved up and used at once."""

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.burst <= 0:
            raise Problem("must be above 0; the default is 60s.", "burst")
        return self


def _tiers(platform: str | None = None) -> dict[str, Any]:
    """Return a platform's tiers, or everyone's. No two platforms have a tier of the same name."""
    listed = facts("tiers").items()
    chosen = (keys["tiers"] for name, keys in listed if platform in (None, name))
    return {name: tier for tiers in chosen for name, tier in tiers.items()}


def tier_names(platform: str | None = None) -> list[str]:
    """List the tiers, lowest first."""
    return list(_tiers(platform))


def tier_title(tier: str) -> str:
    return str(_tiers()[tier]["title"])


def spend_cap_usd(tier: str) -> float:
    """Return a tier's monthly cap, or infinity if we know of none."""
    return float(_tiers().get(tier, {}).get("monthly_spend_cap_usd", inf))


def tier_limits(platform: str, tier: str, pool: str) -> Limits | None:
    """Return a tier's limits, or None if unpublished. We assume that fast mode has the same."""
    pool = pool.removesuffix(BATCH_POOL).removesuffix(FAST_POOL)
    if tier not in (tiers := _tiers(platform)):
        return None
    figures = tiers[tier]["pools"].get(facts("tiers")[platform].get("borrowed", {}).get(pool, pool))
    return Limits.model_validate(figures) if figures else None


def is_anthropic_pool(pool: str) -> bool:
    return tier_limits("anthropic", tier_names("anthropic")[0], pool) is not None


def second_hand_tiers(platform: str, pool: str) -> dict[str, str]:
    """Return the note on a pool's tiers, if their figures are second hand."""
    note = facts("tiers").get(platform, {}).get("second_hand")
    is_listed = any(tier_limits(platform, tier, pool) for tier in tier_names(platform))
    return {"tiers": note} if note and is_listed else {}
