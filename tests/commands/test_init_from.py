"""`init --from request.json`."""

import json
import subprocess
import sys

import pytest
from prompt_files import PROMPT, REQUESTS, SECRET, write_json
from support import ROOT

import sim


def start(tmp_path, request):
    return sim.init(write_json(tmp_path / "request.json", request), tmp_path)


@pytest.mark.parametrize("shape", REQUESTS)
def test_a_request_becomes_a_scenario_that_runs(tmp_path, shape):
    pytest.importorskip("genai_prices")
    request = REQUESTS[shape]
    path = start(tmp_path, request)
    assert SECRET not in path.read_text()
    assert (tmp_path / "request.prompt.md").read_text() == PROMPT
    assert json.loads((tmp_path / "request.tools.json").read_text()) == request["tools"]
    scenario = sim.load_scenario(path)
    workload, read = scenario.workload, scenario.workload.tools["read"]
    assert (scenario.model[0].name, workload.max_tokens) == (request["model"], 8000)
    assert (workload.steps.constant, list(workload.tools)) == (2, ["read"])
    # The history has 600 words in the result, 80 in the answer and 18 in each question.
    for size, words in ((read.result, 600), (workload.answer, 80), (workload.user_message, 18)):
        assert words / 2 <= size.constant <= 4 * words
    result = sim.run(path, set={"sessions": 5})
    assert {"read", "search"} <= set(result.tool_costs.tool) and not result.facts["warnings"]


def test_the_cache_and_the_edits_are_as_sent(tmp_path):
    edits = [
        {"type": "clear_tool_uses_20250919", "exclude_tools": ["search"]},
        {"type": "compact_20260112", "instructions": SECRET},
    ]
    request = REQUESTS["anthropic"] | {"system": PROMPT, "context_management": {"edits": edits}}
    path = start(tmp_path, {"custom_id": "1", "params": request})
    scenario = sim.load_scenario(path)
    assert scenario.cache.history == "off"
    for name in ("as_sent", "cache_5m"):
        assert scenario.strategies[name].clear_tool_uses and scenario.strategies[name].compact
    assert SECRET not in path.read_text() and len(sim.run(path, set={"sessions": 2}).summary)


def test_what_is_left_out_is_said(tmp_path):
    messages = [{"role": "user", "content": [{"type": "image"}]}]
    request = {"messages": messages, "max_tokens": 10**8, "previous_response_id": "r"}
    with pytest.warns(UserWarning) as caught:
        path = start(tmp_path, request)
    said = " ".join(str(each.message) for each in caught)
    assert all(word in said for word in ("no model", "1 block", "max_tokens", "previous_response"))
    assert len(sim.run(path, set={"sessions": 2}).summary)


@pytest.mark.parametrize("taken", ["request.yaml", "request.prompt.md", "request.tools.json"])
def test_nothing_is_overwritten_or_half_written(tmp_path, taken):
    (tmp_path / taken).write_text("mine")
    with pytest.raises(sim.InputError, match="never overwritten"):
        start(tmp_path, REQUESTS["anthropic"])
    assert {path.name for path in tmp_path.iterdir()} == {taken, "request.json"}
    assert (tmp_path / taken).read_text() == "mine"


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        ({"content": SECRET}, "request.json:1: not a request"),
        ({"messages": [{"role": SECRET}]}, "request.json:4: a message's `role`"),
        ({"input": "Hi", "tools": [{"description": SECRET}]}, "request.json:4: a tool needs"),
    ],
)
def test_a_bad_request(tmp_path, request_, expected):
    with pytest.raises(sim.InputError, match=expected) as caught:
        start(tmp_path, request_)
    assert SECRET not in str(caught.value)


def test_the_command(tmp_path):
    request = write_json(tmp_path / "request.json", REQUESTS["anthropic"])
    command = [sys.executable, "-m", "sim", "init", "--from", request, "--out", tmp_path / "a.yaml"]
    done = subprocess.run([*command, "--json"], cwd=ROOT, capture_output=True, text=True)
    assert json.loads(done.stdout)["files"] == [
        str(tmp_path / name) for name in ("a.prompt.md", "a.tools.json")
    ]
    assert (tmp_path / "ctxsim.schema.json").exists()
