"""Sweeps."""

import pandas as pd
import pytest
from support import sampled

import sim

TRIGGER = "strategies.compact.compact.trigger"


def test_each_point_of_a_sweep_is_that_run():
    summary = sim.sweep(sampled(), vary={TRIGGER: ["60k", "90k"], "cache": ["5m", "1h"]}).summary
    assert len(summary) == 8
    point = summary[(summary[TRIGGER] == "90k") & (summary.cache == "1h")].drop(
        columns=[TRIGGER, "cache"]
    )
    pd.testing.assert_frame_equal(
        point.reset_index(drop=True),
        sim.run(sampled(), set={TRIGGER: "90k", "cache": "1h"}).summary,
    )


def test_a_sweep_says_where_the_recommendation_flips():
    flips = sim.sweep(sampled(), vary={"workload.requests": [5, 10, 300]}).facts["flips"]
    assert [(flip["between"], flip["strategies"]) for flip in flips] == [
        ([10, 300], ["none", "compact"])
    ]


@pytest.mark.parametrize(
    ("vary", "cause"),
    [
        ({"workload.stepz": [1]}, "Did you mean 'steps'"),
        ({"strategies.compcat.cache": ["1h"]}, "Did you mean 'compact'"),
        ({"cache": []}, "empty"),
        ({"cache": "5m"}, "a list of values"),
        ({"cache": ["5m", "2m"]}, "--vary cache=2m"),
        ({"seed": range(10**9)}, "the limit is 2,500"),
    ],
)
def test_a_bad_grid_is_refused_before_any_work(vary, cause):
    started = []
    with pytest.raises(sim.InputError, match=cause):
        sim.sweep(sampled(10**6), vary=vary, progress=lambda *report: started.append(report))
    assert not started


def test_a_value_of_none_is_written_as_null_since_the_word_none_means_off():
    result = sim.sweep(sampled(3), {"cache": [None, "1h"]})
    assert list(result.summary.cache.unique()) == ["null", "1h"]


def test_the_chart_claims_no_recommendation_where_nothing_completes():
    result = sim.sweep(sampled(2, system_prompt="3M"), {"seed": [1, 2]})
    assert result.plot().description.startswith("No strategy completes a session")
