"""A strategy in each form that a user can paste: YAML, a client's settings, or the API's JSON."""

import json
from collections.abc import Iterator
from typing import Any

from sim.base.documents import inline_yaml
from sim.base.formats import series
from sim.commands.common.pages.paste import for_the_api
from sim.commands.optimize.findings import FoundStrategy
from sim.report.document import Code, Part, Text
from sim.scenario.context_management import ON_DEMAND_BETA

_WIDEST_LINE = 80


def _nested_yaml(keys: dict[str, Any], indent: str) -> Iterator[str]:
    """Write each key on one line, or a group that is too long for that on several."""
    for key, value in keys.items():
        line = f"{indent}{key}: {inline_yaml(value)}"
        if len(line) > _WIDEST_LINE and isinstance(value, dict):
            yield from (f"{indent}{key}:", *_nested_yaml(value, f"{indent}  "))
        else:
            yield line


def as_yaml(name: str, strategy: dict[str, Any]) -> str:
    lines = ["strategies:", f"  {name}:" + (" {}" if not strategy else "")]
    for key, value in strategy.items():
        if key == "settings" and value:
            lines += [f"    {key}:", *_nested_yaml(value, "      ")]
        elif isinstance(value, list) and value:
            lines += [f"    {key}:", *(f"      - {inline_yaml(edit)}" for edit in value)]
        else:
            lines.append(f"    {key}: {inline_yaml(value)}")
    return "\n".join(lines)


def _in_client(found: FoundStrategy) -> Iterator[Part]:
    for snippet in found.snippets:
        yield from (Text(f"{snippet.where}:"), Code(snippet.text))
    text = "In a scenario, this is the strategy below."
    if ours := sorted(found.strategy.keys() - {"client", "settings", "agents"}):
        text += f" It also has the baseline's {series(ours)}, which you must set yourself."
    yield Text(text, muted=True)


def _not_in_json(found: FoundStrategy) -> Iterator[Part]:
    strategy, compact = found.strategy, found.strategy.get("compact", {})
    beside: dict[str, Any] = {
        k: strategy[k] for k in ("cache", "keep_alive", "tool_search") if k in strategy
    }
    if "summary" in compact:
        beside["summary"] = compact["summary"]
    if beside:
        keys = ", ".join(f"{key}: {inline_yaml(value)}" for key, value in beside.items())
        advice = "Write that beside `edits`. On the API, a lifetime is cache_control's ttl."
        if not found.betas:
            advice = "In a scenario, write that beside `context_management`."
        yield Text(f"The JSON cannot express {keys}. {advice}", muted=True)


def to_paste(name: str, found: FoundStrategy) -> Iterator[Part]:
    as_scenario = Code(as_yaml(name, found.strategy))
    if found.snippets:
        yield from (*_in_client(found), as_scenario)
        return
    yield as_scenario
    if found.settings:
        yield from map(Text, found.settings)
    elif found.context_management:
        yield from for_the_api(found.context_management, found.betas)
        yield from _not_in_json(found)
    elif found.strategy.keys() - {"cache", "tool_search", "billing", "delegate", "wrap_up_below"}:
        yield Text("These edits run in your client.", muted=True)
        if found.compaction:
            header = f"with the header anthropic-beta: {ON_DEMAND_BETA}"
            yield Text(f"The API can write each summary when your client asks, {header}")
            yield Code(json.dumps({"compaction": found.compaction}))
