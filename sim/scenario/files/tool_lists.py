"""Tool lists in Anthropic's, OpenAI's and MCP's shapes, as the text that a model is given."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sim.base.errors import KeyPath
from sim.scenario.files.reading import JsonFile, encodable

MAX_TOOLS = 10_000

_SCHEMA_KEYS = ("input_schema", "parameters", "inputSchema")  # Anthropic's, OpenAI's and MCP's
_ALSO_READ = ("input_examples", "format")  # the model reads these too
_NOT_READ = {  # these are for the API or the client
    *("type", "strict", "cache_control", "defer_loading", "allowed_callers"),
    *("eager_input_streaming", "title", "annotations", "outputSchema", "output_schema"),
    *("icons", "execution", "_meta", "meta"),
}
_KNOWN = {"name", "description", *_SCHEMA_KEYS, *_ALSO_READ, *_NOT_READ}
_NAME = re.compile(r"[\w./:-]{1,128}")
_EXAMPLE = '{"name": ..., "description": ..., "input_schema": {...}}'


class Definition(NamedTuple):
    name: str
    text: str  # empty for a vendor's built-in tool, whose text we cannot see
    kind: str  # the `type` of a built-in tool
    deferred: bool
    at: KeyPath


def _text(tool: dict[str, Any], file: JsonFile, at: KeyPath) -> str:
    """Write a tool in the form that matches Claude's recorded counts."""
    if not isinstance(tool.get("description") or "", str):
        raise file.error((*at, "description"), "a tool's `description` must be a string.")
    schemas = [key for key in _SCHEMA_KEYS if tool.get(key) is not None]
    for key in schemas:
        if not isinstance(tool[key], dict) or len(schemas) > 1:
            message = f'give a tool one JSON Schema, as in "{key}": {{"type": "object", ...}}.'
            raise file.error((*at, key), message)
    for key in tool:
        if key not in _KNOWN and tool[key] is not None:
            raise file.error(
                (*at, key),
                "a tool has a key that we do not know, so we cannot tell if the model reads it. "
                "Remove it, or if it is the tool's schema, call it `input_schema`.",
            )
    shown = {"description": tool.get("description") or "", "name": tool["name"]}
    shown["parameters"] = tool[schemas[0]] if schemas else {}
    shown |= {key: tool[key] for key in _ALSO_READ if tool.get(key)}
    return encodable(json.dumps(shown, ensure_ascii=False))


def _definition(tool: Any, file: JsonFile, at: KeyPath) -> Definition:
    if not isinstance(tool, dict):
        raise file.error(at, f"a tool must be an object, such as {_EXAMPLE}.")
    kind, deferred = tool.get("type") or "function", tool.get("defer_loading") is True
    if not isinstance(kind, str) or not _NAME.fullmatch(kind):
        raise file.error((*at, "type"), 'a tool\'s `type` must be a word, such as "function".')
    is_own = kind in ("function", "custom")
    if is_own and isinstance(tool.get(kind), dict):  # Chat Completions wraps it
        tool, at = tool[kind], (*at, kind)
    if not is_own and (kind == "object" or any(map(tool.get, (*_SCHEMA_KEYS, "function")))):
        raise file.error((*at, "type"), f"a tool with a schema looks like {_EXAMPLE}.")
    name = tool.get("name")
    if not is_own:
        name = name or tool.get("server_label") or tool.get("mcp_server_name") or kind
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        message = "a tool needs a `name` of up to 128 letters, digits, _ and -, with no spaces."
        raise file.error((*at, "name"), message)
    if is_own:
        return Definition(name, _text(tool, file, at), "", deferred, at)
    return Definition(name, "", kind, deferred, at)


def _definitions_in(tools: Any, file: JsonFile, at: KeyPath) -> Iterator[Definition]:
    if not isinstance(tools, list) or not tools:
        message = f'expected a list of tools, or {{"tools": [...]}}. A tool is {_EXAMPLE}.'
        raise file.error(at, message)
    if len(tools) > MAX_TOOLS:
        raise file.error(at, f"{len(tools):,} tools are over the limit of {MAX_TOOLS:,}.")
    for position, tool in enumerate(tools):
        if isinstance(tool, dict) and tool.get("type") == "namespace":  # OpenAI's group of tools
            head = {key: value for key, value in tool.items() if key not in ("type", "tools")}
            yield (group := _definition(head, file, (*at, position)))
            for each in _definitions_in(tool.get("tools"), file, (*at, position, "tools")):
                yield each._replace(name=f"{group.name}.{each.name}"[-128:])
        else:
            yield _definition(tool, file, (*at, position))


def definitions(file: JsonFile, at: KeyPath = ()) -> list[Definition]:
    """Read a bare list, a request that has `tools`, or an MCP server's answer to `tools/list`."""
    data = file.data
    for key in at:
        data = data[key]
    for key in ("result", "tools"):
        if isinstance(data, dict) and key in data:
            if data.get("nextCursor"):
                message = "this is one page of a longer list. Join the pages, or remove nextCursor."
                raise file.error((*at, "nextCursor"), message)
            data, at = data[key], (*at, key)
    found: dict[str, Definition] = {}
    for each in _definitions_in(data, file, at):
        if found.setdefault(each.name, each) is not each:
            raise file.error(each.at, "an earlier tool has the same name. Rename or remove one.")
    return list(found.values())
