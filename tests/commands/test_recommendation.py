"""The summary, and which strategy it recommends."""

import pytest
from scipy import stats
from support import PLAIN, SCENARIOS, sampled

import sim
from sim.engine import tables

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
    low, high = stats.t.interval(0.95, 199, costs.compact.mean(), stats.sem(costs.compact))
    assert row.cost_ci_low_usd == pytest.approx(low)
    assert high < row.cost_ci_high_usd < high + 0.2 * (high - low)
    assert [row.cost_p50_usd, row.cost_p90_usd] == pytest.approx(
        list(costs.compact.quantile([0.5, 0.9]))
    )
    assert row.saving_share == pytest.approx(1 - costs.compact.sum() / costs.none.sum())
    assert row.cache_read_share == pytest.approx(
        calls.cache_read_tokens.sum() / calls.context_tokens.sum()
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
        100, {"none": {}, "fifo": {"fifo": {"trigger": "300k", "target": "50k"}}}, requests=300
    )
    assert recommended(sim.run(scenario)) == ["none"]
    assert "Do nothing" in repr(sim.run(scenario))
    assert recommended(sim.run(scenario | {"allow_lossy": True})) == ["fifo"]
    assert recommended(sim.run(scenario | {"model": PLAIN | {"window": 400_000}})) == ["fifo"]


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


def text_of(result):
    return " ".join(repr(result).split())


def test_a_tie_with_the_baseline_gets_no_star_and_no_instruction():
    scenario = sampled(30, {"compact": COMPACT, "none": {}}, requests=5)
    for result in (sim.run(scenario), sim.optimize(scenario | {"optimize": {"edits": "compact"}})):
        assert recommended(result) == []
        assert text_of(result).startswith("A tie")
        assert "*" not in text_of(result)
        assert "strategies:" not in text_of(result)


@pytest.mark.parametrize("command", [sim.run, sim.optimize, sim.plan, sim.sweep])
def test_nothing_is_recommended_where_nothing_completes(command, tmp_path):
    scenario = sampled(5, system_prompt="2M") | {"fleet": {"arrivals": {"burst": 3}}}
    result = command(scenario, **({"vary": {"seed": [1, 2]}} if command is sim.sweep else {}))
    assert recommended(result) == []
    assert set(result.summary.set_aside) == {"completes no session"}
    assert text_of(sim.load(result.save(tmp_path))).startswith("No strategy completes")


TRIGGERS = {"none": {}} | {f"at_{k}k": {"compact": {"trigger": k * 1000}} for k in (45, 70, 130)}


def test_too_many_extra_steps_set_a_cheaper_strategy_aside_until_they_are_allowed():
    scenario = sampled(100, TRIGGERS, requests=150, pause="10m", steps=3)
    result = sim.run(scenario | {"max_extra_steps": "15%"})
    rows = result.summary.set_index("strategy")
    assert rows.extra_steps_share.at_45k > 0.15 > rows.extra_steps_share.at_70k > 0.1
    assert list(rows.index[rows.set_aside != ""]) == ["at_45k"]
    assert recommended(result) == ["at_70k"]
    less = 1 - rows.cost_mean_usd.at_45k / rows.cost_mean_usd.at_70k
    assert f"It would cost {less:.0%} less than at_70k" in text_of(result)
    assert "The best that needs under 10% is at_130k" in text_of(result)
    allow = result.facts["verdicts"][0]["cheaper"][0]["allow"]
    assert recommended(sim.run(scenario, set=allow)) == ["at_45k"]


def test_the_limit_on_extra_steps_yields_where_nothing_else_completes():
    scenario = sampled(30, TRIGGERS, PLAIN | {"window": 69_000}, requests=100)
    assert recommended(sim.run(scenario | {"max_extra_steps": 0})) == ["at_45k"]


def test_an_overloaded_strategy_is_called_that():
    scenario = sampled(1, {"hour": {"cache": "1h"}, "off": {"cache": "off"}}, requests=20)
    scenario["fleet"] = {"arrivals": 100, "duration": "1h", "limits": {"itpm": "400k"}}
    assert list(sim.run(scenario).summary.set_aside) == ["", "overloads the rate limits"]


def test_an_edit_that_earns_nothing_is_named():
    idle = COMPACT | {"cap_results": {"max": "500k"}}
    result = sim.run(sampled(50, {"none": {}, "idle": idle}))
    assert "leave out its cap_results" in text_of(result)
    result = sim.run(sampled(50, {"none": {}, "idle": idle, "plain": COMPACT}))
    assert recommended(result) == ["plain"]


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
