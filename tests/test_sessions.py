"""Sessions as SimPy processes: against `run`, against arithmetic, and as a fleet's reference."""

import numpy as np
import pandas as pd
import pytest
import simpy
from log_lines import as_log
from random_scenarios import random_scenario
from support import SCENARIOS, fleet, loop, sampled, use, written

import sim


def play(scenario, strategy=None, env=None, **hooks):
    env, sessions = env or simpy.Environment(), sim.Sessions(scenario, strategy)
    started = [env.process(sessions.process(env, n, **hooks)) for n in range(len(sessions))]
    env.run()
    return sessions.requests, [each.value for each in started]


def assert_same_rows(got, expected):
    got, expected = (
        rows.astype(dict.fromkeys(rows.select_dtypes("category"), object)).reset_index(drop=True)
        for rows in (got, expected)
    )
    pd.testing.assert_frame_equal(got, expected, rtol=0, atol=1e-5)


def assert_as_in_run(scenario):
    result = sim.run(scenario)
    for name in result.summary.strategy:
        rows, outcomes = play(scenario, name)
        assert_same_rows(rows, result.requests.query("strategy == @name"))
        own = result.sessions.query("strategy == @name and session < 10**6")
        assert outcomes == list(own.outcome)


def test_with_nothing_shared_random_scenarios_give_the_rows_of_run():
    for seed in range(60):
        assert_as_in_run(random_scenario(seed))


@pytest.mark.parametrize("name", ["agent", "subagents", "chat"])
def test_with_nothing_shared_sampled_sessions_give_the_rows_of_run(name):
    assert_as_in_run(sim.load_scenario(SCENARIOS / f"{name}.yaml", {"sessions": 3}))


def test_python_strategies_and_logs_give_the_rows_of_run(tmp_path):
    def summarise(history):
        return [sim.Summarise()] if history.tokens > 40_000 else None

    assert_as_in_run(sampled(3, {"own": summarise}))
    as_log(sim.run(sampled(3, {"none": {}})).requests, tmp_path / "log.csv")
    strategies = {"clear": {"clear_tool_uses": {"trigger": "30k"}, "keep_alive": {}}}
    assert_as_in_run({"workload": {"logs": str(tmp_path)}, "strategies": strategies})


def sharing(env, capacity):
    pool = simpy.Resource(env, capacity)

    def use_tool(call):
        with pool.request() as turn:
            yield turn
            yield env.timeout(call.duration_s)

    return {"env": env, "use_tool": use_tool}


SLOW_TOOL = [{"user": 5000, "calls": [use()]}, {"wait": 200, "text": 10}]
FIRST_RESPONSE_S = 1 + 5000 / 10_000 + 100 / 100


def test_waiting_for_a_pool_delays_the_next_request_and_expires_its_cache():
    rows, _ = play(written(SLOW_TOOL) | {"sessions": 3}, **sharing(simpy.Environment(), 1))
    second = rows.query("step == 1")
    assert list(second.start_s - FIRST_RESPONSE_S) == pytest.approx([200, 400, 600])
    assert list(second.cache_read_tokens) == [5000, 0, 0]


def test_a_session_pings_while_it_waits_for_a_pool():
    scenario = written(SLOW_TOOL, {"keep_alive": {"every": 250}}) | {"sessions": 3}
    rows, _ = play(scenario, **sharing(simpy.Environment(), 1))
    pings = rows.query("kind == 'keep_alive'")
    assert list(zip(pings.session, pings.start_s, strict=True)) == [(1, 250), (2, 250), (2, 500)]
    assert list(rows.query("step == 1").cache_read_tokens) == [5000] * 3


@pytest.mark.parametrize(("capacity", "tools_s"), [(1, 600), (2, 400), (3, 200)])
def test_the_calls_of_one_response_run_at_the_same_time(capacity, tools_s):
    script = [{"user": 5000, "calls": [use()] * 3}, {"wait": 200, "text": 10}]
    rows, _ = play(written(script), **sharing(simpy.Environment(), capacity))
    assert rows.start_s[1] - rows.duration_s[0] == pytest.approx(tools_s)


def test_the_tool_call_of_an_extra_step_goes_through_the_hook_too():
    env, names = simpy.Environment(), []

    def use_tool(call):
        names.append(call.tool)
        yield env.timeout(0 if call.tool else 400)

    strategy = {"cap_results": {"max": 3000}, "keep_alive": {"every": 250}}
    rows, _ = play(written(loop(1, 5000), strategy, rework=1), env=env, use_tool=use_tool)
    assert names == ["read", None]
    assert list(rows.kind) == ["message", "rework", "keep_alive", "message"]
    assert list(rows.step) == [0, 1, 1, 1]
    assert rows.start_s[3] == pytest.approx(rows.start_s[1] + rows.duration_s[1] + 400)


class Limiter:
    """Rate limits as the API's docs describe them: three token buckets, and one queue."""

    def __init__(self, env, rpm, itpm, otpm, burst):
        self.env, self.queue = env, simpy.Resource(env)
        self.per_s = np.array([rpm, itpm, otpm]) / 60
        self.size = self.per_s * burst
        self.level, self.as_of_s = self.size, env.now

    def admit(self, request):
        with self.queue.request() as turn:
            yield turn
            while True:
                refill = (self.env.now - self.as_of_s) * self.per_s
                self.level, self.as_of_s = np.minimum(self.level + refill, self.size), self.env.now
                uncached = request.context_tokens - request.cache_read_tokens
                needed = np.minimum([1, uncached, 0], self.size)
                wait_s = max((needed - self.level) / self.per_s)
                if wait_s < 1e-9:
                    break
                yield self.env.timeout(wait_s)
            self.level = self.level - [1, uncached, request.output_tokens]


@pytest.mark.parametrize(
    "strategy",
    [
        {},
        {"compact": {"trigger": "60k"}, "keep_alive": {}},
        {"clear_tool_uses": {"trigger": "40k"}, "cache": "1h"},
    ],
)
@pytest.mark.parametrize(
    "limits",
    [
        {"rpm": 12, "itpm": 2e6, "otpm": 1e5, "burst": 10},
        {"rpm": 500, "itpm": 3e4, "otpm": 1e5, "burst": 60},
        {"rpm": 500, "itpm": 2e6, "otpm": 1500, "burst": 30},
    ],
    ids=["requests", "input", "output"],
)
def test_a_fleet_gives_the_rows_of_sessions_behind_a_plain_limiter(strategy, limits):
    scenario = sampled(strategies={"it": strategy})
    del scenario["sessions"]
    result = sim.run(fleet(scenario, 25, limits=limits, warmup=0, replications=1))
    assert result.requests.queue_s.mean() > 1

    env, sessions = simpy.Environment(), sim.Sessions(scenario, share_prefix=True)
    limiter = Limiter(env, **limits)

    def arrive(session, time_s):
        yield env.timeout(time_s)
        yield from sessions.process(env, session, before_request=limiter.admit)

    for session, time_s in enumerate(result.sessions.arrival_s):
        env.process(arrive(session, time_s))
    env.run()
    assert_same_rows(result.requests, sessions.requests)


def test_mistakes_are_named():
    env, sessions = simpy.Environment(), sim.Sessions(sampled(), "none")
    sessions.process(env, 0)
    for mistake, cause in [
        (lambda: sim.Sessions(sampled()), "name one of none, compact"),
        (lambda: sim.Sessions(sampled(), "compct"), "Did you mean 'compact'"),
        (lambda: sessions.process(env, -1), "expected a number from 0"),
        (lambda: sessions.process(env, 0), "has been run"),
        (lambda: play(written(loop(1)), use_tool=lambda call: None), "must `yield` SimPy events"),
    ]:
        with pytest.raises(sim.InputError, match=cause):
            mistake()
    with pytest.warns(UserWarning, match="`fleet` is not used"):
        assert sim.Sessions(fleet(written(loop(1)), 10)).requests.empty
