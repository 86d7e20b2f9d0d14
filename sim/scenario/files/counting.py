"""Counting a text with each tokenizer that we know, and choosing a model's count."""

from collections.abc import Mapping
from functools import cache, lru_cache
from typing import Any, Literal

from sim.models.data import facts
from sim.models.profile import Profile
from sim.models.vendors import vendor_of
from sim.scenario.files.estimate import estimate, ingredients

TokenizerName = Literal["claude-3", "claude-4.7", "openai"]
_NEWER_CLAUDE_RATIO = 1.15  # between the 1 of Claude 4.6 and the 1.3 of later models


def tokenizers() -> dict[TokenizerName, dict[str, Any]]:
    return facts("tokenizers", __package__)["tokenizers"]


@cache
def _ctok() -> Any:
    try:
        import ctok
    except ImportError:  # it needs Python 3.12
        return None
    return ctok


def counted_by_ctok(text: str, version: str) -> int:
    """ctok counts a whole message, so take away the tokens that frame one."""
    frame = _ctok().token_count("a", version) - 1
    return _ctok().token_count(text, version) - frame if text else 0


def estimated_here() -> list[TokenizerName]:
    """The tokenizers for which this installation has no exact counter."""
    return [name for name, about in tokenizers().items() if not ("ctok" in about and _ctok())]


def estimates(text: str) -> dict[TokenizerName, int]:
    found = ingredients(text)
    return {name: estimate(found, about["weights"]) for name, about in tokenizers().items()}


@lru_cache(maxsize=16_384)  # a sweep reads its files again at each point
def counts(text: str) -> Mapping[TokenizerName, int]:
    """Count for every tokenizer, so that a saved result can later run on any model."""
    exact = {name: about for name, about in tokenizers().items() if name not in estimated_here()}
    return estimates(text) | {name: counted_by_ctok(text, exact[name]["ctok"]) for name in exact}


def built_in_counts(kind: str) -> Mapping[TokenizerName, int]:
    """The size of a vendor's own tool, by its `type`."""
    listed = facts("tokenizers", __package__)["built_in_tools"]
    return listed.get(kind.rstrip("0123456789").rstrip("_"), listed["other"])


def own_tokenizer(model: Profile) -> TokenizerName | None:
    """The model's tokenizer, if it is one that we know."""
    vendor = vendor_of(model)
    if vendor == "anthropic" and model.tokenizer_ratio:
        return "claude-4.7" if model.tokenizer_ratio > _NEWER_CLAUDE_RATIO else "claude-3"
    return "openai" if vendor == "openai" else None


def count_on(model: Profile, by_tokenizer: Mapping[TokenizerName, int]) -> int:
    if own := own_tokenizer(model):
        return by_tokenizer[own]
    if model.tokenizer_ratio:  # the user has said how it compares with Claude 4.6
        return round(by_tokenizer["claude-3"] * model.tokenizer_ratio)
    return by_tokenizer["openai"]
