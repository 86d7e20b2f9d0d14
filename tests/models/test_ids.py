"""Finding other vendors' models by their ids, against genai-prices' own arithmetic."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import pandas as pd
import pytest
from support import calls_of, loop

import sim
from sim.models.catalog import find_model
from sim.models.ids import plain_id, priced_model
from sim.models.search import look_up

genai_prices = pytest.importorskip("genai_prices")
PROVIDERS = pytest.importorskip("genai_prices.data").providers
USAGE = genai_prices.Usage(input_tokens=3000, cache_read_tokens=1000, output_tokens=500)


def their_costs(price):
    """The cost of USAGE at several hours of today."""
    times = (datetime.now(UTC).replace(hour=hour, minute=15) for hour in range(0, 24, 4))
    return [pytest.approx(float(price(genai_request_timestamp=time))) for time in times]


def our_cost(model):
    price = model.price
    return (2000 * price.input + 1000 * price.cache_read + 500 * price.output) / 1e6


def in_logs(name):
    plain, billing = plain_id(name)
    model = priced_model(plain, {})
    return model and model.billed(billing)


@pytest.mark.parametrize("provider", PROVIDERS, ids=lambda provider: provider.id)
def test_every_listed_model_has_its_providers_price(provider):
    for listed in provider.models:
        prices = listed.get_prices(datetime.now(UTC))
        expected = None
        for separator in "/:":
            name = f"{provider.id}{separator}{listed.id}"
            model = find_model(name)
            if prices.input_mtok is None or prices.output_mtok is None:
                continue
            assert find_model(model.written).price == model.price, name
            if "fee for each request" in model.assumed.get("price", ""):
                continue
            expected = expected or their_costs(
                lambda one=listed, **at: one.calc_price(USAGE, provider, **at).total_price
            )
            assert our_cost(model) in expected, name
            assert in_logs(name), name
            if "claude" not in name:  # in logs, a cloud's Claude has Anthropic's list price
                assert our_cost(in_logs(name)) in expected, name


@pytest.mark.parametrize(
    ("name", "provider", "listed"),
    [
        ("deepseek-chat", "deepseek", "deepseek-chat"),
        ("deepseek/deepseek-v3.2", "deepseek", "deepseek-v3.2"),
        ("GLM-5.2", "zai", "glm-5.2"),
        ("grok-4-latest", "x-ai", "grok-4"),
        ("openrouter/z-ai/glm-5.2", "openrouter", "z-ai/glm-5.2"),
        ("groq:llama-3.3-70b-versatile", "groq", "llama-3.3-70b-versatile"),
        ("us.amazon.nova-pro-v1:0", "aws", "us.amazon.nova-pro-v1:0"),
        ("bedrock/converse/us.openai.gpt-5.6-sol", "aws", "us.openai.gpt-5.6-sol"),
        ("us.anthropic.claude-sonnet-4-6", "aws", "us.anthropic.claude-sonnet-4-6"),
        ("vertex_ai/gemini-3.1-pro-preview", "google", "gemini-3.1-pro-preview"),
        ("azure/gpt-5.5-2026-04-23", "azure", "gpt-5.5"),
        ("claude-3-7-sonnet-20250219", "anthropic", "claude-3-7-sonnet"),
    ],
)
def test_the_usual_spellings_in_scenarios_and_logs(name, provider, listed):
    expected = float(genai_prices.calc_price(USAGE, listed, provider_id=provider).total_price)
    assert our_cost(find_model(name)) == pytest.approx(expected)
    counts = {"input_tokens": 2000, "cache_read_tokens": 1000, "output_tokens": 500}
    logged = sim.read_logs(
        pd.DataFrame([{"model": name, "time_s": 0, **counts}]), exclusive_input=True
    )
    assert logged.cost_usd[0] == pytest.approx(expected)


@pytest.mark.parametrize(
    "name",
    [
        "deepseek-r1-distill-ours",
        "deepseek-r1:14b",
        "ollama/deepseek-r1",
        "hosted_vllm/openai/gpt-oss-120b",
        "openai/deepseek-chat",
        "my-grok-4",
        "gemini-2.5-pro-ours",
        "Qwen/Qwen3-32B",
    ],
)
def test_a_model_that_may_be_the_users_own_gets_no_price(name):
    assert in_logs(name) is None
    with pytest.raises(sim.InputError, match=r"unknown model|depends on who serves it"):
        find_model(name)


def test_a_guess_at_the_seller_is_marked_in_a_scenario_and_not_made_in_logs():
    assert "Groq's, the only provider" in find_model("llama-3.3-70b-versatile").assumed["price"]
    assert in_logs("llama-3.3-70b-versatile") is None


def test_a_profile_says_whose_price_it_has():
    assert "Z.AI's prices" in find_model("glm-5.2").source
    assert "OpenRouter's prices" in find_model("openrouter/z-ai/glm-5.2").source
    assert "hours of the day" in find_model("deepseek-v4-pro").assumed["price"]


def test_a_users_profile_wins_whatever_provider_the_log_names():
    mine = find_model("claude-opus-5")
    assert priced_model(plain_id("openrouter/z-ai/glm-5.2")[0], {"glm-5.2": mine}) is mine


def test_a_resold_model_keeps_its_makers_cache_rules():
    for resold, own in [
        ("openrouter/anthropic/claude-sonnet-4.6", "claude-sonnet-4-6"),
        ("global.openai.gpt-5.6-sol", "gpt-5.6-sol"),
    ]:
        assert find_model(resold).cache_rules == find_model(own).cache_rules


def test_deepseek_caches_by_itself_with_no_write_fee():
    calls = calls_of(loop(1, user=5000), model="deepseek-chat")
    assert list(calls.cache_read_tokens) == [0, 5000]
    assert not calls.cache_write_5m_tokens.any()


def test_a_word_finds_models_under_ids_that_resolve():
    found = look_up("glm 5.2")
    names = [model.name for model in found.models]
    assert (found.is_exact, names[0]) == (False, "glm-5.2")
    assert "openrouter/z-ai/glm-5.2" in names
    assert [find_model(name).price for name in names] == [model.price for model in found.models]


def test_claude_alone_never_loads_the_catalogue():
    ids = ["claude-opus-5-20260101", "us.anthropic.claude-sonnet-4-6", "<synthetic>", "ours"]
    code = (
        "import sys; from sim.models import catalog, ids; catalog.find_model('claude-opus-5');"
        f"[ids.priced_model(ids.plain_id(name)[0], {{}}) for name in {json.dumps(ids)}];"
        "sys.exit('genai_prices' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
