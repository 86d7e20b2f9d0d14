"""The search, on one core, several, and a Dask cluster."""

import json
import os
import signal
from itertools import product

import pandas as pd
import pytest
from log_lines import as_log
from support import PLAIN, loop, sampled, written

import sim

TRIGGER = "strategies.compact.compact.trigger"


def cost_of(scenario, strategy):
    return sim.run(scenario | {"strategies": {"it": strategy}}).summary.iloc[0]


def narrow(scenario, **goals):
    """Search only compaction and the cache, which is much quicker."""
    return scenario | {"optimize": {"edits": ["compact", "cache"], **goals}}


@pytest.fixture(scope="module")
def searched():
    return sim.optimize(sampled(100))


def test_the_cheapest_found_is_within_one_percent_of_a_dense_grid(searched):
    clears = [
        {},
        *(
            {"clear_tool_uses": {"trigger": t, "keep": k, "clear_at_least": "20k"}}
            for t in ("60k", "100k")
            for k in (3, 10)
        ),
    ]
    grid = [
        {"compact": {"trigger": t}, "cache": cache} | clear
        for t, cache, clear in product(range(50_000, 250_000, 10_000), ("5m", "1h"), clears)
    ]
    dense = sim.run(sampled(100, dict(enumerate(grid)))).summary.cost_mean_usd.min()
    cheapest = searched.candidates.query("eligible").cost_mean_usd.min()
    assert cheapest <= 1.01 * dense
    assert cost_of(sampled(100), searched.best).cost_mean_usd <= 1.02 * cheapest


def test_screening_finds_as_good_an_answer_and_quotes_only_full_scores(monkeypatch):
    scenario = narrow(sampled(600))
    screened = sim.optimize(scenario)
    monkeypatch.setattr("sim.commands.optimize.choice._SCREENED_ONE_IN", 1)
    full = sim.optimize(scenario)
    assert set(full.candidates.sessions) == {600}
    assert (screened.candidates.sessions < 600).mean() > 0.5
    quoted = screened.candidates.query("eligible or frontier or best")
    assert set(quoted.sessions) == {600}
    assert (
        quoted.cost_mean_usd.min() <= 1.005 * full.candidates.query("eligible").cost_mean_usd.min()
    )
    best = screened.facts["answers"][0]["best"]
    assert best["cost_usd"] == pytest.approx(cost_of(scenario, screened.best).cost_mean_usd)
    both = screened.candidates.merge(full.candidates, on="strategy")
    assert (both.cost_mean_usd_x / both.cost_mean_usd_y - 1).abs().median() < 0.03


def test_the_saving_is_checked_on_sessions_that_the_search_never_saw(searched):
    fresh = searched.facts["answers"][0]["fresh_sessions"]
    costs = (
        sim.run(sampled(100 + fresh, {"none": {}, "best": searched.best}))
        .sessions.query("session >= 100")
        .groupby("strategy")
        .cost_usd.sum()
    )
    assert list(searched.checks.check) == [
        "fresh sessions",
        "half the rework",
        "twice the rework",
        "sliding clearing",
    ]
    assert searched.checks.saving_share[0] == pytest.approx(1 - costs.best / costs.none)
    assert (
        searched.checks.saving_share[1]
        > searched.checks.saving_share[0]
        > searched.checks.saving_share[2]
    )


def test_the_frontier_rises_in_both_cost_and_history(searched):
    assert searched.frontier.cost_mean_usd.is_monotonic_increasing
    assert searched.frontier.retained_share.is_monotonic_increasing
    assert searched.frontier.retained_share.iloc[-1] == 1


def test_the_json_pasted_back_costs_the_same():
    scenario = sampled(60, {"none": {}, "mine": {"compact": {"summary": "5k"}}}, requests=150) | {
        "optimize": {"server_only": True, "edits": ["compact", "clear_thinking", "cache"]}
    }
    found = sim.optimize(scenario)
    pasted = json.loads(json.dumps(found.context_management)) | {
        "cache": found.best["cache"],
        "summary": "5k",
    }
    assert found.best["compact"]["summary"] == "5k"
    assert "compact-2026-01-12" in found.betas
    assert cost_of(scenario, pasted).cost_mean_usd == cost_of(scenario, found.best).cost_mean_usd


def test_constraints_hold_or_the_answer_says_which_fails():
    best = sim.optimize(narrow(sampled(), min_retained="70%", max_context="200k")).best
    row = cost_of(sampled(), best)
    assert row.retained_share >= 0.7
    assert row.peak_context_p95_tokens <= 200_000
    impossible = sim.optimize(narrow(sampled(), max_context="5k"))
    assert impossible.best is None
    assert "max_context asks for 5k; the nearest strategy gives" in repr(impossible)


def test_it_uses_only_the_edits_allowed():
    assert set(sim.optimize(sampled() | {"optimize": {"edits": ["cache"]}}).best) == {"cache"}


@pytest.mark.parametrize(
    "workload",
    [{}, {"tools": {"fetch": {"result": "40k"}}, "requests": 20}, {"parallel_calls": 6}],
    ids=["plain", "huge results", "parallel calls"],
)
def test_run_would_recommend_the_winner_and_each_of_its_edits_earns_something(workload, searched):
    best = (sim.optimize(sampled(100, **workload)) if workload else searched).best
    result = sim.run(sampled(100, {"none": {}, "best": best}, **workload))
    assert list(result.summary.recommended) == [False, True]
    assert result.summary.extra_steps_share[1] <= 0.2
    assert result.facts["verdicts"][0]["idle_edits"] == []


def test_candidates_inherit_what_is_not_searched():
    mine = {"billing": "batch", "cap_results": {"max": "8k"}, "compact": {"keep": "5k"}}
    found = sim.optimize(narrow(sampled(30, {"mine": mine}, requests=150)))
    assert (found.best["billing"], found.best["cap_results"]) == (["batch"], {"max": "8k"})
    assert '"keep": "5k"' in json.dumps(found.best["compact"])
    assert found.summary.cost_mean_usd[1] < found.summary.cost_mean_usd[0]


def test_an_empty_list_is_printed_so_that_it_can_be_pasted_back():
    scenario = sampled(10, {"mine": {"billing": [], "cache": "off"}})
    found = sim.optimize(scenario | {"billing": "batch", "optimize": {"edits": ["cache"]}})
    assert "    billing: []\n" in repr(found)


def test_a_baseline_that_no_candidate_beats_is_kept(searched):
    again = sim.optimize(sampled(100, {"mine": searched.best}))
    assert again.facts["answers"][0]["outcome"] == "tie"
    assert cost_of(sampled(100), again.best).equals(cost_of(sampled(100), searched.best))


def test_a_winner_with_many_extra_steps_comes_with_one_that_needs_few():
    found = sim.optimize(narrow(sampled(60, requests=150, pause="2h", steps=3)))
    shares = found.summary.set_index("strategy").extra_steps_share
    assert shares.cautious <= 0.1 < shares.best <= 0.2
    assert "--set max_extra_steps=" in " ".join(repr(found).split())


def test_more_rework_reaches_sub_agents_too():
    helper = sampled(requests=60)["workload"]
    agent = {"workload": helper, "strategy": {"compact": {"trigger": "60k"}}}
    scenario = sampled(3, requests=2, steps=2, tools={"helper": {"agent": agent}})
    checks = sim.optimize(scenario | {"optimize": {"edits": []}}).checks
    assert checks.extra_steps_share[2] > 2 * checks.extra_steps_share[1] > 0


def test_a_saving_holds_only_where_its_interval_is_above_nothing():
    scenario = sampled(requests=120) | {"optimize": {"edits": ["clear_tool_uses"]}}
    checks = sim.optimize(scenario).checks
    assert list(checks.survives) == list(
        (checks.saving_ci_low_share >= 0) & (checks.saving_share > 0.02)
    )


@pytest.mark.parametrize("server_clears", [True, False])
def test_the_sliding_check_is_shown_only_where_the_server_clears(server_clears):
    mine = {"clear_tool_uses": {"trigger": "60k", "client": not server_clears}, "cache": "off"}
    page = repr(sim.optimize(sampled(20, {"mine": mine}) | {"optimize": {"edits": ["cache"]}}))
    assert "twice the rework" in page
    assert ("sliding clearing" in page) == server_clears


def test_doing_nothing_can_be_best_and_a_lossy_edit_a_last_resort():
    assert sim.optimize(written(loop(3))).best == {}
    assert (
        "cap_results"
        in sim.optimize(
            written(loop(3, 90_000), model=PLAIN | {"window": 80_000, "max_output": 1000})
        ).candidates.strategy.sum()
    )


def test_logs_are_searched_and_checked_on_held_out_sessions(tmp_path):
    log = as_log(sim.run(sampled(60, {"none": {}})).requests, tmp_path / "log.csv")
    answer = sim.optimize(narrow({"workload": {"logs": log}})).facts["answers"][0]
    assert (answer["baseline"], answer["searched_sessions"], answer["fresh_sessions"]) == (
        "as_logged",
        40,
        20,
    )


SWEEP = {"scenario": sampled(3000), "vary": {TRIGGER: ["60k", "90k", "120k"]}}


def assert_identical(one, other, *tables):
    for name in tables:
        pd.testing.assert_frame_equal(getattr(one, name), getattr(other, name), check_exact=True)


def test_results_are_identical_on_any_number_of_workers():
    assert_identical(
        sim.sweep(**SWEEP, workers=1), sim.sweep(**SWEEP, workers=3), "summary", "sessions"
    )
    searches = [sim.optimize(narrow(sampled(100)), workers=count) for count in (1, 3)]
    assert_identical(*searches, "summary", "candidates")
    fleet = sampled() | {"fleet": {"arrivals": 100, "duration": "1h", "limits": {"itpm": "700k"}}}
    assert_identical(sim.run(fleet, workers=1), sim.run(fleet, workers=2), "summary", "sessions")


def test_a_dask_cluster_gives_the_same_bits_even_when_a_worker_dies():
    distributed = pytest.importorskip("distributed")
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "dashboard_address": None,
        "host": "127.0.0.1",
    }
    with distributed.LocalCluster(**options) as cluster, cluster.get_client() as client:
        victims = list(client.run(os.getpid).values())[:1]

        def kill_one(label, done, total):
            if done == 2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

        long = SWEEP | {"scenario": sampled(30_000)}
        spread = sim.sweep(**long, scheduler=cluster.scheduler_address, progress=kill_one)
        assert not victims
        assert_identical(spread, sim.sweep(**long, workers=1), "summary", "sessions")
        search = narrow(sampled(100))
        spread = sim.optimize(search, scheduler=cluster.scheduler_address)
        assert_identical(spread, sim.optimize(search), "candidates")
