"""The tier that a load needs."""

import re

import numpy as np
import pandas as pd
import pytest
from support import ONE_CALL, fleet, sampled, written

import sim


def plan_row(script, per_hour, model="claude-haiku-5-5", **keys):
    return sim.plan(
        fleet(written(script, {"cache": "off"}, model), per_hour, warmup=60, **keys)
    ).summary.iloc[0]


def test_the_tier_is_the_lowest_that_holds_both_the_load_and_the_bill():
    ask = [{"user": 50_000, "text": 1}]  # $0.005 each
    rates = plan_row(ask, 3600, hours_per_month=10)
    assert (rates.tier, rates.rate_tier, rates.spend_tier, rates.binding_limit) == (
        "build",
        "build",
        "start",
        "itpm",
    )
    assert rates.monthly_cost_usd == pytest.approx(3600 * 10 * 0.0050005)
    assert rates.max_sessions_per_hour == pytest.approx(5e6 / 50_000 * 60, rel=0.08)
    spend = plan_row(ask, 600)
    assert (spend.tier, spend.rate_tier, spend.binding_limit) == ("scale", "start", "spend")
    assert spend.spend_sessions_per_hour == pytest.approx(200_000 / 730 / 0.0050005)
    custom = plan_row(ask, 24_000, hours_per_month=10)
    assert (custom.tier, custom.binding_limit, custom.stable) == ("custom", "itpm", True)
    assert 20e6 < custom.ask_itpm < 26e6


@pytest.mark.parametrize(("itpm", "waits"), [("150k", True), ("5M", False)])
def test_a_plan_has_the_rows_of_a_run_whichever_trials_it_reuses(itpm, waits):
    strategies = {"none": {}, "same": {}, "compact": {"compact": {"trigger": "50k"}}}
    scenario = fleet(sampled(strategies=strategies, requests=20), 100, limits={"itpm": itpm})
    plan, run = sim.plan(scenario), sim.run(scenario)
    assert (plan.sessions.queue_s.sum() > 0) == waits
    for table in ("sessions", "requests", "timeline"):
        pd.testing.assert_frame_equal(getattr(plan, table), getattr(run, table))


def test_the_busiest_hours_set_the_highest_load():
    day = {"per_hour": 300, "by_hour": [1] * 20 + [5] * 4}  # the peak is 3 times the mean
    row = plan_row(ONE_CALL, None, arrivals=day, limits={"rpm": 60})
    assert row.max_sessions_per_hour == pytest.approx(3600 / 3, rel=0.04)


@pytest.mark.parametrize(("max_wait", "tier"), [("10s", "build"), ("6h", "start")])
def test_a_tier_that_fits_the_mean_but_not_the_busiest_hours_needs_patience(max_wait, tier):
    """For 4 hours, 3M tokens a minute meet Start's 2M. The backlog takes 2 hours to serve."""
    day = {"per_hour": 1200, "by_hour": [5] * 4 + [1] * 20}
    row = plan_row([{"user": 50_000, "text": 1}], None, arrivals=day, max_wait=max_wait)
    assert row.rate_tier == tier


def test_a_quiet_fleets_highest_load_counts_on_the_prefix_that_a_busy_one_shares():
    scenario = written([{"user": 10_000, "text": 1}], system_prompt="30k")
    result = sim.plan(fleet(scenario, 2, warmup=60, duration="8h", limits={"itpm": "200k"}))
    highest = result.summary.max_sessions_per_hour[0]
    assert highest == pytest.approx(60 * 200_000 / 10_000, rel=0.05)
    row = result.summary.iloc[0]
    assert row.max_sessions_ci_high_per_hour - row.max_sessions_ci_low_per_hour > 0.029 * highest
    assert result.curves.empty  # they would lie hundreds of times above the load
    assert "throughput does not collapse up to 1.1" in " ".join(repr(result).split())
    assert "beyond 10 times this load" in result.plot("throughput").description


def test_an_overloaded_fleet_has_no_steady_wait():
    row = plan_row(ONE_CALL, 7200, limits={"rpm": 60})
    assert (row.stable, row.binding_limit, np.isnan(row.queue_p95_s)) == (False, "rpm", True)


def test_a_burst_is_billed_by_its_runs():
    row = plan_row(
        [{"user": 50_000, "text": 1}],
        None,
        arrivals={"burst": 100, "concurrency": 5},
        runs_per_month=30,
    )
    assert row.monthly_cost_usd == pytest.approx(30 * 100 * 0.0050005)
    assert row.makespan_s == pytest.approx(20 * (1.5 + 50_000 / 11_000 + 1 / 160))


def test_waiting_collapses_a_short_cache_and_a_long_one_holds_out():
    result = sim.plan(
        fleet(sampled(strategies={"none": {}}), 50, limits={"itpm": "400k"}, duration="4h")
    )
    short, long = result.collapse.to_dict("records")
    assert short["collapsed_served_per_hour"] < 0.5 * short["best_served_per_hour"]
    assert short["safe_per_hour"] < short["collapse_per_hour"]
    assert "collapses somewhere between" in repr(result)
    assert not long["collapse_per_hour"] <= short["collapse_per_hour"]
    assert list(result.outlook.monthly_cost_usd) == pytest.approx(
        [t * result.summary.monthly_cost_usd[0] for t in (2, 10)], rel=0.15
    )


@pytest.mark.parametrize(
    ("model", "keys", "cause"),
    [
        ("claude-opus-5", {"limits": "tier 4"}, "is not a tier"),
        ("claude-opus-5", {"limits": {"rpm": 0}}, "above 0"),
        ("claude-mythos-5", {}, "no start tier limits are published"),
        ("claude-opus-5", {"arrivals": {"burst": "9M"}}, "the limit is"),
    ],
)
def test_bad_limits(model, keys, cause):
    with pytest.raises(sim.InputError, match=cause):
        plan_row(ONE_CALL, 10, model, **keys)


def platform_plan(model, per_hour, **keys):
    scenario = written([{"user": 50_000, "text": 100}], {"cache": "off"}, model, max_tokens="32k")
    return sim.plan(fleet(scenario, per_hour, warmup=60, **keys))


def test_openai_is_planned_in_its_own_tiers():
    pytest.importorskip("genai_prices")
    result = platform_plan("gpt-5.6-sol", 3600)  # 3M tokens a minute
    row = result.summary.iloc[0]
    assert (row.tier, row.spend_tier, row.binding_limit) == ("tier-4", "", "tpm")
    assert row.max_sessions_per_hour == pytest.approx(4e6 / 50_000 * 60, rel=0.08)
    assert list(result.outlook.tier) == ["tier-5", "tier-5"]
    assert "need Tier 4 on OpenAI" in " ".join(repr(result).split())


def test_a_platform_with_no_tiers_is_told_what_to_ask_for(tmp_path):
    result = platform_plan("claude-sonnet-5", 3600, platform="bedrock")
    row, text = result.summary.iloc[0], " ".join(repr(result).split())
    used = 60 * (50_000 + 10 * 100)
    assert used + row.peak_reserved_tokens / 2 < row.ask_tpm < 2 * used
    assert (row.tier, row.holds, np.isnan(row.ask_itpm)) == ("custom", True, True)
    assert "TPM on Bedrock" in text
    assert not re.search(r"\b(start|build|scale) tier|ITPM|spend cap", text, re.IGNORECASE)
    result.save(tmp_path)
    assert repr(sim.load(tmp_path)) == repr(result)


@pytest.mark.parametrize(
    ("keys", "hours"),
    [
        ({"arrivals": 2}, 100),  # 5 replications of 200 sessions
        ({"arrivals": 2, "duration": "8h"}, 8),
        ({"arrivals": 500}, 8),
        ({"arrivals": 0.01}, 14 * 24),
    ],
)
def test_a_quiet_fleet_is_measured_for_long_enough(keys, hours):
    result = sim.run(written(ONE_CALL) | {"fleet": keys})
    assert result.facts["fleet"]["duration"] == hours * 3600
