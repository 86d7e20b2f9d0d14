"""Run Pydantic AI against a fake Anthropic API. See fake_api for the job and the result."""

import asyncio
import os
from unittest.mock import patch

from fake_api import SCHEMA, Script, block, count, dumps, serve, size, text
from pydantic_ai import Tool
from pydantic_ai.usage import UsageLimits

ENVIRONMENT = {"ANTHROPIC_API_KEY": "fake", "PYDANTIC_AI_NO_BANNER": "1"}
INSTRUCTION = block("user", [text("instruction", 100)])  # What the API adds to summarise.
PLACEHOLDER = text("cleared", 10)


def parts(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content


def ttl(part):
    return part["cache_control"].get("ttl", "5m") if part.get("cache_control") else None


def pieces(part):
    if part["type"] == "tool_use":
        return [part["input"]]
    return [part["text"]] if "text" in part else [p["text"] for p in parts(part["content"])]


def history(body):
    """Each message's parts, from the latest compaction block on, which stands by itself."""
    messages = []
    for message in body["messages"]:
        content = parts(message["content"])
        for i in reversed(range(len(content))):
            if content[i]["type"] == "compaction":
                messages, content = [[content[i]]], content[i + 1 :]
                break
        messages += [content] if content else []
    return messages


def prompt(body, messages):
    tools = [{k: v for k, v in t.items() if k != "cache_control"} for t in body.get("tools", [])]
    system = parts(body.get("system", []))
    last = (system or body.get("tools") or [{}])[-1]
    blocks = [block("system", tools + [part["text"] for part in system], ttl(last))]
    for content in messages:
        ids = [part.get("id") or part.get("tool_use_id") for part in content]
        blocks.append(block(ids, [x for part in content for x in pieces(part)], ttl(content[-1])))
    blocks[-1][2] = ttl(body) or blocks[-1][2]
    return blocks


def stream(message):
    events = [{"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}]
    for index, part in enumerate(message["content"]):
        if part["type"] == "tool_use":
            start = {**part, "input": {}}
            deltas = [{"type": "input_json_delta", "partial_json": dumps(part["input"])}]
        else:
            start, deltas = part, []
        events.append({"type": "content_block_start", "index": index, "content_block": start})
        events += [{"type": "content_block_delta", "index": index, "delta": d} for d in deltas]
        events.append({"type": "content_block_stop", "index": index})
    delta = {"stop_reason": message["stop_reason"]}
    events.append({"type": "message_delta", "delta": delta, "usage": message["usage"]})
    return [*events, {"type": "message_stop"}]


class Api:
    def __init__(self, script):
        self.script = script
        self.cleared = set()

    def __call__(self, _path, body):
        reply = self.respond(body)
        if "error" in reply:
            return reply
        head = {"id": f"msg_{len(self.script.calls)}", "type": "message", "role": "assistant"}
        message = {**head, "model": body["model"], **reply}
        return stream(message) if body.get("stream") else message

    def clear(self, edit, body, messages):
        """Clear old tool uses in place, taking it that what was cleared once stays cleared."""
        flat = [part for content in messages for part in content]
        uses = {part["id"]: part for part in flat if part["type"] == "tool_use"}
        results = {part["tool_use_id"]: part for part in flat if part["type"] == "tool_result"}

        def targets(id_):
            both = [(results[id_], "content"), (uses[id_], "input")]
            chosen = both if edit.get("clear_tool_inputs") else both[:1]
            return [(part, key) for part, key in chosen if freed(part) > 0]

        def freed(part):
            return sum(map(count, pieces(part))) - count(PLACEHOLDER)

        def apply(ids):
            for id_ in ids:
                self.cleared.add(id_)
                for part, key in targets(id_):
                    part[key] = PLACEHOLDER

        apply(self.cleared & results.keys())
        live = [id_ for id_ in results if id_ not in self.cleared]
        trigger = edit.get("trigger", {"type": "input_tokens", "value": 100_000})
        level = len(live) if trigger["type"] == "tool_uses" else size(prompt(body, messages))
        eligible = [i for i in live if uses[i]["name"] not in edit.get("exclude_tools", [])]
        old = eligible[: max(0, len(eligible) - edit.get("keep", {"value": 3})["value"])]
        gain = sum(freed(part) for id_ in old for part, _ in targets(id_))
        if level > trigger["value"] and gain >= edit.get("clear_at_least", {"value": 0})["value"]:
            apply(old)

    def summarise(self, body, messages):
        blocks = [*prompt(body, messages), INSTRUCTION]
        part = {"type": "compaction", "content": self.script.summarise(body["model"], blocks)}
        used = {"input_tokens": size(blocks), "output_tokens": self.script.job["summary"]}
        cache = {"cache_creation_input_tokens": 0, "cache_read_input_tokens": 0}
        return part, {"type": "compaction", **used, **cache}

    def respond(self, body):
        messages, content, iterations = history(body), [], []
        if body.get("compaction"):
            part, used = self.summarise(body, messages)
            usage = {"input_tokens": 0, "output_tokens": 0, "iterations": [used]}
            content = [{**part, "signature": "fake"}]
            return {"content": content, "stop_reason": "compaction", "usage": usage}
        for edit in body.get("context_management", {}).get("edits", []):
            if edit["type"].startswith("clear_tool_uses"):
                self.clear(edit, body, messages)
            elif edit["type"].startswith("compact"):
                trigger = edit.get("trigger", {"value": 150_000})["value"]
                if trigger < 50_000 or edit.get("pause_after_compaction"):
                    return refusal("The trigger is under 50000, or a pause was asked for.")
                if size(prompt(body, messages)) >= trigger:
                    part, used = self.summarise(body, messages)
                    messages, content, iterations = [[part]], [part], [used]
        blocks = prompt(body, messages)
        if size(blocks) > self.script.window:
            return refusal(f"prompt is too long: {size(blocks)} tokens > {self.script.window}")
        said, calls, output = self.script.reply(body["model"], blocks)
        content += [{"type": "text", "text": said}] if said else []
        content += [{"type": "tool_use", "id": i, "name": n, "input": a} for i, n, a in calls]
        usage = {"input_tokens": size(blocks), "output_tokens": output}
        if iterations:
            usage["iterations"] = [*iterations, {**iterations[0], "type": "message", **usage}]
        stop = "tool_use" if calls else "end_turn"
        return {"content": content, "stop_reason": stop, "usage": usage}


def refusal(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def drive(snippet: str, job: dict) -> list[dict]:
    script = Script(job)

    async def run(context, **_):
        return script.results[context.tool_call_id]

    async def converse():
        tools = [Tool.from_schema(run, n, "A tool.", SCHEMA, takes_ctx=True) for n in script.tools]
        agent = script.load(snippet, tools)["agent"]
        messages, limits = [], UsageLimits(request_limit=None)
        for user in script.users:
            result = await agent.run(user, message_history=messages, usage_limits=limits)
            messages = result.all_messages()

    with patch.dict(os.environ, ENVIRONMENT), serve(Api(script)):
        asyncio.run(converse())
    return script.finish()
