"""Finding a model by its id, or building one from a user's keys."""

from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, TypeAdapter, ValidationInfo

from sim.base import units
from sim.base.documents import read_yaml
from sim.base.errors import InputError, Problem, suggestion
from sim.base.formats import series
from sim.models.data import facts
from sim.models.listings import every_listing, find_listing, same_name
from sim.models.profile import TOKEN_KINDS, CacheRules, Profile
from sim.models.providers import has_closed_weights, short_id, spellings, split_provider
from sim.models.vendors import is_vendor_id, vendor_profile

FILE_ENDINGS = (".yaml", ".yml", ".json")
_CACHE_KINDS = TOKEN_KINDS[1:-1]


@cache
def built_in() -> dict[str, Profile]:
    return {keys["name"]: Profile.model_validate(keys) for keys in facts("claude")}


@cache
def _by_any_name() -> dict[str, Profile]:
    return {name: model for model in built_in().values() for name in (model.name, *model.aliases)}


def built_in_model(name: str) -> Profile | None:
    """Find the Claude model that an id means, whoever sells it and however they spell it."""
    known = _by_any_name()
    return known.get(name) or next(filter(None, map(known.get, spellings(short_id(name)))), None)


@cache
def listed_model(name: str) -> Profile | None:
    """Find a model at the price of the provider that its id names, or else of its maker."""
    claude = built_in_model(name)
    if listing := find_listing(name):
        return vendor_profile(name, listing, claude or built_in_model(listing.full_id))
    provider, short = split_provider(name)[0], short_id(name)
    if provider and has_closed_weights(short) and (listing := find_listing(short)):
        doubt = f"{provider.name} lists none, so this is {listing.seller}'s"
        return vendor_profile(name, listing._replace(provider=provider), claude, doubt)
    return None


def _by_only_seller(name: str) -> Profile | None:
    """Find a model whose id says nothing of who sells it. If several do, the user must choose."""
    offers = same_name(name)
    exact = [each for each in offers if each.model.id.lower() == name]
    if len(exact) == 1 and (len(offers) == 1 or "/" in name):
        doubt = f"{exact[0].seller}'s, the only provider that lists this id"
        return vendor_profile(name, exact[0], built_in_model(name), doubt)
    if offers:
        choices = series([each.full_id for each in exact or offers], 4)
        raise Problem(
            f"the price of {name[:80]!r} depends on who serves it. Name the provider, as in "
            f"{choices}. For a model that you host, give a profile with its price."
        )
    return None


def find_model(name: str) -> Profile:
    key = name.strip().lower()
    bare = key.removeprefix("anthropic/").removeprefix("anthropic:")
    if found := _by_any_name().get(bare) or (bare.startswith("claude") and built_in_model(bare)):
        return found
    has_extra, names = find_spec("genai_prices") is not None, list(_by_any_name())
    if has_extra or (is_vendor_id(key) and not bare.startswith("claude")):
        if listed := listed_model(key) or _by_only_seller(key):
            return listed
        if not bare.startswith("claude"):
            named = split_provider(key)[0]
            names += [e.full_id if named else e.model.id.lower() for e in every_listing()]
    hint = suggestion(name, names, most=4)
    raise Problem(f"unknown model {name[:80]!r}. {hint} `ctxsim models WORD` searches for one.")


def _dollars(keys: dict[str, Any], group: str) -> dict[str, float]:
    """Return the prices in a group of keys. The schema will check any other key."""
    found = {}
    for kind in TOKEN_KINDS:
        if isinstance(keys.get(group), dict) and kind in keys[group]:
            try:
                found[kind] = units.dollars(keys[group][kind])
            except Problem as problem:
                raise Problem(str(problem), group, kind) from None
    return found


def _repriced(listed: dict[str, float], given: dict[str, float]) -> dict[str, float]:
    """Return each price's ratio to the `listed` one. Cache prices move with the input price."""
    factors = {kind: given[kind] / listed[kind] for kind in given if listed.get(kind)}
    return dict.fromkeys(_CACHE_KINDS, factors.get("input", 1.0)) | factors


def _on_base(keys: dict[str, Any]) -> dict[str, Any]:
    """The base model's keys, changed by the user's. A discount applies to every related price."""
    try:
        base = find_model(str(keys["base"])).model_dump(exclude_unset=True)
    except Problem as problem:
        raise Problem(str(problem), "base") from None
    assumed = {key: why for key, why in base.get("assumed", {}).items() if key not in keys}
    base.update(aliases=[], source=f"the user, on top of {base['name']}", assumed=assumed)
    factors = _repriced(base.get("price") or {}, _dollars(keys, "price"))
    for group in filter(base.get, ("price", "long_price")):
        given = _dollars(keys, group)
        own = factors | _repriced(base[group], given) if "input" in given else factors
        moved = [kind for kind in own if own[kind] != 1 and kind not in given]
        base[group] |= {kind: base[group][kind] * own[kind] for kind in moved}
        if moved:
            assumed[group] = f"{', '.join(moved)} moved in step with the prices given"
    if "window" in keys:
        base.pop("max_input", None)
    for key, value in keys.items():
        both = isinstance(value, dict) and isinstance(base.get(key), dict)
        base[key] = {**base[key], **value} if both else value
    return base


def _with_cache_prices(keys: dict[str, Any]) -> None:
    """Fill in any missing cache prices. Only Claude's can be derived from the input price."""
    is_claude = "claude" in f"{keys.get('name')} {keys.get('base')}".lower()
    usual = dict.fromkeys(_CACHE_KINDS, 1.0)  # each cache price, as a multiple of the input's
    if is_claude:
        usual = facts("platform")["cache_price_factors"]
    for group in ("price", "long_price"):
        given = _dollars(keys, group)
        missing = [kind for kind in _CACHE_KINDS if kind not in given]
        if "input" not in given or not missing:
            continue
        prices = {kind: given["input"] * usual[kind] for kind in missing} | given
        note = ", ".join(f"{kind} {usual[kind]:g}x input" for kind in missing)
        rules = keys.get("cache_rules") or {}
        if not is_claude and "cache_write_1h" in missing and isinstance(rules, dict):
            # Otherwise a longer lifetime would be free.
            prices["cache_write_1h"] = prices["cache_write_5m"]
            keys["cache_rules"] = {"long": rules.get("short", CacheRules().short)} | rules
            note = (
                f"none is given for {', '.join(missing)}, so no discount or longer cache is assumed"
            )
        keys[group], keys["assumed"][group] = keys[group] | prices, note
        usual = {kind: prices[kind] / (given["input"] or 1) for kind in _CACHE_KINDS}


def profile_from(written: Mapping[str, Any]) -> Profile:
    keys = dict(written) if written.get("base") is None else _on_base(dict(written))
    if isinstance(keys.setdefault("assumed", {}), dict):
        keys["assumed"] = dict(keys["assumed"])
        _with_cache_prices(keys)
    profile = Profile.model_validate(keys)
    profile._written = dict(written)
    return profile


def _described(keys: Any) -> Profile:
    if not isinstance(keys, Mapping):
        raise Problem("expected a model's keys, such as name, window and price.")
    return profile_from(keys)


_ProfileFile = Annotated[
    list[Annotated[Profile, BeforeValidator(_described)]],
    Field(min_length=1),
    BeforeValidator(units.listed),
]


def read_profiles(path: Path) -> list[Profile]:
    """The profile in a file, or the list of them."""
    data, origin = read_yaml(path)
    with origin.located():
        return TypeAdapter(_ProfileFile).validate_python(data)


def resolve(reference: Any, folder: Path) -> list[Profile]:
    """The models that an id, a file name or a mapping stands for."""
    if isinstance(reference, Profile):
        return [reference]
    if isinstance(reference, Mapping):
        return [profile_from(reference)]
    if not isinstance(reference, str | Path):
        raise Problem("expected a model id, a profile, or the name of a profile's file.")
    if str(reference).lower().endswith(FILE_ENDINGS):
        try:
            return read_profiles(folder / Path(reference).expanduser())
        except InputError as error:
            raise Problem(str(error)) from None
    return [find_model(str(reference))]


def folder_of(info: ValidationInfo) -> Path:
    """Return the folder that relative paths in the current document start from."""
    return Path((info.context or {}).get("folder", "."))


def _one_model(reference: Any, info: ValidationInfo) -> Profile:
    first, *others = resolve(reference, folder_of(info))
    if others:
        raise Problem("this file holds several models, and one is needed here.")
    return first


def _priced(reference: Any, info: ValidationInfo) -> Profile:
    profile = _one_model(reference, info)
    profile.require_price()
    return profile


_AS_WRITTEN = PlainSerializer(lambda profile: profile.written)
Model = Annotated[Profile, BeforeValidator(_priced, str | Profile), _AS_WRITTEN]
Tokenizer = Annotated[Profile, BeforeValidator(_one_model, str | Profile), _AS_WRITTEN]
