"""Fleets against queueing theory, plans, and sub-agents."""

import numpy as np
import pandas as pd
import pytest
from log_lines import as_log
from support import PLAIN, loop, sampled, use, written

import sim

ONE_CALL = [{"user": 10, "text": 1}]


def fleet(scenario, per_hour=None, **keys):
    arrivals = {"arrivals": {"per_hour": per_hour}} if per_hour else {}
    return scenario | {"fleet": {"duration": "1h", "replications": 2, **arrivals, **keys}}


def burst(scenario, sessions, concurrency=None, **keys):
    return sim.run(
        fleet(
            scenario,
            arrivals={"burst": sessions, "concurrency": concurrency},
            replications=1,
            **keys,
        )
    )


@pytest.mark.parametrize("load", [0.5, 0.8])
def test_one_request_sessions_make_an_md1_queue(load):
    scenario = fleet(
        written(ONE_CALL),
        3600 * load,
        limits={"rpm": 60, "burst": "1s"},
        duration="12h",
        replications=5,
    )
    row = sim.run(scenario).summary.iloc[0]
    error = (row.queue_mean_ci_high_s - row.queue_mean_s) / 2.776
    assert row.queue_mean_s == pytest.approx(load / (2 * (1 - load)), abs=4 * error)
    assert error < 0.03 * row.queue_mean_s


@pytest.fixture(scope="module")
def busy():
    limits = {"rpm": 200, "itpm": "900k", "otpm": "30k", "burst": "10s"}
    return sim.run(
        fleet(sampled(strategies={"none": {}}), 140, limits=limits, duration="24h", replications=1)
    )


def test_littles_law(busy):
    row = busy.summary.iloc[0]
    assert row.stable
    assert row.queue_mean_s > 0.1
    assert row.in_flight_mean == pytest.approx(140 / 3600 * row.duration_mean_s, rel=0.05)
    assert row.queue_p95_s == pytest.approx(busy.requests.queue_s.quantile(0.95), rel=0.05)


def test_no_window_of_time_passes_more_than_the_limits_allow(busy):
    calls = busy.requests.sort_values("start_s")
    counted = calls.context_tokens - calls.cache_read_tokens
    # Only the last call of a window can overdraw: with its output, or by exceeding a bucket.
    for used, per_minute, overdraft in (
        (0 * counted + 1, 200, 0),
        (counted, 900_000, (counted - 150_000).clip(0)),
        (calls.output_tokens, 30_000, calls.output_tokens),
    ):
        excess = used.cumsum() - calls.start_s * per_minute / 60
        assert (excess - overdraft - (excess - used).cummin()).max() <= per_minute / 6 + 1e-4


def test_calls_leave_the_queue_first_in_first_out(busy):
    calls = busy.requests.assign(asked_s=lambda rows: rows.start_s - rows.queue_s).sort_values(
        "asked_s"
    )
    assert calls.start_s.diff().min() > -1e-6


def test_doubling_the_warm_up_changes_little():
    scenario = fleet(
        sampled(strategies={"none": {}}),
        150,
        limits={"itpm": "900k"},
        duration="8h",
        replications=5,
    )
    usual = sim.run(scenario)
    doubled = sim.run(scenario, set={"fleet.warmup": 2 * usual.facts["fleet"]["warmup"]})
    for name in ("queue_mean_s", "monthly_cost_usd", "in_flight_mean"):
        assert doubled.summary[name][0] == pytest.approx(usual.summary[name][0], rel=0.03)


def test_with_no_limits_and_no_prefix_every_session_is_as_in_run():
    scenario = sampled(system_prompt=0)
    together = sim.run(fleet(scenario, 40))
    alone = sim.run(scenario | {"sessions": int(together.summary.sessions[0])})
    same = [name for name in alone.requests if name != "start_s"]
    pd.testing.assert_frame_equal(together.requests[same], alone.requests[same], rtol=0, atol=1e-6)
    pd.testing.assert_frame_equal(
        together.trace(45), together.requests.query("session == 45").reset_index(drop=True)
    )


def test_the_prefix_is_shared_once_its_writer_has_answered():
    scenario = written(ONE_CALL, system_prompt=5000, prefix_warm=1)
    assert list(burst(scenario, 3).requests.cache_read_tokens) == [0, 0, 0]
    assert list(burst(scenario, 3, concurrency=1).requests.cache_read_tokens) == [0, 5000, 5000]


@pytest.mark.parametrize(("counts_reads", "per_minute"), [(False, 400), (True, 20)])
def test_cache_reads_do_not_count_toward_the_input_limit(counts_reads, per_minute):
    model = PLAIN | {"limits_reads": counts_reads, "speed": {"first_token": 0, "prefill": "1B"}}
    scenario = written([{"user": 5000, "text": 1}], model=model, system_prompt=95_000)
    starts = burst(scenario, 1500, limits={"itpm": "2M"}).requests.start_s
    assert 60 / starts.diff().iloc[-1] == pytest.approx(per_minute)


def test_a_call_larger_than_its_bucket_leaves_it_in_debt():
    result = burst(written([{"user": 600_000, "text": 1}]), 2, limits={"itpm": "500k"})
    assert list(result.requests.start_s) == pytest.approx([0, 12 + 60])
    assert "2 calls are larger than the input bucket" in repr(result)


def test_output_can_overdraw_its_bucket_and_max_tokens_plays_no_part():
    starts = burst(written([{"user": 10, "text": 9000}]), 3, limits={"otpm": 6000}).requests.start_s
    assert list(starts) == pytest.approx([0, 30, 120])


def test_a_call_that_waits_too_long_is_quoted_again():
    calls = burst(written(loop(1, user=5000)), 2, limits={"rpm": 0.2, "burst": "5m"}).requests
    assert list(calls.cache_miss.dropna()) == ["expired", "expired"]


def test_with_retries_sessions_fail_after_the_last_429():
    result = burst(written(ONE_CALL), 5, limits={"rpm": 60, "burst": "1s"}, on_limit="retry")
    assert list(result.requests.start_s) == [0, 1, 2]
    assert list(result.sessions.outcome) == ["completed"] * 3 + ["rate_limited"] * 2


def test_summarising_calls_count_against_the_limits():
    calls = burst(
        written(loop(1, 60_000), {"compact": {"trigger": "50k"}}), 1, limits={"rpm": 1}
    ).requests
    assert list(calls.start_s) == pytest.approx([0, 60, 120])


def test_arrivals_follow_the_hour_of_day():
    scenario = fleet(
        written(ONE_CALL), arrivals={"per_hour": 100, "by_hour": [0] * 8 + [1] * 8 + [3] * 8}
    )
    thirds = np.bincount((sim.run(scenario).sessions.arrival_s // (8 * 3600)).astype(int))
    assert list(thirds) == pytest.approx([0, 1200, 3600], rel=0.1)


def test_a_fleet_mixes_scenarios_and_logs_by_share(tmp_path):
    log = as_log(sim.run(sampled(1, {"none": {}}, requests=7)).requests, tmp_path / "log.csv")
    mix = [{"scenario": {"name": "logged", "workload": {"logs": log}}, "share": "25%"}]
    sessions = sim.run(fleet(written(ONE_CALL), 1000, mix=mix)).sessions
    logged = sessions[sessions.scenario == "logged"]
    assert len(logged) / len(sessions) == pytest.approx(0.25, abs=0.03)
    assert list(logged.cost_usd) == pytest.approx([sim.read_logs(log).cost_usd.sum()] * len(logged))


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


CHILD = {
    "system_prompt": 2000,
    "script": [{"user": 300, "calls": [use(7000)]}, {"wait": 50, "text": 400}],
}
DELEGATE = [{"user": 1000, "calls": [{"tool": "explore", "input": 100}] * 2}, {"text": 100}]


def delegating(strategy=None, script=DELEGATE, **agent):
    return written(script, strategy, tools={"explore": {"agent": {"workload": CHILD, **agent}}})


@pytest.mark.parametrize(
    "play", [sim.run, lambda scenario: burst(scenario, 1)], ids=["alone", "fleet"]
)
def test_sub_agents_start_together_and_their_cost_rolls_up(play):
    result, child = (
        play(delegating()),
        sim.run({"model": PLAIN, "workload": CHILD}).sessions.iloc[0],
    )
    calls, sessions = result.requests, result.sessions
    own, children = calls[calls.parent.isna()], calls[calls.parent == 0]
    assert list(children.query("step == 0").start_s) == [own.duration_s[0]] * 2
    assert list(children.query("step == 0").cache_read_tokens) == [0, 0]
    assert own.context_tokens[1] == 1000 + 2 * (100 + 400)
    assert own.start_s[1] == pytest.approx(own.duration_s[0] + child.duration_s)
    assert list(sessions.cost_usd) == pytest.approx(
        [own.cost_usd.sum(), child.cost_usd, child.cost_usd]
    )
    assert (
        sessions.total_cost_usd[0]
        == result.summary.cost_mean_usd[0]
        == pytest.approx(calls.cost_usd.sum())
    )


def test_inline_work_fills_the_parents_own_context():
    calls = sim.run(delegating({"delegate": False})).requests
    assert list(calls.context_tokens) == [1000, 1202, 1202 + 7100, 1202 + 2 * 7100]
    assert list(calls.start_s.diff()[1:] - calls.duration_s.shift()[1:]) == pytest.approx(
        [0, 50, 50]
    )


def test_a_sub_agent_that_dies_is_not_a_saving():
    sessions = sim.run(delegating(model=PLAIN | {"name": "small", "window": 5000})).sessions
    assert list(sessions.outcome) == ["agent_failed", "prompt_too_long", "prompt_too_long"]


def test_a_parent_pings_while_it_waits():
    slow = CHILD | {"script": [{"wait": 600, "user": 10, "text": 10}]}
    calls = sim.run(delegating({"keep_alive": {}}, workload=slow)).requests.query("session == 0")
    assert list(calls.kind) == ["message", "keep_alive", "keep_alive", "message"]
    assert calls.cache_read_tokens.iloc[-1] == 1000


def test_the_share_that_fails_is_of_whole_sessions():
    result = burst(delegating(), 40, on_limit="retry", max_retries=0, limits={"rpm": 90})
    row = result.summary.iloc[0]
    assert 0 < row.rate_limited_share == pytest.approx(1 - row.completed_share)


def test_the_cost_curve_ends_at_the_cost_in_the_table_sub_agents_included():
    result = sim.run(delegating())
    curve = result.trajectories.cumulative_cost_usd
    assert curve.iloc[-1] == pytest.approx(result.summary.cost_mean_usd[0])
    assert curve.iloc[-1] - curve[0] == pytest.approx(result.requests.cost_usd[1])
