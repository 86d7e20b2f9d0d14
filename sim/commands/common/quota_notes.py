"""What a reader must be told about the quota rules that a fleet ran under."""

from collections.abc import Iterator, Sequence

from sim.base.formats import count, series
from sim.engine.experiment import Variant
from sim.models.quotas import ANTHROPIC, Platform, Quota
from sim.models.tiers import RATE_LIMITS, Limits, second_hand_tiers
from sim.scenario.fleet import Fleet


def _quotas(variants: Sequence[Variant]) -> list[Quota]:
    return [quota for variant in variants for quota in variant.rules.quotas]


def _weighted(quota: Quota) -> str:
    weights = {
        "cache reads": quota.cache_read_weight,
        "short cache writes": quota.cache_write_5m_weight,
        "long cache writes": quota.cache_write_1h_weight,
        "output": quota.output_weight if "tpm" in quota.limits else 1,
    }
    unusual = [f"{kind} x {weight:g}" for kind, weight in weights.items() if weight != 1]
    return f"its tokens, with {series(unusual)}" if unusual else "its tokens, cached or not"


def _counting(quota: Quota) -> str:
    if quota.reserves == "off":
        return f"A request takes {_weighted(quota)}."
    size = quota.reserved_tokens
    output = f"max_tokens ({count(size)})" if size else "its output"
    is_whole = quota.reserves_reads or quota.cache_read_weight == 1
    both = f"its {'whole' if is_whole else 'uncached'} prompt and {output}"
    taken = f"the {'larger' if quota.reservation == 'larger' else 'sum'} of {both}"
    start = f"A request starts by taking from {quota.reserves.upper()} {taken}."
    if quota.refunds:
        return f"{start} When it ends, that is corrected to {_weighted(quota)}."
    return f"{start} None of it is refunded."


def _notes(quota: Quota, fleet: Fleet) -> Iterator[str]:
    limits = series([name.upper() for name in quota.limits])
    yield f"On {quota.title}, {quota.model} is limited by {limits}. {_counting(quota)}"
    second_hand, assumed = dict(quota.second_hand), dict(quota.assumed)
    if not isinstance(fleet.limits, Limits):
        second_hand |= second_hand_tiers(quota.platform, quota.pool)
    if fleet.on_limit != "retry":
        assumed.pop("charges_rejected", None)
    for label, notes in {
        "Second hand": second_hand.values(),
        "Assumed": assumed.values(),
        "Not simulated": [quota.left_out or ""],
    }.items():
        if text := "; ".join(notes):
            yield f"{label} for {quota.title}: {text}."


def quota_figures(fleet: Fleet, variants: Sequence[Variant]) -> Iterator[str]:
    """Describe each platform's rules. The manual's account of a fleet covers Anthropic's own."""
    is_changed = fleet.platform and fleet.platform != Platform(base=fleet.platform.base)
    for quota in _quotas(variants):
        if quota.platform != ANTHROPIC or is_changed:
            yield from _notes(quota, fleet)


def quota_sources(fleet: Fleet, variants: Sequence[Variant]) -> Iterator[str]:
    for quota in _quotas(variants):
        if quota.platform != ANTHROPIC:
            yield f"The quota rules of {quota.title} are from {quota.source}."
    if fleet.platform and fleet.platform.base != ANTHROPIC:
        yield "fleet.platform changes no price. For a cloud's own prices, use its id for the model."


def quota_warnings(fleet: Fleet, variants: Sequence[Variant]) -> Iterator[str]:
    given = [name for name in RATE_LIMITS if getattr(fleet.limits, name, None)]
    for quota in _quotas(variants):
        foreign = [name for name in given if name not in quota.limits]
        if foreign and not quota.takes_any_limit:
            yield (
                f"fleet.limits gives {series(foreign)}, but {quota.title} limits {quota.model} by "
                f"{series(quota.limits)}. Every limit is enforced as it is given."
            )
