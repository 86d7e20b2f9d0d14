"""Fleets, against queueing theory and worked cases."""

import json

import numpy as np
import pandas as pd
import pytest
from log_lines import as_log
from support import ONE_CALL, PLAIN, burst, fleet, loop, sampled, written

import sim
from sim.engine.comparison import Comparison
from sim.engine.drivers.limits import Moments
from sim.engine.experiment import Experiment
from sim.engine.population import Synthetic
from sim.engine.replication import Load
from sim.kernel.records import MOMENT
from sim.models.tiers import Limits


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
    assert "2 requests are larger than the input limit" in repr(result)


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


def test_pings_after_a_session_has_ended_do_not_hold_up_the_next():
    workload = {"turns": 1, "steps": 1, "user_message": 9000, "answer": 100, "pause": 5}
    pings = {"it": {"keep_alive": {"every": 60, "limit": 600}}}
    scenario = {"model": PLAIN, "workload": workload, "strategies": pings}
    sessions = burst(scenario, 9, concurrency=2, limits={"rpm": 1000}).sessions
    each_s = 1 + 9000 / 10_000 + 100 / 100
    assert list(sessions.arrival_s) == pytest.approx(np.arange(9) // 2 * each_s)
    assert (sessions.requests.min(), sessions.queue_s.max()) == (11, 0)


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


def test_files_in_a_scenario_inside_the_mix_are_found_beside_the_outer_file(tmp_path):
    as_log(sim.run(sampled(1, {"none": {}}, requests=7)).requests, tmp_path / "log.csv")
    mix = [{"scenario": {"name": "logged", "workload": {"logs": "log.csv"}}, "share": "50%"}]
    path = tmp_path / "outer.yaml"
    path.write_text(json.dumps(fleet(written(ONE_CALL), 20, mix=mix)))
    for scenario in (path, sim.load_scenario(path)):
        result = sim.run(scenario)
        assert set(result.sessions.query("scenario == 'logged'").requests) == {7}
    assert "_folder" not in str(result.scenario)


@pytest.mark.parametrize("inline", [True, False])
@pytest.mark.parametrize("command", [sim.run, sim.optimize])
def test_a_mix_that_is_not_run_leaves_no_path_in_a_saved_result(tmp_path, command, inline):
    """`optimize` ignores the fleet, and no command runs the fleet of a scenario in a mix."""
    folder, last = tmp_path / "private", written(ONE_CALL)
    folder.mkdir()
    (folder / "last.yaml").write_text(json.dumps(last))
    for name, other in (("inner", last if inline else "last.yaml"), ("outer", "inner.yaml")):
        keys = fleet(last, 20, mix=[{"scenario": other, "share": "50%"}])
        (folder / f"{name}.yaml").write_text(json.dumps(keys))
    result = command(folder / ("outer.yaml" if command is sim.run else "inner.yaml"))
    saved = result.save(tmp_path / "saved")
    for name in ("scenario.yaml", "result.json"):
        assert str(folder) not in (saved / name).read_text()


@pytest.mark.parametrize("per_hour", [6, 100])  # at 6, the shared prefix often expires
@pytest.mark.parametrize("tenants", [{}, {"tenants": {"count": 5, "prefix": "2k"}}])
def test_limits_that_are_never_reached_give_the_rows_of_no_limits(per_hour, tenants):
    """Only with no limits may a session be served ahead of the others."""
    helper = {"system_prompt": "3k", "turns": 1, "steps": 3, "user_message": 99, "answer": 99}
    tools = {"read": {"result": 900}, "ask": {"agent": {"workload": helper | {"pause": 0}}}}
    strategies = {"none": {}, "pings": {"keep_alive": {"every": "10s", "limit": "30s"}}}
    scenario = sampled(strategies=strategies, requests=12, tools=tools, **tenants)
    free, limited = (
        sim.run(fleet(scenario, per_hour, duration="3h", **keys)).requests
        for keys in ({}, {"limits": {"rpm": "1M"}})
    )
    pd.testing.assert_frame_equal(free, limited)


@pytest.mark.parametrize(("uses", "fits"), [([55, 5], True), ([55, 6], False), ([55, 0, 10], True)])
def test_a_bucket_is_sure_to_last_if_it_holds_what_its_refill_does_not_cover(uses, fits):
    """It holds 60, and gains 5 a moment. The moments at each end of a run may gain nothing."""
    moments = np.zeros((1, len(uses)), MOMENT)
    moments["requests"] = uses
    quotas = Experiment(sim.load_scenario(written(ONE_CALL)), Synthetic).variants[0].rules.quotas
    assert Moments(moments, 5.0).fit([Limits(rpm=60)], quotas) == fits


def test_limits_that_come_on_late_start_with_full_buckets():
    """About 60 requests meet an allowance of 60 + 30, however many came before the limits."""
    scenario = sim.load_scenario(fleet(written(ONE_CALL), 7200, duration=30, limits={"rpm": 60}))
    experiment = Experiment(scenario, Synthetic)
    load = Load(7200, warmup_s=600, limited_from_s=0)
    played = Comparison(experiment, experiment.variants, load=load).run()
    assert played.columns["queue_s"].max() == 0
