"""Clients: their defaults, their own settings, and the settings that come back out."""

import ast
import json
import re
import tomllib
from random import Random

import pytest
from support import PLAIN, ROOT, sampled

import sim
from sim.scenario.clients.definition import simulated_clients
from sim.scenario.presets import for_client

IDS = [
    *("claude-code", "codex", "opencode", "gemini-cli", "cline", "pi", "langchain"),
    *("deepagents", "openai-agents", "pydantic-ai", "openhands", "strands"),
]
CACHED = {"AnthropicPromptCachingMiddleware": {}}
AGENT = {
    "system_prompt": "8k",
    "requests": 90,
    "steps": 9,
    "user_message": 100,
    "pause": "8m",
    "tools": {"fetch": {"input": 50, "result": 1900}},
}


def loop(steps=80, result=3000, tool="fetch"):
    """A 5k prefix, a 100-token task, and steps of 50 tokens out."""
    script = [{"calls": [{"tool": tool, "input": 50, "result": result}]} for _ in range(steps)]
    script[0]["user"] = 100
    return {"system_prompt": 5000, "rework": 0, "script": script}


def run(client, strategy, workload=None, model="claude-sonnet-4-6", **keys):
    scenario = {"model": model, "client": client, "workload": workload or loop(), **keys}
    return sim.run(scenario | {"strategies": {"it": strategy}})


def test_all_twelve_say_what_they_rest_on():
    table = sim.clients()
    assert sorted(table.id) == sorted(IDS)
    assert (
        table[["version", "read_on", "sources", "approximated", "by_default"]]
        .map(bool)
        .all(axis=None)
    )
    assert list(sim.clients("Claude Code").id) == ["claude-code"]


def test_the_shipped_scenario_runs_every_default():
    summary = sim.run(ROOT / "scenarios/clients.yaml", set={"sessions": 20}).summary
    assert sorted(summary.strategy) == sorted(IDS)
    assert summary.cost_mean_usd.nunique() >= 9


def test_bare_langchain_has_no_cache():
    prompts = sum(5100 + 3050 * step for step in range(80))
    assert run("langchain", {}).sessions.cost_usd[0] == pytest.approx(
        (prompts * 3 + 4000 * 15) / 1e6
    )


@pytest.mark.parametrize(
    ("clearing", "cost_usd", "peak"),  # recorded from the real middleware
    [
        ({"trigger": 100_000, "keep": 3}, 3.17, 103_000),
        ({"trigger": 100_000, "keep": 10, "clear_at_least": 30_000}, 3.68, 213_000),
    ],
)
def test_langchains_clearing_costs_what_the_real_one_does(clearing, cost_usd, peak):
    session = run("langchain", {"settings": CACHED | {"ClearToolUsesEdit": clearing}}).sessions
    assert session.cost_usd[0] == pytest.approx(cost_usd, rel=0.03)
    assert session.peak_context_tokens[0] == pytest.approx(peak, rel=0.02)


def test_langchains_default_trim_drops_a_long_turn_with_no_summary():
    settings = CACHED | {"SummarizationMiddleware": {"trigger": ["tokens", 100_000]}}
    result = run("langchain", {"settings": settings})
    assert set(result.requests.kind) == {"message"}
    assert result.sessions.peak_context_tokens[0] < 100_000
    assert result.summary.lossy[0]


def test_claude_code_compacts_33k_below_its_window_and_loses_some_cache():
    requests = run("claude-code", {}, loop(400, 1000), model="claude-haiku-4-5").requests
    first = requests[requests.kind == "compaction"].context_tokens.iloc[0] - 100
    assert 167_000 <= first < 167_000 + 1050
    assert (
        requests.cache_miss == "unexplained"
    ).sum() == 1  # 0.1 + 399 * 0.003, from a start of 0.5


def test_claude_codes_variables_mean_its_keys():
    keys = {"promptCacheTtl": "1h", "autoCompactWindow": 120_000}
    variables = {
        "env": {"CLAUDE_CODE_PROMPT_CACHE_TTL": "1h", "CLAUDE_CODE_AUTO_COMPACT_WINDOW": "120000"}
    }
    one, other = (run("claude-code", {"settings": each}).requests for each in (keys, variables))
    assert one.equals(other)
    assert one.context_tokens.max() < 87_000 + 3150
    assert one.cache_write_5m_tokens.sum() == 0


def test_a_cap_applies_to_the_tool_that_it_names():
    growth = [
        run("claude-code", {}, loop(2, 10_000, tool)).requests.context_tokens.diff()[1]
        for tool in ("Bash", "fetch")
    ]
    assert growth == [50 + 2000 / 4, 50 + 10_000]


def test_sub_agents_share_a_coding_agents_settings_and_not_a_frameworks():
    workload = loop(2, tool="task") | {"tools": {"task": {"agent": {"workload": loop(3)}}}}

    def writes(client, strategy):
        requests = run(client, strategy, workload).requests
        return (
            requests.groupby(requests.parent.notna() & (requests.parent >= 0))
            .cache_write_1h_tokens.sum()
            .gt(0)
            .tolist()
        )

    hour = {"AnthropicPromptCachingMiddleware": {"ttl": "1h"}}
    assert writes("claude-code", {"settings": {"promptCacheTtl": "1h"}}) == [True, False]
    assert writes("claude-code", {"settings": {"subagentPromptCacheTtl": "1h"}}) == [False, True]
    assert writes("deepagents", {"settings": hour}) == [True, False]
    assert writes("deepagents", {"agents": {"settings": hour}}) == [False, True]


def test_our_own_keys_change_the_clients_edits():
    settings = {"model_auto_compact_token_limit": 100_000}
    requests = run("codex", {"settings": settings, "compact": {"summary": 777}}).requests
    assert set(requests[requests.kind == "compaction"].output_tokens) == {777}
    assert requests.context_tokens.max() < 103_200
    assert set(run("codex", {"compact": "off"}, loop(100)).requests.kind) == {"message"}
    assert run("langchain", {}, cache="5m").requests.cache_read_tokens.any()
    assert run("langchain", {"client": "none"}).requests.cache_read_tokens.any()


@pytest.mark.parametrize(
    ("client", "strategy", "message"),
    [
        ("langchian", "{}", r":2: client: .*Did you mean 'langchain'"),
        (
            "langchain",
            "{settings: {ClearToolUsesEdit: {triger: 1}}}",
            r":5: .*'ClearToolUsesEdit.trigger'",
        ),
        (
            "langchain",
            "{settings: {SummarizationMiddleware: {token_counter: f}}}",
            r":5: .*token_counter: .*cannot model",
        ),
        ("langchain", "{settings: {SummarizationMiddleware: {keep: 5}}}", r":5: .*\[messages, N\]"),
        ("claude-code", "{settings: {autoCompactWindow: 50k}}", r":5: .*from 100,000"),
        (
            "claude-code",
            "{settings: {promptCacheTtl: 1h}, cache: 5m}",
            r":5: .*promptCacheTtl sets this too",
        ),
        (
            "codex",
            "{settings: {tool_output_token_limit: 9k}, cap_results: {max: 8k}}",
            r":5: .*give this too",
        ),
        (
            "strands",
            "{settings: {context_manager: auto, SummarizingConversationManager: {}}}",
            r":5: .*only one",
        ),
        (
            "pi",
            "{settings: {compaction.keepRecentTokens: 9k}, compact: off}",
            r":5: .*change this edit",
        ),
        ("none", "{settings: {ttl: 1h}}", r":5: .*say whose these are"),
    ],
)
def test_a_mistake_gets_its_line_and_cause(tmp_path, client, strategy, message):
    path = tmp_path / "a.yaml"
    workload = "workload: {requests: 3, user_message: 9}"
    path.write_text(
        f"model: claude-sonnet-4-6\nclient: {client}\n{workload}\nstrategies:\n  it: {strategy}\n"
    )
    with pytest.raises(sim.InputError, match=message):
        sim.run(path)


def test_a_setting_that_changes_nothing_is_reported():
    result = run("langchain", {"settings": {"SummarizationMiddleware": {"keep": ["messages", 4]}}})
    assert [
        w for w in result.facts["warnings"] if "settings.SummarizationMiddleware has no effect" in w
    ]


@pytest.mark.parametrize("id", IDS)
def test_any_value_of_a_setting_runs_or_is_refused_clearly(id):
    rng, names = Random(id), list(simulated_clients()[id].settings)
    values = [
        0,
        1,
        0.5,
        40,
        150_000,
        True,
        None,
        "off",
        "1h",
        "x",
        [],
        {},
        ["tokens", 9000],
        [{"a": 1}],
        [3],
    ]
    outcomes = set()
    for _ in range(60):
        settings = {name: rng.choice(values) for name in rng.sample(names, rng.randint(1, 2))}
        try:
            outcomes.add(len(run(id, {"settings": settings}, loop(5)).sessions))
        except sim.InputError as error:
            outcomes.add("settings" in str(error) or str(error))
    assert outcomes == {1}  # True is 1


@pytest.mark.parametrize("id", IDS)
def test_optimize_gives_settings_that_the_client_takes(id):
    model = "gpt-5.6-sol" if id in ("codex", "openai-agents") else "claude-sonnet-4-6"
    scenario = {"model": model, "client": id, "workload": AGENT, "sessions": 4}
    best = sim.optimize(scenario)
    assert best.best.keys() <= {"settings"}
    both = sim.run(scenario | {"strategies": {"default": {}, "best": {"settings": best.settings}}})
    assert both.summary.cost_mean_usd[1] == pytest.approx(
        best.facts["answers"][0]["best"]["cost_usd"]
    )
    if best.settings:
        assert both.summary.saving_share[1] > 0.02
        parse = {"python": ast.parse, "json": json.loads, "toml": tomllib.loads}
        parse[simulated_clients()[id].paste["language"]](
            re.sub(r"(?m)^export .*", "", best.snippet) or "{}"
        )
        assert best.snippet in str(best)


def test_optimize_searches_sub_agents_settings():
    agent = {"workload": AGENT | {"requests": 30, "steps": 30}}
    workload = AGENT | {"requests": 4, "tools": {"task": {"input": 50, "agent": agent}}}
    best = sim.optimize({"model": PLAIN, "client": "langchain", "workload": workload})
    assert "AnthropicPromptCachingMiddleware" in best.best["agents"]["settings"]
    assert "In each sub-agent's code" in str(best)


def test_a_lifetime_in_our_terms_comes_back_in_the_clients():
    best = sim.optimize(
        {"model": PLAIN, "client": "langchain", "cache": "5m", "workload": AGENT | {"pause": 5}}
    )
    assert 'AnthropicPromptCachingMiddleware(ttl="5m")' in best.snippet


@pytest.mark.parametrize(
    ("client", "model", "trigger"),
    [
        ("claude-code", "claude-sonnet-4-6", 967_000),
        ("claude-code", "claude-sonnet-5", 367_000),
        ("codex", "gpt-5.5", 244_800),
    ],
)
def test_a_default_threshold_follows_the_model(client, model, trigger):
    requests = run(client, {}, loop(200, 5000), model=model).requests
    assert (
        trigger <= requests[requests.kind == "compaction"].context_tokens.iloc[0] < trigger + 5200
    )


@pytest.mark.parametrize("client", simulated_clients().values(), ids=lambda client: client.id)
def test_the_starter_for_a_client_has_its_defaults_and_lists_its_settings(client, tmp_path):
    (path := tmp_path / "starter.yaml").write_text(text := for_client(client))
    scenario = sim.load_scenario(path)
    assert (scenario.client, scenario.cache, scenario.strategies["now"].settings) == (
        client.id,
        None,
        {},
    )
    assert all(f"# {name}: " in text for name in client.settings)


def test_a_scenario_cache_that_hides_a_clients_lack_of_one_is_a_warning():
    def warnings(**keys):
        return sim.run(sampled(2, {"now": {}}) | keys).facts["warnings"]

    assert "which LangChain does not do by default" in warnings(client="langchain", cache="5m")[0]
    assert warnings(client="langchain") == warnings(client="claude-code", cache="5m") == []
