"""The parts of a form. They hold plain text; the template escapes it."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import quote

from sim.base.errors import KeyPath, Problem

CHECKED, UNCHECKED = "true", "false"  # what a checkbox sends
_PAGE = "page"

Kind = Literal["text", "select", "checkbox", "button"]


def _id(path: KeyPath, role: str) -> str:
    """A name may hold any character, but an element's id may hold no space."""
    return "/".join(quote(str(key), safe="") for key in path) + role


@dataclass(frozen=True)
class Control:
    """One input. It shows the key at `path` as text, and turns new text into a value for it."""

    path: KeyPath
    label: str
    kind: Kind
    text: str
    read: Callable[[str], Any]  # a value of None removes the key
    help: str = ""
    default: str = ""
    options: Sequence[str] = ()  # of a select, or the stops of the slider beside a text
    stop: str = ""  # where that slider is
    role: str = ""  # tells apart several controls for one key

    @property
    def id(self) -> str:
        return _id(self.path, self.role and f":{self.role}")


@dataclass(frozen=True)
class Group:
    """Controls under a title. They are built only when the group is open."""

    path: KeyPath
    title: str
    build: Callable[[], list["Item"]] = field(repr=False)
    kind: Literal["section", "fold", "more", "switch"] = "fold"
    note: str = ""
    switch: Control | None = None  # the checkbox that adds or removes the whole group

    @property
    def id(self) -> str:
        return _id(self.path, f":{self.kind}")


Item = Control | Group


def fold_id(path: KeyPath) -> str:
    return Group(path, "", list).id


@dataclass(frozen=True)
class Shown:
    """A group as the page shows it now."""

    group: Group
    is_open: bool
    items: list["Control | Shown"]


def shown(items: Sequence[Item], opened: Container[str]) -> list[Control | Shown]:
    """Build the contents of each open group. `opened` has the ids of the folds that are open."""

    def one(group: Group) -> Shown:
        is_open = group.kind == "section" or group.id in opened
        is_open = group.switch.text == CHECKED if group.switch else is_open
        return Shown(group, is_open, shown(group.build(), opened) if is_open else [])

    return [one(item) if isinstance(item, Group) else item for item in items]


def controls_in(items: Sequence[Control | Shown]) -> Iterator[Control]:
    for item in items:
        if isinstance(item, Control):
            yield item
        else:
            yield from filter(None, [item.group.switch])
            yield from controls_in(item.items)


def one_of(choices: Mapping[str, Any]) -> Callable[[str], Any]:
    """Return a reader for a control that offers these values, by their labels."""

    def read(text: str) -> Any:
        if text not in choices:
            raise Problem("choose one of the options.")
        return choices[text]

    return read


def page_control(
    name: str, label: str, kind: Kind, text: str, options: Sequence[str] = ()
) -> Control:
    """A control for the page itself, which changes no key of the scenario."""
    return Control((_PAGE, name), label, kind, text, str, options=options, stop=text)


def page_key(id: str) -> str:
    """Return the name of one of the page's own controls, or "" if `id` is a key's."""
    group, _, name = id.partition("/")
    return name if group == _PAGE else ""
