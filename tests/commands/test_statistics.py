"""How often the intervals cover the truth, on sessions with a heavy tail."""

import pytest
from scipy import stats
from support import sampled

import sim
from benchmarks.coverage import Population
from sim.commands.common.statistics import student_t


@pytest.fixture(scope="module")
def population():
    return Population(100_000)


@pytest.mark.parametrize(("sessions", "least"), [(30, 0.80), (100, 0.86), (1000, 0.93)])
def test_intervals_cover_the_true_means_and_savings(population, sessions, least):
    means, savings = population.coverage(sessions, samples=2000)
    assert min(*means, *savings) >= least


def test_no_interval_of_a_saving_passes_100_percent():
    scenario = sampled(3, {"off": {"cache": "off"}, "on": {}}, requests={"median": 9, "p90": 300})
    highs = sim.sweep(scenario, {"seed": range(30)}).summary.saving_ci_high_share
    assert 0.9 < highs.max() <= 1


def test_only_an_interval_that_earns_it_is_called_95_percent(tmp_path):
    assert "95% interval" in repr(sim.run(sampled(500)))
    page = (sim.run(sampled(30)).save(tmp_path) / "report.html").read_text()
    assert "likely range" in page
    assert "95% interval" not in page


def test_a_page_says_that_its_intervals_are_only_sampling_noise():
    scenario = sampled(5)
    for result in (
        sim.run(scenario),
        sim.sweep(scenario, vary={"cache": ["5m", "1h"]}),
        sim.optimize(scenario),
    ):
        assert " ".join(repr(result).split()).count("any interval is sampling noise only") == 1


def test_the_points_of_students_t_are_scipys():
    freedoms = [*range(1, 200), 10**4, 10**9]
    assert list(map(student_t, freedoms)) == pytest.approx(stats.t.ppf(0.975, freedoms), rel=1e-5)
