"""Searching the built-in models and genai-prices' catalogue, for the `models` command."""

from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from sim.base.errors import Problem, missing_extra
from sim.models.catalog import built_in, listed_model, resolve
from sim.models.listings import every_listing, same_name
from sim.models.profile import Profile
from sim.models.providers import maker_of, short_id


class Found(NamedTuple):
    models: list[Profile]
    is_exact: bool  # the text was a model's id or a file


def _matching(words: list[str]) -> list[Profile]:
    """List the models whose ids hold every word, those that their makers sell first."""
    found = [model for name, model in built_in().items() if all(word in name for word in words)]
    if not words or not find_spec("genai_prices"):
        return found
    offers = [each for each in every_listing() if all(word in each.full_id for word in words)]
    offers.sort(key=lambda each: each.provider is not maker_of(short_id(each.full_id)))
    listed = filter(None, (listed_model(each.full_id) for each in offers))
    # Anthropic's own listing of a built-in model adds nothing.
    known = {name for model in built_in().values() for name in (model.name, *model.aliases)}
    return found + [model for model in listed if model.name not in known]


def sellers_of(model: Profile) -> list[str]:
    """List the ids under which providers sell a model that came from genai-prices."""
    is_listed = model.source.startswith("genai-prices")
    return [each.full_id for each in same_name(model.name)] if is_listed else []


def look_up(text: str) -> Found:
    """Return the model that `text` names, or else all that it fits. Empty text lists Claude's."""
    if not text:
        return Found(list(built_in().values()), False)
    try:
        return Found(resolve(text, Path()), True)
    except Problem as problem:
        if found := _matching(text.lower().split()):
            return Found(found, False)
        if find_spec("genai_prices") or "extra" in str(problem):
            raise
        raise Problem(f"{problem} {missing_extra('Searching other vendors', 'vendors')}") from None
