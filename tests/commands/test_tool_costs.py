"""What each tool's definition costs."""

import pytest
from prompt_files import counted_tools
from support import ONE_CALL, PLAIN, fleet, loop, sampled, use, written

import sim

TOOLS = counted_tools(read=1000, search=3000)


def costs(scenario):
    return sim.run(scenario).tool_costs.set_index("tool").session_usd.to_dict()


@pytest.mark.parametrize(
    ("cache", "usd_per_mtok"), [("5m", 2.5 + 3 * 0.2), ("1h", 4 + 3 * 0.2), ("off", 4 * 2)]
)
def test_a_definition_is_written_once_and_then_read(cache, usd_per_mtok):
    model = PLAIN | {"tool_prompt": 300}
    scenario = written(loop(3), {"cache": cache}, model, system_prompt=500, tool_definitions=TOOLS)
    sizes = {"read": 1000, "search": 3000, "(hidden tool prompt)": 300}
    assert costs(scenario) == pytest.approx({k: n * usd_per_mtok / 1e6 for k, n in sizes.items()})


@pytest.mark.parametrize("cache", ["5m", {"prefix": "1h", "history": "5m"}])
def test_it_is_what_removing_the_tool_saves(cache):
    def run(tools):
        strategies = {"it": {"cache": cache}}
        return sim.run(sampled(40, strategies, PLAIN, tool_definitions=tools, prefix_warm="30%"))

    whole, without = run(TOOLS), run(counted_tools(read=1000))
    saved = whole.summary.cost_mean_usd[0] - without.summary.cost_mean_usd[0]
    assert whole.tool_costs.session_usd[0] == pytest.approx(saved, rel=0.01)


def test_a_month_of_a_fleet():
    scenario = fleet(written(loop(3), {"cache": "off"}, tool_definitions=TOOLS), per_hour=50)
    result = sim.run(scenario)
    assert result.tool_costs.monthly_usd[0] == pytest.approx(3000 * 4 * 2e-6 * 50 * 730)
    assert "cost a month" in repr(result)


def test_sub_agents_and_groups_have_rows_of_their_own():
    work = {"tool_definitions": counted_tools(grep=700), "script": ONE_CALL}
    helper = {"helper": {"agent": {"workload": work}}}
    script = [{"user": 10, "calls": [use(None, "helper")] * 3}, {"text": 5}]
    parent = written(script, tools=helper, tool_definitions=TOOLS) | {"cache": "off"}
    expected = {"read": 2 * 1000, "search": 2 * 3000, "grep": 3 * 700}
    assert costs(parent) == pytest.approx({k: n * 2e-6 for k, n in expected.items()})
    assert list(sim.run(parent).tool_costs.workload) == ["main", "main", "helper"]

    mix = [{"workload": {"script": loop(1)}}, {"workload": work}]
    result = sim.run({"model": PLAIN, "sessions": 50, "cache": "off", "workload": {"mix": mix}})
    share = (result.sessions.requests == 1).mean()
    assert list(result.tool_costs.workload) == ["mix.1"]
    assert result.tool_costs.session_usd[0] == pytest.approx(share * 700 * 2e-6)


def test_a_scenario_that_a_fleet_mixes_in():
    other = written(ONE_CALL, tool_definitions=TOOLS) | {"name": "other", "cache": "off"}
    result = sim.run(fleet(written(loop(1)), 50, mix=[{"scenario": other, "share": 0.5}]))
    share = (result.sessions.scenario == "other").mean()
    assert result.tool_costs.workload[0] == "other: main"
    assert result.tool_costs.session_usd[0] == pytest.approx(share * 3000 * 2e-6)


def test_with_a_tool_search():
    strategy = {"cache": "off", "tool_search": {"always_loaded": ["search"], "search_tool": 200}}
    # The search, the call and the answer; the last two carry the definition that was found.
    expected = {"search": 3 * 3000, "(search tool)": 3 * 200, "(found by search)": 2 * 1000}
    found = costs(written(loop(1), strategy, tool_definitions=TOOLS))
    assert found == pytest.approx({k: n * 2e-6 for k, n in expected.items()})


def test_without_files_there_is_no_table():
    assert {"tool_costs", "file_sizes"}.isdisjoint(sim.run(written(ONE_CALL)).tables)
