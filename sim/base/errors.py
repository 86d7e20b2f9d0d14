"""The errors that a user can cause."""

import warnings
from collections.abc import Iterable
from difflib import get_close_matches

KeyPath = tuple[str | int, ...]


class InputError(ValueError):
    """Bad input. The message names the file, the place and the cause."""


class Problem(InputError):
    """Bad input at a key path. Whoever read the document adds the file's name and the line."""

    def __init__(self, message: str, *path: str | int) -> None:
        super().__init__(message)
        self.path: KeyPath = path

    @property
    def with_path(self) -> str:
        return ": ".join(filter(None, (".".join(map(str, self.path)), str(self))))


def suggestion(word: str, choices: Iterable[str], most: int = 14) -> str:
    """Suggest the choice nearest to a misspelt word, or list the choices if none is near."""
    by_lower = {choice.lower(): choice for choice in choices}
    if close := get_close_matches(word.lower()[:100], by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]!r}?"
    names = list(by_lower.values())
    if not names:
        return "There are none."
    return f"Choose from: {', '.join(names[:most])}{', ...' if len(names) > most else '.'}"


def missing_extra(what: str, extra: str) -> InputError:
    return InputError(
        f"{what} needs the {extra!r} extra. In the ctxsim folder, run: pip install '.[{extra}]'"
    )


def warn_of(problems: Iterable[str]) -> None:
    """Warn at the line that called one of our public functions."""
    for problem in problems:
        warnings.warn(problem, stacklevel=3)
