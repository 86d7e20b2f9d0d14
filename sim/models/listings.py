"""Finding a model in the catalogue of genai-prices, more strictly than that package does."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any, NamedTuple

from sim.base.errors import Problem, missing_extra
from sim.models.data import facts
from sim.models.providers import Provider, maker_of, providers, split_provider

_REGION = re.compile(r"([a-z-]+\.)*")  # what Bedrock puts before an id


class Listing(NamedTuple):
    """A model as one provider sells it."""

    provider: Provider
    seller: str  # the provider's name in words
    model: Any  # genai-prices' record

    @property
    def full_id(self) -> str:
        return f"{self.provider.name}/{self.model.id.lower()}"


def catalogue(wanted_for: str) -> dict[str, Any]:
    """Return genai-prices' providers by id. Its import takes 0.3 s, so it waits until now."""
    try:
        from genai_prices.data_snapshot import get_snapshot
    except ImportError:
        raise Problem(str(missing_extra(wanted_for, "vendors"))) from None
    return {provider.id: provider for provider in get_snapshot().providers}


def _patterns(clause: Any) -> Iterator[str]:
    """List the texts that one of genai-prices' matching rules looks for, as regexes."""
    for kind, value in vars(clause).items():
        if isinstance(value, list):
            yield from (pattern for part in value for pattern in _patterns(part))
        elif isinstance(value, str):
            yield value if kind == "regex" else re.escape(value.lower())


def _is_same_model(model: Any, name: str) -> bool:
    """Whether an id that a rule matched differs from it only by a region, a date or a version.

    Otherwise `deepseek-r1-distill-mine` would get the price of `deepseek-r1`.
    """
    version = rf"([-@.:]?({facts('providers')['version_words']}))*"
    if name.startswith("ft:"):  # the rest names the owner, and the rule is for any fine-tune
        return True
    for spelling in (name, re.sub(r"-(20\d\d)(\d\d)(\d\d)", r"-\1-\2-\3", name)):
        for found in filter(None, (re.search(each, spelling) for each in _patterns(model.match))):
            before, after = spelling[: found.start()], spelling[found.end() :]
            # Each number is shortened to a digit, or a long one would take the regex for ever.
            if _REGION.fullmatch(before) and re.fullmatch(version, re.sub(r"\d+", "0", after)):
                return True
    return False


def sold_by(provider: Provider, name: str) -> Listing | None:
    everyone = catalogue(f"The model {name!r}")
    for seller in filter(None, map(everyone.get, (provider.listed_as, provider.also))):
        exact = next((model for model in seller.models if model.id.lower() == name), None)
        model = exact or seller.find_model(name, all_providers=list(everyone.values()))
        if exact or (model and _is_same_model(model, name)):
            return Listing(provider, seller.name, model)
    return None


def _provider(listed_as: str) -> Provider:
    return providers().get(listed_as) or Provider(listed_as, listed_as)


def find_listing(name: str) -> Listing | None:
    """Find the model that an id surely means: its provider's if it names one, else its maker's."""
    provider, rest = split_provider(name)
    prefix = None if provider else re.match(r"([\w-]+)[/:](.+)", name)
    if prefix and prefix[1] in catalogue(f"The model {name!r}"):  # it is newer than our list
        provider, rest = _provider(prefix[1]), prefix[2]
    provider = provider or maker_of(name)
    return provider and sold_by(provider, rest)


@cache
def every_listing() -> list[Listing]:
    sellers = catalogue("Searching other vendors' models").values()
    return [Listing(_provider(s.id), s.name, model) for s in sellers for model in s.models]


@cache
def _by_last_name() -> dict[str, list[Listing]]:
    found: dict[str, list[Listing]] = {}
    for each in every_listing():
        found.setdefault(each.full_id.rpartition("/")[2], []).append(each)
    return found


def same_name(name: str) -> list[Listing]:
    """List the models whose id is this, apart from any maker's name before it."""
    return _by_last_name().get(name.rpartition("/")[2], [])
