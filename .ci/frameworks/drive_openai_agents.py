"""Run the OpenAI Agents SDK against a fake Responses API. See fake_api for the job and result."""

import asyncio
import os
from unittest.mock import patch

from agents import FunctionTool, Runner, SQLiteSession, set_tracing_disabled
from fake_api import SCHEMA, Script, block, dumps, serve, size


def read(item):
    content = next(
        item[key] for key in ("content", "arguments", "output", "encrypted_content") if key in item
    )
    pieces = [content] if isinstance(content, str) else [part["text"] for part in content]
    return block([item.get("role"), item.get("call_id")], pieces)


def prompt(body, items):
    blocks = [block("system", [*body.get("tools", []), body.get("instructions") or ""])]
    blocks += map(read, items)
    options = body.get("prompt_cache_options") or {}
    if options.get("mode") != "explicit":
        longest = options.get("ttl") == "12h" or body.get("prompt_cache_retention") == "24h"
        blocks[0][2] = blocks[-1][2] = "1h" if longest else "5m"
    return blocks


def usage(blocks, output):
    return {
        "input_tokens": size(blocks),
        "output_tokens": output,
        "total_tokens": size(blocks) + output,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    }


class Api:
    def __init__(self, script):
        self.script = script
        self.stored = {}

    def __call__(self, path, body):
        items = self.stored.get(body.get("previous_response_id"), []) + body.get("input", [])
        # An item from compaction within a response stands for everything before it.
        marks = [i for i, item in enumerate(items) if item.get("id", "").startswith("cmp_inline")]
        items = items[max(marks, default=0) :]
        id_ = f"resp_{len(self.script.calls)}"
        reply = (self.compact if path.endswith("/compact") else self.respond)(id_, body, items)
        return {"id": id_, "created_at": 0, "model": body["model"], **reply}

    def summarise(self, id_, body, items):
        summary = self.script.summarise(body["model"], prompt(body, items))
        return {"type": "compaction", "id": id_, "encrypted_content": summary}

    def compact(self, id_, body, items):
        """The compact endpoint, taken to return the user's messages and one compaction item."""
        output = [item for item in items if item.get("role") == "user"]
        output.append(self.summarise(f"cmp_{id_}", body, items))
        used = usage(prompt(body, items), self.script.job["summary"])
        return {"object": "response.compaction", "output": output, "usage": used}

    def respond(self, id_, body, items):
        output = []
        for entry in body.get("context_management") or []:
            if size(prompt(body, items)) >= entry["compact_threshold"]:
                items = [self.summarise(f"cmp_inline_{id_}", body, items)]
                output += items
        while size(blocks := prompt(body, items)) > self.script.window:
            if body.get("truncation") != "auto" or len(items) == 1:
                return {"error": {"code": "context_length_exceeded", "message": "Too long."}}
            items = items[1:]
        said, calls, tokens = self.script.reply(body["model"], blocks)
        new = []
        if said:
            content = [{"type": "output_text", "text": said, "annotations": []}]
            message = {"type": "message", "role": "assistant", "status": "completed"}
            new.append({**message, "id": f"msg_{id_}", "content": content})
        for call_id, name, arguments in calls:
            call = {"type": "function_call", "id": f"fc_{call_id}", "call_id": call_id}
            new.append({**call, "name": name, "arguments": dumps(arguments)})
        self.stored[id_] = items + new
        used = usage(blocks, tokens)
        return {"object": "response", "status": "completed", "output": output + new, "usage": used}


def drive(snippet: str, job: dict) -> list[dict]:
    script = Script(job)

    async def run(context, _arguments):
        return script.results[context.tool_call_id]

    async def converse():
        tools = [
            FunctionTool(name, "A tool.", SCHEMA, run, strict_json_schema=False)
            for name in script.tools
        ]
        names = script.load(snippet, tools)
        session = names["session"] if "session" in names else SQLiteSession("conversation")
        options = {"session": session, "run_config": names.get("run_config"), "max_turns": None}
        for user in script.users:
            await Runner.run(names["agent"], user, **options)

    set_tracing_disabled(True)
    with patch.dict(os.environ, OPENAI_API_KEY="fake"), serve(Api(script)):
        asyncio.run(converse())
    return script.finish()
