"""The `uncertain` key."""

import pytest
from support import SCENARIOS, fleet, sampled

import sim
from sim.scenario.uncertain import uncertain_inputs


def inputs(source, **overrides):
    scenario = sim.load_scenario(source, overrides)
    found = uncertain_inputs(scenario, scenario.workload, scenario.uncertain, with_rework=False)
    return {each.path: (each.low, each.high, each.assumed) for each in found}


def test_inputs_that_are_not_listed_keep_a_factor_of_two():
    uncertain = {
        "workload.pause": {"min": "50s", "max": "5m"},
        "fleet.arrivals": {"min": 10, "max": 80},
        "workload.answer": "1x",
    }
    found = inputs(fleet(sampled(), 40) | {"uncertain": uncertain})
    assert found["workload.pause"] == (0.5, 3, False)
    assert found["fleet.arrivals"] == (0.25, 2, False)
    assert found["workload.tools.read.result"] == (0.5, 2, True)
    assert not found.keys() & {"workload.answer", "fleet.arrivals.per_hour"}


def test_others_covers_the_rest_and_set_takes_a_path_as_a_key():
    given = {"uncertain.others": "1x", "uncertain.workload.steps": "4x"}
    assert inputs(sampled(), **given) == {"workload.steps": (0.25, 4, False)}


def test_files_are_exact_and_a_share_stops_at_one(tmp_path):
    (tmp_path / "prompt.md").write_text("Be brief.")
    scenario = sampled(system_prompt={"file": str(tmp_path / "prompt.md")}, prefix_warm=0.8)
    found = inputs(scenario | {"uncertain": {"workload.prefix_warm": "2x"}})
    assert "workload.system_prompt" not in found
    assert found["workload.prefix_warm"] == (0.5, 1.25, False)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("workload.pasue: 2x", "Did you mean 'pause'"),
        ("workload.turns: 2x", "does not give this"),
        ("workload.steps: 2", "give a factor such as 2x"),
        ("workload.steps: 0.5x", "2x means half to double"),
        ("workload.steps: {min: 9, max: 3}", "Swap them"),
        ("workload.steps: {min: 0, max: 3}", "must be above 0"),
        ("workload.steps: {min: 3}", "required"),
        ("workload.steps.p90: 2x", "whole distribution"),
        ("workload.tools.*.result: {min: 1, max: 2}", "no single value"),
        ("strategies.compact.compact.trigger: 2x", "`ctxsim sweep` varies any other key"),
        ("others: {min: 1, max: 2}", "give a factor"),
        ("{workload.thinking: 2x, workload.thinking.tokens: 3x}", "already covers"),
    ],
)
def test_a_bad_entry_is_refused_with_its_line(tmp_path, line, message):
    text = f"{(SCENARIOS / 'agent.yaml').read_text()}uncertain:\n  {line}\n"
    (path := tmp_path / "bad.yaml").write_text(text)
    with pytest.raises(sim.InputError, match=message) as error:
        sim.load_scenario(path)
    assert f"bad.yaml:{len(text.splitlines())}: uncertain." in str(error.value)


def test_a_command_that_does_not_use_it_says_so():
    result = sim.run(sampled(5) | {"uncertain": {"workload.steps": "3x"}})
    assert (
        "uncertain has no effect: only `sensitivity` and `plan` use it." in result.facts["warnings"]
    )
