"""A log that names a provider apart from the model gets that provider's price."""

from datetime import UTC, datetime

import pytest
from genai_prices import Usage, calc_price
from log_lines import codex, otlp, span, token_count
from support import write_lines

import sim
from sim.models.ids import plain_id, with_provider

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MODEL, TIME_MS = "deepseek/deepseek-r1", 1_772_000_000_000
USED = {"prompt_tokens": 1000, "completion_tokens": 100}
PI = {"role": "assistant", "model": MODEL, "usage": {"input": 1000, "output": 100}}
OPENCODE = {"time": {"created": TIME_MS}, "tokens": {"input": 1000, "output": 100}}
CLINE = {"role": "assistant", "ts": TIME_MS, "metrics": {"inputTokens": 1000, "outputTokens": 100}}
LITELLM = {"startTime": TIME_MS, "spend": 0, "model": MODEL, **USED}


def spans(attribute):
    one = span("a", input_tokens=1000, output_tokens=100)
    named = {attribute: "openrouter", "gen_ai.response.model": MODEL}
    one["attributes"] += [{"key": k, "value": {"stringValue": v}} for k, v in named.items()]
    return [otlp(one)]


def opencode(**message):
    return [{"info": {"id": "s", "time": {}}, "messages": [OPENCODE | message]}]


def cline(**about):
    return [{"sessionId": "s", "agent": "lead", "messages": [CLINE | {"modelInfo": about}]}]


OLD_CLINE = {"ts": TIME_MS, "say": "api_req_started", "text": '{"tokensIn":1000,"tokensOut":100}'}
APP_SERVER = {"threadId": "t", "tokenUsage": {"last": {"inputTokens": 1000, "outputTokens": 100}}}
LOGS = {
    "pi": [{"type": "message", "message": PI | {"provider": "openrouter"}}],
    "OpenCode 1": opencode(role="assistant", modelID=MODEL, providerID="openrouter"),
    "OpenCode 2": opencode(type="assistant", model={"id": MODEL, "providerID": "openrouter"}),
    "Cline": cline(id=MODEL, provider="openrouter"),
    "Cline, earlier": [OLD_CLINE | {"modelInfo": {"modelId": MODEL, "providerId": "openrouter"}}],
    "Codex": [
        codex("session_meta", id="c", model_provider="openrouter"),
        codex("turn_context", model=MODEL),
        token_count(1000, input_tokens=1000, output_tokens=100),
    ],
    "Codex's app server": [
        {"result": {"thread": {"id": "t"}, "model": MODEL, "modelProvider": "openrouter"}},
        {"method": "thread/tokenUsage/updated", "params": APP_SERVER},
    ],
    "LiteLLM": [LITELLM | {"custom_llm_provider": "openrouter"}],
    "OpenRouter": [{"id": "gen-1", "provider": "Novita", "model": MODEL, "usage": USED}],
    "GenAI spans": spans("gen_ai.provider.name"),
    "OpenInference": spans("llm.provider"),
    "Vercel": spans("ai.model.provider"),
    "table": [{"time": 0, "model": MODEL, "provider": "OpenRouter", **USED}],
}


@pytest.mark.parametrize("name", LOGS)
def test_a_resold_model_has_its_sellers_price(name, tmp_path):
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", *LOGS[name]))
    used, now = Usage(input_tokens=1000, output_tokens=100), datetime.now(UTC)
    sold, made = (
        float(calc_price(used, model, provider_id=seller, genai_request_timestamp=now).total_price)
        for model, seller in [(MODEL, "openrouter"), ("deepseek-r1", "deepseek")]
    )
    assert list(table.model) == [f"openrouter/{MODEL}"]
    assert table.cost_usd[0] == pytest.approx(sold)
    assert sold != pytest.approx(made)


@pytest.mark.parametrize(
    ("provider", "model", "expected"),
    [
        ("groq.chat", "openai/gpt-oss-120b", "groq/openai/gpt-oss-120b"),
        ("azure.ai.openai", "gpt-5.5", "azure/gpt-5.5"),
        ("openrouter", "openrouter/z-ai/glm-5.2", "openrouter/z-ai/glm-5.2"),
        ("openai.responses", "deepseek-chat", "deepseek-chat"),  # only the API's name
        ("gcp.vertex.agent", "gemini-2.5-pro", "gemini-2.5-pro"),
        ("gcp.gemini", "models/gemini-2.5-pro", "gemini-2.5-pro"),
        ("amazon-bedrock", "us.anthropic.claude-sonnet-4-6", "claude-sonnet-4-6"),
        ("aws.bedrock", "us.amazon.nova-pro-v1:0", "us.amazon.nova-pro-v1:0"),
        ("Our gateway", "gpt-5.5", "gpt-5.5"),  # nobody else can host it
        ("llm.acme.internal", "deepseek-r1", "other-provider/deepseek-r1"),
    ],
)
def test_the_id_that_a_provider_and_a_model_make(provider, model, expected):
    assert plain_id(with_provider(model, provider))[0] == expected
