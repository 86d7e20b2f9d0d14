"""Reading and writing YAML, and saying where in a document an error lies."""

import io
import json
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, pairwise
from pathlib import Path
from reprlib import repr as short
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.composer import MaxDepthExceededError
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from sim.base.errors import InputError, KeyPath, Problem, suggestion

MAX_FILE_BYTES = 5_000_000
MAX_DEPTH = 40
MAX_VALUES = 2_000_000  # with aliases expanded
_MOST_ERRORS = 5
_THOUSANDS = re.compile(r"^\d{1,2},\d{3}(,\d{1,2},\d{3})+$|^[1-9],[2-9]\d\d$|,0\d\d(,|$)")
_PLAIN_TEXT = re.compile(r"(?!(?i:true|false|null)$)[A-Za-z_][\w.+-]*|\d+[kMmhs%]")


def _parser() -> YAML:
    parser = YAML(typ="safe", pure=True)
    parser.max_depth = MAX_DEPTH
    return parser


def _split_number(node: SequenceNode | MappingNode) -> tuple[Node, Node] | None:
    """Between brackets, YAML reads `1,500` as two values. Find a pair that was likely one."""
    if isinstance(node, MappingNode):  # the second half has become a key with no value
        pairs = [(a[1], b[0]) for a, b in pairwise(node.value) if b[1].value == ""]
    else:
        pairs = list(pairwise(node.value))
    if not node.flow_style or not all(isinstance(each, ScalarNode) for each in chain(*pairs)):
        return None
    tight = [(a, b) for a, b in pairs if b.start_mark.index == a.end_mark.index + 1]
    # Without spaces, only the likes of 1,500,2,500 or a 000 suggest a thousands separator.
    text = ",".join([*(a.value for a, _ in pairs[:1]), *(b.value for _, b in pairs)])
    is_suspect = isinstance(node, MappingNode) or len(tight) < len(pairs) or _THOUSANDS.search(text)
    halves = (
        pair for pair in tight if re.fullmatch(r"\d{1,3},\d{3}", f"{pair[0].value},{pair[1].value}")
    )
    return next(halves, None) if is_suspect else None


def _check_nodes(root: Node, name: str) -> None:
    sizes: dict[int, int] = {}

    def measure(node: Node, depth: int) -> int:
        if not isinstance(node, MappingNode | SequenceNode):
            return 1
        if depth > MAX_DEPTH:
            raise InputError(f"{name}: aliases nest more than {MAX_DEPTH} deep, or in a loop.")
        if id(node) not in sizes:
            if halves := _split_number(node):
                first, second = (each.value for each in halves)
                raise InputError(
                    f"{name}:{halves[0].start_mark.line + 1}: {first},{second} could be one number "
                    f"or two. Write {first}{second}, or put a space after each comma."
                )
            children = chain(*node.value) if isinstance(node, MappingNode) else node.value
            sizes[id(node)] = 1 + sum(measure(child, depth + 1) for child in children)
        return sizes[id(node)]

    if measure(root, 0) > MAX_VALUES:
        raise InputError(f"{name}: aliases expand to more than the limit of {MAX_VALUES:,} values.")


def _syntax_error(error: MarkedYAMLError, name: str) -> InputError:
    mark = error.problem_mark or error.context_mark
    place = f"{name}:{mark.line + 1}" if mark else name
    if isinstance(error, MaxDepthExceededError):
        return InputError(f"{place}: nested more than the limit of {MAX_DEPTH} deep.")
    if isinstance(error, DuplicateKeyError):
        key = str(error.problem).split(" with value")[0].removeprefix("found ")
        return InputError(f"{place}: {key[:80]}. Remove or rename one of the two.")
    context = error.context_mark
    begun = f" ({error.context}, from line {context.line + 1})" if context and error.context else ""
    return InputError(
        f"{place}: not valid YAML: {error.problem}{begun}. Check the indentation (spaces, not "
        "tabs), brackets and quotes there."
    )


def parse_yaml(source: bytes | str, name: str) -> Any:
    try:
        with warnings.catch_warnings(action="ignore"):
            parser = _parser()
            root = parser.compose(source)
            _check_nodes(root, name)
            return parser.constructor.construct_document(root) if root else None
    except InputError:
        raise
    except MarkedYAMLError as error:
        raise _syntax_error(error, name) from None
    except (YAMLError, ValueError, TypeError, LookupError, AssertionError, RecursionError) as error:
        cause = str(error).partition("\n")[0][:200]
        raise InputError(f"{name}: not valid YAML in UTF-8: {cause}") from None


def dump_yaml(data: Any, width: int = 100) -> str:
    writer = YAML(typ="safe", pure=True)
    writer.width = width
    writer.representer.sort_base_mapping_type_on_output = False
    writer.representer.ignore_aliases = lambda _: True
    stream = io.StringIO()
    writer.dump(data, stream)
    return stream.getvalue()


def inline_yaml(value: Any) -> str:
    """Write a value as YAML on one line, with quotes only where they are needed."""
    if isinstance(value, Mapping):
        pairs = (f"{inline_yaml(key)}: {inline_yaml(item)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(inline_yaml, value))}]"
    is_plain = isinstance(value, str) and _PLAIN_TEXT.fullmatch(value)
    return value if is_plain else json.dumps(value, default=str)


def _locate(node: Node | None, path: KeyPath) -> tuple[int, list[str]]:
    """Find the deepest part of `path` that the file has. Return its line, and its keys."""
    line, keys = 0, []
    for key in path:
        if isinstance(node, SequenceNode) and isinstance(key, int) and key < len(node.value):
            node = node.value[key]
            line = node.start_mark.line
        elif key == 0:  # one item written in place of a list
            continue
        else:
            pairs = node.value if isinstance(node, MappingNode) else []
            name, node = next(((k, v) for k, v in pairs if k.value == str(key)), (None, None))
            line = name.start_mark.line if name else line
        keys.append(str(key))
    return line + 1, keys


def _explain(error: ErrorDetails) -> tuple[KeyPath, str]:
    path = tuple(key for key in error["loc"] if key != "[key]")
    cause, kind = error.get("ctx", {}).get("error"), error["type"]
    if isinstance(cause, ValueError):
        return path + getattr(cause, "path", ()), str(cause)
    if kind == "missing":
        return path, "this key is required."
    if kind in ("model_type", "dict_type", "model_attributes_type"):
        return path, f"expected keys and values, not {short(error['input'])}."
    return path, f"{error['msg'].removeprefix('Input ')}; got {short(error['input'])}."


@dataclass(frozen=True)
class Origin:
    """Where some settings came from: a file, with any keys set on the command line, or Python."""

    name: str = ""
    source: bytes = b""
    overridden: Mapping[str, str] = field(default_factory=dict)  # key path -> what set it

    def describe(self, problems: list[tuple[KeyPath, str]]) -> InputError:
        with warnings.catch_warnings(action="ignore"):
            root = _parser().compose(self.source) if self.source else None
        lines = []
        for path, message in problems[:_MOST_ERRORS]:
            line, keys = _locate(root, path)
            key_path = ".".join(keys)
            place = f"{self.name}:{line}" if root else self.name
            for key, setter in self.overridden.items():
                if f"{key_path}.".startswith(f"{key}.") or key.startswith(f"{key_path}."):
                    place = f"{self.name} {setter}".strip()
            lines.append(": ".join(filter(None, (place, key_path[:200], message))))
        return InputError("\n".join(lines))

    @contextmanager
    def located(self) -> Iterator[None]:
        """Make each validation error inside the block name its file, line and key."""
        try:
            yield
        except ValidationError as error:
            raise self.describe([_explain(details) for details in error.errors()]) from None
        except Problem as problem:
            raise self.describe([(problem.path, str(problem))]) from None


def read_yaml(path: Path) -> tuple[Any, Origin]:
    try:
        with path.open("rb") as file:
            source = file.read(MAX_FILE_BYTES + 1)
    except FileNotFoundError:
        beside = [str(other) for other in path.parent.glob("*.y*ml")]
        hint = suggestion(str(path), beside) if beside else "`ctxsim init` writes a scenario."
        raise InputError(f"{path}: no such file. {hint}") from None
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from None
    if len(source) > MAX_FILE_BYTES:
        raise InputError(f"{path}: larger than the limit of {MAX_FILE_BYTES // 10**6} MB.")
    return parse_yaml(source, str(path)), Origin(str(path), source)
