"""Prices and limits of users' own profiles, and of other vendors' models."""

from pathlib import Path

import pytest
from support import calls_of, loop, outcome_of, sampled, written

import sim
from sim.base.documents import parse_yaml
from sim.models.data import facts

ASK = [{"user": 10, "text": 1}]


@pytest.mark.parametrize("base", ["claude-sonnet-5-6", "claude-haiku-5-5", "gpt-5.6-sol"])
def test_halving_input_and_output_halves_the_bill(base):
    listed = sim.run(sampled(20, model=base, requests=200))
    price = listed.facts["models"][0]["price"]
    half = {"base": base, "price": {kind: price[kind] / 2 for kind in ("input", "output")}}
    halved = sim.run(sampled(20, model=half, requests=200)).summary.cost_mean_usd
    assert list(halved) == pytest.approx(list(listed.summary.cost_mean_usd / 2))


def test_an_unknown_vendor_gets_no_cache_discount_or_longer_lifetime_that_nobody_stated():
    model = {"name": "mine", "window": "100k", "price": {"input": 2, "output": 10}}
    calls = calls_of(loop(2, user=5000), model=model)
    assert list(calls.cost_usd) == pytest.approx(list((calls.context_tokens * 2 + 1000) / 1e6))
    paused = [{"user": 5000, "text": 1}, {"wait": "10m", **ASK[0]}]
    assert calls_of(paused, {"cache": "1h"}, model).cache_read_tokens[1] == 0


@pytest.mark.parametrize("model", ["gpt-5", "gpt-5.3-codex"])
def test_openai_takes_less_input_than_its_window(model):
    outcomes = [outcome_of([{"user": size, "text": 1}], model=model) for size in (272_000, 272_001)]
    assert outcomes == ["completed", "prompt_too_long"]


def test_openai_writes_128k_and_keeps_its_cache_for_half_an_hour():
    assert calls_of([{"user": 9, "text": "200k"}], model="gpt-5.5").output_tokens[0] == 128_000
    script = [{"user": 2048, "text": 1}, {"wait": "25m", **ASK[0]}, {"wait": "35m", **ASK[0]}]
    assert list(calls_of(script, model="gpt-5.5").cache_read_tokens) == [0, 2048, 0]


@pytest.mark.parametrize(
    ("model", "counted"),
    [("claude-sonnet-5-6", 50_011), ("gpt-5.6-sol", 100_011), ("gemini-3.1-pro-preview", 100_011)],
)
def test_cached_tokens_count_toward_the_limits_of_openai_and_gemini(model, counted):
    fleet = {"arrivals": 60, "duration": "1h", "limits": {"itpm": "1M"}}
    result = sim.run(written([{"user": 50_000, "text": 1}, *ASK], model=model) | {"fleet": fleet})
    assert result.summary.itpm_use_share[0] == pytest.approx(counted / 1e6)


def test_batches_are_not_held_to_the_limits_of_other_calls():
    scenario = written([{"user": 50_000, "text": 1}], model="claude-sonnet-5-6")
    scenario |= {"billing": "batch", "fleet": {"arrivals": {"burst": 500}, "replications": 2}}
    for limits in (None, "start", {"itpm": "100k"}):
        row = sim.plan(scenario, set={"fleet.limits": limits} if limits else {}).summary.iloc[0]
        assert (row.rate_tier, row.queue_p95_s) == ("start", 0)
        assert row.monthly_cost_usd == pytest.approx(500 * (50_000 * 2.5 + 10) / 2e6)


def test_shipped_facts_mean_the_same_to_both_yaml_parsers():
    package = Path(sim.__file__).parent
    paths = sorted(package.rglob("*.yaml"))
    assert len(paths) > 20
    for path in paths:
        name = path.relative_to(package).with_suffix("").as_posix()
        assert repr(facts(name, "sim")) == repr(parse_yaml(path.read_bytes(), name)), name
