"""The keys and files in which two scenarios differ, and scenarios that lie between the two."""

from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from sim.base.documents import inline_yaml
from sim.base.errors import KeyPath
from sim.base.formats import exact, told_apart
from sim.models.profile import Profile
from sim.results.findings import plain
from sim.scenario.distributions import Distribution
from sim.scenario.files.counting import count_on

MOST_KEYS = 12  # past this, neighbouring keys are taken together, since each costs two runs
_FILE_KEYS = ("system_prompt", "tool_definitions")
_ABSENT = object()


class Difference(NamedTuple):
    path: KeyPath
    key: str  # the path as a user would write it, without any file's name
    file: str
    before: Any
    after: Any


def _are_files(value: Any, path: KeyPath) -> bool:
    return isinstance(value, list) and path[-1] in _FILE_KEYS


def _children(value: Any, path: KeyPath) -> dict[Any, Any]:
    """A mapping's items, files by their names, or other items by their positions."""
    if isinstance(value, dict):
        return value
    if not _are_files(value, path):
        return dict(enumerate(value))
    return dict(zip(told_apart(file["name"] for file in value), value, strict=True))


def _is_whole(old: Any, new: Any, path: KeyPath) -> bool:
    """Say whether a value changes all at once, rather than part by part."""
    if isinstance(old, list) and isinstance(new, list):
        are_alike = len(old) == len(new) and all(isinstance(each, dict) for each in old + new)
        return not _are_files(old, path) and (not are_alike or path[-1] in ("model", "script"))
    if not (isinstance(old, dict) and isinstance(new, dict)):
        return True
    if path[-1:] == ("tools",):  # their order decides which tool a draw picks
        return [name for name in old if name in new] != [name for name in new if name in old]
    is_distribution = (keys := old.keys() | new.keys()) and keys <= Distribution.model_fields.keys()
    return bool(is_distribution) or path[-1:] in (("model",), ("tokenizer",), ("cache",))


def _walk(old: Any, new: Any, path: KeyPath, shown: KeyPath, depth: int) -> Iterator[Difference]:
    is_shallow = len(shown) < depth or _are_files(old, path)
    if _is_whole(old, new, path) or not is_shallow:
        if old != new or (path[-1] == "tools" and isinstance(old, dict) and list(old) != list(new)):
            yield Difference(path, ".".join(map(str, shown)), "", old, new)
        return
    olds, news = _children(old, path), _children(new, path)
    for key in {**olds, **news}:
        values = olds.get(key, _ABSENT), news.get(key, _ABSENT)
        if not _are_files(old, path):
            is_only = isinstance(old, list) and len(old) == 1
            yield from _walk(*values, (*path, key), shown if is_only else (*shown, key), depth)
        elif values[0] != values[1]:
            yield Difference((*path, key), ".".join(map(str, shown)), key, *values)


def differences(old: dict[str, Any], new: dict[str, Any]) -> list[Difference]:
    for depth in range(12, 1, -1):
        found = list(_walk(old, new, (), (), depth))
        if sum(not each.file for each in found) <= MOST_KEYS:
            break
    return found


def blend(old: Any, new: Any, taken: Collection[KeyPath], path: KeyPath = ()) -> Any:
    """Return `old`, with the values of `new` at the paths that are `taken`."""
    if path in taken:
        return new
    if not any(each[: len(path)] == path for each in taken):
        return old
    olds, news = _children(old, path), _children(new, path)
    order = list(news)
    for position, key in enumerate(olds):
        if key not in news:
            order.insert(position, key)
    items = (
        (k, blend(olds.get(k, _ABSENT), news.get(k, _ABSENT), taken, (*path, k))) for k in order
    )
    kept = {key: value for key, value in items if value is not _ABSENT}
    return kept if isinstance(old, dict) else list(kept.values())


def _compact(value: Any) -> Any:
    """Write numbers, and lists of one item, as a user would."""
    if isinstance(value, dict):
        if value.keys() == {"prefix", "history"} and value["prefix"] == value["history"]:
            return value["prefix"]
        if "estimated" in value:  # a counted file
            return value["name"]
        return {key: _compact(item) for key, item in value.items()}
    if isinstance(value, list):
        return _compact(value[0]) if len(value) == 1 else list(map(_compact, value))
    is_whole = type(value) in (int, float) and value == int(value)
    return exact(int(value)) if is_whole else value


def _text(value: Any, file: str, model: Profile) -> str:
    if value is _ABSENT:
        return "no file" if file else "not set"
    if file:
        sizes = [value["tokens"]] if "tokens" in value else value["tools"].values()
        return f"{sum(count_on(model, size) for size in sizes):,} tokens"
    return value if isinstance(value, str) else inline_yaml(value)


def _unlike(one: Any, other: Any) -> Any:
    """Leave out the keys of a mapping that the other has too."""
    if not (isinstance(one, dict) and isinstance(other, dict)):
        return one
    kept = {k: _unlike(v, other.get(k)) for k, v in one.items() if v != other.get(k, _ABSENT)}
    return kept or one


def value_texts(difference: Difference, model: Profile) -> tuple[str, str]:
    """Describe the values before and after. A file is described by its tokens on `model`."""
    old, new, file = difference.before, difference.after, difference.file
    if not file:
        old, new = (each if each is _ABSENT else _compact(plain(each)) for each in (old, new))
        old, new = _unlike(old, new), _unlike(new, old)
    return _text(old, file, model), _text(new, file, model)
