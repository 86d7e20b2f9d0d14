"""A request's options, as keys of a scenario."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from sim.models.ids import plain_id, priced_model
from sim.models.profile import Profile
from sim.scenario.files.request import Request

_READ = {
    *("model", "system", "instructions", "messages", "input", "tools", "cache_control"),
    *("max_tokens", "max_completion_tokens", "max_output_tokens", "context_management"),
    *("thinking", "reasoning", "reasoning_effort"),
}
_CHANGE_NO_SIZE = {
    *("stream", "stream_options", "temperature", "top_p", "top_k", "seed", "stop", "metadata"),
    *("stop_sequences", "user", "store", "include", "anthropic_version", "anthropic_beta", "betas"),
    *("prompt_cache_key", "safety_identifier", "parallel_tool_calls"),
}
_BILLING = {
    ("service_tier", "flex"): "flex",
    ("service_tier", "priority"): "fast",
    ("speed", "fast"): "fast",
    ("inference_geo", "us"): "us_only",
}
_EDITS_TEXT = "instructions"  # a prompt for the summary, which must not reach a scenario


class Option(NamedTuple):
    source: str  # the request's key
    path: str  # the scenario's
    value: Any


def model_of(request: Request) -> Profile | None:
    return priced_model(plain_id(str(request.keys.get("model", "")))[0], {})


def _thinking(keys: dict[str, Any], tokens: Any) -> Iterator[Option]:
    if isinstance(thinking := keys.get("thinking"), dict):
        if thinking.get("type") == "enabled":
            manual = {"tokens": tokens, "mode": "manual", "budget": thinking.get("budget_tokens")}
            yield Option("thinking", "workload.thinking", manual)
        elif thinking.get("type") != "disabled":
            yield Option("thinking", "workload.thinking", {"tokens": tokens})
    reasoning = keys.get("reasoning")
    effort = reasoning.get("effort", "medium") if isinstance(reasoning, dict) else None
    if (effort or keys.get("reasoning_effort")) not in (None, "none"):
        yield Option("reasoning", "workload.thinking", {"tokens": tokens})


def options(request: Request, thinking_tokens: Any) -> Iterator[Option]:
    """Each may still be one that the model, or this simulator, does not take."""
    keys = request.keys
    for key in filter(keys.get, ("max_tokens", "max_completion_tokens", "max_output_tokens")):
        yield Option(key, "workload.max_tokens", keys[key])
    yield from _thinking(keys, thinking_tokens)
    if paid := {key: way for (key, value), way in _BILLING.items() if keys.get(key) == value}:
        yield Option(", ".join(paid), "billing", sorted(set(paid.values())))
    if managed := keys.get("context_management"):
        edits = managed.get("edits") if isinstance(managed, dict) else managed
        if isinstance(edits, list) and all(isinstance(edit, dict) for edit in edits):
            edits = [{k: v for k, v in edit.items() if k != _EDITS_TEXT} for edit in edits]
        yield Option("context_management", "strategies.as_sent.edits", edits or [None])


def unread_keys(request: Request) -> list[str]:
    """The request's other keys, any of which might change its cost."""
    return [
        key if re.fullmatch(r"[a-z_]{1,40}", key) else "a key with an unusual name"
        for key, value in request.keys.items()
        if key not in _READ | _CHANGE_NO_SIZE
        and value not in (None, "auto", "default", "standard", {"type": "auto"})
        and (key, str(value)) not in _BILLING
    ]
