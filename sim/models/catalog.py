"""Finding a model by its id, or building one from a user's keys."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainSerializer, TypeAdapter, ValidationInfo

from sim.base import units
from sim.base.documents import read_yaml
from sim.base.errors import InputError, Problem, suggestion
from sim.models.data import facts
from sim.models.profile import Profile
from sim.models.vendors import is_vendor_id, vendor_profile

_FILE_ENDINGS = (".yaml", ".yml", ".json")


@cache
def built_in() -> dict[str, Profile]:
    return {keys["name"]: Profile.model_validate(keys) for keys in facts("claude")}


@cache
def _by_any_name() -> dict[str, Profile]:
    return {name: model for model in built_in().values() for name in (model.name, *model.aliases)}


def find_model(name: str) -> Profile:
    key = name.strip().lower()
    if key in _by_any_name():
        return _by_any_name()[key]
    if is_vendor_id(key):
        return vendor_profile(key)
    hint = suggestion(name, _by_any_name(), most=4)
    raise Problem(f"unknown model {name[:80]!r}. {hint} `ctxsim models` lists them.")


def _with_cache_prices(keys: dict[str, Any]) -> None:
    for group in ("price", "long_price"):
        price = keys.get(group)
        if not isinstance(price, dict) or "input" not in price:
            continue
        factors = facts("platform")["cache_price_factors"]
        if missing := [kind for kind in factors if kind not in price]:
            try:
                plain = units.dollars(price["input"])
            except Problem as problem:
                raise Problem(str(problem), group, "input") from None
            keys[group] = {**price, **{kind: plain * factors[kind] for kind in missing}}
            usual = ", ".join(f"{kind} {factors[kind]:g}x input" for kind in missing)
            keys["assumed"][group] = usual


def profile_from(written: Mapping[str, Any]) -> Profile:
    keys = dict(written)
    assumed = {}
    if keys.get("base") is not None:
        try:
            base = find_model(str(keys["base"])).model_dump(exclude_unset=True)
        except Problem as problem:
            raise Problem(str(problem), "base") from None
        assumed = {key: why for key, why in base.pop("assumed", {}).items() if key not in keys}
        base.update(aliases=[], source=f"the user, on top of {base['name']}")
        for key, value in keys.items():
            both = isinstance(value, dict) and isinstance(base.get(key), dict)
            base[key] = {**base[key], **value} if both else value
        keys = base
    if isinstance(keys.setdefault("assumed", {}), dict):
        keys["assumed"] = {**assumed, **keys["assumed"]}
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
    if str(reference).lower().endswith(_FILE_ENDINGS):
        try:
            return read_profiles(folder / Path(reference).expanduser())
        except InputError as error:
            raise Problem(str(error)) from None
    return [find_model(str(reference))]


def folder_of(info: ValidationInfo) -> Path:
    """Where the paths in the document being validated start from."""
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
