"""What the JSON Schema says of a key, and the same for a client's settings."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from sim.scenario.clients.definition import client_named
from sim.scenario.json_schema import json_schema

Schema = dict[str, Any]


@cache
def scenario_schema() -> Schema:
    return json_schema()


def named(name: str) -> Schema:
    return scenario_schema()["$defs"][name] | {"name": name}


def _resolved(form: Schema) -> Schema:
    return named(form["$ref"].rpartition("/")[2]) if "$ref" in form else form


@dataclass(frozen=True)
class Key:
    name: str
    schema: Schema

    @property
    def forms(self) -> list[Schema]:
        """The ways in which it may be written."""
        return [_resolved(form) for form in self.schema.get("anyOf", [self.schema])]

    def takes(self, kind: str) -> bool:
        """Say whether it may be of this JSON type, or be the group with this name."""
        return any(kind in (form.get("type"), form.get("name")) for form in self.forms)

    @property
    def is_main(self) -> bool:
        """The schema gives a title only to the keys that matter most."""
        if "$ref" in self.schema:
            return any("title" in inner for inner in self.forms[0]["properties"].values())
        return "title" in self.schema

    @property
    def label(self) -> str:
        return self.schema.get("title") or self.schema.get("label") or plain_name(self.name)

    @property
    def help(self) -> str:
        about = self.schema.get("description") or self.forms[0].get("description", "")
        return " ".join(about.partition("\n\n")[0].replace("`", "").split())

    @property
    def unit(self) -> str:
        """What its numbers measure. A size may be written as 4k, but a plain number may not."""
        usual = "size" if self.takes("string") else "number"
        return next((form["unit"] for form in self.forms if "unit" in form), usual)

    @property
    def words(self) -> list[Any]:
        """Its keywords, if it takes no other single value."""
        is_open = any(
            form.get("type") in ("string", "number", "integer")
            and not form.keys() & {"enum", "const"}
            for form in self.forms
        )
        found = [form.get("enum") or [form.get("const")] for form in self.forms]
        if self.takes("boolean") and not self.takes("array"):
            found.append([True, False])
        return [] if is_open else [word for words in found for word in words if word is not None]

    @property
    def is_only_groups(self) -> bool:
        return all("properties" in f or f.get("type") in ("null", "array") for f in self.forms)

    def group_for(self, value: Any) -> Schema | None:
        """Return the group of keys that `value` is written as, if there is one."""
        groups = (form for form in self.forms if "properties" in form)
        return next((g for g in groups if set(value or {}) <= g["properties"].keys()), None)

    @property
    def members(self) -> Schema | None:
        """If it holds only named or listed groups, such as tools, return the schema of one."""
        inner = self.schema.get("additionalProperties") or self.schema.get("items")
        found = _resolved(inner) if isinstance(inner, dict) else {}
        return found if "properties" in found else None


def scenario_key(name: str) -> Key:
    return Key(name, scenario_schema()["properties"][name])


def plain_name(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _setting(name: str, spec: Schema, is_main: bool) -> Schema:
    schema: Schema = {"title" if is_main else "label": name, "default": spec.get("default")}
    if "one_of" in spec:
        schema["enum"] = spec["one_of"]
    else:
        schema["type"] = "boolean" if spec["type"] == "flag" else "string"
    if "range" in spec:
        schema["usual"] = spec["range"]
    return schema | {"description": spec.get("help", "")}


@cache
def settings_schema(id: str) -> Schema:
    """Describe a client's settings in its own names. Those that `optimize` tries come first."""
    client, top = client_named(id), dict[str, Any](properties={})
    for dotted in (*client.settings, *client.optional):
        is_main = any(f"{name}.".startswith(f"{dotted}.") for name in client.search)
        *groups, last = dotted.split(".")
        node = top
        for group in groups:
            node = node["properties"].setdefault(group, {"properties": {}, "label": group})
            node.update({"title": group} if is_main else {})
        if dotted in client.settings:
            node["properties"][last] = _setting(last, client.settings[dotted], is_main)
        else:
            node["properties"].setdefault(last, {"properties": {}, "label": last})["optional"] = (
                True
            )
    return top
