"""Each panel of a chart has a scale on which its line can be read."""

import pytest
from matplotlib.figure import Figure
from support import ONE_CALL, fleet, loop, written

import sim


@pytest.fixture(scope="module")
def result():
    """Left alone, the prompt reaches about 500k of a 1M window."""
    strategies = {"none": {}, "same": {}, "small": {"fifo": {"trigger": "50k"}}}
    return sim.run(written(loop(100, result=4900)) | {"strategies": strategies})


def test_a_low_line_gets_its_own_scale_and_a_far_window_sets_none(result):
    figure = result.plot.context()
    none, same, small = (axes.get_ylim()[1] for axes in figure.axes)
    assert 500_000 < none == same < 600_000
    assert 45_000 < small < 60_000
    assert "scales differ" in figure.description


def test_axes_that_the_user_shares_clip_nothing(result):
    panels = Figure().subplots(1, 3, sharey=True)
    result.plot.context(ax=panels)
    assert panels[0].get_ylim()[1] > 500_000


def test_a_limit_is_in_view_only_where_the_use_is_near_it():
    limits = {"rpm": 100, "itpm": "10M"}  # about 60 requests and 600 tokens are used
    busy = sim.run(fleet(written(ONE_CALL), 3600, limits=limits))
    requests, tokens, _ = (axes.get_ylim()[1] for axes in busy.plot.limits().axes)
    assert requests > 1
    assert 600 / 10e6 < tokens < 3 * 600 / 10e6
