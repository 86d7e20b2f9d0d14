"""The rules of one session, each against plain arithmetic."""

import pytest
from support import PLAIN, calls_of, loop, outcome_of, use, written

import sim


def test_an_untrimmed_session_sends_the_closed_form():
    steps, first, growth = 40, 5000 + 1000, 1100
    calls = calls_of(loop(steps - 1), system_prompt=5000)
    assert calls.context_tokens.sum() == steps * first + growth * steps * (steps - 1) // 2
    assert list(calls.cache_read_tokens[1:]) == list(calls.context_tokens[:-1])


def test_cost_and_time_of_a_call():
    second = calls_of(loop(1, 1900), system_prompt=4000).iloc[1]
    assert second.cost_usd == pytest.approx((5000 * 0.2 + 2000 * 2.5 + 100 * 10) / 1e6)
    assert second.start_s == pytest.approx(1 + 5000 / 10_000 + 100 / 100)
    assert second.duration_s == pytest.approx(1 + 2000 / 10_000 + 1)


@pytest.mark.parametrize(("wait", "read", "cause"), [(297, 10_000, None), (297.01, 0, "expired")])
def test_a_lifetime_runs_from_the_start_of_a_call(wait, read, cause):
    second = calls_of([{"user": 10_000, "text": 100}, {"wait": wait, "user": 10, "text": 1}]).iloc[
        1
    ]
    assert second.cache_read_tokens == read
    assert second.cache_miss == cause or (cause is None and second.isna().cache_miss)


def test_a_one_hour_prefix_outlives_the_history():
    script = [{"user": 1000, "text": 100}, {"wait": 600, "user": 100, "text": 1}]
    calls = calls_of(script, {"cache": {"prefix": "1h", "history": "5m"}}, system_prompt=7000)
    assert calls[
        ["cache_read_tokens", "cache_write_1h_tokens", "cache_write_5m_tokens"]
    ].values.tolist() == [[0, 7000, 1000], [7000, 0, 1200]]


def test_nothing_is_cached_under_the_minimum():
    assert list(calls_of(loop(1, 10, user=999)).input_tokens) == [999, 0]


@pytest.mark.parametrize(("calls", "read"), [(9, 1000), (10, 0)])
def test_an_entry_is_found_within_nineteen_positions(calls, read):
    clear = {"clear_tool_uses": {"trigger": {"tool_uses": calls - 1}, "keep": 1}}
    assert calls_of(loop(calls), clear).cache_read_tokens.iloc[-1] == read


def test_clearing_makes_a_sawtooth_and_sliding_does_not():
    clear = {"trigger": 5000, "keep": 1}
    sticky, sliding = (
        list(calls_of(loop(6), {"clear_tool_uses": clear | {"sliding": s}}).context_tokens)
        for s in (False, True)
    )
    assert sticky == [1000, 2100, 3200, 4300, 5400 - 3 * 990, 3530, 4630]
    assert sliding == [1000, 2100, 3200, 4300, 2430, 2540, 2650]


def test_fifo_drops_a_call_together_with_its_result():
    script = [{"user": 200, "calls": [use(5000, input=300)]}, {"calls": [use(2000)]}, {"text": 1}]
    assert (
        calls_of(script, {"fifo": {"trigger": 8400}}, system_prompt=1000).context_tokens[2]
        == 8600 - 5300
    )


def test_a_server_compaction_is_billed_and_followed_by_two_cold_writes():
    calls = calls_of(
        [*loop(1, 59_000)[:1], *loop(1, user=0)], {"compact": {"trigger": 60_100}}, system_prompt=0
    )
    assert list(calls.kind) == ["message", "compaction", "message", "message"]
    assert list(calls.context_tokens) == [1000, 60_200, 3000, 4100]
    assert list(calls.cache_read_tokens) == [0, 1000, 0, 0]
    assert calls.cost_usd[1] == pytest.approx(
        (1000 * 0.2 + 59_100 * 2.5 + 100 * 2 + 3000 * 10) / 1e6
    )


def test_a_compaction_that_cannot_get_under_its_trigger_ends_and_warns():
    result = sim.run(
        written(
            loop(9, 10, user=10),
            {"compact": {"trigger": "25k"}},
            "claude-sonnet-5-6",
            system_prompt=26_000,
        )
    )
    summaries = result.requests.query("kind == 'compaction'")
    assert (len(result.requests), summaries.output_tokens.sum() * 10 / 1e6) == (20, 0.30)
    assert "can never get under its trigger" in " ".join(result.facts["warnings"])


def test_a_client_edit_costs_the_later_thinking_on_a_binding_model():
    binding, script = PLAIN | {"binds_thinking": True}, loop(3, thinking=500)
    kept = {
        client: calls_of(
            script,
            {"clear_tool_uses": {"trigger": {"tool_uses": 2}, "keep": 2, "client": client}},
            binding,
        ).prompt_thinking_tokens[3]
        for client in (False, True)
    }
    assert kept == {False: 1500, True: 500}
    assert (
        "400" in sim.run(written(script, {"fifo": {"trigger": 3000}}, binding)).facts["warnings"][0]
    )


def test_the_three_ways_to_overflow():
    small = PLAIN | {"window": 200_000}
    assert outcome_of([{"user": 200_001, "text": 1}], model=small) == "prompt_too_long"
    assert (
        outcome_of([{"user": 140_000, "text": 1}], model=small | {"soft_overflow": False})
        == "max_tokens_rejected"
    )
    cut = calls_of([{"user": 198_000, "text": 5000}], model=small).iloc[0]
    assert (cut.output_tokens, cut.stop_reason) == (2000, "model_context_window_exceeded")


def test_max_tokens_cuts_thinking_then_text_then_the_last_calls():
    script = [{"user": 10, "thinking": 50, "text": 50, "calls": [use(7), use(9000)]}, {"text": 1}]
    assert calls_of(script, max_tokens=80).context_tokens[1] == 10 + 80 + 7


@pytest.mark.parametrize(("prompt", "cost"), [(100_000, 0.0105), (100_001, 0.0525005)])
def test_a_long_prompt_reprices_the_whole_call(prompt, cost):
    assert calls_of(
        [{"user": prompt, "text": 1000}], {"cache": "off"}, "claude-haiku-5-5"
    ).cost_usd[0] == pytest.approx(cost)


def test_sizes_follow_the_tokenizer():
    scenario = written(
        [{"user": 1000, "text": 100}],
        model=["claude-sonnet-4-6", "claude-sonnet-5"],
        tokenizer="claude-sonnet-4-6",
        system_prompt=2000,
    )
    result = sim.run(scenario)
    assert result.requests[["context_tokens", "output_tokens"]].values.tolist() == [
        [3000, 100],
        [3900, 130],
    ]
    assert "ratio of 1.3" in " ".join(result.facts["assumed"])


def test_set_model_keeps_the_tokenizer_of_the_model_as_written():
    scenario = written([{"user": 1000, "text": 100}], model="claude-sonnet-4-6")
    assert sim.run(scenario, set={"model": "claude-sonnet-5"}).requests.context_tokens[0] == 1300


def test_retained_share_counts_only_what_is_seen_word_for_word():
    result = sim.run(written(loop(2), {"clear_tool_uses": {"trigger": 3000, "keep": 1}}))
    assert result.summary.retained_share[0] == pytest.approx((1 + 1 + 2200 / 3200) / 3)
