"""The controls of the live page, and what they do to the scenario."""

import json
import random
import sys

import pytest
from live_page import open_every_fold, subject_of
from log_lines import as_log
from prompt_files import ANTHROPIC, PROMPT
from support import PLAIN, SCENARIOS, loop, sampled, written

import sim
from sim.commands.explore.form import values
from sim.commands.explore.scenario_keys import draft
from sim.commands.explore.state import State
from sim.scenario.clients.definition import simulated_clients
from sim.scenario.presets import presets


def state_of(source):
    state = State(subject_of(source))
    state.tab = "plan"
    return state


def enter(state, id, text=""):
    assert id in [control.id for control in open_every_fold(state)]
    state.enter(id, text)
    return {id: entry.problem for id, entry in state.inputs.refused.items()}


def with_files(folder):
    (folder / "prompt.md").write_text(PROMPT)
    (folder / "tools.json").write_text(json.dumps(ANTHROPIC))
    files = {"system_prompt": {"file": str(folder / "prompt.md")}}
    return sampled(5, **files, tool_definitions={"file": str(folder / "tools.json")})


def small_log(folder):
    return as_log(sim.run(sampled(6, {"none": {}})).requests, folder / "log.csv")


SOURCES = {
    **{name: lambda _, path=path: path for name, path in presets().items()},
    "files": with_files,
    "script": lambda _: written(loop(3), {"cap_results": {"tools": {"read": 500}}}),
    "logs": small_log,
    "fitted": lambda folder: sim.fit(small_log(folder)),
    "models": lambda _: sampled(model=["claude-sonnet-5-5", PLAIN], tokenizer="claude-sonnet-5-5"),
}


@pytest.mark.parametrize("name", SOURCES)
def test_a_control_takes_back_the_text_that_it_shows(name, tmp_path):
    state = state_of(SOURCES[name](tmp_path))
    controls = open_every_fold(state)
    assert len({control.id for control in controls}) == len(controls)
    filled = [each for each in controls if each.kind == "text" and each.text]
    before = state.scenario
    for control in random.Random(0).sample(filled, min(len(filled), 25)):
        state.inputs.enter(control, control.text)
        assert (state.inputs.refused, state.scenario) == ({}, before), control.id


def test_the_schema_gives_each_control_its_label_help_default_and_range():
    schema = json.loads((SCENARIOS / "ctxsim.schema.json").read_text())
    key = schema["$defs"]["Compact"]["properties"]["trigger"]
    controls = {each.id: each for each in open_every_fold(state_of(sampled()))}
    control = controls["strategies/compact/compact/0/trigger"]
    assert (control.label, control.text, control.default) == (key["title"], "70k", "150k")
    assert key["description"].startswith(control.help[:40])
    assert (key["usual"], control.options[0], control.options[-1]) == ([20_000, 10**6], "20k", "1M")
    assert controls["workload/pause/p90"].text == "10m"


def test_a_slider_scales_a_whole_distribution_and_comes_back_exactly():
    state = state_of(sampled())
    enter(state, "workload/requests", "100")
    assert state.scenario["workload"]["requests"] == {"median": 100, "p90": 200, "max": 300}
    for text in ("7", "333", "50"):
        enter(state, "workload/requests", text)
    assert state.scenario["workload"]["requests"] == {"median": 50, "p90": 100, "max": 150}


@pytest.mark.parametrize(
    ("given", "doubled"),
    [
        ({"mean": 30, "max": 90}, {"mean": 60, "max": 180}),
        ({"min": 20, "max": 40}, {"min": 40, "max": 80}),
        ({"values": [10, 30, 80]}, {"values": [20, 60, 160]}),
        ({"percentiles": {0: 10, 100: 50}}, {"percentiles": {0: 20, 100: 100}}),
        (30, 60),
    ],
)
def test_each_form_of_distribution_has_a_typical_value(given, doubled):
    assert (values.typical(given), values.with_typical(given, "1m", "seconds")) == (30, doubled)


def test_a_bad_value_is_explained_and_changes_nothing():
    state = state_of(sampled())
    before = state.scenario
    refused = enter(state, "strategies/compact/compact/0/trigger", "12x")
    assert [*refused.values()] == ["'12x' is not a number such as 4000, 4k or 1.5M."]
    assert state.scenario == before
    assert enter(state, "strategies/compact:remove") == {}
    assert [*state.scenario["strategies"]] == ["none"]


def test_a_value_that_another_made_wrong_applies_once_that_is_put_right():
    state = state_of(sampled(strategies={"a": {"fifo": {"trigger": "90k", "target": "80k"}}}))
    (problem,) = enter(state, "strategies/a/fifo/0/trigger", "50k").values()
    assert "above the trigger" in problem
    assert enter(state, "strategies/a/fifo/0/target", "40k") == {}
    assert state.scenario["strategies"]["a"] == {"fifo": [{"trigger": 50_000, "target": 40_000}]}


def test_strategies_are_added_tuned_renamed_and_reordered():
    state = state_of(sampled())
    enter(state, "strategies/mine:add")
    enter(state, "strategies/mine/keep_alive", "true")
    enter(state, "strategies/mine/keep_alive/limit", "20m")
    assert "has this name" in enter(state, "strategies:name-2", "none")["strategies:name-2"]
    enter(state, "strategies:name-2", "v1.2 / pings")
    enter(state, "strategies/v1.2%20%2F%20pings/cache", "1h")
    enter(state, "strategies:first-2")
    assert [*state.scenario["strategies"].items()][:2] == [
        ("v1.2 / pings", {"keep_alive": {"limit": 1200}, "cache": "1h"}),
        ("none", {}),
    ]


def test_another_model_keeps_the_tokenizer_that_the_sizes_were_counted_with():
    state = state_of(sampled(model="claude-haiku-4-5"))
    enter(state, "model", "claude-sonnet-5-6")
    assert state.scenario["model"] == ["claude-sonnet-5-6"]
    assert state.scenario["workload"]["tokenizer"] == "claude-haiku-4-5-20251001"


@pytest.mark.parametrize("client", simulated_clients().values(), ids=lambda client: client.id)
def test_every_setting_of_a_client_has_a_control(client):
    state = state_of(sampled(strategies={"a": {}}))
    assert enter(state, "client", client.title) == {}
    for group in client.optional:
        enter(state, f"strategies/a/settings/{group.replace('.', '/')}", "true")
        state.inputs.refused.clear()  # some groups exclude each other
    paths = {".".join(each.path[3:]) for each in open_every_fold(state) if "settings" in each.path}
    off = {name for name in client.settings if name.startswith(tuple(client.optional))}
    assert paths >= {*client.settings, *client.optional} - off
    assert bool(paths & off) == bool(off)
    assert enter(state, "client", "my own API calls") == {}
    assert state.scenario["strategies"] == {"a": {}}


def test_no_control_opens_a_file(tmp_path):
    bait = tmp_path / "bait.yaml"
    bait.write_text(json.dumps(PLAIN))
    strategies = {
        "a": {"compact": {}, "agents": {}},
        "b": {
            "client": "langchain",
            "settings": {"SummarizationMiddleware": {"trigger": ["tokens", 9000]}},
        },
    }
    state, opened = state_of(sampled(2, strategies)), []
    watched = [str(bait.with_suffix(""))]
    sys.addaudithook(
        lambda event, about: (
            event == "open" and watched and watched[0] in str(about[0]) and opened.append(about)
        )
    )
    typed = [str(bait), json.dumps({"file": watched[0]}), json.dumps([watched[0]])]
    for control in open_every_fold(state):
        for text in typed if control.kind == "text" else typed[:1]:
            state.inputs.refused.clear()
            state.inputs.scenario = state.inputs.opened_with
            state.inputs.enter(control, text)
    state.enter("workload/logs", str(bait))
    watched.clear()
    assert opened == []


@pytest.mark.parametrize("seed", range(3))
def test_whatever_is_typed_is_used_or_explained(seed):
    rng, state = (
        random.Random(seed),
        state_of(sampled(2, {"a": {"compact": {}}, "b": {"client": "pi"}})),
    )
    texts = [
        "",
        "0",
        "-1",
        "1e99",
        "7",
        "1.5",
        "9%",
        "[",
        "[1, 2]",
        "{a: 1}",
        "2027-01-01",
        "*a",
        "é",
        "null",
        "off",
    ]
    for _ in range(100):
        control = rng.choice([each for each in open_every_fold(state) if each.kind == "text"])
        state.inputs.refused.clear()
        state.inputs.enter(control, rng.choice(texts))
        assert all(entry.problem for entry in state.inputs.refused.values())
        assert sim.load_scenario(draft(state.scenario, with_fleet=True).data).workload


def test_a_factor_given_at_the_start_applies_once_to_logs(tmp_path):
    subject = subject_of(small_log(tmp_path), {"workload.rework_factor": "2x"})
    assert State(subject).scenario["workload"]["rework_factor"] == 2
