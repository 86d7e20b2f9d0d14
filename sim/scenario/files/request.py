"""A captured request to Anthropic's or OpenAI's API: its prompt, its tools and its history."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sim.base.errors import InputError, KeyPath
from sim.scenario.files.reading import JsonFile, encodable, read_json
from sim.scenario.files.tool_lists import definitions

MAX_REQUEST_BYTES = 32_000_000  # the most that Anthropic's API takes
MAX_MESSAGES = 100_000

_WRAPPERS = ("body", "params", "request")  # as in a line of a batch, or a proxy's log
_TEXT_TYPES = ("text", "input_text", "output_text")


class Piece(NamedTuple):
    """A part of the history. `uncounted` is one that has no plain text, such as an image."""

    kind: Literal["system", "user", "text", "call", "result", "uncounted"]
    text: str = ""
    call_id: str = ""
    tool: str = ""


@dataclass
class Request:
    keys: dict[str, Any]
    system: list[str] = field(default_factory=list)
    tools: list[Any] = field(default_factory=list)
    tool_names: list[str] = field(default_factory=list)
    history: list[Piece] = field(default_factory=list)
    lifetimes: set[str] = field(default_factory=set)  # of its cache breakpoints


def _as_text(value: Any) -> str:
    return encodable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


class _Reader:
    def __init__(self, file: JsonFile, request: Request) -> None:
        self.file, self.request = file, request

    def note_breakpoint(self, holder: dict[str, Any]) -> None:
        if isinstance(control := holder.get("cache_control"), dict):
            self.request.lifetimes.add("1h" if control.get("ttl") == "1h" else "5m")

    def objects(self, value: Any, at: KeyPath) -> Iterator[tuple[dict[str, Any], KeyPath]]:
        if not isinstance(value, list | None):
            raise self.file.error(at, f"`{at[-1]}` must be a list.")
        if len(value or ()) > MAX_MESSAGES:
            raise self.file.error(at, f"`{at[-1]}` is over the limit of {MAX_MESSAGES:,} items.")
        for position, item in enumerate(value or ()):
            if not isinstance(item, dict):
                raise self.file.error((*at, position), f"each of `{at[-1]}` must be an object.")
            self.note_breakpoint(item)
            yield item, (*at, position)

    def content(self, value: Any, kind: Any, at: KeyPath, call_id: str = "") -> Iterator[Piece]:
        if isinstance(value, str):
            yield Piece(kind, encodable(value), call_id)
            return
        if kind == "result":  # so that one with no text is not missed
            yield Piece(kind, "", call_id)
        for block, place in self.objects(value, at):
            if block.get("type", "text") not in _TEXT_TYPES:
                yield from self.item(block, place)
            elif isinstance(block.get("text"), str):
                yield Piece(kind, encodable(block["text"]), call_id)
            else:
                raise self.file.error(place, "a block of text needs `text`, which is a string.")

    def item(self, item: dict[str, Any], at: KeyPath) -> Iterator[Piece]:
        """Read anything that is not a message or plain text."""
        kind, call_id = item.get("type"), str(item.get("call_id") or item.get("id"))
        if kind in ("tool_use", "function", "function_call", "custom", "custom_tool_call"):
            call = item[kind] if isinstance(item.get(kind), dict) else item
            given = _as_text(call.get("arguments") or call.get("input") or {})
            name = ".".join(str(call[key]) for key in ("namespace", "name") if call.get(key))
            yield Piece("call", given, call_id, name)
        elif kind == "tool_result":
            call_id = str(item.get("tool_use_id"))
            yield from self.content(item.get("content"), "result", (*at, "content"), call_id)
        elif kind in ("function_call_output", "custom_tool_call_output"):
            yield from self.content(item.get("output"), "result", (*at, "output"), call_id)
        else:
            yield Piece("uncounted")

    def message(self, message: dict[str, Any], at: KeyPath) -> Iterator[Piece]:
        kinds = {"developer": "system", "assistant": "text", "tool": "result"}
        role = message.get("role")
        if role is None and message.get("type") not in (None, "message"):
            yield from self.item(message, at)
            return
        if role not in ("system", "user", *kinds):
            text = "a message's `role` is system, developer, user, assistant or tool."
            raise self.file.error((*at, "role"), text)
        kind, call_id = kinds.get(role, role), str(message.get("tool_call_id"))
        yield from self.content(message.get("content"), kind, (*at, "content"), call_id)
        for call, place in self.objects(message.get("tool_calls"), (*at, "tool_calls")):
            yield from self.item({"type": "function"} | call, place)

    def pieces(self, at: KeyPath) -> Iterator[Piece]:
        keys = self.request.keys
        for key in ("system", "instructions"):
            yield from self.content(keys.get(key), "system", (*at, key))
        for key in ("input", "messages"):
            if key == "input" and isinstance(keys.get(key), str):
                yield Piece("user", encodable(keys[key]))
            else:
                for message, place in self.objects(keys.get(key), (*at, key)):
                    yield from self.message(message, place)


def read_request(path: Path) -> Request:
    file = read_json(path, MAX_REQUEST_BYTES)
    keys = file.data
    at: KeyPath = ()
    for key in _WRAPPERS:
        if isinstance(keys, dict) and isinstance(keys.get(key), dict):
            keys, at = keys[key], (*at, key)
    if not isinstance(keys, dict) or not (keys.get("messages") or keys.get("input")):
        raise InputError(
            f"{path}:1: not a request to Anthropic's or OpenAI's API, which has `messages` or "
            "`input`. Save the JSON body that your agent sends, not the response."
        )
    request = Request(keys)
    reader = _Reader(file, request)
    reader.note_breakpoint(keys)
    for piece in reader.pieces(at):
        if piece.kind == "system" and not request.history:
            request.system.append(piece.text)
        else:  # a later system message is part of the history
            request.history.append(piece)
    if keys.get("tools"):
        request.tools = [tool for tool, _ in reader.objects(keys["tools"], (*at, "tools"))]
        request.tool_names = [each.name for each in definitions(file, (*at, "tools"))]
    return request
