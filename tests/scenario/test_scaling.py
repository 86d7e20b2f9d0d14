"""`2x` in `--set` and `--vary`."""

import numpy as np
import pytest
from support import SCENARIOS, fleet, loop, sampled, written

import sim

AGENT = SCENARIOS / "agent.yaml"


def after(source, path, factor="2x"):
    return sim.load_scenario(source, {path: factor}).written()


@pytest.mark.parametrize(
    ("key", "given", "doubled"),
    [
        ("system_prompt", "12k", 24_000),
        ("pause", "5m", 600),
        ("pause", {"median": "1m", "p90": "1h"}, {"median": 120, "p90": 7200}),
        ("answer", {"mean": 50, "min": 5, "max": "1k"}, {"mean": 100, "min": 10, "max": 2000}),
        ("answer", {"values": [1, 4]}, {"values": [2, 8]}),
        ("answer", {"percentiles": {0: 1, "p100": 9}}, {"percentiles": {0: 2, 100: 18}}),
        ("thinking", 300, {"tokens": 600}),
        ("tool_definitions", {"count": 8}, {"count": 8, "each": 1400}),
    ],
)
def test_a_factor_scales_every_form_of_a_quantity(key, given, doubled):
    assert after(sampled(**{key: given}), f"workload.{key}")["workload"][key] == doubled


def test_a_factor_reaches_strategies_fleets_prices_and_defaults():
    strategies = after(AGENT, "strategies.compact.compact.trigger", "1.5x")["strategies"]
    assert strategies["compact"]["compact"][0]["trigger"] == 150_000
    assert after(fleet(sampled(), 30), "fleet.arrivals")["fleet"]["arrivals"]["per_hour"] == 60
    assert after(AGENT, "workload.rework_factor")["workload"]["rework_factor"] == 2
    old, new = (sim.load_scenario(AGENT, s).model[0] for s in ({}, {"model.price.output": "3x"}))
    assert (new.price.output, new.price.input) == (3 * old.price.output, old.price.input)


def test_a_factor_reaches_every_group_of_a_mix_and_every_item_of_a_star():
    groups = [{"workload": sampled(answer=size)["workload"]} for size in (100, 300)]
    mix = after(sampled() | {"workload": {"mix": groups}}, "workload.answer")["workload"]["mix"]
    assert [group["workload"]["answer"] for group in mix] == [200, 600]
    steps = after(written(loop(2)), "workload.script.*.calls.*.result")["workload"]["script"]
    assert [step["calls"][0]["result"] for step in steps[:2]] == [2000, 2000]


def test_a_factor_scales_the_counts_of_a_file(tmp_path):
    (tmp_path / "prompt.md").write_text("Answer briefly, and cite the file. " * 20)
    scenario = sampled(system_prompt={"file": str(tmp_path / "prompt.md")})
    once, twice = (
        after(scenario, "workload.system_prompt", factor)["workload"]["system_prompt"][0]["tokens"]
        for factor in ("1x", "2x")
    )
    assert twice == {name: 2 * size for name, size in once.items()}
    swept = sim.sweep(scenario | {"sessions": 2}, {"workload.system_prompt": ["1x", "2x"]})
    assert list(swept.summary["workload.system_prompt"].unique()) == ["1x", "2x"]


def test_any_factor_scales_the_tokens_that_are_drawn():
    scenario = sampled(20, {"none": {}}, answer={"median": 2000, "p90": 3000, "max": 4000}, steps=1)
    factors = np.random.default_rng(0).uniform(0.2, 2, 5).round(3)
    result = sim.sweep(scenario, {"workload.answer": ["1x", *(f"{each}x" for each in factors)]})
    output = result.sessions.groupby("workload.answer", sort=False).output_tokens.sum().to_numpy()
    assert output[1:] / output[0] == pytest.approx(factors, rel=1e-3)


@pytest.mark.parametrize(
    ("path", "factor", "message"),
    [
        ("workload.turns", "2x", "workload.turns: the scenario does not give this"),
        ("workload.pasue", "2x", "Did you mean 'pause'"),
        ("workload.tools.read", "2x", "Name one of its keys: share, input, result"),
        ("workload.pause", "-1x", "a factor lies between 0 and"),
        ("allow_lossy", "2x", "only a number or a distribution"),
        ("max_extra_steps", "9x", "more than 100%"),
    ],
)
def test_what_cannot_be_scaled_is_refused(path, factor, message):
    with pytest.raises(sim.InputError, match=message) as error:
        after(AGENT, path, factor)
    assert f"agent.yaml (--set {path}={factor})" in str(error.value)


def test_a_real_number_that_defaults_to_one_can_be_halved():
    workload = {
        "requests": 5,
        "steps": 2,
        "user_message": 9,
        "tools": {"a": {"input": 9, "result": 9}},
    }
    halves = {"workload.rework_factor": "0.5x", "workload.tools.a.share": "0.5x"}
    scaled = sim.load_scenario(
        {"model": "claude-sonnet-4-6", "workload": workload}, halves
    ).workload
    assert (scaled.rework_factor, scaled.tools["a"].share) == (0.5, 0.5)


def test_changes_that_are_not_a_dict_are_refused():
    with pytest.raises(sim.InputError, match="set: expected a dict"):
        sim.run(sampled(), set=["cache=1h"])
