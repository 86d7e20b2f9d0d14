"""Run Strands Agents against a fake Bedrock client. See fake_api for the job and the result."""

import os
from unittest.mock import patch

from botocore.client import BaseClient
from botocore.exceptions import ClientError
from fake_api import SCHEMA, Script, block, dumps, size
from strands.tools.tools import PythonAgentTool

ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": "fake",
    "AWS_SECRET_ACCESS_KEY": "fake",
    "AWS_DEFAULT_REGION": "us-west-2",
    "AWS_EC2_METADATA_DISABLED": "true",
    "OTEL_SDK_DISABLED": "true",
}


def read(role, content):
    ids, pieces, ttl = [role], [], None
    for part in content:
        if "cachePoint" in part:
            ttl = part["cachePoint"].get("ttl", "5m")
        elif "toolUse" in part:
            ids.append(part["toolUse"]["toolUseId"])
            pieces.append(part["toolUse"]["input"])
        elif "toolResult" in part:
            ids.append(part["toolResult"]["toolUseId"])
            pieces += [item["text"] for item in part["toolResult"]["content"]]
        else:
            pieces.append(part.get("text", part))
    return block(ids, pieces, ttl)


def converse(script, operation, request):
    tools = request.get("toolConfig", {}).get("tools", [])
    # A marker after the tools alone does not cover the system prompt.
    blocks = [read("system", [t for t in tools if "toolSpec" in t] + request["system"])]
    messages = [(message["role"], message["content"]) for message in request["messages"]]
    role, last = messages[-1]
    ask = next((i for i, p in enumerate(last) if "summar" in p.get("text", "").lower()), None)
    if ask:  # An instruction added to a message leaves the cached part of that message intact.
        messages[-1:] = [(role, last[:ask]), (role, last[ask:])]
    blocks += [read(role, content) for role, content in messages]
    if size(blocks) > script.window:
        error = {"Code": "ValidationException", "Message": "Input is too long for requested model"}
        raise ClientError({"Error": error}, operation)
    if ask is not None:
        said, calls = script.summarise(request["modelId"], blocks), []
        output = script.job["summary"]
    else:
        said, calls, output = script.reply(request["modelId"], blocks)
    events = [{"messageStart": {"role": "assistant"}}]
    if said:
        events += [{"contentBlockDelta": {"delta": {"text": said}}}, {"contentBlockStop": {}}]
    for id_, name, arguments in calls:
        events += [
            {"contentBlockStart": {"start": {"toolUse": {"toolUseId": id_, "name": name}}}},
            {"contentBlockDelta": {"delta": {"toolUse": {"input": dumps(arguments)}}}},
            {"contentBlockStop": {}},
        ]
    tokens = size(blocks)
    usage = {"inputTokens": tokens, "outputTokens": output, "totalTokens": tokens + output}
    events.append({"messageStop": {"stopReason": "tool_use" if calls else "end_turn"}})
    events.append({"metadata": {"usage": usage, "metrics": {"latencyMs": 0}}})
    return {"stream": events}


def drive(snippet: str, job: dict) -> list[dict]:
    script = Script(job)

    def run(use, **_):
        id_ = use["toolUseId"]
        return {"toolUseId": id_, "status": "success", "content": [{"text": script.results[id_]}]}

    def call(_client, operation, request):
        if operation != "ConverseStream":
            raise NotImplementedError(operation)
        return converse(script, operation, request)

    spec = {"description": "A tool.", "inputSchema": {"json": SCHEMA}}
    tools = [PythonAgentTool(name, {"name": name, **spec}, run) for name in script.tools]
    with patch.dict(os.environ, ENVIRONMENT), patch.object(BaseClient, "_make_api_call", call):
        agent = script.load(snippet, tools)["agent"]
        agent.callback_handler = lambda **_: None
        for user in script.users:
            agent(user)
    return script.finish()
