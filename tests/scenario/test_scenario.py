"""LogOptions scenarios: units, overrides, pasted JSON, models, and what bad input says."""

import json

import jsonschema
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import PLAIN, SCENARIOS, SHARED, calls_of, loop, needs_shared, sampled

import sim
from sim.base import units
from sim.base.documents import inline_yaml, parse_yaml
from sim.models.catalog import find_model
from sim.scenario.json_schema import schema_text

GOOD = """\
model: claude-sonnet-5-5
sessions: 5
workload:
  turns: 2
  steps: 3
  user_message: {median: 100, p90: 400}
  tools:
    read: {result: 2k}
strategies:
  none: {}
  fifo:
    fifo: {trigger: 100k, target: 50k}
  clear:
    clear_tool_uses: {exclude_tools: [read]}
"""


def run_text(tmp_path, text, **options):
    path = tmp_path / "s.yaml"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return sim.run(path, **options)


@pytest.mark.parametrize(
    ("parse", "text", "value"),
    [
        *(
            (units.tokens, text, 150_000)
            for text in ("150k", "150K", "150_000", "150,000", "1.5e5", "0.15M", "150 k", 1.5e5)
        ),
        *((units.seconds, text, 300) for text in ("5m", "5 min", "300s", 300, "5M")),
        *((units.share, text, 0.07) for text in ("7%", 0.07, "7 %")),
    ],
)
def test_units(parse, text, value):
    assert parse(text) == value


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("steps: 3", "stepz: 3", r"s.yaml:5: workload.stepz: unknown key. Did you mean 'steps'"),
        (
            "sonnet-5-5",
            "sonet-5-5",
            r"s.yaml:1: model: unknown model .* Did you mean 'claude-sonnet-5-5'",
        ),
        ("result: 2k", "result: -2k", r"s.yaml:8: workload.tools.read.result: .* negative"),
        ("result: 2k", "result: 1.500", r"s.yaml:8: .*not a whole number"),
        ("p90: 400", "p90: 40", r"s.yaml:6: workload.user_message.p90: 40 is below the median"),
        (
            "target: 50k",
            "target: 200k",
            r"s.yaml:12: strategies.fifo.fifo.target: .*above the trigger",
        ),
        ("  steps: 3\n", "  steps: 3\n  steps: 4\n", r's.yaml:6: duplicate key "steps"'),
        ("p90: 400}", "p90: 400", r"s.yaml:\d: not valid YAML"),
        ("  turns", "\tturns", r"s.yaml:4: not valid YAML.*tabs"),
        (
            "[read]",
            "[reed]",
            r"s.yaml:14: .*exclude_tools: the workload has no tool 'reed'. Did you mean 'read'",
        ),
        ("sessions: 5", "sessions: 1e9", r"s.yaml:2: sessions: .*limit of 10,000,000"),
        ("sessions: 5", "cache: {prefix: 5m, history: 1h}", r"s.yaml:2: cache: the API rejects"),
        ("sessions: 5", "cache: 10m", r"s.yaml:2: cache: .*5m, 1h or off"),
        ("sessions: 5", "format: 2", "a newer ctxsim"),
        ("turns: 2", "turns: 2\n  prefix_warm: 20", "Did you mean 20%"),
        ("turns: 2", "turns: 1M\n  parallel_calls: 1M", "sessions are too long"),
        ("turns: 2", "turns: 2\n  task_budget: 10k", "at least 20,000"),
        ("claude-sonnet-5-5", "[claude-sonnet-5-5, claude-haiku-4-5]", "workload.tokenizer"),
        ("claude-sonnet-5-5", "claude-mythos-preview", "no published price"),
        ("claude-sonnet-5-5", "missing.yaml", "missing.yaml: no such file"),
        (GOOD, "", "holds keys such as"),
    ],
)
def test_bad_input_names_the_place_and_a_fix(tmp_path, old, new, expected):
    with pytest.raises(sim.InputError, match=expected):
        run_text(tmp_path, GOOD.replace(old, new))


def test_checks_against_the_model():
    with pytest.raises(sim.InputError, match="no task budgets"):
        calls_of(loop(1), model="claude-haiku-4-5", task_budget="50k")
    with pytest.raises(sim.InputError, match=r"Set `trigger`, or `workload.max_tokens`"):
        calls_of(
            loop(1), {"fifo": {}}, {"base": "claude-opus-5", "window": "32k", "max_output": "32k"}
        )


def test_a_run_that_is_too_large_is_refused_with_the_limit():
    with pytest.raises(sim.InputError, match="the limit is 20B"):
        sim.run(sampled("10M", requests="100k"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
            + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 12)),
            "aliases expand",
        ),
        (
            "a0: &a0 {x: 1}\n"
            + "".join(f"a{n}: &a{n} {{<<: [{f'*a{n - 1}, ' * 9}]}}\n" for n in range(1, 12)),
            "aliases expand",
        ),
        ("a: &a [*a]", "in a loop"),
        ("a: " + "[" * 100_000, "limit of 40"),
        ("#" * 6_000_000, "limit of 5 MB"),
        (b"name: caf\xe9", "UTF-8"),
    ],
    ids=["aliases", "merges", "loop", "depth", "size", "encoding"],
)
def test_limits_on_a_file(tmp_path, text, cause):
    with pytest.raises(sim.InputError, match=cause):
        run_text(tmp_path, text)


@pytest.mark.parametrize(
    "saved",
    [
        GOOD.encode("utf-8-sig"),
        GOOD.encode("utf-16"),
        GOOD.replace("\n", "\r\n"),
        f"---\n# title\n\n{GOOD}\n\n",
        GOOD.replace("none: {}", "none:"),
        GOOD.replace("claude-sonnet", "Claude-Sonnet"),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_result(tmp_path, saved):
    pd.testing.assert_frame_equal(
        run_text(tmp_path, saved).summary, run_text(tmp_path, GOOD).summary
    )


@pytest.mark.parametrize("word", ["off", "no", "false", "Off"])
def test_off_and_no_mean_what_they_say(tmp_path, word):
    result = run_text(
        tmp_path, GOOD.replace("sessions: 5", f"cache: {word}").replace("  none:", "  no:")
    )
    assert (result.summary.strategy[0], result.summary.cache_read_share[0]) == ("no", 0)


def test_set_reaches_any_key_and_refuses_a_typo(tmp_path):
    result = run_text(
        tmp_path,
        GOOD,
        set={
            "strategies.fifo.fifo.trigger": "60k",
            "model.price.output": 0,
            "strategies.new": {"cache": "1h"},
        },
    )
    assert result.scenario["strategies"]["fifo"]["fifo"][0]["trigger"] == 60_000
    assert (result.summary.output_mean_usd.sum(), result.summary.strategy.iloc[-1]) == (0, "new")
    with pytest.raises(sim.InputError, match=r"--set strategies.fifos.*Did you mean 'fifo'"):
        run_text(tmp_path, GOOD, set={"strategies.fifos.cache": "1h"})


def test_a_profile_file_is_found_beside_the_scenario_and_marks_what_it_assumes(tmp_path):
    (tmp_path / "mine.yaml").write_text(
        "name: mine\nwindow: 100k\nprice: {input: 10, output: 20}\n"
    )
    result = run_text(tmp_path, GOOD.replace("claude-sonnet-5-5", "mine.yaml"))
    assert result.facts["models"][0]["price"]["cache_read"] == 10
    assert "no discount or longer cache is assumed" in result.facts["assumed"][0]
    (tmp_path / "mine.yaml").write_text("name: mine\nwindow: 100k\nprice: {input: x, output: 20}\n")
    with pytest.raises(sim.InputError, match=r"mine.yaml:3: price.input"):
        sim.run(tmp_path / "s.yaml")


def tokens(value):
    return {"type": "input_tokens", "value": value}


def test_pasted_json_is_the_same_strategy():
    edits = [
        {"type": "clear_thinking_20251015", "keep": {"type": "thinking_turns", "value": 2}},
        {
            "type": "clear_tool_uses_20250919",
            "trigger": tokens(60_000),
            "keep": {"type": "tool_uses", "value": 8},
            "clear_at_least": tokens(9000),
        },
        {"type": "compact_20260112", "trigger": tokens(70_000), "instructions": "Be brief."},
    ]
    native = {
        "clear_thinking": {"keep": 2},
        "clear_tool_uses": {"trigger": "60k", "keep": 8, "clear_at_least": "9k"},
        "compact": {"trigger": "70k"},
    }
    strategies = {
        "native": native,
        "pasted": {"edits": edits},
        "wrapped": {"context_management": {"edits": edits}},
        "none": {},
    }
    costs = sim.run(sampled(20, strategies, thinking=500)).summary.cost_mean_usd
    assert costs[0] == costs[1] == costs[2] != costs[3]


@pytest.mark.parametrize(
    ("edits", "cause"),
    [
        ([{"type": "compact_20260112", "trigger": tokens(40_000)}], "at least 50,000"),
        ([{"type": "compact_20260112"}, {"type": "clear_thinking_20251015"}], "first edit"),
        ([{"type": "compact"}], "no such edit"),
        ([{"type": "clear_tool_uses_20250919", "keep": 3}], "the API expects"),
        ([{"type": "clear_tool_uses_20250919", "sliding": True}], "rejects this key"),
    ],
)
def test_pasted_json_is_checked_as_the_api_checks_it(edits, cause):
    with pytest.raises(sim.InputError, match=cause):
        calls_of(loop(1), {"edits": edits})


def test_pasted_compaction_on_a_model_without_it_warns_of_the_400():
    result = sim.run(
        sampled(2, {"it": {"edits": [{"type": "compact_20260112"}]}}, "claude-haiku-4-5")
    )
    assert "gets a 400" in result.facts["warnings"][0]


def test_the_committed_schema_is_current_and_accepts_every_shipped_scenario():
    assert (SCENARIOS / "ctxsim.schema.json").read_text() == schema_text(), "run: ctxsim schema"
    schema = json.loads(schema_text())
    for path in SCENARIOS.glob("*.yaml"):
        jsonschema.validate(parse_yaml(path.read_bytes(), path.name), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(parse_yaml(GOOD.replace("steps", "stepz"), ""), schema)


@needs_shared
def test_the_catalog_has_every_published_figure():
    for row in pd.read_csv(SHARED / "api" / "models.csv").to_dict("records"):
        model = find_model(row["id"] if pd.isna(row["aliases"]) else row["aliases"])
        assert (model.name, model.window, model.max_output) == (
            row["id"],
            row["window"],
            row["max_output"],
        )
        for kind in ("input", "output", "cache_read", "cache_write_5m", "cache_write_1h"):
            assert getattr(model.price, kind, None) == (None if pd.isna(row[kind]) else row[kind])
        assert (
            model.min_cacheable == row["min_cacheable_tokens"] or "min_cacheable" in model.assumed
        )


@settings(derandomize=True, max_examples=100, deadline=None)
@given(
    st.recursive(
        st.integers() | st.booleans() | st.text("a5m:#% ,'\"-_[{~<=*e0."),
        lambda inner: st.lists(inner) | st.dictionaries(st.text("ab:k "), inner),
        max_leaves=8,
    )
)
def test_inline_yaml_reads_back_as_it_was(value):
    assert parse_yaml(inline_yaml(value), "") == value


@pytest.mark.parametrize(
    "given",
    [
        "{values: [1,500, 2,500]}",
        "{values: [1,500,2,500]}",
        "{values: [12,000]}",
        "{min: 1,200, max: 5k}",
    ],
)
def test_a_thousands_separator_between_brackets_is_not_read_as_two_numbers(given):
    with pytest.raises(sim.InputError, match=r"s.yaml:2: \d+,\d00 could be one number or two"):
        parse_yaml(f"turns: 1\nanswer: {given}", "s.yaml")


@pytest.mark.parametrize("given", ["[20,50,100,200]", "[5,100]", "[9,120,130,80]", "{0: 1,100: 5}"])
def test_a_plain_list_needs_no_spaces(given):
    assert parse_yaml(given, "") == parse_yaml(given.replace(",", ", "), "")


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"workload.steps": None}, "workload.tools: no tool is called unless `steps`"),
        ({"strategies.it": {"fifo": {"client": False}}}, "always runs in the client"),
        ({"strategies.it": {"keep_alive": {"every": "6m"}}}, "each ping would find it expired"),
        ({"strategies.it": {"edits": [], "summary": 9}}, "none of these edits compacts"),
        ({"strategies.it": {"compact": {"model": PLAIN, "reads_cache": True}}}, "cannot read"),
    ],
)
def test_a_key_that_could_have_no_effect_is_refused(changes, cause):
    with pytest.raises(sim.InputError, match=cause):
        sim.run(sampled(2), set=changes)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        ({"workload.steps": 1}, "workload.tools"),
        ({"workload.image_size": "90x90"}, "workload.image_size"),
        ({"strategies.it": {"keep_alive": "20m", "cache": "1h"}}, "In it, keep_alive"),
        ({"strategies.it": {"delegate": False}}, "In it, delegate"),
        ({"fleet": {"arrivals": {"burst": 2}}}, "sessions"),
        ({"fleet": {"arrivals": {"burst": 2}}, "workload.prefix_warm": 0.5}, "prefix_warm"),
        ({"fleet": {"arrivals": {"burst": 2}, "max_retries": 5}}, "fleet.max_retries"),
    ],
)
def test_a_key_that_another_leaves_idle_is_reported(changes, key):
    assert f"{key} has no effect" in " ".join(sim.run(sampled(2), set=changes).facts["warnings"])
    assert not sim.run(sampled(2)).facts["warnings"]


def test_editing_the_model_of_a_shipped_scenario_keeps_its_tokenizer(tmp_path):
    for path in SCENARIOS.glob("*.yaml"):
        assert sim.load_scenario(path).workload.tokenizer, path.name
    text = (SCENARIOS / "agent.yaml").read_text()
    edited = run_text(
        tmp_path, text.replace("model: claude-sonnet-5-6", "model: claude-sonnet-4-6")
    )
    assert edited.requests.prompt_prefix_tokens[0] == round(12_000 / 1.3) + round(14_000 / 1.3)


def test_the_assumptions_follow_the_rework_that_was_run():
    said = [
        sim.run(sampled(2, rework_factor=factor)).facts["assumptions"][0] for factor in (0, 1, 2)
    ]
    assert "fetches nothing again" in said[0]
    assert "0.4 extra steps" in said[1]
    assert "0.8 extra steps" in said[2]
