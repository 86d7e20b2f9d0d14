"""The APIs' own `context_management`: checked as each API checks it, and written back.

Anthropic's is an object that holds `edits`, and OpenAI's is a list.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

from sim.base import units
from sim.base.errors import Problem, suggestion
from sim.models.data import facts
from sim.models.profile import Profile
from sim.scenario.edits import ClearThinking, ClearToolUses, Compact
from sim.scenario.measures import ToolUses

CLEAR_THINKING = "clear_thinking_20251015"
CLEAR_TOOL_USES = "clear_tool_uses_20250919"
COMPACT = "compact_20260112"
OPENAI_COMPACT = "compaction"
ON_DEMAND = "summarize"  # the type of Anthropic's `compaction`, which is a request's own key
ON_DEMAND_BETA = "compact-2026-09-04"
OPENAI_ASSUMED = (
    "We found no account of how OpenAI bills a compaction. We assume a request that reads the "
    "cache and writes the summary."
)

ContextManagement = dict[str, Any] | list[dict[str, Any]]

_KEYS = {
    CLEAR_THINKING: ("keep",),
    CLEAR_TOOL_USES: ("trigger", "keep", "clear_at_least", "exclude_tools", "clear_tool_inputs"),
    COMPACT: ("trigger", "instructions", "pause_after_compaction"),
    OPENAI_COMPACT: ("compact_threshold",),
}
_BETAS = {
    CLEAR_THINKING: "context-management-2025-06-27",
    CLEAR_TOOL_USES: "context-management-2025-06-27",
    COMPACT: "compact-2026-01-12",
}


def _measure(edit: dict[str, Any], key: str, types: Collection[str], least: int) -> int:
    given = edit[key]
    if not isinstance(given, dict) or set(given) != {"type", "value"}:
        raise Problem(f'the API expects {{"type": "{next(iter(types))}", "value": N}}.', key)
    if not isinstance(given["type"], str) or given["type"] not in types:
        raise Problem(f"the API rejects this. {suggestion(str(given['type']), types)}", key, "type")
    if type(given["value"]) is not int or given["value"] < least:
        raise Problem(f"the API expects a whole number, at least {least:,}.", key, "value")
    return int(given["value"])


def _settings(edit: dict[str, Any]) -> dict[str, Any]:
    if edit["type"] == CLEAR_THINKING:
        keeps_all = edit["keep"] in ("all", {"type": "all"})
        return {"keep": "all" if keeps_all else _measure(edit, "keep", ["thinking_turns"], 1)}
    if edit["type"] == OPENAI_COMPACT:
        if type(threshold := edit.get("compact_threshold")) is not int or threshold < 1:
            message = "give a whole number of tokens. We know of no default."
            raise Problem(message, "compact_threshold")
        return {"trigger": threshold}
    if edit["type"] == COMPACT:
        least = facts("platform")["least_server_compaction"]
        given = "trigger" in edit
        return {"trigger": _measure(edit, "trigger", ["input_tokens"], least)} if given else {}
    settings: dict[str, Any] = {
        key: edit[key] for key in ("exclude_tools", "clear_tool_inputs") if key in edit
    }
    if "trigger" in edit:
        value = _measure(edit, "trigger", ["input_tokens", "tool_uses"], 1)
        settings["trigger"] = (
            {"tool_uses": value} if edit["trigger"]["type"] == "tool_uses" else value
        )
    for key, kind in (("keep", "tool_uses"), ("clear_at_least", "input_tokens")):
        if key in edit:
            settings[key] = _measure(edit, key, [kind], 0)
    return settings


def _checked(edit: Any, position: int) -> tuple[str, dict[str, Any]]:
    if not isinstance(edit, dict) or "type" not in edit:
        raise Problem(f'each edit needs a "type", such as "{COMPACT}".')
    kind = str(edit["type"])
    if kind == ON_DEMAND:
        message = "this is not an edit. Write `compaction: {type: summarize}` beside `compact`."
        raise Problem(message, "type")
    if kind not in _KEYS:
        raise Problem(f"the API has no such edit. {suggestion(kind, _KEYS)}", "type")
    if kind == CLEAR_THINKING and position > 0:
        raise Problem(f"the API requires {CLEAR_THINKING} to be the first edit.")
    for key in edit.keys() - {"type", *_KEYS[kind]}:
        raise Problem(f"the API rejects this key. {suggestion(str(key), _KEYS[kind])}", key)
    given = {key: value for key, value in edit.items() if value is not None}
    return "compact" if kind == OPENAI_COMPACT else kind.rsplit("_", 1)[0], given


def is_openais(edits: Sequence[dict[str, Any]] | None) -> bool:
    return bool(edits and edits[0]["type"] == OPENAI_COMPACT)


def is_accepted(edits: Sequence[dict[str, Any]], model: Profile) -> bool:
    """Whether a model's API has all of these pasted edits."""
    has = {OPENAI_COMPACT: model.openai_compaction}
    has[COMPACT] = model.server_editing and model.server_compaction
    return all(has.get(edit["type"], model.server_editing) for edit in edits)


def with_on_demand(compaction: Any, compact: Any) -> list[Any]:
    """Apply a request's `compaction` to the `compact` beside it, which says when to send it."""
    if not isinstance(compaction, dict) or compaction.get("type") != ON_DEMAND:
        raise Problem(f'the API expects {{"type": "{ON_DEMAND}"}}.', "compaction")
    for key in compaction.keys() - {"type"}:
        message = "we do not simulate this key. Give the summary's size as compact.summary."
        raise Problem(message, "compaction", key)
    if not compact and compact != {}:
        message = "this has no trigger. Say when your client asks, as in `compact: {trigger: 80k}`."
        raise Problem(message, "compaction")
    edits: Any = units.listed(compact)
    return [{"on_demand": True, **edit} if isinstance(edit, dict) else edit for edit in edits]


def from_api(edits: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    """Convert each of the API's edits to a strategy's key and its settings."""
    if not isinstance(edits, list):
        raise Problem("expected a list of edits.", "edits")
    for position, edit in enumerate(edits):
        try:
            key, given = _checked(edit, position)
            if (given["type"] == OPENAI_COMPACT) != is_openais(edits):
                raise Problem("no API takes both OpenAI's edits and Anthropic's.", "type")
            if key != "clear_thinking" or "keep" in given:  # else the model's default holds
                yield key, _settings(given)
        except Problem as problem:
            raise Problem(str(problem), "edits", position, *problem.path) from None


def to_api(edit: ClearThinking | ClearToolUses | Compact) -> dict[str, Any]:
    def measure(kind: str, value: int) -> dict[str, Any]:
        return {"type": kind, "value": value}

    if isinstance(edit, ClearThinking):
        keep = "all" if edit.keep == "all" else measure("thinking_turns", edit.keep)
        return {"type": CLEAR_THINKING, "keep": keep}
    if isinstance(edit, Compact):
        return {"type": COMPACT, "trigger": measure("input_tokens", edit.trigger)}
    optional = {
        "clear_at_least": edit.clear_at_least and measure("input_tokens", edit.clear_at_least),
        "exclude_tools": edit.exclude_tools,
        "clear_tool_inputs": edit.clear_tool_inputs,
    }
    return {
        "type": CLEAR_TOOL_USES,
        "trigger": measure("tool_uses", edit.trigger.tool_uses)
        if isinstance(edit.trigger, ToolUses)
        else measure("input_tokens", edit.trigger),
        "keep": measure("tool_uses", edit.keep),
        **{key: value for key, value in optional.items() if value},
    }


def to_openai(compactions: Sequence[Compact], model: Profile) -> ContextManagement | None:
    """Return OpenAI's form of these edits, which can hold one plain compaction."""
    if model.openai_compaction and len(compactions) == 1 and compactions[0].threshold(model):
        return [{"type": OPENAI_COMPACT, "compact_threshold": compactions[0].threshold(model)}]
    return None


def on_demand(compactions: Sequence[Compact], model: Profile) -> dict[str, str] | None:
    """Return the `compaction` key with which a client can get these summaries from the API."""
    can = all(edit.could_be_on_demand and not edit.on_server(model) for edit in compactions)
    return {"type": ON_DEMAND} if compactions and can and model.server_compaction else None


def beta_headers(context_management: ContextManagement) -> list[str]:
    edits = context_management["edits"] if isinstance(context_management, dict) else []
    return list(dict.fromkeys(_BETAS[edit["type"]] for edit in edits))
