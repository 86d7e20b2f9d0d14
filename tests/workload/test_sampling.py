"""Distributions against their closed forms, and common random numbers."""

from math import exp, log

import numpy as np
import pandas as pd
import pytest
from support import PLAIN, sampled

import sim

DRAWS = 200_000
SIGMA = log(4) / 1.2815516


def drawn(distribution):
    workload = {"turns": 1, "user_message": distribution}
    return sim.run(
        {"model": PLAIN, "sessions": DRAWS, "workload": workload}
    ).sessions.peak_context_tokens


@pytest.mark.parametrize(
    ("distribution", "mean", "median", "p90"),
    [
        ("2k", 2000, 2000, 2000),
        ({"median": 1000, "p90": "4k"}, 1000 * exp(SIGMA**2 / 2), 1000, 4000),
        ({"mean": 1000}, 1000, 1000 * log(2), 1000 * log(10)),
        ({"min": 1000, "max": 3000}, 2000, 2000, 2800),
        ({"percentiles": {0: 100, 50: 300, 100: 1300}}, 500, 300, 1100),
        ({"values": [100, 200, 900]}, 400, 200, 900),
        ({"mean": 1000, "max": 1000}, 1000 * (1 - exp(-1)), 1000 * log(2), 1000),
    ],
)
def test_each_distribution(distribution, mean, median, p90):
    values = drawn(distribution)
    assert values.mean() == pytest.approx(mean, abs=4 * values.std() / DRAWS**0.5 + 0.5)
    assert list(values.quantile([0.5, 0.9])) == pytest.approx([median, p90], rel=0.02)


def test_a_lognormal_keeps_its_far_tail():
    beyond = (drawn({"median": 1000, "p90": "4k"}) > 1000 * exp(3.5 * SIGMA)).sum()
    assert abs(beyond - 0.0002326 * DRAWS) < 4 * (0.0002326 * DRAWS) ** 0.5


def test_requests_are_exact_and_the_last_one_answers():
    calls = sim.run(sampled(30, {"none": {}}, requests=37)).requests.groupby("session")
    assert set(calls.size()) == {37}
    assert set(calls.stop_reason.last()) == {"end_turn"}


def test_tools_are_called_by_share_and_the_slowest_sets_the_wait():
    tools = {
        "a": {"share": 3, "input": 1, "duration": 1},
        "b": {"share": 1, "input": 101, "duration": 10},
        "never": {"share": 0, "input": 9999},
    }
    calls = sim.run(
        sampled(4000, {"none": {}}, requests=2, steps=2, parallel_calls=2, tools=tools)
    ).requests
    first, second = (calls[calls.step == step].reset_index() for step in (0, 1))
    assert first.output_tokens.mean() == pytest.approx(2 * 26, rel=0.06)
    assert list(second.start_s - first.duration_s) == pytest.approx(
        list(np.where(first.output_tokens > 2, 10, 1))
    )


def test_the_thinking_budget_is_for_each_turn():
    calls = sim.run(
        sampled(1, {"none": {}}, requests=6, steps=3, thinking={"tokens": 800, "budget": 2000})
    ).requests
    assert list(calls.thinking_tokens) == [800, 800, 400] * 2


def test_growth_by_step_warm_prefixes_and_lost_caches():
    steady = {"requests": 4, "steps": 4, "tools": {"read": {"result": 1000}}}
    grown = sim.run(sampled(1, {"none": {}}, **steady, growth_by_step={0: 3, 2: 1})).requests
    assert list(grown.prompt_result_tokens) == [0, 3000, 6000, 7000]
    calls = sim.run(
        sampled(5000, {"none": {}}, **steady, prefix_warm="30%", cache_loss={"step": "10%"})
    ).requests
    assert (calls[calls.step == 0].cache_read_tokens > 0).mean() == pytest.approx(0.3, abs=0.025)
    assert (calls[calls.step > 0].cache_miss == "unexplained").mean() == pytest.approx(
        0.1, abs=0.01
    )


def test_more_sessions_strategies_or_workers_change_no_other_row():
    small = sim.run(sampled(40, {"compact": {"compact": {"trigger": "70k"}}}), workers=1).requests
    large = sim.run(sampled(2500), workers=2).requests.query(
        "strategy == 'compact' and session < 40"
    )
    pd.testing.assert_frame_equal(
        small.drop(columns="strategy"),
        large.drop(columns="strategy").reset_index(drop=True),
        check_exact=True,
    )


def test_changing_one_distribution_moves_no_other_draw():
    before, after = (
        sim.run(sampled(20, {"none": {}}, answer=size)).requests for size in (200, {"mean": 900})
    )
    assert list(before.prompt_result_tokens) == list(after.prompt_result_tokens)
