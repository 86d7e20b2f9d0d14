"""Turning the prices that genai-prices lists for a model into a profile's keys."""

from collections import Counter
from datetime import datetime, timedelta
from functools import partial
from typing import Any

_SERVICE_TIERS = {"fast_mode": "priority", "flex": "flex"}  # by our key, the vendors' name
_HALF_HOURS = 48


def _rate(listed: Any, tier: int | None, key: str, otherwise: float) -> float:
    value: Any = getattr(listed, key, None)
    if hasattr(value, "tiers"):
        value = value.base if tier is None else value.tiers[tier].price
    return otherwise if value is None else float(value)


def _price(listed: Any, long_write_factor: float | None, tier: int | None) -> dict[str, float]:
    rate = partial(_rate, listed, tier)
    plain = rate("input_mtok", 0.0)
    write = rate("cache_write_mtok", plain)
    return {
        "input": plain,
        "output": rate("output_mtok", 0.0),
        "cache_read": rate("cache_read_mtok", plain),
        "cache_write_5m": write,
        "cache_write_1h": rate(
            "cache_write_1h_mtok", plain * long_write_factor if long_write_factor else write
        ),
    }


def _usual_time(model: Any, today: datetime) -> tuple[datetime, list[str]]:
    """Choose a time of day at the commonest price, so that a result does not follow the clock."""
    midnight = today.replace(hour=0, minute=15, second=0, microsecond=0)
    times = [midnight + timedelta(minutes=30 * step) for step in range(_HALF_HOURS)]
    rates = [_rate(model.get_prices(time), None, "input_mtok", 0.0) for time in times]
    (usual, halves), *others = Counter(rates).most_common()
    notes = [
        f"that of {halves / 2:g} hours of the day; for {count / 2:g}, input is ${rate:g} a million"
        for rate, count in others
    ]
    return times[rates.index(usual)], notes


def price_keys(
    model: Any, today: datetime, long_write_factor: float | None
) -> tuple[dict[str, Any], list[str]]:
    """Return the keys, and what they leave out. A model not sold by the text token gets none."""
    time, notes = _usual_time(model, today)
    listed = model.get_prices(time)
    charged = {key for key, value in vars(listed).items() if value is not None and key[0] != "_"}
    # An embedding has only an input price, and a free model has none.
    if not (charged >= {"input_mtok", "output_mtok"} or charged <= {"input_mtok"}):
        return {}, []
    price = _price(listed, long_write_factor, None)
    keys: dict[str, Any] = {"price": price}
    for key, service_tier in _SERVICE_TIERS.items():
        served = _price(model.get_prices(time, {"service_tier": service_tier}), None, None)
        if price["input"] > 0 and served["input"] != price["input"]:
            keys[key] = round(served["input"] / price["input"], 4)
    if tiers := list(getattr(listed.input_mtok, "tiers", [])):
        keys["long_price"] = {"above": tiers[0].start, **_price(listed, long_write_factor, 0)}
    if len(tiers) > 1:
        notes.append(f"the further rise above {tiers[1].start:,} tokens is left out")
    if "requests_kcount" in charged:
        notes.append("the fee for each request is left out")
    if not charged:
        notes.append("free, since no charge is listed")
    return keys, notes
