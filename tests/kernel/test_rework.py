"""What forgetting costs: each expected value is worked out from the rule in docs/model.md."""

import pytest
from support import PLAIN, calls_of, loop, sampled, use, written

import sim

AT_NEW_TURN = {"clear_tool_uses": {"trigger": 1, "keep": 0, "when": "new_turn"}}


def test_three_lost_results_cost_one_extra_step():
    script = [{"user": 10, "calls": [use(5010)] * 3}, {"text": 50}, {"user": 10, "text": 1}]
    calls = calls_of(script, AT_NEW_TURN, rework="by_age")
    redo = 400_000 * 121 // 140  # one call has sent each result
    fetched = 3 * (redo * 5000 // 10**6) * 10**6 // (3 * redo)
    assert list(calls.kind) == ["message", "message", "rework", "message"]
    assert list(calls.step) == [0, 1, 2, 2]
    assert calls.output_tokens[2] == (300 + 50) // 2
    assert calls.prompt_result_tokens[3] == 3 * 10 + fetched


def test_a_cut_takes_a_step_for_each_piece_that_fits_under_the_cap():
    result = sim.run(written(loop(1, 3500), {"cap_results": {"max": 1000}}, rework=1))
    assert result.sessions.extra_steps[0] == 3
    assert result.summary.extra_steps_share[0] == 3 / 2
    assert result.requests.prompt_result_tokens.iloc[-1] == 3500


def test_an_agent_that_never_gets_ahead_ends_as_thrashing():
    result = sim.run(written(loop(5, 4000), {"fifo": {"trigger": 6000}}, rework="by_age"))
    assert (result.sessions.outcome[0], result.sessions.extra_steps[0]) == ("thrashing", 20)


def test_sliding_clearing_waits_for_each_batch():
    edit = {"trigger": 3000, "keep": 0, "clear_at_least": 3000, "sliding": True}
    calls = calls_of(loop(9, 1010), {"clear_tool_uses": edit})
    assert list(calls.step[calls.edit.notna()]) == [3, 6, 9]


def test_a_fleet_with_no_limits_makes_the_extra_steps_of_sessions_that_run_alone():
    scenario = sampled(40, {"fifo": {"fifo": {"trigger": "50k", "target": "30k"}}})
    alone = sim.run(scenario).sessions.extra_steps
    del scenario["sessions"]
    together = sim.run(scenario | {"fleet": {"arrivals": {"burst": 40}, "replications": 1}})
    assert alone.sum() > 0
    assert list(together.sessions.extra_steps) == list(alone)


@pytest.mark.parametrize(("rework", "extra_steps"), [(1, 3), (0, 0)])
def test_a_sub_agent_follows_its_parents_rework_and_counts_toward_its_share(rework, extra_steps):
    agent = {"workload": {"script": loop(1, 3500)}, "strategy": {"cap_results": {"max": 1000}}}
    script = [{"user": 10, "calls": [{"tool": "helper", "input": 5}]}, {"text": 1}]
    result = sim.run(written(script, {}, PLAIN, rework=rework, tools={"helper": {"agent": agent}}))
    assert list(result.sessions.extra_steps) == [0, extra_steps]
    assert result.summary.extra_steps_share[0] == extra_steps / 4
