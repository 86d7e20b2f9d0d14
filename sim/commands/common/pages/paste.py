"""A strategy's edits, as JSON to paste into a request."""

import json
from typing import Any

from sim.report.document import Code, Part, Text
from sim.scenario.context_management import OPENAI_ASSUMED, ContextManagement


def _as_json(context_management: dict[str, Any]) -> str:
    edits = [
        ",\n   ".join(f"{json.dumps(key)}: {json.dumps(value)}" for key, value in edit.items())
        for edit in context_management["edits"]
    ]
    return '{"edits": [\n' + ",\n".join(f"  {{{edit}}}" for edit in edits) + "\n]}"


def for_the_api(context_management: ContextManagement, betas: list[str]) -> list[Part]:
    if isinstance(context_management, list):
        where = Text("As context_management, in OpenAI's Responses API:")
        return [where, Code(json.dumps(context_management)), Text(OPENAI_ASSUMED, muted=True)]
    where = Text(f"As context_management, with the header anthropic-beta: {','.join(betas)}")
    return [where, Code(_as_json(context_management))]
