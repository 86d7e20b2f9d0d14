"""The keys that name files. Checking a scenario replaces each file with its counts."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, TypeAdapter, ValidationInfo

from sim.base import units
from sim.base.errors import InputError, KeyPath, Problem
from sim.base.units import Name, Names, Settings, Tokens
from sim.models.catalog import folder_of
from sim.scenario.files.counting import (
    TokenizerName,
    built_in_counts,
    counts,
    estimated_here,
    tokenizers,
)
from sim.scenario.files.reading import MAX_BYTES, read_bytes, read_json, read_text
from sim.scenario.files.tool_lists import MAX_TOOLS, definitions

MAX_FILES = 100


def _for_every_tokenizer(given: dict[TokenizerName, int]) -> dict[TokenizerName, int]:
    for name in tokenizers():
        if name not in given:
            raise Problem("this key is required.", name)
    return given


ByTokenizer = Annotated[dict[TokenizerName, Tokens], AfterValidator(_for_every_tokenizer)]


class File(Settings):
    """A file whose tokens are counted for each model."""

    file: str | list[str]
    """Its path, or a list of paths."""


class Counted(Settings):
    name: Name
    """The file's name, without its folder."""
    estimated: list[TokenizerName] = Field(default=[])
    """The tokenizers whose counts are estimates."""


class CountedPrompt(Counted):
    """A system prompt's file as a saved result holds it: the counts, and none of the text."""

    tokens: ByTokenizer
    """Its size, by tokenizer: `claude-3`, `claude-4.7` and `openai`."""


class CountedTools(Counted):
    """A tool list's file as a saved result holds it: the counts, and none of the text."""

    tools: Annotated[dict[Name, ByTokenizer], Field(min_length=1, max_length=MAX_TOOLS)]
    """The size of each tool's definition, by tokenizer."""
    built_in: Names = Field(default=[])
    """The vendor's own tools, whose text cannot be counted."""
    deferred: Names = Field(default=[])
    """The tools that the file marks with `defer_loading`."""


def _count_prompt(path: Path) -> dict[str, Any]:
    return {"tokens": counts(read_text(path))}


def _count_tools(path: Path) -> dict[str, Any]:
    found = definitions(read_json(path))
    lists = {
        "built_in": [each.name for each in found if each.kind],
        "deferred": [each.name for each in found if each.deferred],
    }
    sizes = {t.name: built_in_counts(t.kind) if t.kind else counts(t.text) for t in found}
    return {"tools": sizes} | {key: names for key, names in lists.items() if names}


def names_files(value: Any) -> bool:
    """Say whether a size is given by files, or by their counts."""
    if isinstance(value, dict):
        return not value.keys().isdisjoint({"file", "files", "path", "name"})
    return isinstance(value, list | tuple | Path | File | Counted)


def _items(value: Any) -> Iterator[tuple[KeyPath, Any]]:
    """Yield each path, and each file that is already counted, with its place in the scenario."""
    for position, item in enumerate(value if isinstance(value, list | tuple) else [value]):
        item = item.written() if isinstance(item, Settings) else item
        if isinstance(item, dict) and "name" in item:
            if "file" in item:
                message = "these are a file's counts. To count another file, set the whole key."
                raise Problem(f"{message} Write it as {{file: PATH}}.", position, "file")
            yield (position,), item
        elif isinstance(item, dict):
            for key in item.keys() - {"file"}:
                raise Problem("unknown key. A file is written {file: PATH}.", position, key)
            paths: Any = units.listed(item.get("file"))
            for number, path in enumerate(paths or [None]):
                yield (position, "file", number), [path]
        else:
            yield (position,), [item]


def _counted(value: Any, folder: Path, count: Callable[[Path], dict[str, Any]]) -> list[Any]:
    items, found, size = list(_items(value)), [], 0
    if not 0 < len(items) <= MAX_FILES:
        raise Problem(f"give 1 to {MAX_FILES} files, as in {{file: PATH}}.")
    for at, item in items:
        if isinstance(item, list):
            if not isinstance(item[0], str | Path) or not str(item[0]).isprintable():
                raise Problem("expected the path of a file.", *at)
            try:
                path = folder / Path(item[0]).expanduser()
                if (size := size + len(read_bytes(path))) > MAX_BYTES:
                    raise InputError(f"together, over the limit of {MAX_BYTES // 10**6} MB.")
                item = {"name": path.name, **count(path), "estimated": estimated_here()}
            except (InputError, RuntimeError) as error:  # the second is for an unknown ~user
                raise Problem(str(error), *at) from None
        found.append(item)
    return found


def size_in_tokens(value: Any) -> int:
    """Read a size that is not given by files, with a hint if it looks like a file's name."""
    try:
        return units.tokens(value)
    except Problem:
        if isinstance(value, str) and (len(value) > 200 or len(value.split()) > 2):
            raise Problem("expected a size. Save the text, and write {file: PATH}.") from None
        if isinstance(value, str) and Path(value).suffix[1:].isalpha():
            raise Problem(f"to count a file, write {{file: {value}}}.") from None
        raise


def _prompt(value: Any, info: ValidationInfo) -> int | list[CountedPrompt]:
    if not names_files(value) and not isinstance(value, dict):
        return size_in_tokens(value)
    files = _counted(value, folder_of(info), _count_prompt)
    return TypeAdapter(list[CountedPrompt]).validate_python(files)


def tool_files(value: Any, info: ValidationInfo) -> list[CountedTools]:
    given = _counted(value, folder_of(info), _count_tools)
    files = TypeAdapter(list[CountedTools]).validate_python(given)
    first_in: dict[str, CountedTools] = {}
    for file in files:
        for name in file.tools:
            if (first := first_in.setdefault(name, file)) is not file:
                raise Problem(f"{first.name} and {file.name} both define {name!r}. Rename one.")
    if len(first_in) > MAX_TOOLS:
        raise Problem(f"{len(first_in):,} tools are over the limit of {MAX_TOOLS:,}.")
    return files


SystemPrompt = Annotated[
    int | list[CountedPrompt],
    BeforeValidator(_prompt, float | str | File | list[str | File | CountedPrompt]),
]
ToolFiles = File | list[str | File | CountedTools]  # as they may be written
