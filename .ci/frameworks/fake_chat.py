"""Run a LangChain agent offline on a scripted job, and record every prompt that it sends.

Sizes are by `count_tokens_approximately`, at its default of 4 characters a token unless the job
has `chars_per_token`. Clearing counts at 4, and summarisation at 3.3 on an Anthropic model.
"""

import hashlib
import json
from typing import Annotated, Any

from langchain_anthropic import ChatAnthropic
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.messages.utils import count_tokens_approximately
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import InjectedToolCallId, StructuredTool
from langgraph.checkpoint.memory import InMemorySaver
from langsmith import tracing_context

MODEL = "claude-sonnet-4-6"


def filler(tag, chars, end="\n"):
    """Distinct lines of 80 characters, with nothing to strip at either end."""
    lines = "".join(f"{tag} {n} ".ljust(79, "x") + end for n in range(chars // 80 + 1))
    return lines[: chars - 1] + "." if chars > 0 else ""


def tool_use(call):
    return {"type": "tool_use", "id": call["id"], "name": call["name"], "input": call["args"]}


def as_sent(message):
    """ChatAnthropic sends `tool_calls`, which edits change, not the content's copy of them."""
    if not getattr(message, "tool_calls", None):
        return message
    text = [block for block in message.content if block["type"] != "tool_use"]
    return AIMessage(text + [tool_use(call) for call in message.tool_calls])


def ttl_of(marker):
    return marker.get("ttl", "5m") if marker else None


def marked(message):
    blocks = [block for block in message.content if isinstance(block, dict)]
    return ttl_of(blocks[-1].get("cache_control")) if blocks else None


class Recorder:
    def __init__(self, job):
        self.job = job
        self.width = job.get("chars_per_token", 4.0)
        self.steps = enumerate(job["script"])
        self.results = {}
        self.calls = []

    def count(self, messages, tools=None):
        return count_tokens_approximately(messages, chars_per_token=self.width, tools=tools)

    def sized(self, tokens, build):
        """The message `build(chars)` that counts as exactly `tokens`."""
        chars = int((tokens - self.count([build(0)])) * self.width)
        for extra in range(-1, 5):
            message = build(max(0, chars + extra))
            if self.count([message]) == tokens:
                return message
        raise ValueError(f"{tokens} tokens is less than the framing of {build(0)!r}")

    def plain(self, kind, tag, tokens, **fields):
        return self.sized(tokens, lambda chars: kind(filler(tag, chars), **fields))

    def response(self):
        """The next step, shaped as ChatAnthropic returns it. Its text pays for the framing."""
        number, step = next(self.steps)
        if not step.get("calls"):
            return self.plain(AIMessage, f"a{number}", step["text"])
        calls, room = [], []
        for index, spec in enumerate(step["calls"]):
            call = {"id": f"c{number}_{index}", "name": spec["tool"], "args": {"content": ""}}
            self.results[call["id"]] = spec
            calls.append(call)
            room.append(max(0, int(spec["input"] * self.width) - len(repr(tool_use(call)))))

        def build(chars):
            filled = []
            for call, most in zip(calls, room, strict=True):
                size = min(chars, most)
                chars -= size
                filled.append({**call, "args": {"content": filler(call["id"], size, " ")}})
            text = [{"type": "text", "text": filler(f"a{number}", chars)}] if chars else []
            return AIMessage(text + [tool_use(call) for call in filled], tool_calls=filled)

        return self.sized(step.get("text", 0) + sum(c["input"] for c in step["calls"]), build)

    def tools(self):
        def result(content: str, call: Annotated[str, InjectedToolCallId]):
            spec = self.results[call]
            fields = {"tool_call_id": call, "name": spec["tool"]}
            return self.plain(ToolMessage, call, spec["result"], **fields)

        names = {call["tool"] for step in self.job["script"] for call in step.get("calls", ())}
        return [
            StructuredTool.from_function(result, name=name, description="A tool.")
            for name in sorted(names)
        ]

    def block(self, messages, ttl, tools=()):
        content = [
            [m.type, m.text, getattr(m, "tool_calls", None), getattr(m, "tool_call_id", None)]
            for m in messages
        ]
        digest = hashlib.sha256(json.dumps([tools, content]).encode()).hexdigest()[:16]
        return [digest, self.count([as_sent(m) for m in messages], tools), ttl]

    def answer(self, kind, messages, tools, marker):
        system = [m for m in messages if m.type == "system"]
        bare = [{k: v for k, v in tool.items() if k != "cache_control"} for tool in tools]
        blocks = [self.block(system, marked(system[-1]) if system else None, bare)]
        blocks += [self.block([m], marked(m)) for m in messages if m.type != "system"]
        blocks[-1][2] = ttl_of(marker) or blocks[-1][2]
        if kind == "summary":
            reply = self.plain(AIMessage, f"s{len(self.calls)}", self.job["summary"])
        else:
            reply = self.response()
        sent, output = sum(block[1] for block in blocks), self.count([reply])
        self.calls.append({"kind": kind, "blocks": blocks, "output": output})
        reply.response_metadata = {"model_provider": "anthropic", "model_name": MODEL}
        reply.usage_metadata = {
            "input_tokens": sent,
            "output_tokens": output,
            "total_tokens": sent + output,
        }
        return reply


class FakeChat(ChatAnthropic):
    recorder: Any = None

    def _generate(self, messages, stop=None, run_manager=None, **kwargs):
        summary = run_manager.metadata.get("lc_source") == "summarization"
        reply = self.recorder.answer(
            "summary" if summary else "message",
            messages,
            kwargs.get("tools", []),
            kwargs.get("cache_control"),
        )
        return ChatResult(generations=[ChatGeneration(message=reply)])

    def get_num_tokens_from_messages(self, messages, tools=None, **kwargs):
        """Stand in for the counting endpoint, which `token_count_method="model"` calls."""
        return self.recorder.count([as_sent(m) for m in messages], tools)


def run(snippet, job):
    """Play the job through the snippet's `agent`, on one thread; return a dict for each call."""
    if job["script"][-1].get("calls"):
        raise ValueError("the script's last step must end its turn")
    recorder = Recorder(job)
    names = {
        "model": FakeChat(model=MODEL, api_key="none", disable_streaming=True, recorder=recorder),
        "tools": recorder.tools(),
        "system_prompt": recorder.plain(SystemMessage, "system", job["system_prompt"]).content,
    }
    with tracing_context(enabled=False):
        exec(snippet, names)
        agent = names["agent"]
        agent.checkpointer = agent.checkpointer or InMemorySaver()
        config = {"configurable": {"thread_id": "job"}}
        for number, step in enumerate(job["script"]):
            if step.get("user"):
                user = recorder.plain(HumanMessage, f"u{number}", step["user"])
                agent.invoke({"messages": [user]}, config, durability="exit")
    return recorder.calls
