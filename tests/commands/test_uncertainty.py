"""Drawing uncertain inputs, and estimating each draw."""

import numpy as np
import pytest
from support import fleet, loop, sampled, written

import sim
from sim.base.workers import Workers
from sim.commands.common.queues import service_of
from sim.commands.common.response import Response
from sim.commands.common.sources import Sources
from sim.commands.common.uncertainty import Uncertainty, even_ranks, likely_range
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment


def compared(source, overrides=None):
    scenario = sim.load_scenario(source, overrides)
    return Comparison.of(Experiment(scenario, Sources(Workers(1)))).run()


def test_the_bill_and_the_demand_follow_the_range_of_the_arrivals():
    uncertain = {"others": "1x", "fleet.arrivals.per_hour": {"min": 300, "max": 1800}}
    comparison = compared(fleet(written(loop(2)), 600) | {"uncertain": uncertain})
    draws, bill = (
        Uncertainty(comparison).draw(Workers(1)),
        service_of(comparison, 0).monthly_cost_usd,
    )
    expected = (bill.value / 2, bill.value * 3)
    assert likely_range(draws.monthly_usd[:, 0]) == pytest.approx(expected, rel=0.04)
    # A session has 3 requests, so 1,800 an hour make 90 a minute, and 600 make 30.
    per_minute = draws.demand[0][:, 0, 0]
    assert (per_minute < 90).mean() == pytest.approx(0.95, abs=0.01)
    assert (per_minute < 30).mean() == pytest.approx(0.5, abs=0.01)


def test_two_factors_of_two_make_one_of_two_to_the_root_two():
    uncertain = {"others": "1x", "fleet.arrivals.per_hour": "2x", "fleet.hours_per_month": "2x"}
    scenario = fleet(written(loop(2)), 600, hours_per_month=10) | {"uncertain": uncertain}
    draws, factor = Uncertainty(compared(scenario)).draw(Workers(1)), 2 ** np.sqrt(2)
    expected = (6000 / factor, 6000 * factor)
    assert likely_range(draws.sessions_per_month) == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_an_estimate_is_near_the_fleet_simulated_at_those_inputs(seed):
    scenario = fleet(sampled(system_prompt="20k"), 200, warmup="1h") | {"seed": seed}
    paths = ["workload.requests", "workload.system_prompt", "workload.tools.read.result"]
    factors = dict(zip(paths, 2 ** np.random.default_rng(seed).uniform(-1, 1, 3), strict=True))
    estimate = Response(compared(scenario)).at(factors)
    real = compared(scenario, {path: f"{factor}x" for path, factor in factors.items()})
    assert estimate.cost_usd == pytest.approx(real.columns["cost_usd"].mean(axis=1), rel=0.04)
    for row, demand in enumerate(estimate.demand):
        assert demand == pytest.approx(service_of(real, row).demand.mean(axis=0), rel=0.08)


def test_with_nothing_in_doubt_the_one_draw_is_the_comparison():
    comparison = compared(sampled(300) | {"uncertain": {"others": "1x"}})
    draws = Uncertainty(comparison).draw(Workers(1))
    assert not draws.inputs
    assert draws.cost_usd.tolist() == [pytest.approx(comparison.columns["cost_usd"].mean(axis=1))]


@pytest.mark.parametrize("seed", [0, 1, 2])
def test_draws_fill_each_input_and_each_pair_evenly(seed):
    ranks = even_ranks(256, 80, seed)
    assert (np.sort((256 * ranks).astype(int), axis=0) == np.arange(256)[:, None]).all()
    # Random points would miss a quarter's share by 1/64 on average, even with even inputs.
    low = (ranks[:, :6] < 0.5).astype(float)
    both_low = (low.T @ low / 256)[np.triu_indices(6, 1)]
    assert np.sqrt(np.mean((both_low - 0.25) ** 2)) < 1 / 100
