"""The cache rules and prices of other vendors."""

import sys

import pytest
from support import calls_of, loop, written

import sim
from sim.models.catalog import listed_model

ASK = [{"user": 100, "text": 10}]


def test_openai_caches_by_itself_in_steps_with_no_write_fee():
    pytest.importorskip("genai_prices")
    result = sim.run(
        written([{"user": 2000, "text": 100}, {"wait": "25m", **ASK[0]}], model="gpt-5.5")
    )
    second, price = result.requests.iloc[1], result.facts["models"][0]["price"]
    assert (second.cache_read_tokens, second.input_tokens, second.cache_write_5m_tokens) == (
        1920,
        280,
        0,
    )
    assert second.cost_usd == pytest.approx(
        (1920 * price["cache_read"] + 280 * price["input"] + 10 * price["output"]) / 1e6
    )


def test_later_openai_and_gemini_have_their_own_rules():
    pytest.importorskip("genai_prices")
    script = [{"user": 3000, "text": 100}, {"wait": "25m", **ASK[0]}]
    assert list(calls_of(script, model="gpt-5.6").cache_read_tokens) == [0, 3000]
    assert list(calls_of(loop(2, user=3000), model="gemini-3.1-pro-preview").cache_read_tokens) == [
        0,
        0,
        4100,
    ]
    assert "ratio of 0.65" in " ".join(
        sim.run(written(ASK, model=["claude-opus-5", "gpt-5.5"])).facts["assumed"]
    )


def test_without_the_extra_the_error_says_what_to_install(monkeypatch):
    listed_model.cache_clear()
    monkeypatch.setitem(sys.modules, "genai_prices.data_snapshot", None)
    with pytest.raises(sim.InputError, match=r"pip install '\.\[vendors\]'"):
        calls_of(ASK, model="gpt-5.5")


@pytest.mark.parametrize(
    ("model", "billing", "factor"),
    [("gpt-5.5", "priority", 2.5), ("gpt-5.6-sol", "fast", 2), ("gpt-5-mini", "flex", 0.5)],
)
def test_a_service_tier_multiplies_the_price(model, billing, factor):
    pytest.importorskip("genai_prices")
    usual, served = (calls_of(ASK, {"billing": way}, model) for way in ("standard", billing))
    assert served.cost_usd[0] == pytest.approx(factor * usual.cost_usd[0])


def test_a_service_tier_that_a_model_lacks_is_refused():
    with pytest.raises(sim.InputError, match="has no flex mode"):
        calls_of(ASK, {"billing": "flex"}, "claude-opus-5")
