"""A plan's range from doubt about its inputs, and the chance that its tier suffices."""

from math import log
from statistics import NormalDist

import pytest
from support import ROOT, fleet, sampled, written

import sim
from sim.report.document import Chart

EACH_USD = 0.0050005  # 50k tokens in, and one out
ARRIVALS = {"fleet.arrivals.per_hour": "2x", "others": "1x"}
DRAW_ERROR = 0.01  # the 256 draws put one in each 256th of a single input's range


def plan(per_hour, uncertain=ARRIVALS, model="claude-haiku-5-5", **keys):
    scenario = written([{"user": 50_000, "text": 1}], {"cache": "off"}, model)
    return sim.plan(fleet(scenario, per_hour, warmup=60, **keys) | {"uncertain": uncertain})


def chance_below(factor):
    """For a lognormal whose 5% and 95% points are a half and two."""
    return NormalDist(0, log(2) / NormalDist().inv_cdf(0.95)).cdf(log(factor))


def text_of(result):
    return " ".join(repr(result).split())


def charts_of(result):
    parts = (part for section in result.sections() for part in section.parts)
    return {part.name for part in parts if isinstance(part, Chart)}


@pytest.fixture(scope="module")
def small():
    """$400 a month, under the Start tier's cap of $500, and far under its rate limits."""
    return plan(200, hours_per_month=400)


def test_doubt_about_the_arrivals_halves_and_doubles_the_bill(small):
    bill, row, (only,) = 80_000 * EACH_USD, small.risk.iloc[0], small.inputs.to_dict("records")
    ends = [bill / 2, 2 * bill]
    assert [row.monthly_cost_p5_usd, row.monthly_cost_p95_usd] == pytest.approx(ends, rel=0.03)
    assert [only["low_usd"], only["high_usd"]] == pytest.approx(ends)
    assert (only["input"], only["value"], only["assumed"]) == (
        "fleet.arrivals.per_hour",
        200,
        False,
    )


def test_the_tier_suffices_as_often_as_the_bill_is_under_its_cap(small):
    row = small.risk.iloc[0]
    assert row.suffices_share == pytest.approx(chance_below(500 / 400.04), abs=DRAW_ERROR)
    assert (row.rates_suffice_share, row.safe_tier) == (1, "build")  # whose cap is $1,000


def test_the_first_screen_has_all_that_a_budget_needs(small, tmp_path):
    first = " ".join(" ".join(repr(small).splitlines()[:24]).split())
    for said in (
        "need the Start tier. The bill is $400.04 a month, but doubt about the inputs",
        f"The chance that the tier suffices is {small.risk.suffices_share[0]:.0%}.",
        "A month is 80k sessions in 400 hours, at $0.00500 each: $400 for plain input.",
        "To be 95% sure, you need the Build tier.",
        "allows 250 sessions an hour, 1.2 times this load",
        "arrivals.per_hour 200 100 to 400 $200 to $800 stated",
        "Every range is stated",
    ):
        assert said in first
    assert "has no effect" not in text_of(small)
    assert repr(sim.load(small.save(tmp_path))) == repr(small)


def test_flat_charts_and_a_distant_collapse_shrink_to_lines(small):
    assert charts_of(small) == {"tokens"}
    for said in ("Requests do not queue.", "of a limit.", "throughput does not collapse up to"):
        assert said in str(list(small.sections()))


def test_rate_limits_suffice_as_often_as_the_load_is_one_that_they_sustain():
    result = plan(1200, limits={"rpm": 30})
    row, most = result.risk.iloc[0], result.summary.max_sessions_per_hour[0]
    assert 1200 < most < 30 * 60  # waits grow too long before the limit is full
    assert row.suffices_share == pytest.approx(chance_below(most / 1200), abs=DRAW_ERROR)
    assert row.safe_rpm == pytest.approx(2 * result.summary.ask_rpm[0], rel=0.05)
    assert {"limits", "throughput", "load_cost"} <= charts_of(result)


def test_limits_that_fail_the_plan_itself_are_more_likely_to_fail_than_not():
    result = plan(3600, limits={"rpm": 30})
    assert result.risk.suffices_share[0] < chance_below(0.5) + DRAW_ERROR
    assert {"limits", "queue"} <= charts_of(result)


def test_a_burst_suffices_as_often_as_it_fits_the_bucket():
    doubt = {"fleet.arrivals.burst": "2x", "others": "1x"}
    result = plan(None, doubt, arrivals={"burst": 100}, limits={"rpm": 150})
    assert result.risk.suffices_share[0] == pytest.approx(chance_below(1.5), abs=2 * DRAW_ERROR)


def test_unstated_ranges_are_called_assumed_and_the_widest_comes_first():
    result = plan(200, {"fleet.arrivals.per_hour": "1.1x"}, limits={})
    assert list(result.inputs.assumed) == [True, False, True]
    assert result.inputs.input[0].endswith("user")
    assert "For 2 of them the range is an assumed factor of two" in text_of(result)


def test_exact_inputs_and_older_results_claim_no_range_from_doubt():
    exact = plan(200, {"others": "1x"}, limits={})
    for result in (exact, sim.load(ROOT / "tests/fixtures/result-format-1-plan")):
        assert "a month if the inputs are exact" in text_of(result)
        assert "chance" not in text_of(result)


def test_a_bill_above_every_cap_is_told_what_to_ask_for():
    result = plan(3600, model="claude-sonnet-5")  # $0.10 each, so $263k a month
    assert result.risk.monthly_cost_p95_usd[0] == pytest.approx(2 * 3600 * 730 * 0.1, rel=0.03)
    for said in (
        "the rate limits of the Scale tier suffice",
        "no published spend cap covers the bill",
        "sure of covering the bill, ask for a spend cap of",
        "sure that even the busiest minute fits, ask for",
        "The highest published spend cap, $200k, allows",
        "(rates only)",
    ):
        assert said in text_of(result)


def test_a_near_collapse_of_another_strategy_is_still_reported():
    pause = {"median": "150s", "p90": "20m", "max": "1h"}
    agent = sampled(strategies={"long": {"cache": "1h"}, "none": {}}, pause=pause)
    scenario = fleet(agent, 35, limits={"itpm": "400k"}, duration="4h")
    result = sim.plan(scenario | {"uncertain": {"others": "1x"}})
    assert "With long, throughput does not collapse" in text_of(result)
    assert "none, 5m cache: collapses" in text_of(result)
    assert "throughput" not in charts_of(result)


def test_a_plan_says_that_mixed_in_workloads_are_taken_as_exact(small):
    mixed = plan(
        200,
        mix=[{"scenario": written([{"user": 10, "text": 1}]), "share": "20%"}],
        limits={"rpm": 60},
    )
    assert "takes the workloads in fleet.mix as exact" in text_of(mixed)
    assert "fleet.mix" not in text_of(small)


def test_a_bill_from_few_sessions_is_called_rough(small):
    scenario = fleet(sampled(strategies={"none": {}}), 1, duration="8h", limits={})
    text = text_of(sim.plan(scenario | {"uncertain": {"others": "1x"}}))
    assert "sessions at one an hour fit" in text
    assert "Raise fleet.duration" in text
    assert "is rough" not in text_of(small)
