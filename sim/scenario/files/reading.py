"""Reading a user's text and JSON files. No message quotes them, since a prompt may be secret."""

import json
import os
import re
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from typing import Any

from sim.base.errors import InputError, KeyPath, suggestion

MAX_BYTES = 2_000_000
MAX_DEPTH = 100
_BETWEEN_VALUES = re.compile(r"[\s,:]*")


def _not_a_file(path: Path) -> InputError:
    if path.exists():
        return InputError(f"{path}: not a plain file. Name each file, in a list if there are more.")
    beside = [other.name for other in islice(path.parent.glob("*"), 1000) if other.is_file()]
    hint = suggestion(path.name, beside, most=0)
    hint = hint if hint.startswith("Did") else "Check its name and its folder."
    return InputError(f"{path}: no such file. {hint}")


def read_bytes(path: Path, most: int = MAX_BYTES) -> bytes:
    try:
        if not path.is_file():
            raise _not_a_file(path)
        if path.stat().st_size > most:
            raise InputError(f"{path}: larger than the limit of {most // 10**6} MB.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {os.strerror(error.errno or 0)}.") from None


def _decoded(source: bytes, encoding: str, path: Path) -> str:
    try:
        text = source.decode(encoding)
    except UnicodeDecodeError as error:
        line = source.count(b"\n", 0, error.start) + 1
        raise InputError(f"{path}:{line}: not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text:
        raise InputError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", text)  # so that a checkout on Windows counts the same


def read_text(path: Path) -> str:
    return _decoded(read_bytes(path), "utf-8-sig", path)


def encodable(text: str) -> str:
    """Replace half a surrogate pair, which JSON can hold and UTF-8 cannot."""
    return text.encode("utf-8", "replace").decode()


def _start_of(text: str, keys: KeyPath) -> int:
    """Find where the value at `keys` starts in valid JSON, or else the nearest one around it."""
    decode = json.JSONDecoder().raw_decode

    def skip(position: int) -> int:
        return _BETWEEN_VALUES.match(text, position).end()  # type: ignore[union-attr]

    start = skip(0)
    for wanted in keys:
        position = skip(start + 1)
        for key in count():
            if text[start] not in "[{" or text[position] in "]}":
                return start
            if text[start] == "{":
                key, position = decode(text, position)
            if key == wanted:
                break
            position = skip(decode(text, skip(position))[1])
        start = skip(position)
    return start


@dataclass(frozen=True)
class JsonFile:
    path: Path
    text: str
    data: Any

    def error(self, keys: KeyPath, message: str) -> InputError:
        line = self.text.count("\n", 0, _start_of(self.text, keys)) + 1
        return InputError(f"{self.path}:{line}: {message}")


def _is_too_deep(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        groups = (each for each in level if isinstance(each, dict | list))
        level = [v for each in groups for v in (each.values() if isinstance(each, dict) else each)]
    return any(isinstance(each, dict | list) for each in level)


def read_json(path: Path, most: int = MAX_BYTES) -> JsonFile:
    source = read_bytes(path, most)
    text = _decoded(source, json.detect_encoding(source), path)
    if not text.strip():
        raise InputError(f"{path}:1: the file is empty.")
    too_deep = InputError(f"{path}: nested more than the limit of {MAX_DEPTH} deep.")
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        fix = "Look for a stray comma, a comment or single quotes."
        if error.msg == "Extra data":
            fix = "The file must hold one value: keep one, or put them in a list."
        place, cause = f"{path}:{error.lineno}", error.msg.removesuffix(" at")
        raise InputError(
            f"{place}: not valid JSON: {cause} at column {error.colno}. {fix}"
        ) from None
    except RecursionError:
        raise too_deep from None
    except ValueError:
        raise InputError(f"{path}: holds a number with thousands of digits.") from None
    if _is_too_deep(data):
        raise too_deep
    return JsonFile(path, text, data)
