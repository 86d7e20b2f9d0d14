"""OpenAI's server compaction, and Anthropic's on-demand compaction."""

import pytest
from support import PLAIN, calls_of, sampled, written

import sim

OPENAI = PLAIN | {"server_editing": False, "server_compaction": False, "openai_compaction": True}
TURNS = [{"user": 20_000, "text": 100}] * 5
THRESHOLD = [{"type": "compaction", "compact_threshold": 60_000}]
SUMMARIZE = {"type": "summarize"}


@pytest.mark.parametrize("key", ["context_management", "edits"])
def test_openai_compacts_at_its_threshold_and_caches_the_next_request(key):
    result = sim.run(written(TURNS, {key: THRESHOLD, "summary": 2000}, OPENAI))
    calls = result.requests
    assert list(calls.context_tokens) == [20_000, 40_100, 60_300, 2000, 22_100, 42_200]
    assert list(calls.cache_read_tokens) == [0, 20_000, 40_100, 0, 2000, 22_100]
    assert not result.facts["warnings"]
    assert "how OpenAI bills a compaction" in " ".join(result.facts["assumptions"])


def test_on_demand_summarises_only_what_it_drops():
    strategy = {"compaction": SUMMARIZE, "compact": {"trigger": "60k", "keep": "20k"}}
    calls = calls_of(TURNS[:3], strategy)
    assert list(calls.kind) == ["message", "message", "compaction", "message"]
    # Two turns and the instruction; then the summary and the newest message.
    assert list(calls.context_tokens[2:]) == [40_200 + 100, 3000 + 20_000]
    assert calls.cache_read_tokens[2] == 40_100


def test_on_demand_does_not_write_twice_as_a_threshold_does():
    reads = [
        calls_of(TURNS, {"compact": {"trigger": "60k", "on_demand": asks}}).cache_read_tokens[4]
        for asks in (False, True)
    ]
    assert reads == [0, 3000]


def test_on_demand_goes_with_pasted_clearing_and_survives_saving(tmp_path):
    edits = [{"type": "clear_tool_uses_20250919"}]
    strategy = {"edits": edits, "compaction": SUMMARIZE, "compact": {"trigger": "30k"}}
    result = sim.run(written(TURNS, strategy))
    result.save(tmp_path)
    assert sim.run(tmp_path / "scenario.yaml").requests.equals(result.requests)


@pytest.mark.parametrize(
    ("strategy", "model"),
    [
        ({"edits": THRESHOLD}, PLAIN),
        ({"edits": [{"type": "compact_20260112"}]}, OPENAI),
        ({"compaction": SUMMARIZE, "compact": {}}, "claude-haiku-4-5"),
    ],
)
def test_an_api_that_lacks_the_edit_is_warned_of(strategy, model):
    assert "gets a 400" in sim.run(written(TURNS, strategy, model)).facts["warnings"][0]


@pytest.mark.parametrize(
    ("strategy", "cause"),
    [
        ({"context_management": [{"type": "compaction"}]}, "no default"),
        ({"edits": [{"type": "compaction", "threshold": 9}]}, "Did you mean 'compact_threshold'"),
        ({"edits": [*THRESHOLD, {"type": "compact_20260112"}]}, "no API takes both"),
        ({"edits": [SUMMARIZE]}, "beside `compact`"),
        ({"compaction": SUMMARIZE}, "has no trigger"),
        ({"compaction": {"type": "trim"}, "compact": {}}, "summarize"),
        ({"compaction": SUMMARIZE, "compact": {"reads_cache": False}}, "session's own model"),
        ({"compact": [{"on_demand": True}, {"trigger": "90k"}]}, "cannot also compact"),
    ],
)
def test_bad_compaction(strategy, cause):
    with pytest.raises(sim.InputError, match=cause):
        calls_of(TURNS, strategy)


def optimized(model, **goals):
    scenario = sampled(40, {"none": {}}, model, requests=300, rework=0)
    return scenario, sim.optimize(scenario | {"optimize": {"edits": ["compact"], **goals}})


def test_optimize_prints_openais_json_and_it_gives_the_same_cost():
    pytest.importorskip("genai_prices")
    scenario, found = optimized("gpt-5.6-sol", server_only=True)
    assert [edit["type"] for edit in found.context_management] == ["compaction"]
    assert found.betas == []
    assert '"compact_threshold"' in repr(found)
    assert "anthropic-beta" not in repr(found)
    pasted = {"ours": found.best, "theirs": {"context_management": found.context_management}}
    ours, theirs = sim.run(scenario | {"strategies": pasted}).summary.cost_mean_usd
    assert ours == theirs


def test_optimize_offers_on_demand_where_the_threshold_cannot_go():
    found = optimized("claude-sonnet-5-5", max_context="45k")[1]
    assert found.context_management is None
    assert '{"compaction": {"type": "summarize"}}' in repr(found)
