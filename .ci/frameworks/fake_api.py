"""The scripted model and tools behind the Strands, OpenAI and Pydantic AI drivers.

A job is {"model": id, "system_prompt": tokens, "summary": tokens, "script": [step, ...]}, with
an optional "window" that the fake API enforces. A step is {"user": tokens, "text": tokens,
"calls": [{"tool": name, "input": tokens, "result": tokens}, ...]}; "user" starts a turn and a
step without calls ends it. A token is 4 characters of text or of compact JSON, with no framing.

Each model call is recorded as {"kind": "message" or "summary", "model": id, "output": tokens,
"blocks": [[digest, tokens, ttl], ...]}: the tools and system prompt, then each message or item.
"""

import hashlib
import json
from contextlib import contextmanager
from unittest.mock import patch

SCHEMA = {"type": "object", "properties": {"a": {"type": "string"}}}


def dumps(value):
    return json.dumps(value, separators=(",", ":"), sort_keys=True, ensure_ascii=False)


def prose(label, chars):
    """Distinct text of plain words, since some libraries count dense text as more tokens."""
    return (f"{label} " + "some more plain words " * (chars // 22 + 1))[: chars - 1] + "."


def text(label, tokens):
    return prose(label, 4 * tokens) if tokens else ""


def count(piece):
    return -(-len(piece if isinstance(piece, str) else dumps(piece)) // 4)


def block(identity, pieces, ttl=None):
    """One block of a prompt: its pieces are counted, and its identity only enters the digest."""
    digest = hashlib.sha256(dumps([identity, pieces]).encode()).hexdigest()[:16]
    return [digest, sum(map(count, pieces)), ttl]


def size(blocks):
    return sum(tokens for _, tokens, _ in blocks)


class Script:
    """Plays a job's steps in order and records the prompts that asked for them."""

    def __init__(self, job):
        self.job = job
        self.steps = job["script"]
        self.window = job.get("window", float("inf"))
        self.tools = sorted({c["tool"] for s in self.steps for c in s.get("calls", [])})
        self.users = [text(f"u{i}", s["user"]) for i, s in enumerate(self.steps) if s.get("user")]
        self.played = 0
        self.results = {}
        self.calls = []

    def load(self, snippet, tools):
        """Run a user's snippet and return the names that it defines."""
        system_prompt = text("system", self.job["system_prompt"])
        names = {"model_id": self.job["model"], "tools": tools, "system_prompt": system_prompt}
        exec(snippet, names)
        return names

    def reply(self, model, blocks):
        """The next step's text, its calls as (id, tool, arguments), and its output tokens."""
        index, step = self.played, self.steps[self.played]
        self.played += 1
        calls = []
        for n, call in enumerate(step.get("calls", [])):
            label, room = f"{index}_{n}", 4 * call["input"] - len(dumps({"a": ""}))
            arguments = {"a": prose(label, room) if room else ""} if room >= 0 else {}
            calls.append((f"call_{label}", call["tool"], arguments))
            self.results[f"call_{label}"] = text(f"r{label}", call["result"])
        said = text(f"t{index}", step.get("text", 0))
        output = count(said) + sum(count(arguments) for _, _, arguments in calls)
        self.calls.append({"kind": "message", "model": model, "blocks": blocks, "output": output})
        return said, calls, output

    def summarise(self, model, blocks):
        output = self.job["summary"]
        self.calls.append({"kind": "summary", "model": model, "blocks": blocks, "output": output})
        return text(f"s{len(self.calls)}", output)

    def finish(self):
        if self.played != len(self.steps):
            raise RuntimeError(f"the agent stopped after {self.played} of {len(self.steps)} steps")
        return self.calls


@contextmanager
def serve(answer):
    """Answer every httpx2 request with answer(path, body): a JSON object or a list of events."""
    import httpx2

    async def handle(_transport, request):
        reply = answer(request.url.path, json.loads(await request.aread()))
        if isinstance(reply, dict):
            return httpx2.Response(400 if "error" in reply else 200, json=reply)
        events = "".join(f"event: {e['type']}\ndata: {dumps(e)}\n\n" for e in reply)
        return httpx2.Response(200, text=events, headers={"content-type": "text/event-stream"})

    with patch.object(httpx2.AsyncHTTPTransport, "handle_async_request", handle):
        yield
