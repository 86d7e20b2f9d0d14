"""Damaged tool lists and requests give a result or an InputError that does not quote them."""

import json
import warnings
from contextlib import contextmanager

from hypothesis import given
from hypothesis import strategies as st
from prompt_files import ANTHROPIC, CHAT, MCP, PROMPT, REQUESTS, RESPONSES, SECRET, counted_tools
from support import ONE_CALL, written
from test_fuzz import check_run, damaged, fuzz, mutated

import sim

OTHER_TOOLS = [
    {"type": "bash_20250124", "name": "bash", "defer_loading": True},
    {"type": "namespace", "name": "crm", "description": SECRET, "tools": RESPONSES},
    {"type": "custom", "custom": {"name": "sql", "format": {"type": "text"}}},
]
TOOL_LISTS = [ANTHROPIC, CHAT, OTHER_TOOLS, {"result": {"tools": MCP}}]
OPTIONS = {
    "thinking": {"type": "enabled", "budget_tokens": 2000},
    "reasoning": {"effort": "low"},
    "service_tier": "flex",
    "context_management": {"edits": [{"type": "compact_20260112", "instructions": SECRET}]},
}
CAPTURES = json.loads(json.dumps([each | OPTIONS for each in REQUESTS.values()]))


def broken(originals):
    encoded = [json.dumps(each, indent=1).encode() for each in originals]
    return mutated(originals).map(lambda data: json.dumps(data).encode()) | damaged(encoded)


@contextmanager
def refused_quietly():
    try:
        yield
    except sim.InputError as error:
        assert SECRET not in str(error)


@fuzz
@given(
    st.tuples(st.just("tool_definitions"), broken(TOOL_LISTS))
    | st.tuples(st.just("system_prompt"), damaged([PROMPT.encode()]))
)
def test_a_damaged_file(tmp_path, given_file):
    key, content = given_file
    (path := tmp_path / "file").write_bytes(content)
    with refused_quietly():
        assert SECRET not in repr(sim.run(written(ONE_CALL, **{key: {"file": path}})))


@fuzz
@given(broken(CAPTURES))
def test_a_damaged_request_is_refused_or_runs(tmp_path_factory, content):
    folder, scenario = tmp_path_factory.mktemp("init"), None
    (folder / "request.json").write_bytes(content)
    with refused_quietly(), warnings.catch_warnings(action="ignore", category=UserWarning):
        scenario = sim.init(folder / "request.json", folder)
    if scenario:
        assert SECRET not in scenario.read_text()
        assert repr(sim.run(scenario, set={"sessions": 2}))


@fuzz
@given(
    mutated(
        [
            written(ONE_CALL, {"tool_search": {}}, tool_definitions=counted_tools(a=9, b=2000)),
            written(ONE_CALL, system_prompt=[{"file": [__file__]}, __file__]),
        ]
    )
)
def test_odd_keys_for_files(scenario):
    check_run(scenario)
