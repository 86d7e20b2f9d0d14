"""The control for each kind of key, and the controls for a group of keys."""

from collections.abc import Collection
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from sim.base.errors import KeyPath
from sim.commands.explore.form import values
from sim.commands.explore.form.controls import CHECKED, UNCHECKED, Control, Group, Item, one_of
from sim.commands.explore.form.spec import Key, Schema
from sim.scenario.workload import KEYS_FOR_LOGS

MOST_MEMBERS = 50  # of tools and the like
# These name files, are too long for a form, or are other spellings of keys that it has.
_NO_CONTROL = {
    "Scenario": {"format"},
    "Workload": {"logs", "script"},
    "Fleet": {"mix"},
    "Strategy": {"edits", "summary", "context_management", "compaction", "settings"},
    "AgentStrategy": {"edits", "settings", "agents", "by_client", "delegate"},
}
_FROM_LOGS_OR_CLIENT = ("summary", "reattach")  # so the schema's default may not be the one used
_DEFAULT, _OTHER = "(default)", "(other)"


class Split(NamedTuple):
    """The few items that are shown first, and the rest."""

    main: list[Item]
    more: list[Item]

    def folded(self, path: KeyPath, title: str = "More") -> list[Item]:
        if not (self.main and self.more):
            return self.main + self.more
        return [*self.main, Group(path, title, lambda: self.more, "more")]


def select(key: Key, path: KeyPath, value: Any, choices: dict[str, Any], note: str = "") -> Control:
    """A list of `choices`, by their labels. A value that is none of them is offered as well."""
    chosen = next((label for label in choices if choices[label] == value), None)
    if chosen is None:
        chosen = _OTHER if isinstance(value, dict) and _OTHER in choices else values.as_text(value)
        choices = choices | {chosen: value}
    read = one_of(choices)
    return Control(path, key.label, "select", chosen, read, note or key.help, options=[*choices])


def _keywords(key: Key, path: KeyPath, value: Any) -> Control:
    default = key.schema.get("default")
    choices = {values.as_text(word): word for word in key.words}
    choices = choices if default in key.words else {_DEFAULT: None, **choices}
    if examples := key.schema.get("examples"):
        choices[_OTHER] = examples[0]
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return select(key, path, default if value in (None, []) else value, choices)


def checkbox(key: Key, path: KeyPath, is_on: bool, on: Any = True, off: Any = False) -> Control:
    read = one_of({CHECKED: on, UNCHECKED: off})
    return Control(path, key.label, "checkbox", CHECKED if is_on else UNCHECKED, read, key.help)


def _slider(key: Key, value: Any) -> tuple[list[str], str]:
    """Return the stops of a slider and its present one, if the schema gives a usual range."""
    if "usual" not in key.schema or not (value is None or values.is_number(value)):
        return [], ""
    place = key.schema["usual"][0] if value is None else value
    return values.stops(key.schema["usual"], place, key.unit), values.as_text(place, key.unit)


def text(key: Key, path: KeyPath, value: Any, role: str = "") -> Control:
    """A value to type, perhaps with a slider."""
    unit, default, about = key.unit, key.schema.get("default"), key.help
    read: Any = partial(values.read_typed, takes_files=key.takes("File"))
    if key.takes("Distribution"):
        read = partial(values.with_typical, value, unit=unit)
        if isinstance(value, dict):
            about += " This is the typical value; the spread around it scales too."
            value = values.typical(value)
    stops, stop = _slider(key, default if value is None else value)
    usual = _DEFAULT if key.name in _FROM_LOGS_OR_CLIENT else values.as_text(default, unit)
    shown = values.as_text(value, unit)
    return Control(path, key.label, "text", shown, read, about, usual, stops, stop, role)


def _spread(key: Key, path: KeyPath, distribution: dict[str, Any]) -> list[Item]:
    """The other numbers of a distribution, beside its typical value."""
    found: list[Item] = []
    for name, words in {"p90": "1 in 10 is above", "min": "at least", "max": "at most"}.items():
        if name in distribution:
            inner = Key(name, {"label": f"{key.label}: {words}", "unit": key.unit})
            found.append(text(inner, (*path, name), distribution[name]))
    return found


def _from_files(key: Key, path: KeyPath, files: list[dict[str, Any]]) -> Control:
    counted = "counted from " + ", ".join(str(each["name"]) for each in files)
    return select(key, path, files, {counted: files, "a size that I type": None})


def _switched(key: Key, path: KeyPath, value: Any) -> list[Item]:
    """A group that may be left out, such as an edit. A list of several has a title for each."""
    is_on = value not in (None, False, "off", [])
    switch = checkbox(key, path, is_on, key.schema.get("examples", [{}])[0], None)
    places = dict(enumerate(value)) if isinstance(value, list) else {}

    def keys_of(own: Any, own_path: KeyPath) -> list[Item]:
        return group(key.group_for(None) or {}, own_path, own).folded(own_path)

    def build() -> list[Item]:
        if len(places) < 2:
            return keys_of(places.get(0, value), (*path, *places))
        return [
            Group((*path, n), f"Number {n + 1}", partial(keys_of, own, (*path, n)))
            for n, own in places.items()
        ]

    return [Group(path, key.label, build, "switch", switch=switch)]


def _members(key: Key, schema: Schema, path: KeyPath, value: Any) -> Group:
    """A fold for each tool, or each kind of session."""
    members = dict(enumerate(value)) if isinstance(value, list) else value

    def keys_of(name: str | int) -> list[Item]:
        return group(schema, (*path, name), members[name]).folded((*path, name))

    def title(name: str | int) -> str:
        return f"Number {name + 1}" if isinstance(name, int) else name

    shown = list(islice(members, MOST_MEMBERS))
    note = f"{len(members):,}"
    if len(shown) < len(members):
        note = f"the first {len(shown)} of {note}"
    return Group(
        path,
        key.label,
        lambda: [Group((*path, name), title(name), partial(keys_of, name)) for name in shown],
        note=note,
    )


def _nested(key: Key, schema: Schema, path: KeyPath, value: Any) -> Split:
    """A group inside another. Its main keys join those around it, and the rest get a fold."""
    inner = group(schema, path, value)
    if key.is_main and inner.main:
        return Split(inner.main, [Group(path, key.label, lambda: inner.more)] if inner.more else [])
    return Split([Group(path, key.label, lambda: inner.folded(path))], [])


def _items(key: Key, path: KeyPath, value: Any) -> Split:
    """Choose the controls for one key, by what the schema allows and what the scenario gives."""
    if schema := key.members:
        return Split([_members(key, schema, path, value)] if value else [], [])
    if key.schema.get("type") == "boolean":
        return Split([checkbox(key, path, key.schema["default"] if value is None else value)], [])
    if key.is_only_groups and (schema := key.group_for(None)):
        if not (key.takes("null") or key.takes("array") or key.schema.get("optional")):
            return _nested(key, schema, path, value)
        # A sub-agent needs a whole workload, so the page cannot add one.
        return Split(_switched(key, path, value) if value or not key.takes("Agent") else [], [])
    if key.takes("File") and isinstance(value, list):
        return Split([_from_files(key, path, value)], [])
    is_group = isinstance(value, dict) and not key.takes("Profile")
    if is_group and key.takes("Distribution"):
        return Split([text(key, path, value)], _spread(key, path, value))
    schema = key.group_for(value) if is_group else None
    inner: list[Item] = []
    if schema:
        own = group(schema, path, value)
        inner.append(Group(path, key.label, lambda: own.main + own.more, "section"))
    if key.words:
        return Split([_keywords(key, path, value), *inner], [])
    return Split(inner or [text(key, path, value)], [])


def group(schema: Schema, path: KeyPath, given: Any, leave_out: Collection[str] = ()) -> Split:
    """Return the controls for a group's keys. `given` has the values that the scenario gives."""
    found, name = Split([], []), schema.get("name", "")
    given = given if isinstance(given, dict) else {}
    for key in map(Key, schema["properties"], schema["properties"].values()):
        is_in_logs = name == "Workload" and "logs" in given and key.name not in KEYS_FOR_LOGS
        if is_in_logs or key.name in leave_out or key.name in _NO_CONTROL.get(name, ()):
            continue
        main, more = _items(key, (*path, key.name), given.get(key.name))
        # A workload uses only some of its main keys: `requests` or `turns`, for example.
        is_unused = name in ("Workload", "Thinking", "Tool", "Arrivals") and key.name not in given
        (found.main if key.is_main and not is_unused else found.more).extend(main)
        found.more.extend(more)
    return found
