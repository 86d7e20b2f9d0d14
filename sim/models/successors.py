"""The newer and the cheaper model that a user of some model might move to."""

from sim.models.catalog import built_in
from sim.models.data import facts
from sim.models.ids import priced_model
from sim.models.profile import Profile
from sim.models.providers import short_id
from sim.models.vendors import vendor_of


def _family(name: str) -> list[str]:
    """Return the words of an id without its numbers, as in `claude opus` or `gemini flash`."""
    return [word for word in short_id(name).split("-") if word.isalpha() and word != "preview"]


def _latest(model: Profile) -> list[Profile]:
    """Return the vendor's current models, the costliest first."""
    vendor = vendor_of(model)
    if vendor == "anthropic":
        names = [name for name, each in built_in().items() if each.status == "latest"]
    else:
        entries = (entry for entry in facts("vendors") if entry["provider"] == vendor)
        names = [name for entry in entries for name in entry.get("latest", [])]
    found = filter(None, (priced_model(name, {}) for name in names))
    return sorted(found, key=lambda each: -each.require_price().output)


def newer(model: Profile) -> Profile | None:
    """Return the current model of the same family. A user's own profile has none."""
    if model.base:
        return None
    same = (each for each in _latest(model) if _family(each.name) == _family(model.name))
    return next((each for each in same if each.name != short_id(model.name)), None)


def cheaper(model: Profile) -> Profile | None:
    """Return the costliest current model of a cheaper family."""
    if model.base:
        return None
    most = min(each.require_price().output for each in (model, newer(model) or model))
    lower = (each for each in _latest(model) if each.require_price().output < most)
    return next(lower, None)
