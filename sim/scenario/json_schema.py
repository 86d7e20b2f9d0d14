"""The scenario's JSON Schema, for editors and for the reference in the manual."""

import ast
import json
from functools import cache
from inspect import cleandoc, get_annotations, getdoc, getsource
from itertools import pairwise
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from sim.base.units import Settings
from sim.models.catalog import built_in
from sim.scenario.distributions import Distribution
from sim.scenario.schema import Scenario

_SHORTHANDS = ("Arrivals", "KeepAlive", "Thinking")  # one value may stand for these groups


@cache
def _key_docstrings(group: type) -> dict[str, str]:
    """Read the docstring under each key that a class itself declares.

    pydantic's `use_attribute_docstrings` would do so at import, and slow every command's start.
    """
    found = {}
    for pair in pairwise(ast.parse(getsource(group)).body[0].body):  # type: ignore[attr-defined]
        match pair:
            case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(str(text))):
                found[key] = cleandoc(text)
    return found


class _Generator(GenerateJsonSchema):
    def model_schema(self, schema: Any) -> dict[str, Any]:
        described = super().model_schema(schema)
        keys = described.get("properties", {})
        for group in schema["cls"].__mro__:
            if issubclass(group, Settings) and get_annotations(group):
                for key in keys.keys() & _key_docstrings(group):
                    keys[key].setdefault("description", _key_docstrings(group)[key])
        return described

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def normalize_name(self, name: str) -> str:
        return "Distribution" if "Distribution" in name else super().normalize_name(name)


def json_schema() -> dict[str, Any]:
    schema = Scenario.model_json_schema(schema_generator=_Generator)
    groups = schema["$defs"]
    for name in ("Profile", "Price", "LongPrice"):  # a base, or the usual factors, fill these in
        del groups[name]["required"]
    for name in _SHORTHANDS:
        groups[name]["type"] = ["object", "string", "number"]
    groups["Distribution"]["description"] = getdoc(Distribution)
    groups["Strategy"]["type"] = ["object", "null"]
    keys = groups["Strategy"]["properties"]
    about = "Beside `edits`: the size of a summary."
    keys["summary"] = {"type": ["number", "string"], "description": about}
    about = "Anthropic's object that holds `edits`, or OpenAI's list."
    keys["context_management"] = {"type": ["object", "array"], "description": about}
    about = "Anthropic's on-demand compaction, `{type: summarize}`. `compact` says when."
    keys["compaction"] = {"type": "object", "description": about}
    schema["properties"]["model"]["examples"] = list(built_in())
    return {"$schema": _Generator.schema_dialect, **schema}


def schema_text() -> str:
    return json.dumps(json_schema(), indent=1) + "\n"
