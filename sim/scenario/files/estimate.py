"""Estimating a text's tokens with no tokenizer, as a weighted sum of what it is made of."""

import re
from collections.abc import Mapping

# What a tokenizer tends to spend a token on. The weights are in tokenizers.yaml.
PATTERNS = {
    "word": r"[A-Za-z]+",
    "five_letters": r"[a-z]{5}",
    "nine_letters": r"[a-z]{9}",
    "three_consonants": r"[b-df-hj-np-tv-xz]{3}",
    "capital": r"[A-Z]",
    "capitalised": r"[A-Z][a-z]",
    "inner_capital": r"[a-z][A-Z]",
    "digits": r"[0-9]{1,3}",
    "space_before_digit": r" [0-9]",
    "symbols": r"[!-/:-@\[-`{-~]+",
    "symbol": r"([!-/:-@\[-`{-~])\1{0,15}",
    "json_symbols": r'"[:,]',
    "line_break": r"\n+",
    "indent": r"[ \t]{2,16}|\t",
    "accent": r"[\u0080-\u036f\u1e00-\u1eff]",
    "other_alphabet": r"[\u0370-\u1dff\u1f00-\u1fff]",
    "sign": r"([\u2000-\u2e7f])\1{0,7}",
    "east_asian_or_emoji": r"[\u2e80-\U0010ffff]",
}


def ingredients(text: str) -> dict[str, int]:
    """How often each pattern occurs."""
    return {name: re.subn(pattern, "", text)[1] for name, pattern in PATTERNS.items()}


def estimate(found: Mapping[str, int], weights: Mapping[str, float]) -> int:
    return round(sum(times * weights[name] for name, times in found.items()))
