"""Images, budgets, tool search, thinking, retrieval, exposure and billing."""

import pytest
from support import calls_of, loop, outcome_of, sampled, use, written

import sim

ASK = [{"user": 100, "text": 10}]


@pytest.mark.parametrize(
    ("size", "before", "since"),
    [
        ("1000x1000", 1296, 1296),
        ("1920x1080", 1560, 2691),
        ("2000x1500", 1564, 3888),
        ("3840x2160", 1560, 4784),
    ],
)
def test_each_model_counts_an_image_its_own_way(size, before, since):
    counts = [
        calls_of(ASK, model=model, images=1, image_size=size).prompt_image_tokens[0]
        for model in ("claude-opus-4-6", "claude-opus-4-7")
    ]
    assert counts == [before, since]


def test_a_page_is_text_and_an_image():
    assert calls_of([{"user": 100, "pages": 2, "text": 1}]).context_tokens[0] == 100 + 2 * (
        2250 + 1296
    )


def screenshots(count):
    return [{"user": 10 * (n == 0), "calls": [use(20, images=1)]} for n in range(count)] + [
        {"text": 1}
    ]


def test_images_end_a_session_before_its_window_is_full():
    small = {"model": "claude-haiku-4-5", "image_size": "280x280"}
    assert outcome_of(screenshots(100), **small) == "completed"
    assert outcome_of(screenshots(101), **small) == "too_many_images"
    assert len(calls_of(screenshots(30), image_bytes="1.5MB")) == 16  # 2 MB each in base64
    assert outcome_of(screenshots(30), image_bytes="1.5MB") == "request_too_large"
    assert outcome_of(screenshots(21), image_size="2400x100") == "too_many_images"


@pytest.mark.parametrize("edit", ["clear_tool_uses", "fifo", "compact"])
def test_edits_remove_images(edit):
    assert (
        outcome_of(screenshots(60), {edit: {"trigger": "15k"}}, image_bytes="1.5MB") == "completed"
    )


def test_remaining_tokens_is_what_the_model_is_told():
    assert (
        calls_of([{"user": 35_000, "text": 1}], model="claude-haiku-4-5").remaining_tokens[0]
        == 165_000
    )
    assert calls_of(ASK, model="claude-opus-5").remaining_tokens.isna().all()
    script = [
        {"user": 900, "calls": [use(4900)]},
        {"calls": [use(6700)]},
        {"calls": [use(7100)]},
        {"text": 1},
    ]
    assert list(calls_of(script, model="claude-opus-5", task_budget="100k").remaining_tokens) == [
        100_000,
        95_000,
        88_200,
        81_000,
    ]


def test_an_agent_that_runs_low_answers_and_stops():
    result = sim.run(
        written(loop(9, 4900), model="claude-opus-5", task_budget="20k", wrap_up_below="6k")
    )
    assert list(result.requests.stop_reason) == ["tool_use"] * 3 + ["end_turn"]
    assert (result.sessions.outcome[0], result.summary.completed_share[0]) == ("wrapped_up", 0)


def test_tool_search_loads_definitions_once_and_keeps_the_cache():
    calls = calls_of(
        loop(2),
        {"tool_search": {}},
        system_prompt=2000,
        tool_definitions={"count": 100, "each": 550},
    )
    assert list(calls.kind) == ["tool_search", "message", "message", "message"]
    assert list(calls.context_tokens[:2]) == [2000 + 200 + 1000, 3200 + 50 + 5 * 550]
    assert calls.cache_miss.isna().all()


def test_tool_search_says_from_how_many_tools_it_pays():
    scenario = written(loop(5), tool_definitions={"count": 50, "each": 500}) | {
        "strategies": {"none": {}, "search": {"tool_search": {}}}
    }
    tools = sim.run(scenario).facts["verdicts"][0]["tool_search"][0]["tools"]
    savings = [
        sim.run(scenario, set={"workload.tool_definitions.count": n}).summary.saving_share[1]
        for n in (tools - 1, tools)
    ]
    assert savings[0] <= 0 < savings[1]


@pytest.mark.parametrize(
    ("model", "thinking", "advice"),
    [
        ("claude-opus-4-7", {"mode": "manual"}, "Use adaptive or off"),
        ("claude-sonnet-5-6", "off", "Use adaptive"),
        ("claude-haiku-4-5", {"mode": "adaptive"}, "Use manual or off"),
        ("claude-haiku-4-5", {"mode": "manual", "budget": 500}, "at least 1,024"),
        ("claude-haiku-4-5", {"mode": "manual", "budget": "64k"}, "under max_tokens"),
    ],
)
def test_a_thinking_mode_that_the_api_rejects_is_an_error(model, thinking, advice):
    with pytest.raises(sim.InputError, match=advice):
        calls_of(ASK, model=model, thinking=thinking)


def test_thinking_is_billed_as_output_and_again_as_input():
    summary = sim.run(written([{"user": 1000, "thinking": 2000, "text": 1}, *ASK, *ASK])).summary
    assert summary.thinking_output_mean_usd[0] == pytest.approx(2000 * 10 / 1e6)
    assert summary.thinking_input_mean_usd[0] == pytest.approx(2000 * (2.5 + 0.2) / 1e6)
    assert calls_of(loop(2, thinking=99), thinking="off").thinking_tokens.sum() == 0
    assert list(calls_of(loop(2, thinking=99), model="claude-haiku-4-5").thinking_tokens) == [
        99,
        0,
        0,
    ]


def test_passages_follow_the_breakpoint_or_stay_in_the_history():
    chat = [{"user": 1000, "text": 100}] * 2
    passing, kept = (
        calls_of(chat, retrieved={"tokens": 3000, "keep": keep}) for keep in (False, True)
    )
    assert passing[["context_tokens", "input_tokens", "cache_read_tokens"]].values.tolist() == [
        [4000, 3000, 0],
        [5100, 3000, 1000],
    ]
    assert kept[["context_tokens", "input_tokens", "cache_read_tokens"]].values.tolist() == [
        [4000, 0, 0],
        [8100, 0, 4000],
    ]


def test_the_last_turns_window_and_exposure():
    scenario = written(
        [{"user": 1000, "text": 100}] * 4, {"fifo": {"keep_turns": 2, "keep_first": False}}
    )
    result = sim.run(scenario | {"exposure": ["2k", "3k"]})
    assert list(result.requests.context_tokens) == [1000, 2100, 2100, 2100]
    assert list(result.requests.oldest_age_steps) == [0, 1, 1, 1]
    assert list(result.summary.loc[0, ["above_2k_share", "above_3k_share"]]) == [0.75, 0]


@pytest.mark.parametrize(("limit", "pings", "read"), [("30m", 3, 10_000), ("5m", 1, 0)])
def test_pings_hold_the_cache_up_to_their_limit(limit, pings, read):
    calls = calls_of(
        [{"user": 10_000, "text": 100}, {"wait": 1000, **ASK[0]}], {"keep_alive": limit}
    )
    assert list(calls.start_s[1:-1]) == pytest.approx(
        [270 * n for n in range(1, pings + 1)], abs=1e-3
    )
    assert list(calls.cost_usd[1:-1]) == pytest.approx([10_000 * 0.2 / 1e6] * pings)
    assert calls.cache_read_tokens.iloc[-1] == read


def test_a_chat_client_pings_after_the_last_answer_too():
    chat = sampled(1, {"it": {"keep_alive": "10m"}}, requests=1)
    assert list(sim.run(chat).requests.kind) == ["message", "keep_alive", "keep_alive"]


@pytest.mark.parametrize(
    ("how", "cost"),
    [({}, 0.0452), ({"reads_cache": False}, 0.3302), ({"model": "claude-opus-5-5"}, 0.6604)],
)
def test_what_a_summarising_call_costs(how, cost):
    script = [{"user": 149_998, "text": 1}, {"user": 1, "text": 1}]
    calls = calls_of(script, {"compact": how}, "claude-sonnet-5-6")
    assert calls.cost_usd[1] == pytest.approx(cost, abs=5e-6)
    assert calls.billed_model[1] == how.get("model", "claude-sonnet-5-6")


@pytest.mark.parametrize(
    ("billing", "factor"),
    [("batch", 0.5), ("US-only", 1.1), (["fast", "us_only"], 2.2), ("standard", 1)],
)
def test_billing_factors_stack_on_every_price(billing, factor):
    standard, changed = (
        calls_of(loop(3), how, "claude-opus-5-5").cost_usd for how in ({}, {"billing": billing})
    )
    assert list(changed) == pytest.approx(list(standard * factor))


@pytest.mark.parametrize(
    ("model", "strategy", "cause"),
    [
        ("claude-opus-5-5", {"billing": ["fast", "batch"]}, "cannot be used in a batch"),
        ("claude-sonnet-5", {"billing": "fast"}, "no fast mode"),
        ("claude-haiku-4-5", {"billing": "us_only"}, "no US-only"),
        (
            "claude-opus-5-5",
            {"billing": "batch", "keep_alive": {}},
            "pings cannot be used with a batch",
        ),
    ],
)
def test_impossible_billing_is_refused(model, strategy, cause):
    with pytest.raises(sim.InputError, match=cause):
        calls_of(ASK, strategy, model)


def test_tool_fees_are_per_call_and_not_discounted():
    script = [{"user": 10, "calls": [use(tool="search")] * 3}, {"text": 1}]
    free, paid = (
        calls_of(script, {"billing": "batch"}, tools={"search": {"fee": fee}}).cost_usd.sum()
        for fee in (0, "$0.01")
    )
    assert paid - free == pytest.approx(0.03)
