"""The summary, and which strategy it recommends."""

import numpy as np
import pytest
from scipy import stats
from support import PLAIN, SCENARIOS, sampled

import sim
from sim.analysis import tables

COMPACT = {"compact": {"trigger": "70k"}}


def recommended(result):
    return list(result.summary.query("recommended").strategy)


def test_the_summary_follows_from_the_other_tables():
    result = sim.run(sampled(200))
    row, costs = (
        result.summary.iloc[1],
        result.sessions.pivot(index="session", columns="strategy", values="cost_usd"),
    )
    calls = result.requests.query("strategy == 'compact'")
    assert list(calls.groupby("session").cost_usd.sum()) == pytest.approx(list(costs.compact))
    interval = stats.t.interval(0.95, 199, costs.compact.mean(), stats.sem(costs.compact))
    assert [row.cost_ci_low_usd, row.cost_ci_high_usd] == pytest.approx(interval)
    assert [row.cost_p50_usd, row.cost_p90_usd] == pytest.approx(
        list(costs.compact.quantile([0.5, 0.9]))
    )
    assert row.saving_share == pytest.approx(1 - costs.compact.sum() / costs.none.sum())
    assert row.cache_read_share == pytest.approx(
        calls.cache_read_tokens.sum() / calls.context_tokens.sum()
    )


def test_the_interval_of_a_saving_covers_the_truth():
    truth = sim.run(sampled(50_000)).summary.saving_share[1]
    rows = [sim.run(sampled(150), set={"seed": seed}).summary.iloc[1] for seed in range(100)]
    assert (
        np.mean([row.saving_ci_low_share < truth < row.saving_ci_high_share for row in rows])
        >= 0.87
    )


def test_dying_early_is_not_a_saving():
    result = sim.run(
        sampled(100, model=PLAIN | {"window": 100_000}, requests={"values": [10, 150]})
    )
    none, compact = result.summary.to_dict("records")
    assert none["cost_mean_usd"] < compact["cost_mean_usd"]
    assert (recommended(result), compact["saving_share"]) == (["compact"], 0)
    assert "completes 100% of sessions" in repr(result)


def test_forgetting_is_recommended_only_if_allowed_or_needed():
    scenario = sampled(
        100, {"none": {}, "fifo": {"fifo": {"trigger": "40k", "target": "20k"}}}, requests=150
    )
    assert recommended(sim.run(scenario)) == ["none"]
    assert "Do nothing" in repr(sim.run(scenario))
    assert recommended(sim.run(scenario | {"allow_lossy": True})) == ["fifo"]
    assert recommended(sim.run(scenario | {"model": PLAIN | {"window": 150_000}})) == ["fifo"]


def test_what_is_lossy():
    edits = [{"clear_tool_uses": {"keep": keep}} for keep in (2, 3)] + [
        {"cap_results": {"max": most}} for most in (7999, 8000)
    ]
    assert list(sim.run(sampled(1, dict(enumerate(edits)))).summary.lossy) == [
        True,
        False,
        True,
        False,
    ]


def test_a_tie_goes_to_the_fewest_edits_and_is_called_one():
    result = sim.run(sampled(30, {"compact": COMPACT, "none": {}}, requests=5))
    assert recommended(result) == ["none"]
    assert "A tie" in repr(result)


def test_the_break_even_rework_is_where_the_saving_ends():
    scenario = sampled(
        200,
        {"none": {}, "clear": {"clear_tool_uses": {"trigger": "90k", "clear_at_least": "40k"}}},
        requests=120,
    )
    verdict = sim.run(scenario).facts["verdicts"][0]
    share = verdict["rework"]["share"]
    below, at = (
        sim.run(scenario, set={"workload.rework": r}).summary.saving_share[1]
        for r in (share - 0.01, share)
    )
    assert below > 0 >= at
    slid = sim.run(
        scenario, set={"strategies.clear.clear_tool_uses.sliding": True}
    ).summary.cost_mean_usd[1]
    assert verdict["sliding"][0]["sliding_cost_usd"] == pytest.approx(slid)


def test_a_large_requests_table_holds_whole_sessions_and_says_so(monkeypatch):
    whole = sim.run(sampled()).requests
    monkeypatch.setattr(tables, "MAX_REQUEST_ROWS", 1000)
    result = sim.run(sampled())
    with pytest.warns(UserWarning, match=r"only the first \d+ of 60 sessions"):
        held = result.requests
    assert len(held) == (whole.session <= held.session.max()).sum() <= 1000
    assert list(result.trace(59).cost_usd) == list(whole[whole.session == 59].cost_usd)


@pytest.mark.parametrize(
    "name", ["agent", "chat", "research", "overflow", "computer-use", "many-tools", "subagents"]
)
def test_each_shipped_scenario_recommends_a_strategy_that_completes(name):
    best = sim.run(SCENARIOS / f"{name}.yaml", set={"sessions": 100}).summary.query("recommended")
    assert list(best.completed_share) == [1]
