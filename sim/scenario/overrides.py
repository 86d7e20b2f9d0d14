"""Changing one key of a scenario by its path, for `--set` and `--vary`."""

from typing import Any

from sim.base.documents import parse_yaml
from sim.base.errors import InputError, Problem, suggestion
from sim.base.units import Settings

_NAMED_GROUPS = ("strategies", "tools")  # a new key here is a new name, so a typo would pass


def parse_setting(text: str, flag: str) -> tuple[str, Any]:
    """`key.path=value`, with the value in YAML. For `--vary`, values are separated by commas."""
    key, equals, value = text.partition("=")
    if not equals or not key.strip():
        example = "a,b,c" if flag == "--vary" else "value"
        raise InputError(f"{flag} {text}: expected key.path={example}.")
    return key.strip(), parse_yaml(f"[{value}]" if flag == "--vary" else value, f"{flag} {key}")


def as_written(value: Any) -> Any:
    """Turn an object such as a `Strategy` into its keys, and leave anything else as it is."""
    return value.written() if isinstance(value, Settings) else value


def _set(node: Any, keys: list[str], value: Any, done: list[str], may_add_names: bool) -> Any:
    if not keys:
        return value
    node = as_written(node)
    if isinstance(node, list):
        if keys[0].isdecimal() and int(keys[0]) < len(node):
            index, rest, done = int(keys[0]), keys[1:], [*done, keys[0]]
        elif len(node) == 1 and not keys[0].isdecimal():
            index, rest = 0, keys
        else:
            raise Problem(
                f"is a list of {len(node)}: put a position from 0 next in the path.", *done
            )
        item = _set(node[index], rest, value, done, may_add_names)
        return [*node[:index], item, *node[index + 1 :]]
    if isinstance(node, str) and done[-1:] in (["model"], ["cache"]):  # a shorthand, opened up
        node = {"base": node} if done[-1] == "model" else {"prefix": node, "history": node}
    group = {str(key): item for key, item in node.items()} if isinstance(node, dict) else {}
    # A name may itself hold dots.
    length = next((n for n in range(len(keys), 0, -1) if ".".join(keys[:n]) in group), 1)
    key, rest = ".".join(keys[:length]), keys[length:]
    if key == "0" and key not in group and done[-1:] != ["percentiles"] and rest and group:
        return _set(group, rest, value, done, may_add_names)  # one item in place of a list
    is_new_name = bool(done) and done[-1] in _NAMED_GROUPS and key not in group
    if is_new_name and (rest or not may_add_names):
        raise Problem(f"there is no {key!r}. {suggestion(key, group)}", *done)
    return {**group, key: _set(group.get(key), rest, value, [*done, key], may_add_names)}


def path_keys(path: str) -> list[str]:
    keys = path.replace("[", ".").replace("]", "").split(".")
    if len(keys) > 20:
        raise Problem("no key lies this deep.", *keys[:3])
    return keys


def with_changes(data: Any, before: Any, after: Any) -> Any:
    """Copy `data` with what differs between two checked forms of it. The rest stays as written."""
    data = as_written(data)
    if not all(isinstance(each, dict) for each in (data, before, after)):
        return after
    changed = [key for key in after if after[key] != before.get(key)]
    data = {str(key): item for key, item in data.items()}
    return data | {str(k): with_changes(data.get(str(k)), before.get(k), after[k]) for k in changed}


def with_value(data: dict[str, Any], path: str, value: Any, may_add_names: bool) -> dict[str, Any]:
    """A copy of `data` with one key set."""
    keys = path_keys(path)
    if keys[0] == "uncertain" and len(keys) > 2:  # each of its keys is itself a path
        end = len(keys) - (keys[-1] in ("min", "max"))
        keys = [keys[0], ".".join(keys[1:end]), *keys[end:]]
    return dict(_set(data, keys, value, [], may_add_names))
