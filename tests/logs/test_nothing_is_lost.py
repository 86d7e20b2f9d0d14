"""Every file is read or listed, and a log's own totals are checked. USD per million tokens."""

import json
import os

import pytest
from log_lines import (
    CSV,
    SONNET,
    assistant,
    at,
    codex,
    codex_start,
    pi_reply,
    result,
    token_count,
    usage,
    user,
)
from support import write_lines

import sim

HAIKU = "claude-haiku-4-5"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def said(result):
    return " ".join(repr(result).split())


def test_every_file_is_read_or_listed_with_its_reason(tmp_path):
    logs = tmp_path / "logs"
    for number, name in enumerate(["a.jsonl.1", "claude-code.txt", "../elsewhere/b.jsonl"]):
        write_lines(logs / name, assistant(f"m{number}", sessionId=str(number)))
    (logs / "linked").symlink_to(tmp_path / "elsewhere")
    (logs / "circle").symlink_to(logs)
    (logs / "gone").symlink_to(tmp_path / "nothing")
    os.mkfifo(logs / "pipe")
    write_lines(logs / "new.jsonl", user())
    write_lines(logs / "s/tool-results/out.txt", {"model": SONNET, "usage": usage()})
    for name, content in {"empty": b"", "a.png": b"\x89PNG\0", "notes.md": b"# Notes"}.items():
        (logs / name).write_bytes(content)
    table = sim.read_logs(logs)
    assert (len(table), table.attrs["files"]) == (3, 3)
    assert sorted(table.attrs["skipped_files"]) == [
        "a.png: not text.",
        "empty: empty.",
        "gone: a broken link.",
        "new.jsonl: no billed request in there.",
        "notes.md: no known log format.",
        "out.txt: the saved output of a tool.",
        "pipe: not a regular file.",
    ]


def test_a_saved_result_among_the_logs_is_not_spend(tmp_path):
    (tmp_path / "log.csv").write_text(CSV)
    sim.replay(tmp_path).save(tmp_path / "results")
    assert len(sim.read_logs(tmp_path)) == 3


def model_usage(plain, output, **more):
    return {"inputTokens": plain, "outputTokens": output, **more}


def cost_state(by_model, session="s", started=1):
    return {
        "type": "cost-state",
        "sessionId": session,
        "startTime": started,
        "modelUsage": by_model,
    }


def test_a_cost_record_reveals_the_calls_that_a_transcript_omits(tmp_path):
    totals = {f"{SONNET}[1m]": model_usage(1000, 100), HAIKU: model_usage(500_000, 1000)}
    write_lines(tmp_path / "a.jsonl", user(), assistant("m1"), cost_state(totals))
    replayed, hidden_usd = sim.replay(tmp_path), 0.5 + 0.005
    assert replayed.facts["logs"]["cost_usd"] == pytest.approx(0.003 + hidden_usd)
    assert "$0.51 is known only from totals" in said(replayed)
    assert replayed.summary.peak_context_p95_tokens[0] == 1000


def test_a_total_is_not_priced_as_one_long_prompt(tmp_path):
    totals = {"claude-haiku-5-5": model_usage(1_000_000, 0), SONNET: model_usage(1000, 100)}
    write_lines(tmp_path / "a.jsonl", user(), assistant("m1"), cost_state(totals))
    assert list(sim.read_logs(tmp_path).cost_usd) == pytest.approx([0.003, 0.1])
    assert sim.replay(tmp_path).summary.cost_mean_usd[0] == pytest.approx(0.103)


def test_a_forks_total_does_not_count_its_parent_again(tmp_path):
    write_lines(tmp_path / "a.jsonl", assistant("m1"), cost_state({SONNET: model_usage(1500, 100)}))
    fork = assistant("m2", usage(2000), sessionId="f")
    write_lines(tmp_path / "b.jsonl", fork, cost_state({SONNET: model_usage(3500, 200)}, "f"))
    assert sim.read_logs(tmp_path).input_tokens.sum() == 3500


def test_a_total_under_another_name_for_the_model_adds_nothing(tmp_path):
    write_lines(
        tmp_path / "a.jsonl", assistant("m1"), cost_state({"alias": model_usage(1000, 100)})
    )
    assert len(sim.read_logs(tmp_path)) == 1


def test_requests_beyond_a_final_total_are_reported(tmp_path):
    write_lines(tmp_path / "a.jsonl", assistant("m1"), cost_state({SONNET: model_usage(400, 100)}))
    with pytest.warns(UserWarning, match="by 600 tokens in all"):
        sim.read_logs(tmp_path)


def printed(line, parent=None):
    return {
        "type": line["type"],
        "message": line["message"],
        "session_id": "s",
        "parent_tool_use_id": parent,
    }


def printed_result(plain, output, turn):
    totals = {"modelUsage": {SONNET: model_usage(plain, output)}, "usage": usage(turn, 0)}
    return {"type": "result", "subtype": "success", "session_id": "s", **totals}


def test_a_result_gives_placeholders_their_output_and_a_sub_agent_is_apart(tmp_path):
    replies = [
        assistant(f"m{n}", usage(size, 1), stop=None) for n, size in enumerate([9000, 500, 9900])
    ]
    lines = [printed(replies[0]), printed(replies[1], "toolu_1"), printed(replies[2])]
    write_lines(tmp_path / "out.txt", *lines, printed_result(19_400, 900, 18_900))
    table = sim.read_logs(tmp_path)
    assert (list(table.input_tokens), table.output_tokens.sum()) == ([9000, 9900, 500], 900)
    assert sim.replay(tmp_path).facts["logs"]["understated_output_usd"] == 0


@pytest.mark.parametrize(("second", "whole"), [((1700, 700), 1700), ((1200, 1200), 2200)])
def test_results_of_one_session_add_up_unless_the_later_includes_the_earlier(
    tmp_path, second, whole
):
    write_lines(tmp_path / "1.json", printed_result(1000, 10, 1000))
    write_lines(tmp_path / "2.json", printed_result(second[0], 10, second[1]))
    assert sim.read_logs(tmp_path).input_tokens.sum() == whole


def test_totals_alone_give_a_bill_and_say_why_there_are_no_what_ifs(tmp_path):
    write_lines(tmp_path / "logs/a.json", printed_result(1_000_000, 100_000, 1000))
    replayed = sim.replay(tmp_path / "logs")
    assert "1 session cost $3.00" in said(replayed)
    assert "There are no what-ifs: these logs hold only totals" in said(replayed)
    assert repr(sim.load(replayed.save(tmp_path / "out"))) == repr(replayed)
    with pytest.raises(sim.InputError, match="only totals"):
        sim.fit(tmp_path / "logs")


def test_sub_agents_that_are_named_but_absent_are_in_the_headline(tmp_path):
    named = [result(name, toolUseResult={"agentId": name}) for name in ("here", "gone", "lost")]
    write_lines(tmp_path / "s.jsonl", user(), assistant("m1"), *named)
    write_lines(tmp_path / "agent-here.jsonl", assistant("m2", agentId="here"))
    text = said(sim.replay(tmp_path))
    assert "cost at least $0.01" in text
    assert "That leaves out 2 sub-agents whose logs are absent." in text


def test_the_headline_adds_what_is_estimated_to_what_is_logged(tmp_path):
    first = assistant("m1", usage(100_000, 1), calls=[("a", "Write")], stop=None)
    write_lines(
        tmp_path / "a.jsonl", user(), first, result("a"), assistant("m2", usage(200_000, 0))
    )
    # 87% of the growth after an edit is taken to be output, at $10.
    assert "cost $1.47 in 2 requests: $0.60 as logged, and an estimated $0.87 more." in said(
        sim.replay(tmp_path)
    )


@pytest.mark.parametrize(
    ("total", "output", "gap"), [(1100, 100, 0), (1140, 140, 0), (1500, 100, 400)]
)
def test_a_stated_total_shows_whether_the_output_includes_reasoning(tmp_path, total, output, gap):
    counts = {"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": total}
    counts["completion_tokens_details"] = {"reasoning_tokens": 40}
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", {"model": SONNET, "usage": counts}))
    assert (table.output_tokens[0], table.attrs.get("disagreeing_tokens", 0)) == (output, gap)


def test_a_running_total_reveals_requests_that_codex_lost(tmp_path):
    events = [token_count(1000, input_tokens=1000), token_count(9000, input_tokens=3000)]
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", *codex_start(), *events))
    assert table[["input_tokens", "kind"]].values.tolist() == [
        [1000, ""],
        [5000, "total"],
        [3000, ""],
    ]


def test_twin_forks_each_pay_for_their_own_request(tmp_path):
    shared, own = token_count(1000, input_tokens=1000), token_count(4000, input_tokens=3000)
    write_lines(tmp_path / "parent.jsonl", *codex_start("p"), shared)
    for name in ("left", "right"):
        write_lines(tmp_path / f"{name}.jsonl", *codex_start(name, forked_from_id="p"), shared, own)
    assert sorted(sim.read_logs(tmp_path).input_tokens) == [1000, 3000, 3000]


def test_codex_names_a_sub_agent_and_turns_priority_on(tmp_path):
    pytest.importorskip("genai_prices")
    lines = [
        *codex_start(),
        codex("turn_context", model="gpt-5.5"),
        token_count(1000, input_tokens=1000),
        codex(
            "event_msg",
            type="thread_settings_applied",
            thread_settings={"service_tier": "priority"},
        ),
        codex("event_msg", type="item_completed", item={"agent_thread_id": "child"}),
        token_count(2000, input_tokens=1000),
    ]
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", *lines))
    assert table.cost_usd[1] == pytest.approx(2.5 * table.cost_usd[0])
    assert table.attrs["absent_subagents"] == 1


@pytest.mark.parametrize("request_id", [{}, {"requestId": "r"}])
def test_the_lines_of_one_response_may_differ(tmp_path, request_id):
    early, full = (
        assistant("m1", counts, **request_id) for counts in (usage(0, 0), usage(5, 90, 7000))
    )
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", user(), early, full))
    assert table[["cache_read_tokens", "output_tokens"]].values.tolist() == [[7000, 90]]


def test_claude_codes_record_of_a_summarising_request_goes_before_its_compaction(tmp_path):
    def call(time, **keys):
        attachment = {"type": "model_call", "source": "compact", **keys}
        return {
            "type": "attachment",
            "sessionId": "s",
            "agentId": "model-calls",
            "timestamp": at(time),
            "attachment": attachment,
        }

    after = [user("so far", 60, isCompactSummary=True), assistant("m2", usage(3000), 61)]
    write_lines(tmp_path / "s.jsonl", user(), assistant("m1", usage(9000)), *after)
    lines = [
        call(30, sent={"model": SONNET}),
        user(agentId="model-calls"),
        call(59, came={"usage": usage(9100)}),
    ]
    write_lines(tmp_path / "calls.jsonl.record", *lines)
    assert list(sim.read_logs(tmp_path).input_tokens) == [9000, 9100, 3000]
    assert sim.replay(tmp_path).facts["logs"]["unlogged_usd"] == 0


@pytest.mark.parametrize(
    ("stated", "model", "cost"), [(0, SONNET, 0.2), (0.2, SONNET, 0.2), (0.07, "unknown", 0.07)]
)
def test_what_a_tools_own_agent_used_is_billed_at_the_cost_that_pi_states(
    tmp_path, stated, model, cost
):
    used = {"role": "toolResult", "usage": {"input": 100_000, "cost": {"total": stated}}}
    lines = [pi_reply(1_772_000_000_000, input=1000), {"type": "message", "message": used}]
    row = sim.read_logs(write_lines(tmp_path / "a.jsonl", *lines)).iloc[1]
    assert (row.model, row.cost_usd) == (model, pytest.approx(cost))


@pytest.mark.parametrize(("stated", "long"), [(0.05, 0), (0.08, 20_000), (0.5, 0)])
def test_a_stated_cost_shows_the_lifetime_of_writes_or_is_reported(tmp_path, stated, long):
    reply = pi_reply(1_772_000_000_000, cacheWrite=20_000, cost={"total": stated})
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", reply))
    assert (table.cache_write_1h_tokens[0], table.attrs["stated_usd"]) == (
        long,
        stated * (stated > 0.1),
    )


def test_a_model_with_no_price_costs_what_its_log_states(tmp_path):
    reply = pi_reply(1_772_000_000_000, input=500, cost={"total": 1.25})
    reply["message"]["model"] = "in-house"
    text = said(sim.replay(write_lines(tmp_path / "a.jsonl", reply)))
    assert "1 session cost $1.25" in text
    assert "no what-ifs: we have no price" in text


def copilot(kind, id="e", **data):
    return {"type": kind, "id": id, "timestamp": at(0), "data": data}


def test_copilots_totals_are_spread_over_its_requests_and_an_open_session_is_reported(tmp_path):
    used = {"requests": {"count": 2}, "usage": {"inputTokens": 3001, "cacheReadTokens": 1000}}
    lines = [
        copilot("session.start", sessionId="s"),
        *(copilot("assistant.message", id) for id in "ab"),
    ]
    lines += [
        copilot("session.shutdown", modelMetrics={SONNET: used}),
        copilot("assistant.message", "c"),
    ]
    table = sim.read_logs(write_lines(tmp_path / "events.jsonl", *lines))
    assert (list(table.input_tokens), table.attrs["uncounted_requests"]) == ([1000, 1001], 1)


def test_mini_swe_agent_on_the_responses_api_and_its_count_of_calls(tmp_path):
    replies = [{"id": id, "object": "response", "model": SONNET, "usage": usage()} for id in "ab"]
    trajectory = {"info": {"model_stats": {"api_calls": 3}}, "messages": replies}
    (tmp_path / "a.traj.json").write_text(json.dumps(trajectory, indent=2))
    table = sim.read_logs(tmp_path)
    assert (len(table), table.attrs["uncounted_requests"]) == (2, 1)


def test_one_bad_item_does_not_lose_the_rest_of_a_list(tmp_path):
    items = [
        {"id": str(n), "model": SONNET, "usage": usage(size)} for n, size in enumerate([9, -1, 7])
    ]
    (tmp_path / "a.json").write_text(json.dumps(items, indent=1))
    table = sim.read_logs(tmp_path)
    assert (table.input_tokens.sum(), table.attrs["broken_lines"]) == (16, 1)
