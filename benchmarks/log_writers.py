"""Known requests, written in each log format. The tests read them back, and a benchmark times it.

Each writer has the fields that the real program writes for such a request, less some that nothing
reads. It takes the requests of one session, and yields records.
"""

import json
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from random import Random
from typing import NamedTuple

import pandas as pd

from benchmarks.inputs import text

MODEL = "claude-sonnet-5-6"
TOOK_S = 4


class Call(NamedTuple):
    session: str
    id: str
    start_s: int
    plain: int
    read: int
    written: int
    output: int  # a fifth of it is thinking
    new_turn: bool
    tool: str
    result: str

    @property
    def prompt(self):
        return self.plain + self.read + self.written

    @property
    def thinking(self):
        return self.output // 5

    @property
    def end_s(self):
        return self.start_s + TOOK_S


def session(number, requests, result_size=4000):
    """A cached conversation, in which every fourth response ends a turn."""
    rng, calls = Random(number), []
    start_s, read, written = 1_796_083_200 + 7200 * number, 0, rng.randrange(20_000, 30_000)
    for step in range(requests):
        answers = step % 4 == 3 or step == requests - 1
        tool, result = ("", "") if answers else ("read", text(rng, result_size))
        counts = rng.randrange(1, 9), read, written, 5 * rng.randrange(10, 90)
        names = f"{number:08x}", f"id{number}x{step}"
        calls.append(Call(*names, start_s, *counts, step % 4 == 0, tool, result))
        start_s += 60 if answers else 10
        read, written = read + written, counts[-1] + rng.randrange(300, 3000)
    return calls


def iso(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat().replace("+00:00", "Z")


def anthropic_usage(call):
    return {
        "input_tokens": call.plain,
        "cache_read_input_tokens": call.read,
        "cache_creation_input_tokens": call.written,
        "output_tokens": call.output,
    }


def chat_response(call):
    calls = [{"type": "function", "function": {"name": call.tool}}] * bool(call.tool)
    usage = {
        "prompt_tokens": call.prompt,
        "completion_tokens": call.output,
        "total_tokens": call.prompt + call.output,
        "prompt_tokens_details": {"cached_tokens": call.read, "cache_write_tokens": call.written},
    }
    choices = [{"message": {"role": "assistant", "tool_calls": calls}}]
    return {
        "id": call.id,
        "model": MODEL,
        "created": call.start_s,
        "choices": choices,
        "usage": usage,
    }


def camel_usage(call):
    """Copilot's and Cline's counts, in which the input includes the cache."""
    return {
        "inputTokens": call.prompt,
        "outputTokens": call.output,
        "cacheReadTokens": call.read,
        "cacheWriteTokens": call.written,
    }


def tool_use(call):
    return [{"type": "tool_use", "id": f"t{call.id}", "name": call.tool}] * bool(call.tool)


def tool_result(call):
    return [{"type": "tool_result", "tool_use_id": f"t{call.id}", "content": call.result}]


def claude_stream(calls):
    ids = {"session_id": calls[0].session, "parent_tool_use_id": None}
    yield {"type": "system", "subtype": "init", "cwd": "/srv/app", **ids}
    for call in calls:
        usage = anthropic_usage(call)
        message = {"id": call.id, "model": MODEL, "content": tool_use(call), "stop_reason": None}
        message["usage"] = usage | {"output_tokens": 1}
        yield {"type": "assistant", "message": message, "timestamp": iso(call.start_s), **ids}
        yield {"type": "stream_event", "event": {"type": "message_delta", "usage": usage}, **ids}
        if call.tool:
            yield {"type": "user", "message": {"content": tool_result(call)}, **ids}
        else:
            done = [each for each in calls if each.start_s <= call.start_s]
            keys = (
                "inputTokens",
                "cacheReadInputTokens",
                "cacheCreationInputTokens",
                "outputTokens",
            )
            sums = map(sum, zip(*(each[3:7] for each in done), strict=True))
            used = {MODEL: dict(zip(keys, sums, strict=True))}
            yield {"type": "result", "subtype": "success", "modelUsage": used, **ids}


def codex(calls):
    def line(kind, seconds, **payload):
        return {"timestamp": iso(seconds), "type": kind, "payload": payload}

    yield line("session_meta", calls[0].start_s, id=calls[0].session, cwd="/srv/app")
    yield line("turn_context", calls[0].start_s, model=MODEL)
    total = dict.fromkeys(("input_tokens", "cached_input_tokens", "output_tokens"), 0)
    for call in calls:
        if call.new_turn:
            yield line(
                "event_msg", call.start_s, type="item_completed", item={"type": "UserMessage"}
            )
        kind = "function_call" if call.tool else "message"
        yield line("response_item", call.end_s, type=kind, name=call.tool, call_id=call.id)
        last = dict(zip(total, (call.prompt, call.read, call.output), strict=True))
        total = {key: total[key] + last[key] for key in total}
        last["cache_write_input_tokens"] = call.written
        info = {"total_token_usage": total, "last_token_usage": last}
        yield line("event_msg", call.end_s, type="token_count", info=info)
        if call.tool:
            output = {"type": "function_call_output", "call_id": call.id, "output": call.result}
            yield line("response_item", call.start_s + 10, **output)


def pi(calls):
    yield {"type": "session", "id": calls[0].session, "cwd": "/srv/app"}
    for call in calls:
        if call.new_turn:
            yield {"type": "message", "message": {"role": "user", "content": "go on"}}
        usage = dict(zip(("input", "cacheRead", "cacheWrite", "output"), call[3:7], strict=True))
        content = [{"type": "toolCall", "id": call.id, "name": call.tool}] * bool(call.tool)
        reply = {"model": MODEL, "timestamp": call.start_s * 1000, "content": content}
        yield {"type": "message", "message": {"role": "assistant", "usage": usage, **reply}}
        if call.tool:
            result = {"toolCallId": call.id, "content": [{"type": "text", "text": call.result}]}
            yield {"type": "message", "message": {"role": "toolResult", **result}}


def gemini_cli(calls):
    """Gemini reports no cache writes."""
    yield {"sessionId": calls[0].session, "projectHash": "0", "kind": "main"}
    result = ""
    for call in calls:
        content = [{"text": "go on"} if call.new_turn else {"functionResponse": {"output": result}}]
        yield {
            "id": f"u{call.id}",
            "timestamp": iso(call.start_s),
            "type": "user",
            "content": content,
        }
        tokens = {"input": call.prompt, "cached": call.read, "thoughts": call.thinking}
        tokens |= {"output": call.output - call.thinking, "total": call.prompt + call.output}
        reply = {"id": call.id, "timestamp": iso(call.end_s), "type": "gemini", "model": MODEL}
        yield reply | {"tokens": tokens}
        if result := call.result:
            used = [{"name": call.tool, "result": [{"functionResponse": {"output": result}}]}]
            yield reply | {"tokens": tokens, "toolCalls": used}
        yield {"$set": {"lastUpdated": iso(call.end_s)}}


def copilot_events(calls):
    def event(kind, call, **data):
        return {"type": kind, "id": kind + call.id, "timestamp": iso(call.end_s), "data": data}

    yield event("session.start", calls[0], sessionId=calls[0].session, context={"cwd": "/srv/app"})
    for call in calls:
        if call.new_turn:
            yield event("user.message", call, content="go on")
        usage = camel_usage(call) | {"model": "claude-sonnet-5.6", "duration": TOOK_S * 1000}
        yield event("session.usage_record", call, usage=usage)
        yield event("assistant.message", call, outputTokens=call.output)
        if call.tool:
            yield event("tool.execution_start", call, toolCallId=call.id, toolName=call.tool)
            result = {"content": call.result}
            yield event("tool.execution_complete", call, toolCallId=call.id, result=result)


def copilot_database(calls):
    yield "sessions", {"id": calls[0].session, "cwd": "/srv/app"}
    for call in calls:
        keys = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")
        row = dict(zip(keys, camel_usage(call).values(), strict=True))
        row |= {"id": call.id, "session_id": call.session, "agent_id": None, "model": MODEL}
        row |= {"initiator": "user" if call.new_turn else "agent", "duration_ms": TOOK_S * 1000}
        yield "assistant_usage_events", row | {"created_at": iso(call.end_s)}


def _opencode_messages(calls):
    for call in calls:
        time = {"created": call.start_s * 1000, "completed": call.end_s * 1000}
        if call.new_turn:
            yield f"u{call.id}", {"role": "user", "time": time}, [{"type": "text", "text": "go on"}]
        tokens = {"input": call.plain, "output": call.output - call.thinking}
        tokens |= {"reasoning": call.thinking, "cache": {"read": call.read, "write": call.written}}
        parts = [{"type": "tool", "tool": call.tool, "state": {"output": call.result}}]
        info = {"role": "assistant", "time": time, "modelID": MODEL, "tokens": tokens, "cost": 0}
        yield call.id, info, [*parts * bool(call.tool), {"type": "step-finish", "tokens": tokens}]


def opencode_export(calls):
    info = {"id": calls[0].session, "directory": "/srv/app", "time": {"created": 1}}
    messages = [
        {"info": each | {"id": id}, "parts": parts} for id, each, parts in _opencode_messages(calls)
    ]
    yield {"info": info, "messages": messages}


def opencode_database(calls):
    name = calls[0].session
    yield "session", {"id": name, "parent_id": None, "directory": "/srv/app", "time_created": 1}
    for id, info, parts in _opencode_messages(calls):
        row = {"session_id": name, "time_created": info["time"]["created"]}
        yield "message", {"id": id, **row, "data": json.dumps(info)}
        yield from (("part", {"message_id": id, **row, "data": json.dumps(each)}) for each in parts)


def opencode_2_database(calls):
    name = calls[0].session
    yield "session_v2", {"id": name, "parent_id": None, "directory": "/srv/app", "time_created": 1}
    for id, info, parts in _opencode_messages(calls):
        kind, data = info.pop("role"), info | {"model": {"id": info.pop("modelID", "")}}
        data["content"] = [
            {"type": "tool", "name": p["tool"], "state": p["state"]} for p in parts if "tool" in p
        ]
        row = {"id": id, "session_id": name, "type": kind, "time_created": info["time"]["created"]}
        yield "session_message", row | {"data": json.dumps(data)}


def cline(calls):
    messages, content = [], None
    for call in calls:
        content = [{"type": "text", "text": "go on"}] if call.new_turn else content
        messages.append({"role": "user", "ts": call.start_s * 1000, "content": content})
        reply = {
            "id": call.id,
            "role": "assistant",
            "ts": call.end_s * 1000,
            "content": tool_use(call),
        }
        messages.append(reply | {"modelInfo": {"id": MODEL}, "metrics": camel_usage(call)})
        content = tool_result(call)
    yield {"version": 1, "agent": "lead", "sessionId": calls[0].session, "messages": messages}


def openhands(calls):
    keys = ("prompt_tokens", "completion_tokens", "cache_read_tokens", "cache_write_tokens")
    metrics = {"token_usages": [], "costs": [], "response_latencies": []}
    for call in calls:
        used = dict(zip(keys, camel_usage(call).values(), strict=True))
        metrics["token_usages"].append(
            used | {"model": f"anthropic/{MODEL}", "response_id": call.id}
        )
        metrics["costs"].append({"timestamp": call.end_s})
        metrics["response_latencies"].append({"latency": TOOK_S, "response_id": call.id})
    state = {"id": calls[0].session, "workspace": {"working_dir": "/srv/app"}}
    yield "base_state.json", state | {"stats": {"usage_to_metrics": {"agent": metrics}}}
    events = []
    for call in calls:
        events += [{"kind": "MessageEvent", "source": "user"}] * call.new_turn
        kind = (
            {"kind": "ActionEvent", "tool_name": call.tool}
            if call.tool
            else {"kind": "MessageEvent"}
        )
        events.append(kind | {"source": "agent", "llm_response_id": call.id})
        result = {"kind": "ObservationEvent", "source": "environment", "observation": call.result}
        events += [result] * bool(call.tool)
    for number, event in enumerate(events):
        yield f"events/event-{number:05}-0.json", {"id": str(number), "timestamp": "", **event}


def litellm(calls):
    for call in calls:
        response = chat_response(call)
        yield {
            "request_id": call.id,
            "call_type": "acompletion",
            "cache_hit": "None",
            "startTime": iso(call.start_s),
            "model": MODEL,
            "user": "someone",
            "session_id": f"made-up-{call.id}",
            "spend": 0.0,
            "prompt_tokens": call.prompt,
            "completion_tokens": call.output,
            "metadata": json.dumps(
                {"usage_object": response["usage"], "user_api_key_alias": "app"}
            ),
            "messages": json.dumps([{"role": "user", "content": call.result}]),
            "response": json.dumps(response),
        }


def bedrock(calls):
    for call in calls:
        given = {"inputTokenCount": call.plain, "inputBodyJson": {"messages": [call.result]}}
        given |= {"cacheReadInputTokenCount": call.read, "cacheWriteInputTokenCount": call.written}
        body = {"model": MODEL, "content": tool_use(call), "usage": anthropic_usage(call)}
        yield {
            "schemaType": "ModelInvocationLog",
            "timestamp": iso(call.start_s),
            "requestId": call.id,
            "modelId": f"arn:aws:bedrock:us-east-1:0:inference-profile/global.anthropic.{MODEL}",
            "identity": {"arn": "arn:aws:sts::0:assumed-role/dev/someone"},
            "input": given,
            "output": {"outputTokenCount": call.output, "outputBodyJson": body},
        }


def _turns(calls):
    """Yield each request with the id of its turn's trace."""
    for step, call in enumerate(calls):
        yield f"{call.session}{step // 4:04x}", call


def langfuse(calls):
    for trace, call in _turns(calls):
        used = {"input": call.plain, "input_cached_tokens": call.read}
        used |= {"input_cache_creation": call.written, "output_reasoning_tokens": call.thinking}
        used |= {"output": call.output - call.thinking, "total": call.prompt + call.output}
        row = {"trace_id": trace, "session_id": call.session, "user_id": "someone", "name": "chat"}
        row |= {"id": call.id, "type": "GENERATION", "start_time": iso(call.start_s), "output": ""}
        yield row | {"provided_model_name": MODEL, "usage_details": json.dumps(used)}
        if call.tool:
            tool = {"id": f"t{call.id}", "type": "TOOL", "name": call.tool, "output": call.result}
            yield row | tool | {"start_time": iso(call.end_s)}


def _otlp_attributes(attributes):
    kinds = {int: "intValue", str: "stringValue"}
    return [{"key": key, "value": {kinds[type(v)]: str(v)}} for key, v in attributes.items()]


def _otlp(calls, model_span, tool_span):
    for trace, call in _turns(calls):
        spans = [(call.id, call.start_s, model_span(call))]
        spans += [(f"t{call.id}", call.end_s, tool_span(call))] * bool(call.tool)
        ids = {"traceId": trace, "parentSpanId": "root"}
        listed = [
            {
                "spanId": id,
                "startTimeUnixNano": f"{at}000000000",
                "attributes": _otlp_attributes(each),
                **ids,
            }
            for id, at, each in spans
        ]
        yield {"resourceSpans": [{"scopeSpans": [{"spans": listed}]}]}


def gen_ai(calls):
    def model_span(call):
        keys = (
            "input_tokens",
            "output_tokens",
            "cache_read.input_tokens",
            "cache_write.input_tokens",
        )
        used = {
            f"gen_ai.usage.{k}": n for k, n in zip(keys, camel_usage(call).values(), strict=True)
        }
        parts = [{"type": "tool_call", "name": call.tool}] * bool(call.tool)
        return used | {
            "gen_ai.operation.name": "chat",
            "gen_ai.request.model": MODEL,
            "gen_ai.conversation.id": call.session,
            "gen_ai.output.messages": json.dumps(
                [{"role": "assistant", "name": None, "parts": parts}]
            ),
        }

    def tool_span(call):
        names = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": call.tool}
        return names | {"gen_ai.tool.call.result": call.result}

    return _otlp(calls, model_span, tool_span)


def openinference(calls):
    def model_span(call):
        keys = ("prompt", "completion", "prompt_details.cache_read", "prompt_details.cache_write")
        used = {
            f"llm.token_count.{k}": n for k, n in zip(keys, camel_usage(call).values(), strict=True)
        }
        return used | {
            "openinference.span.kind": "LLM",
            "llm.model_name": MODEL,
            "session.id": call.session,
        }

    def tool_span(call):
        return {
            "openinference.span.kind": "TOOL",
            "tool.name": call.tool,
            "output.value": call.result,
        }

    return _otlp(calls, model_span, tool_span)


def vercel_5(calls):
    """With Anthropic, version 5 gives only the plain input as the input."""

    def model_span(call):
        return {
            "ai.operationId": "ai.generateText.doGenerate",
            "ai.model.id": MODEL,
            "ai.usage.promptTokens": call.plain,
            "ai.usage.completionTokens": call.output,
            "ai.telemetry.metadata.sessionId": call.session,
            "ai.response.providerMetadata": json.dumps(
                {"anthropic": {"usage": anthropic_usage(call)}}
            ),
            "ai.response.toolCalls": json.dumps([{"toolName": call.tool}] * bool(call.tool)),
        }

    def tool_span(call):
        return {"ai.operationId": "ai.toolCall", "ai.toolCall.result": call.result}

    return _otlp(calls, model_span, tool_span)


def claude_otel(calls):
    for call in calls:
        keys = ("input_tokens", "cache_read_tokens", "cache_creation_tokens", "output_tokens")
        request = dict(zip(keys, call[3:7], strict=True)) | {"model": MODEL, "request_id": call.id}
        request |= {"duration_ms": TOOK_S * 1000, "query_source": "repl_main_thread"}
        result = {"tool_name": call.tool, "tool_result_size_bytes": len(call.result)}
        events = [("user_prompt", call.start_s, {})] * call.new_turn
        events += [("api_request", call.end_s, request)]
        events += [("tool_result", call.end_s + 1, result)] * bool(call.tool)
        shared = {"session.id": call.session, "user.id": "f" * 64, "user.email": "someone"}
        records = [
            {
                "timeUnixNano": f"{at}000000000",
                "body": {"stringValue": f"claude_code.{name}"},
                "attributes": _otlp_attributes({"event.name": name} | shared | own),
            }
            for name, at, own in events
        ]
        yield {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}


def table(calls):
    for call in calls:
        counts = {"prompt_tokens": call.prompt, "completion_tokens": call.output}
        counts |= {"cached_tokens": call.read, "cache_write_tokens": call.written}
        yield {"created_at": iso(call.start_s), "model": MODEL, "tools": call.tool, **counts}


def _lines(path, records):
    with path.open("w") as file:
        file.writelines(json.dumps(record, separators=(",", ":")) + "\n" for record in records)


def _database(path, records):
    with closing(sqlite3.connect(path)) as database, database:
        for name, row in records:
            database.execute(f"CREATE TABLE IF NOT EXISTS {name} ({', '.join(row)})")
            database.execute(
                f"INSERT INTO {name} VALUES ({', '.join('?' * len(row))})", [*row.values()]
            )


def _folder(path, records):
    (path / "events").mkdir(parents=True)
    for name, record in records:
        (path / name).write_text(json.dumps(record))


_CONTAINERS = {
    "jsonl": _lines,
    "json": lambda path, records: path.write_text(json.dumps(next(iter(records)), indent=1)),
    "db": _database,
    "csv": lambda path, records: pd.DataFrame(records).to_csv(path, index=False),
    "parquet": lambda path, records: pd.DataFrame(records).to_parquet(path),
    "folder": _folder,
}
# Each format's writer and container, and whether one file holds every session.
FORMATS = {
    "claude -p": (claude_stream, "jsonl", False),
    "Codex CLI": (codex, "jsonl", False),
    "pi": (pi, "jsonl", False),
    "Gemini CLI": (gemini_cli, "jsonl", False),
    "Copilot CLI, events": (copilot_events, "jsonl", False),
    "Copilot CLI, SQLite": (copilot_database, "db", True),
    "OpenCode, export": (opencode_export, "json", False),
    "OpenCode 1, SQLite": (opencode_database, "db", True),
    "OpenCode 2, SQLite": (opencode_2_database, "db", True),
    "Cline": (cline, "json", False),
    "OpenHands": (openhands, "folder", False),
    "Claude Code, OpenTelemetry": (claude_otel, "jsonl", True),
    "GenAI spans": (gen_ai, "jsonl", True),
    "OpenInference": (openinference, "jsonl", True),
    "Vercel AI SDK": (vercel_5, "jsonl", True),
    "Langfuse": (langfuse, "jsonl", True),
    "Langfuse, Parquet": (langfuse, "parquet", True),
    "LiteLLM": (litellm, "jsonl", True),
    "LiteLLM, CSV": (litellm, "csv", True),
    "Bedrock": (bedrock, "jsonl", True),
    "Table, CSV": (table, "csv", True),
    "Table, Parquet": (table, "parquet", True),
    "Table, JSON lines": (table, "jsonl", True),
}


def write(name, folder, sessions):
    """Write sessions into a new folder in one of `FORMATS`, and return the folder."""
    writer, container, is_one_file = FORMATS[name]
    folder.mkdir(parents=True)
    for number, group in enumerate([sessions] if is_one_file else ([each] for each in sessions)):
        records = (record for calls in group for record in writer(calls))
        _CONTAINERS[container](folder / f"{number}.{container}", records)
    return folder
