"""`sensitivity`: the bars, the range and the wins, on scenarios whose arithmetic is easy."""

from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from support import PLAIN, fleet, sampled

import sim

# One uncached request: 10,000 + 1,000 tokens in at $2 a million, and 500 out at $10.
ONE_REQUEST = {
    "model": PLAIN,
    "cache": "off",
    "sessions": 5,
    "workload": {"system_prompt": 10_000, "turns": 1, "user_message": 1000, "answer": 500},
}
PARTS_USD = {
    "workload.system_prompt": 0.02,
    "workload.answer": 0.005,
    "workload.user_message": 0.002,
}
SESSION_USD = sum(PARTS_USD.values())


def text(result):
    return " ".join(repr(result).split())


def only(path, doubt="2x"):
    return {"uncertain": {"others": "1x", path: doubt}}


def chance_below(factor):
    """Of an input that is known to a factor of two."""
    return NormalDist().cdf(np.log2(factor) * NormalDist().inv_cdf(0.95))


@pytest.fixture(scope="module")
def plain():
    return sim.sensitivity(ONE_REQUEST)


def test_each_bar_halves_and_doubles_its_part_of_the_cost(plain):
    parts = np.array([*PARTS_USD.values()])
    assert list(plain.summary.input) == list(PARTS_USD)
    assert list(plain.summary.low_usd) == pytest.approx(SESSION_USD - parts / 2)
    assert list(plain.summary.high_usd) == pytest.approx(SESSION_USD + parts)


def test_each_draw_costs_the_sum_of_its_scaled_parts(plain):
    expected = sum(plain.draws[path] * usd for path, usd in PARTS_USD.items())
    assert list(plain.draws.cost_mean_usd) == pytest.approx(list(expected), rel=1e-3)


def test_the_page_says_what_is_assumed_and_ends_with_what_to_measure(plain):
    assert "doubt about the inputs, not sampling noise" in text(plain)
    assert "We assume that each input is known only to a factor of two" in text(plain)
    assert "Measure workload.system_prompt. " in " ".join(repr(plain).split("\n\n")[-1].split())


def test_a_saved_result_prints_and_plots_the_same(plain, tmp_path):
    loaded = sim.load(plain.save(tmp_path))
    assert repr(loaded) == repr(plain)
    pd.testing.assert_frame_equal(loaded.summary, plain.summary)
    assert "workload.system_prompt moves the cost most" in loaded.plot().description


@pytest.mark.parametrize("seed", range(3))
def test_a_stated_range_of_arrivals_is_the_range_of_the_bill(seed):
    low, high = 100 * np.random.default_rng(seed).uniform([0.2, 1.2], [0.9, 4])
    doubt = only("fleet.arrivals.per_hour", {"min": low, "max": high})
    result = sim.sensitivity(fleet(ONE_REQUEST, 100) | doubt | {"seed": seed})
    expected = [SESSION_USD * 730 * rate for rate in (low, high)]
    assert list(result.summary.loc[0, ["low_usd", "high_usd"]]) == pytest.approx(expected)
    assert list(result.strategies.loc[0, ["low_usd", "high_usd"]]) == pytest.approx(expected, 0.03)
    assert "factor of two" not in text(result)
    assert "uncertain has no effect" not in text(result)


def test_the_wins_follow_the_chance_that_a_pause_outlasts_the_cache():
    script = [{"user": 10, "text": 1}, *[{"wait": 400, "user": 10, "text": 1}] * 3]
    scenario = {
        "model": PLAIN,
        "workload": {"system_prompt": 10_000, "script": script},
        "strategies": {"short": {}, "long": {"cache": "1h"}},
    }
    result = sim.sensitivity(scenario | only("workload.script.*.wait"))
    short = chance_below(298 / 400)  # a response takes 1 or 2 s of the 300
    assert list(result.strategies.win_share) == pytest.approx([short, 1 - short], abs=0.02)
    assert "short wins with workload.script.*.wait at 0.5x" in text(result)


def test_a_strategy_that_fails_sessions_never_wins_however_cheap():
    strategies = {"none": {}, "compact": {"compact": {"trigger": "60k"}}}
    scenario = sampled(20, strategies, PLAIN | {"window": 120_000, "max_output": 8000})
    draws = sim.sensitivity(scenario | only("workload.requests", "4x")).draws
    completed = draws.pivot(index="draw", columns="strategy", values="completed_share")
    wins = draws[draws.strategy == "none"].recommended.to_numpy()
    fails = (completed["none"] < completed["compact"]).to_numpy()
    assert fails.any() and wins.any()
    assert not wins[fails].any()


def test_a_strategy_is_set_aside_where_it_would_overload_the_limits():
    # Uncached, 600 sessions an hour send 110,000 input tokens a minute.
    scenario = fleet(ONE_REQUEST, 600, limits={"itpm": 165_000})
    scenario["strategies"] = {"uncached": {}, "cached": {"cache": "5m"}}
    found = sim.sensitivity(scenario | only("fleet.arrivals.per_hour")).strategies
    assert found.set_aside_share[0] == pytest.approx(1 - chance_below(1.5), abs=0.02)


def test_a_value_outside_its_range_is_reported():
    result = sim.sensitivity(ONE_REQUEST | only("workload.answer", {"min": 1000, "max": 4000}))
    assert "workload.answer lies outside its range" in text(result)
    assert result.draws["workload.answer"].median() == pytest.approx(4, rel=0.02)


def test_with_nothing_in_doubt_it_says_why():
    with pytest.raises(sim.InputError, match="no input is in doubt"):
        sim.sensitivity(ONE_REQUEST | {"uncertain": {"others": "1x"}})


def test_a_cost_that_is_low_because_sessions_fail_is_marked():
    workload = ONE_REQUEST["workload"] | {"system_prompt": 600_000}
    page = text(sim.sensitivity(ONE_REQUEST | {"workload": workload}))
    assert "300k 1.2M $0.607 $0 !" in page
    assert "completes fewer sessions than it does now" in page


def test_a_tie_from_too_few_sessions_is_not_blamed_on_an_input():
    result = sim.sensitivity(fleet(sampled(), arrivals={"burst": 30}) | only("fleet.arrivals"))
    assert "compact looks cheaper as it is" in text(result)
    assert "What changes the recommendation" not in text(result)
