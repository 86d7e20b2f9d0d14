"""A prompt, tools and captured requests, in each vendor's shape."""

import json

SECRET = "xyzzy"  # in every text, and in no name
PROMPT = f"You are a careful assistant. Never say {SECRET}. Answer in plain words.\n" * 40
SCHEMA = {"type": "object", "properties": {"path": {"type": "string", "description": SECRET}}}
ABOUT = {"read": f"Read a file, {SECRET}.", "search": f"Search the web for {SECRET}. " * 30}

ANTHROPIC = [{"name": n, "description": d, "input_schema": SCHEMA} for n, d in ABOUT.items()]
_FLAT = [{"name": n, "description": d, "parameters": SCHEMA} for n, d in ABOUT.items()]
CHAT = [{"type": "function", "function": tool | {"strict": True}} for tool in _FLAT]
RESPONSES = [{"type": "function", **tool} for tool in _FLAT]
MCP = [
    {"name": n, "title": n, "description": d, "inputSchema": SCHEMA, "outputSchema": SCHEMA}
    for n, d in ABOUT.items()
]

_ASK, _RESULT, _ANSWER = (
    f"{word} {SECRET} " * n for word, n in (("Why", 9), ("x", 300), ("So", 40))
)
_CALL = {"name": "read", "arguments": json.dumps({"path": SECRET})}
_END = [{"role": "assistant", "content": _ANSWER}, {"role": "user", "content": _ASK}]
REQUESTS = {
    "anthropic": {
        "model": "claude-sonnet-5-6",
        "max_tokens": 8000,
        "system": [{"type": "text", "text": PROMPT, "cache_control": {"type": "ephemeral"}}],
        "tools": ANTHROPIC,
        "messages": [
            {"role": "user", "content": _ASK},
            {
                "role": "assistant",
                "content": [
                    {"type": "tool_use", "id": "a", "name": "read", "input": {"path": SECRET}}
                ],
            },
            {
                "role": "user",
                "content": [{"type": "tool_result", "tool_use_id": "a", "content": _RESULT}],
            },
            *_END,
        ],
    },
    "chat": {
        "model": "gpt-5",
        "max_completion_tokens": 8000,
        "tools": CHAT,
        "messages": [
            {"role": "developer", "content": PROMPT},
            {"role": "user", "content": [{"type": "text", "text": _ASK}]},
            {
                "role": "assistant",
                "content": None,
                "tool_calls": [{"id": "a", "type": "function", "function": _CALL}],
            },
            {"role": "tool", "tool_call_id": "a", "content": _RESULT},
            *_END,
        ],
    },
    "responses": {
        "model": "gpt-5",
        "max_output_tokens": 8000,
        "instructions": PROMPT,
        "tools": RESPONSES,
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": _ASK}]},
            {"type": "function_call", "id": "fc", "call_id": "a", **_CALL},
            {"type": "function_call_output", "call_id": "a", "output": _RESULT},
            *_END,
        ],
    },
}


def write_json(path, data):
    path.write_text(json.dumps(data, indent=1))
    return path


def by_tokenizer(older, newer=None, openai=None):
    return {"claude-3": older, "claude-4.7": newer or older, "openai": openai or older}


def counted_tools(**sizes):
    return [{"name": "tools.json", "tools": {name: by_tokenizer(n) for name, n in sizes.items()}}]
