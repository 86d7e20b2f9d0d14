"""Building the scenario for a request, and writing it with the prompt and the tools beside it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from sim.base.documents import inline_yaml
from sim.base.errors import InputError
from sim.base.formats import exact, plural, series
from sim.base.new_files import check_free, out_path, write_new
from sim.commands.common.starter.history import seen_in
from sim.commands.common.starter.options import model_of, options, unread_keys
from sim.engine.experiment import Experiment
from sim.engine.population import Synthetic
from sim.models.catalog import find_model
from sim.models.profile import Profile
from sim.models.vendors import vendor_of
from sim.scenario.files.reading import MAX_BYTES, encodable
from sim.scenario.files.request import Request, read_request
from sim.scenario.loading import load_scenario
from sim.scenario.overrides import with_value

DEFAULT_MODEL = "claude-sonnet-5-6"
# What one request cannot show. These are rounded from the shipped scenarios.
_GUESSES: dict[str, Any] = {
    "turns": {"median": 4, "p90": 12},
    "pause": {"median": "140s", "p90": "20m", "max": "4h"},
    "user_message": {"median": 120, "p90": 900},
    "answer": {"median": 300, "p90": 900},
}
_STEPS = {"median": 4, "p90": 12}
_TOOL = {"input": 80, "result": {"median": 600, "p90": 2500}, "duration": "1s"}
_THINKING = {"median": 120, "p90": 900}
_HEADER = """\
# yaml-language-server: $schema=ctxsim.schema.json
# Made from one captured request. Replace each guess with what you know: the cost depends most on
# the length of a session. `ctxsim fit` takes those figures from logs. Sizes from the request's
# history are estimates, and come from just one session.
"""


class Started(NamedTuple):
    files: list[Path]  # the scenario comes first
    notes: list[str]  # what was in the request and is not in the scenario


def _workload(request: Request, model: Profile) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the workload's keys, and a comment for each."""
    seen = seen_in(request.history, model, request.tool_names)
    guesses = dict(_GUESSES)
    comments = dict.fromkeys(seen, "from the request's history")
    if "tools" in seen:
        seen["tools"] = {name: _TOOL | tool for name, tool in seen["tools"].items()}
        comments["tools"] += "; durations are guesses"
        guesses["steps"] = _STEPS
    else:
        seen.pop("steps", None)
        if request.tools:
            guesses |= {"steps": _STEPS, "tools": {"any_tool": _TOOL}}
    comments = dict.fromkeys(guesses, "a guess") | {key: comments[key] for key in seen}
    comments |= {"tokenizer": "what the sizes below were counted with"}
    comments |= {"thinking": "the number of tokens is a guess"}
    return {"tokenizer": model.name} | guesses | seen, comments


def _cache(request: Request) -> Any:
    """Claude caches only where a request asks it to."""
    if len(request.lifetimes) == 2:
        return {"prefix": "1h", "history": "5m"}
    return next(iter(request.lifetimes), "off")


def _strategies(request: Request, model: Profile, cache: Any, as_sent: Any) -> dict[str, Any]:
    """What the request does, and a few strategies that each change one thing."""
    strategies: dict[str, Any] = {"as_sent": as_sent}
    for lifetime in ("5m", "1h"):
        if cache and lifetime != cache:
            strategies[f"cache_{lifetime}"] = as_sent | {"cache": lifetime}
    strategies["compact"] = {"compact": {"trigger": exact(min(100_000, model.largest_prompt // 2))}}
    if len(request.tools) > 10:
        strategies["tool_search"] = as_sent | {"tool_search": {}}
    return strategies


def _runs(data: dict[str, Any]) -> bool:
    try:
        return bool(Experiment(load_scenario(data), Synthetic).variants)
    except InputError:
        return False


def _lines(data: dict[str, Any], comments: dict[str, str], depth: int = 0) -> Iterator[str]:
    for key, value in data.items():
        opens = (depth, key) in ((0, "workload"), (0, "strategies"), (1, "tools"))
        line = f"{'  ' * depth}{inline_yaml(key)}:{'' if opens else ' ' + inline_yaml(value)}"
        if opens and not depth:
            yield ""
        yield f"{line:<44}  # {comments[key]}" if depth == 1 and key in comments else line
        if opens:
            yield from _lines(value, comments if key == "workload" else {}, depth + 1)


def _notes(request: Request) -> Iterator[str]:
    if not model_of(request):
        yield f"The request names no model that we can price, so `model` is {DEFAULT_MODEL}."
    if uncounted := sum(piece.kind == "uncounted" for piece in request.history):
        blocks = plural(uncounted, "block")
        yield f"Not counted: {blocks} with no plain text, such as images, files or thinking."
    if unread := unread_keys(request):
        yield f"Not used, though it may change the cost: {series(unread)}."


def _scenario(request: Request) -> tuple[dict[str, Any], dict[str, str], list[str]]:
    """Return the scenario without its files, the comments on its workload, and the notes."""
    model, notes = model_of(request) or find_model(DEFAULT_MODEL), list(_notes(request))
    workload, comments = _workload(request, model)
    cache = _cache(request) if vendor_of(model) == "anthropic" else None
    data: dict[str, Any] = {"model": model.name, **({"cache": cache} if cache else {})}
    data |= {"workload": workload, "strategies": {"as_sent": {}}}
    # The tools' file is not written yet, and a strategy may name any tool in it.
    named = {name: {"share": 0} for name in request.tool_names} | workload.get("tools", {})
    stand_in = {"tools": named, "tool_definitions": len(request.tools)}
    for option in options(request, _THINKING):
        changed = with_value(data, option.path, option.value, may_add_names=True)
        if _runs(changed | {"workload": changed["workload"] | stand_in}):
            data = changed
        else:
            notes.append(f"Left out, as we cannot simulate it on {model.name}: {option.source}.")
    data["strategies"] = _strategies(request, model, cache, data["strategies"]["as_sent"])
    return data, comments, notes


def start_from(path: Path, out: Path | None) -> Started:
    request = read_request(path)
    data, comments, notes = _scenario(request)
    out = out_path(out, f"{path.stem}.yaml")
    texts, beside = {}, {}
    tools = encodable(json.dumps(request.tools, indent=1, ensure_ascii=False)) + "\n"
    for key, ending, text in (
        ("system_prompt", "prompt.md", "\n\n".join(request.system)),
        ("tool_definitions", "tools.json", tools if request.tools else ""),
    ):
        if len(text.encode()) > MAX_BYTES:
            raise InputError(f"{path}: its {key} is over the limit of {MAX_BYTES // 10**6} MB.")
        if text:
            target = out.with_name(f"{out.stem}.{ending}")
            texts[target], beside[key] = text.replace("\0", " "), {"file": target.name}
    data["workload"] = beside | data.pop("workload")
    data["strategies"] = data.pop("strategies")  # last, after any billing
    texts = {out: _HEADER + "\n".join(_lines(data, comments)) + "\n"} | texts
    for target in texts:
        check_free(target)
    for target, text in reversed(texts.items()):  # the scenario last, so that it is never half done
        write_new(target, text)
    return Started(list(texts), notes)
