"""Writes api.md from the docstrings of everything that `sim` exports: `python docs/make_api.py`."""

import inspect
import re
from pathlib import Path

import sim
from sim.commands.explore.api import Explorer
from sim.commands.optimize.api import OptimizeResult
from sim.results.plots import Plots

INTRODUCTION = """\
# Python reference

Generated from the docstrings by `python docs/make_api.py`. [Results](results.md) describes the
columns of each table, and the [scenario reference](reference.md) every key.
"""
GROUPS = {
    "Commands": "run explore compare sweep sensitivity optimize plan replay fit validate init "
    "read_logs clients load",
    "Results": "Result OptimizeResult Plots Explorer InputError",
    "Scenarios in code": "load_scenario Scenario Workload Strategy",
    "Strategies in Python": "History Block Shrink Drop Summarise",
    "SimPy": "Sessions Request ToolCall",
}
NOT_EXPORTED = {
    "OptimizeResult": OptimizeResult,
    "Plots": Plots,
    "Explorer": Explorer,
}  # users meet, but never name
LISTS = re.compile(r"^(Args|Attributes|Returns):\n", re.MULTILINE)


def parts(thing):
    """A docstring's text, and its lists by heading."""
    text, *rest = LISTS.split(inspect.getdoc(thing))
    return text.strip(), dict(zip(rest[::2], rest[1::2], strict=True))


def described(block):
    """Each name in a list, with its description."""
    items = re.split(r"^    (\w+): ", block, flags=re.MULTILINE)[1:]
    return {n: " ".join(text.split()) for n, text in zip(items[::2], items[1::2], strict=True)}


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return inspect.Signature(bare)


def members(kind):
    """The public properties and methods that a class itself documents."""
    for name, member in vars(kind).items():
        is_public = not name.startswith("_") or name in ("__call__", "__len__")
        is_code = inspect.isfunction(member) or hasattr(member, "fget") or hasattr(member, "func")
        if is_public and is_code and member.__doc__:
            yield name, member


def _body(thing):
    text, lists = parts(thing)
    yield text
    for heading, block in lists.items():
        if heading == "Returns":
            yield f"Returns: {' '.join(block.split())}"
        else:
            rows = [f"| `{name}` | {text} |" for name, text in described(block).items()]
            title = "parameter" if heading == "Args" else "attribute"
            yield "\n".join([f"| {title} | meaning |", "|---|---|", *rows])


def _entry(name):
    thing = NOT_EXPORTED.get(name) or getattr(sim, name)
    yield f"### {name}"
    if hasattr(thing, "model_fields"):
        yield f"It takes [the same keys](reference.md#{name.lower()}) as in a file, as keywords."
        return
    if inspect.isfunction(thing) or "Args" in parts(thing)[1]:
        yield f"`sim.{name}{signature(thing)}`"
    yield from _body(thing)
    for own, member in members(thing) if inspect.isclass(thing) else ():
        if inspect.isfunction(member):
            yield f"**`.{own}{signature(member)}`**"
            yield from _body(member)
        else:
            yield f"**`.{own}`**: {' '.join(parts(member)[0].split())}"


def api():
    blocks = [INTRODUCTION.strip()]
    for title, names in GROUPS.items():
        blocks += [f"## {title}", *(block for name in names.split() for block in _entry(name))]
    return "\n\n".join(blocks) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(api())
