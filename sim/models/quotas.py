"""Each platform's quota rules: which limits it has, and what a request takes from them."""

import re
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import BeforeValidator

from sim.base import units
from sim.base.units import Keyword, Positive, Settings, Weight
from sim.models.data import facts
from sim.models.profile import PlatformName, Profile
from sim.models.providers import short_id
from sim.models.tiers import BATCH_POOL, FAST_POOL, is_anthropic_pool

ANTHROPIC = "anthropic"
_NOTES = ("second_hand", "assumed")


class Platform(Settings):
    """A platform's quota rules, with any changes. A rule that is left out is that of `base`."""

    base: PlatformName
    """`anthropic`, `openai`, `azure`, `azure-provisioned`, `bedrock`, `bedrock-mantle`, `vertex`,
    `vertex-provisioned`, `gemini` or `other`."""
    cache_read_weight: Weight | None = None
    """What a token read from the cache takes from ITPM and TPM. Plain input takes 1."""
    cache_write_5m_weight: Weight | None = None
    """What a token written to the short cache takes from them."""
    cache_write_1h_weight: Weight | None = None
    """What a token written to the long cache takes from them."""
    output_weight: Weight | None = None
    """What an output token takes from TPM."""
    reserves: Annotated[Literal["tpm", "itpm", "off"] | None, Keyword] = None
    """The limit from which a request takes its prompt and `max_tokens` when it starts."""
    reservation: Annotated[Literal["sum", "larger"] | None, Keyword] = None
    """Whether that is the sum of the two, or the larger."""
    reserves_reads: bool | None = None
    """The reservation covers the whole prompt, whatever the weights."""
    reserves_default: bool | None = None
    """With no `workload.max_tokens`, the model's maximum is reserved."""
    refunds: bool | None = None
    """When the request ends, the reservation is corrected to its weighted tokens."""
    charges_rejected: (
        Annotated[list[Literal["rpm", "tpm"]], BeforeValidator(units.listed)] | None
    ) = None
    """The limits that a request uses even if it gets a 429."""
    rpm_burst: Annotated[Positive, BeforeValidator(units.seconds)] | None = None
    """How many seconds of RPM can be used at once, where that is less than for tokens."""

    @classmethod
    def expand(cls, value: Any) -> Any:
        return value if isinstance(value, dict | cls) else {"base": value}


class Quota(NamedTuple):
    """The rules for one model on one platform. `Platform` explains those that a user may change."""

    platform: str
    title: str
    source: str
    model: str
    pool: str  # models of one pool share their limits
    cache_read_weight: float
    reserved_tokens: int  # the `max_tokens` that is reserved; with 0, a request's real output is
    limits: Sequence[str] = ("rpm", "itpm", "otpm")
    takes_any_limit: bool = False
    cache_write_5m_weight: float = 1
    cache_write_1h_weight: float = 1
    output_weight: float = 1
    reserves: str = "off"
    reservation: str = "sum"
    reserves_reads: bool = False
    reserves_default: bool = False
    refunds: bool = False
    charges_rejected: Sequence[str] = ()
    rpm_burst: float | None = None
    second_hand: Mapping[str, str] = {}  # by rule
    assumed: Mapping[str, str] = {}
    left_out: str = ""


def platform_title(name: str) -> str:
    return str(facts("quotas")["platforms"][name]["title"])


def _usual_platform(model: Profile) -> str:
    is_claude = "claude" in (model.base or model.name).lower()
    pool = model.rate_limit_pool or model.name
    return model.platform or (ANTHROPIC if is_claude or is_anthropic_pool(pool) else "other")


def _changed(rules: dict[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Apply changes. A note is about the rule that it was written for, and goes when that does."""
    notes = {
        kind: {key: note for key, note in rules.get(kind, {}).items() if key not in changes}
        | changes.get(kind, {})
        for kind in _NOTES
    }
    return {**rules, **changes, **notes}


def _pool(model: Profile, rules: dict[str, Any], is_users: bool) -> str:
    """Name a model's pool. The pools in Claude's profiles are those of Anthropic's own API."""
    own = model.rate_limit_pool or model.name
    if rules.get("shares_pools") or is_users:
        return own
    endings = "".join(ending for ending in (BATCH_POOL, FAST_POOL) if ending in own)
    return str(rules.get("pool", model.name)) + endings


def quota_for(model: Profile, max_tokens: int | None, platform: Platform | None = None) -> Quota:
    name = platform.base if platform else _usual_platform(model)
    rules = {"cache_read_weight": float(model.limits_reads), **facts("quotas")["platforms"][name]}
    for entry in rules.pop("models", ()):
        if re.match(entry["match"], short_id(model.base or model.name)):
            rules = _changed(rules, entry)
    written = model.written if isinstance(model.written, dict) else {}
    if "limits_reads" in written:
        rules = _changed(rules, {"cache_read_weight": float(model.limits_reads)})
    if platform:
        rules = _changed(rules, platform.model_dump(exclude_none=True))
    reserved = max_tokens or (model.max_output if rules.get("reserves_default") else 0)
    rules |= {
        "platform": name,
        "model": model.name,
        "pool": _pool(model, rules, "rate_limit_pool" in written),
        "reserved_tokens": min(reserved, model.max_output),
    }
    quota = Quota(**{key: rules[key] for key in Quota._fields if key in rules})
    # Notes on a reservation say nothing where there is none, or where max_tokens is given.
    moot = ["reserves_default"] if max_tokens or quota.reserves == "off" else []
    return quota._replace(assumed={k: note for k, note in quota.assumed.items() if k not in moot})
