"""`system_prompt` and `tool_definitions` from files."""

import json
import shlex
import sys

import pandas as pd
import pytest
from prompt_files import (
    ANTHROPIC,
    CHAT,
    MCP,
    PROMPT,
    RESPONSES,
    SECRET,
    by_tokenizer,
    counted_tools,
    write_json,
)
from support import ONE_CALL, PLAIN, SHARED, loop, needs_shared, sampled, use, written

import sim
from sim.base.documents import dump_yaml
from sim.scenario.files import counting
from sim.scenario.files.reading import MAX_BYTES, MAX_DEPTH
from sim.scenario.overrides import parse_setting

needs_ctok = pytest.mark.skipif(sys.version_info < (3, 12), reason="ctok needs Python 3.12")
FILES = {"system_prompt": {"file": "prompt.md"}, "tool_definitions": {"file": "tools.json"}}
COUNTED = {
    "system_prompt": [{"name": "p.md", "tokens": by_tokenizer(1000, 1400, 900)}],
    "tool_definitions": [{"name": "t.json", "tools": {"read": by_tokenizer(100, 150, 80)}}],
}


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "private"
    folder.mkdir()
    (folder / "prompt.md").write_text(PROMPT)
    write_json(folder / "tools.json", ANTHROPIC)
    return folder


def scenario_in(folder, **workload):
    path = folder / "agent.yaml"
    path.write_text(dump_yaml(sampled(8, **FILES | workload)))
    return path


def first_prefixes(scenario):
    requests = sim.run(scenario).requests
    return requests.groupby("billed_model", observed=True).prompt_prefix_tokens.first().to_dict()


@pytest.mark.parametrize(
    "tools",
    [CHAT, RESPONSES, MCP, {"tools": MCP}, {"jsonrpc": "2.0", "id": 1, "result": {"tools": MCP}}],
)
def test_every_shape_of_a_tool_list_has_the_same_size(folder, tools):
    expected = sim.load_scenario(scenario_in(folder)).workload.tool_files
    write_json(folder / "tools.json", tools)
    assert sim.load_scenario(scenario_in(folder)).workload.tool_files == expected


@pytest.mark.parametrize(
    "given",
    [{"file": ["prompt.md", "b.md"]}, ["prompt.md", "b.md"], [{"file": "prompt.md"}, "b.md"]],
)
def test_a_list_of_files_adds_up(folder, given):
    (folder / "b.md").write_bytes(PROMPT.replace("\n", "\r\n").encode("utf-8-sig"))
    result = sim.run(scenario_in(folder, system_prompt=given, tool_definitions=0))
    sizes = result.file_sizes
    assert list(sizes.file) == ["prompt.md", "b.md"] and sizes.tokens[0] == sizes.tokens[1]
    assert result.requests.prompt_prefix_tokens[0] == sizes.tokens.sum()


def test_each_model_has_its_own_count_and_hidden_prompt_and_no_ratio():
    pytest.importorskip("genai_prices")
    models = ["claude-sonnet-4-6", "claude-sonnet-5-6", "gpt-5", PLAIN | {"tokenizer_ratio": 2}]
    scenario = written(ONE_CALL, model=models, tokenizer="claude-sonnet-4-6", **COUNTED)
    assert first_prefixes(scenario) == {
        "claude-sonnet-4-6": 1000 + 100 + 497,
        "claude-sonnet-5-6": 1400 + 150 + 286,
        "gpt-5": 900 + 80,
        "plain": 2 * (1000 + 100),
    }


def test_sub_agents_and_groups_are_counted_on_their_own_models():
    expected = {"claude-sonnet-4-6": 1000 + 100 + 497, "claude-sonnet-5-6": 1400 + 150 + 286}
    work = {**COUNTED, "script": ONE_CALL}
    helper = {"helper": {"agent": {"model": "claude-sonnet-4-6", "workload": work}}}
    script = [{"user": 10, "calls": [use(None, "helper")]}, {"text": 5}]
    parent = written(script, model="claude-sonnet-5-6", tools=helper, **COUNTED)
    assert first_prefixes(parent) == expected
    mix = [{"model": model, "workload": work} for model in expected]
    assert first_prefixes({"sessions": 20, "workload": {"mix": mix}}) == expected


def test_a_tool_search_keeps_the_real_size_of_what_is_always_loaded():
    search = {"tool_search": {"always_loaded": ["never_called"], "search_tool": 200}}
    tools = counted_tools(read=100, never_called=5000, other=900)
    scenario = written(loop(1), search, PLAIN | {"tool_prompt": 300}, tool_definitions=tools)
    assert first_prefixes(scenario) == {"plain": 5000 + 300 + 200}
    assert "this workload has 3" in " ".join(repr(sim.run(scenario)).split())


def test_an_estimate_is_called_one(folder):
    result = sim.run(scenario_in(folder))
    is_estimate = sys.version_info < (3, 12)
    assert result.file_sizes.estimated.eq(is_estimate).all()
    assert ("19 times in 20 within" in " ".join(result.facts["assumed"])) == is_estimate
    unknown = sim.run(scenario_in(folder), set={"model": PLAIN})
    assert "The error is not measured" in " ".join(unknown.facts["assumed"])


def test_built_in_and_deferred_tools_are_reported(folder):
    bash = {"type": "bash_20250124", "name": "bash"}
    write_json(folder / "tools.json", [ANTHROPIC[0] | {"defer_loading": True}, bash])
    warnings = " ".join(sim.run(scenario_in(folder)).facts["warnings"])
    assert "bash as 325 tokens" in warnings and "read with defer_loading" in warnings


@needs_ctok
def test_the_estimate_is_near_ctok():
    for text in (PROMPT, json.dumps(ANTHROPIC), json.__doc__):
        exact, estimated = counting.counts(text), counting.estimates(text)
        for name, about in counting.tokenizers().items():
            assert estimated[name] == pytest.approx(exact[name], rel=about["error"]["p95"] + 0.1)


@needs_ctok
@needs_shared
def test_the_counts_match_recorded_requests(tmp_path):
    """Older recordings, and those that force a tool, had another hidden prompt."""
    import ctok

    lines = (SHARED / "api/recordings/prompt_counts.jsonl").read_text().splitlines()
    errors = []
    for recorded in map(json.loads, lines):
        if recorded["tool_choice"] not in (None, "auto"):
            continue
        (tmp_path / "p.md").write_text(recorded["system"])
        files = {"system_prompt": {"file": tmp_path / "p.md"}}
        if recorded["tools"]:
            files["tool_definitions"] = {"file": write_json(tmp_path / "t.json", recorded["tools"])}
        prefix = first_prefixes(written(ONE_CALL, model="claude-sonnet-4-5", **files))
        ours = sum(prefix.values()) + ctok.token_count(recorded["user"])
        errors.append(abs(ours / recorded["input_tokens"] - 1))
    assert sum(error < 0.03 for error in errors) >= len(errors) - 4 > 20


def check_is_private(saved, folder):
    for path in saved.rglob("*.*"):
        is_table = path.suffix == ".parquet"
        held = pd.read_parquet(path).to_csv().encode() if is_table else path.read_bytes()
        for word in (SECRET, str(folder.parent), "private/"):
            assert word.encode() not in held, (path.name, word)


def test_a_saved_result_has_no_text_or_path_and_runs_again_without_the_files(folder, tmp_path):
    result = sim.run(scenario_in(folder, system_prompt={"file": str(folder / "prompt.md")}))
    saved = result.save(tmp_path / "saved")
    check_is_private(saved, folder)
    (folder / "prompt.md").unlink(), (folder / "tools.json").unlink()
    again = sim.run(saved / "scenario.yaml")
    for table in ("summary", "tool_costs", "file_sizes"):
        pd.testing.assert_frame_equal(getattr(again, table), getattr(result, table))
    assert repr(sim.load(saved)) == repr(result)


def test_a_sweep_of_files_names_no_path_and_runs_again(folder, tmp_path):
    (folder / "v2").mkdir()
    (folder / "v2/prompt.md").write_text(PROMPT * 3)
    files = [str(folder / "prompt.md"), str(folder / "v2/prompt.md")]
    vary = {"cache": ["5m", "1h"], "workload.system_prompt.file": files}
    result = sim.sweep(scenario_in(folder), vary=vary)
    assert result.facts["vary"]["workload.system_prompt.file"] == ["prompt.md", "prompt.md (2)"]
    saved = result.save(tmp_path / "saved")
    check_is_private(saved, folder)
    command = list(result.sections())[-1].parts[1].text
    vary = dict(parse_setting(text, "--vary") for text in shlex.split(command)[4::2])
    again = sim.sweep(saved / "scenario.yaml", vary=vary)
    assert list(again.summary.cost_mean_usd) == list(result.summary.cost_mean_usd)
    assert result.summary.cost_mean_usd.nunique() > 4


def test_a_sweep_of_a_sub_agents_files_names_no_path(folder):
    helper = {"web.helper": {"agent": {"workload": {"script": ONE_CALL}}}}
    key = "workload.tools.web.helper.agent.workload.tool_definitions"
    result = sim.sweep(
        scenario_in(folder, tools=helper), {key: [0, {"file": folder / "tools.json"}]}
    )
    assert result.facts["vary"][key] == ["0", "tools.json"]


def test_set_and_optimize(folder):
    path = scenario_in(folder)
    (folder / "b.md").write_text("Short.")
    assert sim.run(path, set={"workload.system_prompt.file": "b.md"}).file_sizes.file[0] == "b.md"
    assert sim.load_scenario(path, {"workload.system_prompt": "3k"}).workload.system_prompt == 3000
    with pytest.raises(sim.InputError, match="set the whole key"):
        sim.load_scenario(sim.load_scenario(path), {"workload.system_prompt.file": "b.md"})
    best = sim.optimize(path, set={"optimize.edits": ["tool_search", "cache"]})
    check_is_private(best.save(folder.parent / "saved"), folder)


def _tool(**changes):
    return json.dumps([ANTHROPIC[0], ANTHROPIC[1] | changes], indent=1)


_SECOND = len(json.dumps(ANTHROPIC[:1], indent=1).splitlines())  # the second tool's first line


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (f'[\n{{"name": "{SECRET}",}}]', r"tools.json:2: not valid JSON.*stray comma"),
        (f'"{SECRET}"', r"tools.json:1: expected a list of tools"),
        ("", "the file is empty"),
        ("[]", "expected a list of tools"),
        (f'[\n\n"{SECRET}"]', "tools.json:3: a tool must be an object"),
        (_tool(name=f"{SECRET} it"), f"tools.json:{_SECOND + 1}: a tool needs a `name`"),
        (_tool(name="read"), f"tools.json:{_SECOND}: an earlier tool has the same name"),
        (_tool(description=[SECRET]), f"tools.json:{_SECOND + 2}: .*must be a string"),
        (_tool(input_schema=SECRET), f"tools.json:{_SECOND + 3}: give a tool one JSON Schema"),
        (_tool(**{SECRET: {}}), "a key that we do not know"),
        (json.dumps({"tools": MCP, "nextCursor": SECRET}), "one page of a longer list"),
        ("[" * (MAX_DEPTH + 1) + "]" * (MAX_DEPTH + 1), "nested more than the limit"),
        ("[" * 100_000, "nested more than the limit"),
        (" " * (MAX_BYTES + 1), "larger than the limit of 2 MB"),
        (json.dumps([{}] * 10_001), "over the limit of 10,000"),
    ],
    ids=lambda value: value[:20],
)
def test_a_malformed_tool_list(folder, text, expected):
    (folder / "tools.json").write_text(text)
    with pytest.raises(sim.InputError, match=rf"agent.yaml:\d+: workload.tool_d.*{expected}") as it:
        sim.load_scenario(scenario_in(folder))
    assert SECRET not in str(it.value)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ({"file": "promt.md"}, "no such file. Did you mean 'prompt.md'"),
        ({"file": "."}, "not a plain file"),
        ({"file": "latin.md"}, "latin.md:2: not UTF-8"),
        ({"file": 3}, "expected the path of a file"),
        ({"path": "prompt.md"}, "unknown key"),
        ("prompt.md", "write {file: prompt.md}"),
        (PROMPT, "Save the text"),
        (["prompt.md"] * 101, "1 to 100 files"),
        ([{"name": "p.md", "tokens": {"openai": 5}}], "claude-3: this key is required"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_prompt_file(folder, given, expected):
    (folder / "latin.md").write_bytes(f"{SECRET}\ncafé".encode("latin-1"))
    with pytest.raises(
        sim.InputError, match=rf"agent.yaml:\d+: workload.system_p.*{expected}"
    ) as it:
        sim.load_scenario(scenario_in(folder, system_prompt=given))
    assert SECRET not in str(it.value)
