"""OpenAI and Gemini models: prices and windows from genai-prices, cache rules from our data."""

import re
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from typing import Any

from sim.base.errors import Problem, missing_extra
from sim.models.data import facts
from sim.models.profile import Profile

_VENDOR_ID = re.compile(r"(?:(?:openai|google|gemini)[/:])?((?:gpt-|o\d|codex-|gemini-)[\w.-]*)")
_ASSUMED_WINDOW = 1_000_000
_SERVICE_TIERS = {"fast_mode": "priority", "flex": "flex"}  # by our key, the vendors' name


def is_vendor_id(name: str) -> bool:
    return _VENDOR_ID.fullmatch(name) is not None


def vendor_of(model: Profile) -> str:
    """Return `anthropic`, `openai` or `google`, or else `other`."""
    name = (model.base or model.name).lower()
    if "claude" in name:
        return "anthropic"
    return "other" if not is_vendor_id(name) else "google" if "gemini" in name else "openai"


def _price(listed: Any, rules: dict[str, Any], tier: int | None) -> dict[str, float]:
    def rate(key: str, otherwise: float) -> float:
        value: Any = getattr(listed, key, None)
        if hasattr(value, "tiers"):
            value = value.base if tier is None else value.tiers[tier].price
        return otherwise if value is None else float(value)

    plain = rate("input_mtok", 0.0)
    return {
        "input": plain,
        "output": rate("output_mtok", 0.0),
        "cache_read": rate("cache_read_mtok", plain),
        "cache_write_5m": rate("cache_write_mtok", plain),
        "cache_write_1h": plain * rules.get("long_write_factor", 1),
    }


@cache
def vendor_profile(name: str) -> Profile:
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        raise Problem(str(missing_extra(f"The model {name!r}", "vendors"))) from None

    name = _VENDOR_ID.sub(r"\1", name)
    provider = "google" if name.startswith("gemini") else "openai"
    library = f"genai-prices {version('genai-prices')}"
    try:
        _, model = get_snapshot().find_provider_model(name, None, provider, None)
    except LookupError:
        raise Problem(f"unknown model {name!r}: {library} does not list it.") from None
    today = datetime.now(UTC)
    listed = model.get_prices(today)
    rules: dict[str, Any] = {"profile": {}}
    for entry in facts("vendors"):
        if entry["provider"] == provider and re.match(entry["match"], model.id):
            rules = rules | entry | {"profile": rules["profile"] | entry["profile"]}
    keys = {
        **rules["profile"],
        "name": name,
        "status": provider,
        "window": model.context_window or _ASSUMED_WINDOW,
        "max_input": rules.get("max_input_by_window", {}).get(model.context_window),
        "server_editing": False,
        "server_compaction": False,
        "source": f"{library} (prices and window); {rules['profile']['source']}",
        "checked": today.date().isoformat(),
        "assumed": {
            **rules["profile"]["assumed"],
            "image_limit": "images are counted as on Claude",
            **({} if model.context_window else {"window": "not listed"}),
        },
    }
    if listed.input_mtok is not None and listed.output_mtok is not None:
        keys["price"] = _price(listed, rules, None)
        for key, service_tier in _SERVICE_TIERS.items():
            served = _price(model.get_prices(today, {"service_tier": service_tier}), rules, None)
            if served["input"] != keys["price"]["input"]:
                keys[key] = round(served["input"] / keys["price"]["input"], 4)
    if tiers := getattr(listed.input_mtok, "tiers", None):
        keys["long_price"] = {"above": tiers[0].start, **_price(listed, rules, 0)}
    return Profile.model_validate(keys)
