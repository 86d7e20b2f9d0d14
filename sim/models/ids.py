"""Model ids as logs spell them: with a provider, a region, a version or a window attached."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from hashlib import sha256

from sim.base.errors import InputError
from sim.models.catalog import built_in_model, listed_model, profile_from
from sim.models.data import facts
from sim.models.profile import Profile
from sim.models.providers import (
    has_closed_weights,
    is_bedrock_id,
    maker_of,
    providers,
    short_id,
    spellings,
    split_provider,
    undecorated,
)
from sim.models.vendors import is_vendor_id

UNKNOWN = "unknown"

_CLOUD = re.compile(r"(?:([a-z-]+)\.)?anthropic\.")
_ID = re.compile(r"[\w.:-]{1,80}", re.ASCII)
_ID_WITH_PROVIDER = re.compile(r"[\w.:/@~+-]{1,120}", re.ASCII)


def _with_seller(name: str) -> str | None:
    """Return the id with as much as says whose price applies, or None if its maker's does."""
    provider, rest = split_provider(name)
    *path, last = rest.split("/")
    short = short_id(name)
    is_variant = ":" in short or rest.startswith("~")  # OpenRouter's batches and moving aliases
    at_list_price = not provider or (provider.claude_at_list_price and not is_variant)
    if short.startswith("claude") and at_list_price:
        return None
    if is_bedrock_id(last):  # perhaps at the end of an ARN, which names an account
        return last
    if provider:
        return None if provider is maker_of(rest) and not path else f"{provider.name}/{rest}"
    if path and (maker := maker_of(name)) and "/" in maker.makes:
        return name
    # Anyone can host open weights, so `ollama/deepseek-r1` must not become DeepSeek's model.
    may_be_hosted = path and maker_of(last) and not has_closed_weights(last)
    return "/".join([*path[-2:], last]) if may_be_hosted else None


def with_provider(model: str, logged_provider: str) -> str:
    """Put the provider that a log names in a field of its own before the model's id."""
    model, name = model.strip().lower(), logged_provider.strip().lower()
    if not (model and name) or re.match(facts("providers")["names_no_seller"], name):
        return model
    # Tracing conventions add words, as in `aws.bedrock` and `groq.chat`.
    provider = next(filter(None, map(providers().get, (name, *name.split(".")))), None)
    if not provider:  # a gateway or the user's own server, whose name may be private
        return model if model.startswith(f"{name}/") else f"other-provider/{model}"
    is_maker = provider is maker_of(short_id(model))
    return model if is_maker or provider is split_provider(model)[0] else f"{provider.name}/{model}"


def plain_id(logged: str) -> tuple[str, list[str]]:
    """Strip an id of all that does not decide its price. Also return the billing that it implies.

    Text that does not look like an id is withheld, since it could be a path or other private text.
    """
    name = logged.strip().lower()
    if name.startswith(("/", "~", ".")):
        return UNKNOWN, []
    if sold := _with_seller(name):
        sold = re.sub(r"\[\w+\]$", "", sold)
        return sold if _ID_WITH_PROVIDER.fullmatch(sold) else UNKNOWN, []
    last = split_provider(name)[1].rpartition("/")[2]
    cloud = _CLOUD.match(last)
    billing = ["regional"] if cloud and cloud[1] != "global" else []
    # In the ids of open models, `-v3` is part of the name.
    name = last if maker_of(last) and not has_closed_weights(short_id(last)) else short_id(last)
    if name.startswith(("claude", "gpt-")) and name.endswith("-fast"):
        name, billing = short_id(name.removesuffix("-fast")), [*billing, "fast"]
    return (name, billing) if _ID.fullmatch(name) else (UNKNOWN, [])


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
        public = list(map(public_id, names))
        if public != names:
            model = profile_from({**model.written, "name": public[0], "aliases": public[1:]})
        found |= dict.fromkeys(names, model)
    return found


def priced_model(name: str, own: Mapping[str, Profile]) -> Profile | None:
    """Find the profile for a plain id, trying the user's `own` first. None means no price."""
    for spelling in (*spellings(name), *spellings(undecorated(name.rpartition("/")[2]))):
        if model := own.get(spelling):
            return model if model.price else None
    model = None if "/" in name else built_in_model(name)
    if is_vendor_id(name):
        for spelling in spellings(name):
            with suppress(InputError):
                model = model or listed_model(spelling)
    return model if model and model.price else None
