"""Model ids as logs spell them: with a provider, a region, a version or a window attached."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256

from sim.base.errors import InputError
from sim.models.catalog import find_model, profile_from
from sim.models.profile import Profile

UNKNOWN = "unknown"

_CLOUD = re.compile(r"^(?:([a-z-]+)\.)?anthropic\.")
_DECORATION = re.compile(r"\[\w+\]$|-v\d+(:\d+)?$|:(beta|thinking)$")
_FAMILY_LAST = re.compile(r"^claude-([4-9](?:-\d)?)-(opus|sonnet|haiku)")


def plain_id(logged: str) -> tuple[str, list[str]]:
    """Strip an id of its provider, region and version. Also return the billing that it implies.

    Text that does not look like an id is withheld, since it could be a path or other private text.
    """
    name = logged.strip().lower()
    if name.startswith(("/", "~", ".")):
        return UNKNOWN, []
    name = _DECORATION.sub("", _DECORATION.sub("", name.rpartition("/")[2]))
    cloud = _CLOUD.match(name)
    name = _CLOUD.sub("", name).replace("@", "-")
    billing = ["regional"] if cloud and cloud[1] != "global" else []
    if name.startswith(("claude", "gpt-")) and name.endswith("-fast"):
        name, billing = name.removesuffix("-fast"), [*billing, "fast"]
    if name.startswith("claude"):
        name = _FAMILY_LAST.sub(r"claude-\2-\1", name.replace(".", "-"))
    if not re.fullmatch(r"[\w.:-]{1,80}", name, re.ASCII):
        return UNKNOWN, []
    return name, billing


def public_id(name: str) -> str:
    """Return an id that is safe to share. A fine-tune's names its owner, so that part is hashed."""
    if not (match := re.fullmatch(r"ft:([^:]+):.*", name, re.IGNORECASE)):
        return name
    return f"ft-{match[1]}-{sha256(name.encode()).hexdigest()[:6]}".lower()


def own_profiles(profiles: Iterable[Profile]) -> dict[str, Profile]:
    """The user's profiles, by every id that a log may know them by."""
    found: dict[str, Profile] = {}
    for model in profiles:
        names = [name.lower() for name in (model.name, *model.aliases)]
        if (public := list(map(public_id, names))) != names:
            model = profile_from({**model.written, "name": public[0], "aliases": public[1:]})
        found |= dict.fromkeys(names, model)
    return found


def priced_model(name: str, own: Mapping[str, Profile]) -> Profile | None:
    """Find the profile for a plain id, trying the user's `own` first.

    Return None if it has no price.
    """
    for spelling in dict.fromkeys((name, re.sub(r"-(\d{8}|latest)$", "", name), f"{name}-0")):
        with suppress(InputError):
            model = own.get(spelling) or find_model(spelling)
            return model if model.price else None
    return None
