"""Checking a client's settings, which users write in that client's own names."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from sim.base import units
from sim.base.errors import KeyPath, Problem, suggestion
from sim.scenario.clients.definition import Client

Given = dict[str, Any]  # by dotted name; an optional group is True or False

_MEASURES: dict[str, Callable[[Any], Any]] = {
    "tokens": units.at_least_one,
    "messages": units.at_least_one,
    "fraction": units.share,
}


def _flag(value: Any) -> bool:
    word = units.word(value)
    if word not in (True, "true", "on", "yes", "1", "off", "false", "0", 0):
        raise Problem(f"expected true or false, not {str(value)[:40]!r}.")
    return word in (True, "true", "on", "yes", "1")


def _names(value: Any) -> list[str]:
    names: Any = units.listed(value)
    return [str(name) for name in names]


def _clause(value: Any) -> dict[str, Any]:
    """Read `[tokens, 100000]` or `{tokens: 100000}`, as LangChain takes a size."""
    value = value.split(",") if isinstance(value, str) else value
    is_pair = isinstance(value, list | tuple) and len(value) == 2 and isinstance(value[0], str)
    clause = {value[0].strip("(\"' "): str(value[1]).rstrip(") ")} if is_pair else value
    if not isinstance(clause, dict) or not clause or clause.keys() - _MEASURES.keys():
        raise Problem("expected [tokens, N], [messages, N] or [fraction, F].")
    return {name: _MEASURES[name](amount) for name, amount in clause.items()}


def _size(value: Any) -> dict[str, Any]:
    if len(clause := _clause(value)) > 1:
        raise Problem("give only one of tokens, messages and fraction.")
    return clause


def _sizes(value: Any) -> list[dict[str, Any]]:
    is_several = isinstance(value, list | tuple) and not any(isinstance(v, str) for v in value)
    return [_clause(each) for each in (value if is_several else [value])]


_TYPES: dict[str, Callable[[Any], Any]] = {
    "amount": units.tokens,
    "count": units.at_least_one,
    "share": units.share,
    "flag": _flag,
    "text": str,
    "names": _names,
    "size": _size,
    "sizes": _sizes,
    "as_is": lambda value: value,  # the strategy that it becomes is checked
}


def read_value(spec: Mapping[str, Any], value: Any) -> Any:
    if value is None or value == "None":
        if spec.get("default") is not None and not spec.get("or_none"):
            raise Problem("this setting needs a value.")
        return None
    if choices := spec.get("one_of"):
        for choice in choices:
            if units.word(choice) == units.word(value):
                return choice
        raise Problem(f"expected one of {', '.join(map(str, choices))}, not {str(value)[:40]!r}.")
    found = _TYPES[spec["type"]](value)
    if "range" in spec and not spec["range"][0] <= found <= spec["range"][1]:
        raise Problem("the client takes from {:,} to {:,}.".format(*spec["range"]))
    return found


def _groups(client: Client) -> set[str]:
    names = [name.split(".") for name in (*client.settings, *client.aliases, *client.refused)]
    inner = {".".join(parts[:end]) for parts in names for end in range(1, len(parts))}
    return inner | set(client.optional)


def _flattened(client: Client, node: Any, path: KeyPath) -> Iterator[tuple[str, Any, KeyPath]]:
    if not isinstance(node, dict):
        raise Problem("expected settings by name.", *path)
    for key, value in node.items():
        place = (*path, key)
        name = ".".join(map(str, place)).removeprefix("env.")
        name = client.aliases.get(name, name)
        if name in client.refused:
            message = f"{client.title} has this setting, but we cannot model it"
            raise Problem(f"{message}: {client.refused[name]}.", *place)
        if name in client.settings:
            yield name, value, place
        elif name in client.optional and not isinstance(value, dict):
            yield name, True if value is None else value, place
        elif name == "env" or name in _groups(client):
            if name in client.optional:
                yield name, True, place
            yield from _flattened(client, value, place)
        else:
            known = {*client.settings, *client.aliases, *client.refused, *_groups(client)}
            elsewhere = sorted(each for each in client.settings if each.endswith(f".{key}"))
            hint = (
                f"Did you mean {elsewhere[0]!r}?" if elsewhere else suggestion(name, sorted(known))
            )
            message = f"we know no such setting of {client.title}. {hint}"
            raise Problem(f"{message} `ctxsim clients {client.id}` lists them.", *place)


def checked(client: Client, settings: Mapping[str, Any]) -> Given:
    """Return the settings that were given, by dotted name, with their values read."""
    given: Given = {}
    for name, value, place in _flattened(client, dict(settings), ()):
        try:
            if name in given and name in client.settings:
                raise Problem(f"{name} is given twice.")
            given[name] = read_value(client.settings.get(name, {"type": "flag"}), value)
        except Problem as problem:
            raise Problem(str(problem), *place) from None
    for group in client.optional:
        if any(name.startswith(f"{group}.") for name in given):
            given.setdefault(group, True)
    return given


def nested(values: Mapping[str, Any]) -> dict[str, Any]:
    """Turn dotted names into groups. A group that is just switched on becomes an empty one."""
    top: dict[str, Any] = {}
    for name in sorted(values, key=lambda name: "." not in name):
        *groups, last = name.split(".")
        node = top
        for group in groups:
            node = node.setdefault(group, {})
        node.setdefault(last, values[name])
    return top


def as_typed(client: Client, given: Given) -> dict[str, Any]:
    """Return settings as a user would write them, with sizes as `[tokens, N]`."""
    values: Given = {
        name: {} if name in client.optional and on else on for name, on in given.items()
    }
    return nested({name: client_value(client, name, value, list) for name, value in values.items()})


def client_value(client: Client, name: str, value: Any, pair: type = tuple) -> Any:
    """Return a setting's value in the form that the client's own documentation uses."""
    kind = client.settings.get(name, {}).get("type")
    if not value or kind not in ("size", "sizes"):
        return value
    clauses = value if kind == "sizes" else [value]
    sizes = [pair(*each.items()) if len(each) == 1 else each for each in clauses]
    return sizes[0] if len(sizes) == 1 else sizes


def with_defaults(client: Client, given: Given) -> dict[str, Any]:
    """Return every setting, in groups. An optional group that is off is None."""
    off = tuple(f"{group}." for group in client.optional if not given.get(group))
    values = {
        name: given[name] if name in given else read_value(spec, spec.get("default"))
        for name, spec in client.settings.items()
        if not name.startswith(off)
    }
    return nested(values | {group: given.get(group) or None for group in client.optional})
