"""Sub-agents, in sessions of their own and inline."""

import pytest
from support import PLAIN, burst, use, written

import sim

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


def test_a_strategys_keys_for_sub_agents_replace_their_own():
    keys = {"agents": {"cache": "off", "cap_results": "off", "model": PLAIN | {"name": "other"}}}
    scenario = delegating(keys)
    scenario["workload"]["tools"]["explore"]["agent"]["strategy"] = {"cap_results": {"max": 100}}
    result = sim.run(sim.load_scenario(scenario).written())
    children = result.requests[result.requests.parent == 0]
    assert list(children.input_tokens) == [2300, 2300 + 7100] * 2
    assert set(children.billed_model) == {"other"}
    assert result.requests.cache_read_tokens[1] == 1000
