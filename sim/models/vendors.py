"""Profiles of other vendors' models: prices from genai-prices, cache rules from our data."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from sim.models.data import facts
from sim.models.list_prices import price_keys
from sim.models.listings import Listing, same_name
from sim.models.profile import Profile
from sim.models.providers import has_closed_weights, maker_of, short_id, split_provider

_ASSUMED_WINDOW = 1_000_000


def is_vendor_id(name: str) -> bool:
    """Whether an id names a provider, or begins as one of a maker's does."""
    return bool(split_provider(name)[0] or maker_of(name))


def _closed_maker(name: str) -> str | None:
    short = short_id(name)
    return maker.name if has_closed_weights(short) and (maker := maker_of(short)) else None


def vendor_of(model: Profile) -> str:
    """Return `anthropic`, `openai` or `google`, or else `other`."""
    name = (model.base or model.name).lower()
    maker = "anthropic" if "claude" in name else _closed_maker(name)
    return maker if maker in ("anthropic", "openai", "google") else "other"


def _rules(listing: Listing) -> dict[str, Any]:
    """Merge the entries that fit. A closed model follows its maker's rules, whoever sells it."""
    name = short_id(listing.full_id)
    owner = "anthropic" if "claude" in name else _closed_maker(name) or listing.provider.name
    entries = facts("vendors")
    if all(entry["provider"] != owner for entry in entries):
        owner = "other"
    rules: dict[str, Any] = {"profile": {}}
    for entry in entries:
        if entry["provider"] == owner and re.match(entry["match"], name):
            rules = rules | entry | {"profile": rules["profile"] | entry["profile"]}
    return rules


def _window(listing: Listing) -> tuple[int, dict[str, str]]:
    if window := listing.model.context_window:
        return window, {}
    others = filter(None, (each.model.context_window for each in same_name(listing.full_id)))
    if not _closed_maker(listing.full_id) and (window := min(others, default=0)):
        return window, {"window": "not listed; the smallest that another provider lists"}
    return _ASSUMED_WINDOW, {"window": "not listed"}


def _described(listing: Listing, rules: dict[str, Any]) -> dict[str, Any]:
    """Return the keys, other than prices, of a model that is not built in."""
    window, assumed = _window(listing)
    keys = {
        "server_editing": False,
        "server_compaction": False,
        "openai_compaction": listing.provider.name in rules.get("compacts_on", ()),
        **rules["profile"],
        "window": window,
        "max_input": rules.get("max_input_by_window", {}).get(listing.model.context_window),
        "assumed": {
            **rules["profile"]["assumed"],
            "image_limit": "images are counted as on Claude",
            **assumed,
        },
    }
    if "tokenizer_ratio" in keys:
        keys["assumed"]["tokenizer_ratio"] = "measured on other text than yours"
    is_small = window <= Profile.model_fields["max_output"].default
    if is_small and not _closed_maker(listing.full_id):
        keys["max_output"] = window // 2  # or the output would leave no room for a prompt
    return keys


@cache
def _library() -> str:
    return f"genai-prices {version('genai-prices')}"


def vendor_profile(
    name: str, listing: Listing, claude: Profile | None = None, doubt: str = ""
) -> Profile:
    """Build the profile of a listed model.

    Args:
        name: The id that it was asked for by.
        listing: Whose price it has.
        claude: The built-in model that it is, whose rules it takes.
        doubt: Why this may be the wrong price.
    """
    rules, today = _rules(listing), datetime.now(UTC)
    prices, notes = price_keys(listing.model, today, rules.get("long_write_factor"))
    if claude:
        keys = claude.model_dump(exclude_unset=True, exclude={"aliases", "price", "long_price"})
    else:
        keys = _described(listing, rules)
    if rules.get("writes_as_listed") and (price := prices.get("price")):
        charges = price["cache_write_5m"] != price["input"]
        keys["cache_rules"] = keys["cache_rules"] | {"charges_writes": charges}
    if notes := list(filter(None, [doubt, *notes])):
        keys["assumed"] = keys.get("assumed", {}) | {"price": "; ".join(notes)}
    provider, rest = split_provider(name)
    return Profile.model_validate(
        {
            **keys,
            **prices,
            "name": rest if provider and provider is maker_of(rest) else name,
            "status": listing.provider.name,
            "platform": listing.provider.platform or "other",
            "source": f"{_library()} ({listing.seller}'s prices); {keys['source']}",
            "checked": today.date().isoformat(),
        }
    )
