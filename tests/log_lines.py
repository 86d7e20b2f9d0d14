"""Lines of each log format, with only the fields that matter."""

from datetime import UTC, datetime, timedelta

SONNET = "claude-sonnet-5-6"
CSV = f"""\
session,time_s,model,input_tokens,cache_read_tokens,cache_write_5m_tokens,output_tokens,tools
a,0,{SONNET},3,0,12000,100,read
a,4.5,{SONNET},3,12000,2500,200,
b,0,{SONNET},5000,0,0,50,
"""


def at(seconds):
    return (
        (datetime(2026, 3, 1, 12, tzinfo=UTC) + timedelta(seconds=seconds))
        .isoformat()
        .replace("+00:00", "Z")
    )


def usage(plain=1000, output=100, read=0, written=0, **more):
    return {
        "input_tokens": plain,
        "output_tokens": output,
        "cache_read_input_tokens": read,
        "cache_creation_input_tokens": written,
        **more,
    }


def user(content="hello", time=0, **line):
    return {
        "type": "user",
        "sessionId": "s",
        "timestamp": at(time),
        "message": {"role": "user", "content": content},
        **line,
    }


def result(call_id, time=0, size=10, **line):
    return user(
        [{"type": "tool_result", "tool_use_id": call_id, "content": "x" * size}], time, **line
    )


def assistant(id, counts=None, time=1, calls=(), model=SONNET, stop="end_turn", **line):
    content = [
        {"type": "tool_use", "id": call_id, "name": name, "input": {}} for call_id, name in calls
    ]
    message = {
        "id": id,
        "model": model,
        "stop_reason": stop,
        "usage": counts or usage(),
        "content": content,
    }
    return {
        "type": "assistant",
        "sessionId": "s",
        "timestamp": at(time),
        "message": message,
        **line,
    }


def codex(kind, time=0, **payload):
    return {"timestamp": at(time), "type": kind, "payload": payload}


def codex_start(id="c", **meta):
    return [
        codex("session_meta", id=id, **meta),
        codex("turn_context", model=SONNET),
        codex("event_msg", type="user_message"),
    ]


def token_count(total, time=5, **last):
    info = {
        "total_token_usage": {"input_tokens": total},
        "last_token_usage": {"cached_input_tokens": 0, **last},
    }
    return codex("event_msg", time, type="token_count", info=info)


def pi_reply(started_ms, **counts):
    message = {
        "role": "assistant",
        "model": SONNET,
        "timestamp": started_ms,
        "usage": counts,
        "content": [],
    }
    return {"type": "message", "timestamp": at(9999), "message": message}


def span(id, parent=None, time=1, **counts):
    attributes = {"gen_ai.request.model": {"stringValue": SONNET}}
    attributes |= {
        f"gen_ai.usage.{name}": {"intValue": str(value)} for name, value in counts.items()
    }
    listed = [{"key": key, "value": value} for key, value in attributes.items()]
    return {
        "traceId": "t",
        "spanId": id,
        "parentSpanId": parent,
        "startTimeUnixNano": str((1_772_000_000 + time) * 10**9),
        "attributes": listed,
    }


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def as_log(requests, path, tool="read", with_summaries=False):
    """A run's requests as the CSV that its client would have logged."""
    calls = requests.assign(compacted=(requests.kind.shift() == "compaction").astype(int))
    calls = calls[calls.kind.isin(["message", "rework", *["compaction"] * with_summaries])]
    calls.assign(
        time_s=calls.start_s,
        new_turn=(calls.groupby("session").turn.diff() != 0).astype(int),
        tools=(calls.stop_reason == "tool_use").map({True: tool, False: ""}),
    ).filter(
        regex="^(session|time_s|model|new_turn|tools|kind|compacted|(input|output|cache_.*)_tokens)$"
    ).to_csv(path, index=False)
    return path
