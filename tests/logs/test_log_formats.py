"""Each format's traps, and faults reported in other tools. Prices are USD per million tokens."""

import json

import pandas as pd
import pytest
from log_lines import (
    SONNET,
    assistant,
    at,
    codex,
    codex_start,
    otlp,
    pi_reply,
    result,
    span,
    token_count,
    usage,
    user,
)
from support import SHARED, needs_shared, write_lines

import sim

OPUS = "claude-opus-5-5"
COUNTS = [
    "input_tokens",
    "cache_read_tokens",
    "cache_write_5m_tokens",
    "cache_write_1h_tokens",
    "output_tokens",
]


@pytest.fixture
def read(tmp_path):
    """Writes one file for each list of lines, and reads the folder."""

    def write_and_read(*files, **options):
        for number, lines in enumerate(files):
            write_lines(tmp_path / f"log{number}.jsonl", *lines)
        return sim.read_logs(tmp_path, **options)

    return write_and_read


@needs_shared
@pytest.mark.filterwarnings("ignore:.*(have no price|hold no log of them)")
def test_totals_of_the_real_logs():
    for row in pd.read_csv(SHARED / "traces/raw/expected.csv").to_dict("records"):
        table = sim.read_logs(SHARED / "traces/raw" / row["file"])
        own = table[table.session == table.session[0]].assign(requests=1)
        own = own.assign(
            cache_write_tokens=own.cache_write_5m_tokens + own.cache_write_1h_tokens,
            compactions=own.compacted,
        )
        names = [name for name in row if name not in ("file", "note")]
        assert own[names].sum().to_dict() == {name: row[name] for name in names}, row["file"]
        embedded = table.drop(own.index)[COUNTS].sum().tolist()
        assert embedded == (
            [73, 266_106, 0, 39_534, 22] if "v2-compaction" in row["file"] else [0] * 5
        )


def test_lines_of_one_request_are_merged_even_when_apart(read):
    first = assistant("m1", usage(output=2), calls=[("a", "Read")], stop=None)
    table = read(
        [user(), first, result("a", 2), assistant("m1", usage(output=90), 3, [("b", "Bash")])]
    )
    assert table[["output_tokens", "tools", "tool_calls", "output_exact"]].values.tolist() == [
        [90, "Read|Bash", 2, 1]
    ]


def test_placeholder_output_is_marked_and_counted(read):
    table = read([user(), assistant("m1", usage(output=2), stop=None)])
    assert (table.output_exact[0], table.attrs["inexact_outputs"]) == (0, 1)


def test_a_request_starts_at_the_input_before_it(read):
    table = read(
        [
            user(time=10),
            assistant("m1", time=40, calls=[("a", "Read")]),
            result("a", 55),
            assistant("m2", time=99),
        ]
    )
    assert list(table.time_s) == [0, 45]


def test_a_sub_agent_is_its_own_chain_and_its_embedded_copy_counts_once(read):
    own = [
        assistant(id, usage(plain), agentId="x", isSidechain=True)
        for id, plain in (("a1", 10), ("a2", 20))
    ]
    copy = {
        "type": "progress",
        "sessionId": "s",
        "data": {"type": "agent_progress", "agentId": "x", "message": own[0]},
    }
    table = read(
        [user(), assistant("m1"), copy, result("a", toolUseResult={"usage": usage(20)})], own
    )
    assert table.groupby("session").input_tokens.sum().to_dict() == {"s": 1000, "s/x": 30}


def test_early_sidechains_are_told_apart_by_their_parents(read):
    lines = [user(uuid=root, parentUuid=None, isSidechain=True) for root in "ab"]
    lines += [
        assistant(f"m{n}", uuid=f"u{n}", parentUuid=parent, isSidechain=True)
        for n, parent in enumerate(["a", "b", "u0"])
    ]
    assert sorted(read(lines).session.value_counts()) == [1, 2]


def test_synthetic_rows_and_unknown_lines_are_skipped(read):
    table = read(
        [
            {"type": "future", "message": 7},
            user(),
            assistant("m0", model="<synthetic>"),
            assistant("m1"),
        ]
    )
    assert (len(table), table.attrs["broken_lines"]) == (1, 0)


def test_resumed_sessions_and_snapshots_repeat_nothing(read):
    history = [user(), assistant("m1"), assistant("m2", usage(2000))]
    resumed = [line | {"sessionId": "later"} for line in [*history, assistant("m3", usage(3000))]]
    assert list(read(history, history[:2], resumed).input_tokens) == [1000, 2000, 3000]


@pytest.mark.parametrize(
    ("lines", "is_human"),
    [
        ([user("do it")], 1),
        (
            [
                user(
                    [
                        {"type": "text", "text": "<system-reminder>"},
                        {"type": "text", "text": "do it"},
                    ]
                )
            ],
            1,
        ),
        ([user("<command-name>/review")], 1),
        (
            [
                {
                    "type": "attachment",
                    "sessionId": "s",
                    "attachment": {"type": "queued_command", "commandMode": "prompt"},
                }
            ],
            1,
        ),
        (
            [
                {
                    "type": "attachment",
                    "sessionId": "s",
                    "attachment": {"type": "queued_command", "commandMode": "task-notification"},
                }
            ],
            0,
        ),
        ([user("<command-name>/cost"), user("<local-command-stdout>")], 0),
        ([user("skill text", isMeta=True)], 0),
        *(
            ([user(tag)], 0)
            for tag in (
                "<task-notification>",
                "<system-reminder>",
                "<bash-stdout>",
                "[Request interrupted by",
            )
        ),
    ],
)
def test_most_user_lines_are_not_human(read, lines, is_human):
    assert read([user(), assistant("m1"), *lines, assistant("m2")]).new_turn[1] == is_human


def test_a_compaction_counts_once_and_takes_in_its_summarising_call(read):
    boundary = {"type": "system", "sessionId": "s", "subtype": "compact_boundary"}
    main = [
        user(),
        assistant("m1", usage(9000)),
        {"type": "summary"},
        boundary,
        user("so far", 60, isCompactSummary=True),
        assistant("m2", time=61),
    ]
    table = read(
        main,
        [
            user(time=30, agentId="acompact-1"),
            assistant("c", usage(9100), 59, agentId="acompact-1"),
        ],
    )
    assert table[["session", "input_tokens", "compacted", "new_turn"]].values.tolist() == [
        ["s", 9000, 0, 1],
        ["s", 9100, 0, 1],
        ["s", 1000, 1, 0],
    ]


TIERS = {"ephemeral_5m_input_tokens": 20_000, "ephemeral_1h_input_tokens": 80_000}
FAST = usage(1000, 1000, 200_000, 10_000)
MESSAGE = usage(4000, 500, type="message")
REFUSED, FALLBACK = (
    usage(10_000, 400, type="message", model="claude-fable-5"),
    usage(10_000, 1000, type="fallback_message", model="claude-opus-4-8"),
)


@pytest.mark.parametrize(
    ("model", "counts", "cost"),
    [
        (OPUS, usage(0, 0, written=100_000, cache_creation=TIERS), 0.74),
        (OPUS, FAST | {"speed": "fast", "inference_geo": "us"}, 0.2508),
        (OPUS, FAST | {"speed": "standard"}, 0.114),
        (OPUS, FAST | {"service_tier": "batch"}, 0.057),
        (
            SONNET,
            usage(10_000, 500, server_tool_use={"web_search_requests": 3, "web_fetch_requests": 2}),
            0.055,
        ),
        (SONNET, usage(4000, 500, iterations=[MESSAGE]), 0.013),
        (
            SONNET,
            usage(4000, 500, iterations=[usage(100, 3000, 160_000, type="compaction"), MESSAGE]),
            0.0592,
        ),
        (
            SONNET,
            usage(
                4000,
                500,
                iterations=[MESSAGE, usage(100_000, 2000, type="advisor_message", model=OPUS)],
            ),
            0.453,
        ),
        ("claude-opus-4-8", usage(10_000, 1000, iterations=[REFUSED, FALLBACK]), 0.195),
        (
            "claude-opus-4-8",
            usage(10_000, 1000, iterations=[REFUSED | {"output_tokens": 0}, FALLBACK]),
            0.075,
        ),
        ("claude-sonnet-4-6", usage(300_000, 1000), 0.915),
        *(
            (name, usage(100_000, 1000), 0.525)
            for name in ("claude-opus-4-8[1m]", "anthropic/claude-opus-4.8")
        ),
        *(
            (name, usage(100_000, 1000), 0.105)
            for name in (
                "claude-haiku-4-5@20251001",
                "global.anthropic.claude-haiku-4-5-20251001-v1:0",
            )
        ),
        ("global.anthropic.claude-sonnet-4-6", usage(100_000, 2000), 0.33),
        *(
            (f"{region}anthropic.claude-sonnet-4-6", usage(100_000, 2000), 0.363)
            for region in ("eu.", "")
        ),
    ],
)
@pytest.mark.parametrize("raw", [False, True], ids=["claude-code", "responses"])
@pytest.mark.filterwarnings("ignore:.*no session id")
def test_what_a_response_costs(read, tmp_path, model, counts, cost, raw):
    line = assistant("m1", counts, model=model)
    table = read([line["message"] | {"created": 1_772_000_000} if raw else line])
    assert table.cost_usd.sum() == pytest.approx(cost)
    assert table.attrs["prices_checked"] == ["2027-01-02"]
    assert sim.replay(tmp_path).sessions.query(
        "strategy == 'as_logged'"
    ).cost_usd.sum() == pytest.approx(cost)


def test_summed_iterations_are_not_the_size_of_the_context(read):
    passes = [usage(0, 200, 150_000, type="message"), usage(0, 300, 150_000, 1000, type="message")]
    table = read([assistant("m1", usage(0, 500, 300_000, 1000, iterations=passes))])
    assert (table[COUNTS[:4]].sum(axis=1).max(), table.cost_usd.sum()) == (
        151_000,
        pytest.approx(0.0375),
    )


def test_a_relay_gives_every_response_one_id(read):
    table = read([assistant("relay")] * 2, [assistant("relay", usage(3000, 300), sessionId="b")])
    assert (len(table), table.cost_usd.sum()) == (2, pytest.approx(0.012))


@pytest.mark.parametrize("text", [rb"cut \ud83d here", b"stray \xff byte"])
def test_text_that_a_strict_parser_refuses(tmp_path, text):
    line = assistant("m1")
    line["message"]["content"] = [{"type": "text", "text": "TEXT"}]
    (tmp_path / "a.jsonl").write_bytes(
        b"\xef\xbb\xbf" + json.dumps(line).encode().replace(b"TEXT", text) + b"\r\n\r\n"
    )
    assert list(sim.read_logs(tmp_path).cost_usd) == pytest.approx([0.003])


def test_sub_agents_in_deeper_folders_beside_a_journal(tmp_path):
    deep = tmp_path / "s1/subagents/workflows/wf_1"
    write_lines(tmp_path / "s1.jsonl", assistant("m1", usage(10_000, 1000)))
    write_lines(
        deep / "agent-a.jsonl", assistant("m2", usage(50_000, 2000), model="claude-haiku-4-5")
    )
    write_lines(deep / "journal.jsonl", {"type": "started", "key": 1})
    with pytest.warns(UserWarning, match="Skipped 1 file. journal.jsonl"):
        table = sim.read_logs(tmp_path)
    assert (table.session.nunique(), table.cost_usd.sum()) == (2, pytest.approx(0.09))


def test_pi(read):
    start = 1_772_000_000_000
    first = [
        pi_reply(start, input=10, output=5, cacheWrite=900, cacheWrite1h=600),
        pi_reply(start + 1, input=0, output=0),
    ]
    summary = {
        "type": "compaction",
        "timestamp": start + 2000,
        "usage": {"input": 950, "output": 70},
    }
    branch = [
        {"type": "session", "id": "b", "branchedFrom": "/home/me/a"},
        *first,
        summary,
        pi_reply(start + 7500, input=99),
    ]
    table = read([{"type": "session", "id": "a"}, *first], branch)
    assert table[COUNTS].values.tolist() == [
        [10, 0, 300, 600, 5],
        [950, 0, 0, 0, 70],
        [99, 0, 0, 0, 0],
    ]
    assert (list(table.time_s), list(table.compacted)) == ([0, 0, 5.5], [0, 0, 1])


def test_codex_counts_a_request_when_the_total_moves(read):
    first = token_count(2000, input_tokens=2000, output_tokens=1500, reasoning_output_tokens=1200)
    call = [
        codex("response_item", 3, type="function_call", name="shell", call_id="c"),
        codex("response_item", 8, type="function_call_output", call_id="c", output="x"),
    ]
    injected = codex("response_item", 9, type="message", role="user")
    second = token_count(
        52_000,
        30,
        input_tokens=50_000,
        cached_input_tokens=40_000,
        cache_write_input_tokens=8000,
        output_tokens=500,
    )
    table = read(
        [
            *codex_start(),
            *call,
            first,
            first,
            codex("event_msg", type="token_count", info=None),
            injected,
            second,
        ]
    )
    assert list(table.cost_usd) == pytest.approx([0.019, 0.033])
    assert table[["time_s", "new_turn", "tools"]].values.tolist() == [[0, 1, "shell"], [8, 0, ""]]


def test_a_codex_summarising_call_on_a_line_of_its_own(read):
    counts = {"input_tokens": 200_000, "cached_input_tokens": 190_000, "output_tokens": 3000}
    table = read([
        *codex_start(),
        codex("token_usage_record", response_id="r1", usage={"input_tokens": 1000}),
        token_count(1000, input_tokens=1000),
        codex("token_usage_record", 6, response_id="r9", usage=counts),
        codex("compacted", 7, compaction_response_id="r9"),
        token_count(1000, input_tokens=0, total_tokens=500),
        codex("event_msg", type="context_compacted"),
        token_count(1500, input_tokens=500),
    ])  # fmt: skip
    assert (list(table.cost_usd), list(table.compacted)) == (
        pytest.approx([0.002, 0.069, 0.001]),
        [0, 0, 1],
    )


def test_a_codex_fork_repeats_nothing_but_a_look_alike_session_counts(read):
    first = token_count(1000, input_tokens=1000)
    fork = [
        *codex_start("f", forked_from_id="c", source={"subagent": 1}),
        first,
        token_count(3000, input_tokens=2000),
    ]
    table = read([*codex_start(), first], fork, [*codex_start("other"), first])
    assert table.groupby("session").input_tokens.sum().to_dict() == {
        "c": 1000,
        "f/subagent": 2000,
        "other": 1000,
    }


@pytest.mark.parametrize(
    ("prompt_tokens", "plain"), [(3601, 6), (3441, 6)], ids=["writes included", "writes apart"]
)
def test_mini_swe_agent_with_litellm_usage(tmp_path, prompt_tokens, plain):
    counts = {
        "prompt_tokens": prompt_tokens,
        "completion_tokens": 9,
        "cache_read_input_tokens": 3435,
        "cache_creation_input_tokens": 160,
    }
    replies = [
        {
            "role": "assistant",
            "extra": {
                "response": {
                    "id": str(n),
                    "model": name,
                    "created": 1_772_000_000 + n,
                    "usage": counts,
                }
            },
        }
        for n, name in enumerate([SONNET, f"anthropic/{SONNET}"])
    ]
    messages = [
        {"role": "user", "content": "task"},
        replies[0],
        {"role": "user", "content": "output"},
        replies[1],
    ]
    (tmp_path / "a.traj.json").write_text(
        json.dumps({"info": {"model_stats": {"instance_cost": 99}}, "messages": messages}, indent=1)
    )
    table = sim.read_logs(tmp_path)
    assert table[[*COUNTS, "model"]].values.tolist() == [[plain, 3435, 160, 0, 9, SONNET]] * 2
    assert list(table.new_turn) == [1, 0]


@pytest.mark.filterwarnings("ignore:.*no cache counts for 1 request")
def test_only_the_innermost_span_counts_and_its_input_includes_the_cache(read):
    inner = span(
        "c",
        "b",
        5,
        input_tokens=100_000,
        cache_read_tokens=90_000,
        cache_write_tokens=9000,
        output_tokens=500,
    )
    earlier = span("d", None, 2, prompt_tokens=1000, completion_tokens=100)
    table = read([otlp(span("a", input_tokens=100_000), span("b", "a"), inner, earlier)])
    assert (list(table.cost_usd), list(table.time_s)) == (pytest.approx([0.003, 0.0385]), [0, 3])


def test_spans_with_an_exclusive_input_count(read):
    spans = [otlp(span("a", **{"input_tokens": 5000, "cache_read.input_tokens": 3000}))]
    assert (read(spans).input_tokens[0], read(spans, exclusive_input=True).input_tokens[0]) == (
        2000,
        5000,
    )
    assert (
        read([otlp(span("a", input_tokens=5, cache_read_input_tokens=3000))]).input_tokens[0] == 5
    )


@pytest.mark.filterwarnings("ignore:.*no cache counts for 1 request")
def test_jaeger_spans(read):
    tags = [
        {"key": "gen_ai.usage.input_tokens", "value": 7},
        {"key": "gen_ai.request.model", "value": SONNET},
    ]
    spans = [
        {
            "traceID": "t",
            "spanID": id,
            "references": [{"spanID": parent}],
            "startTime": 1_772_000_000_000_000,
            "tags": tags,
        }
        for id, parent in ("ab", "bc")
    ]
    assert list(read([{"data": [{"spans": spans}]}]).input_tokens) == [7]


@pytest.mark.parametrize(
    "counts",
    [
        {
            "prompt_tokens": 50_000,
            "completion_tokens": 500,
            "prompt_tokens_details": {"cached_tokens": 40_000, "cache_write_tokens": 8000},
        },
        {
            "input_tokens": 50_000,
            "output_tokens": 500,
            "input_tokens_details": {"cached_tokens": 40_000, "cache_write_tokens": 8000},
            "output_tokens_details": {"reasoning_tokens": 400},
        },
    ],
)
def test_raw_openai_responses_bare_or_wrapped(read, counts):
    response = {"id": "r", "model": SONNET, "usage": counts}
    table = read(
        [response | {"created": 1_772_000_000}],
        [{"timestamp": at(0), "session_id": "mine", "response": response | {"id": "w"}}],
    )
    assert (list(table.session), list(table.cost_usd)) == (
        ["log0", "mine"],
        pytest.approx([0.033] * 2),
    )


@pytest.mark.parametrize(
    ("service_tier", "cost"), [("default", 0.026), ("flex", 0.013), ("priority", 0.0468)]
)
def test_the_service_tier_of_a_response_sets_its_price(read, service_tier, cost):
    pytest.importorskip("genai_prices")
    counts = {"input_tokens": 100_000, "input_tokens_details": {"cached_tokens": 40_000}}
    response = {"model": "gpt-5-mini", "service_tier": service_tier, "created_at": 1_772_000_000}
    table = read([response | {"usage": counts | {"output_tokens": 5000}}])
    assert table.cost_usd[0] == pytest.approx(cost)


def test_openai_writes_for_twelve_hours_are_long_writes(read):
    details = {"cache_write_tokens": 900, "cache_write_tokens_details": {"ttl_12h_tokens": 600}}
    counts = {"input_tokens": 1000, "input_tokens_details": details}
    table = read([{"model": SONNET, "created_at": 1_772_000_000, "usage": counts}])
    assert table[COUNTS].values.tolist() == [[100, 0, 300, 600, 0]]
