"""What-ifs on logs, the explanation of a bill, and blind validation."""

import re
import subprocess
import sys

import pandas as pd
import pytest
from log_lines import CSV, SONNET, as_log, assistant, result, usage, user
from support import SHARED, needs_shared, sampled, write_lines

import sim
from sim.logs.billing import reading

TRACES = SHARED / "traces" / "csv"
CLAUDE_MAIN = [
    TRACES / f"{name}.csv"
    for name in ("entire-cli", "entire-gitsync", "entire-skills", "claude-code-log", "pi")
]
WHAT_IFS = {
    "hour": {"cache": "1h"},
    "uncached": {"cache": "off"},
    "compact": {"compact": {"trigger": "70k"}},
    "both": {"compact": {"trigger": "90k"}, "cache": "1h"},
    "cold": {"compact": {"trigger": "60k", "when": "cache_cold"}},
    "clear": {"clear_tool_uses": {"trigger": "80k", "keep": 10, "clear_at_least": "20k"}},
    "fifo": {"fifo": {"trigger": "80k", "target": "50k"}},
    "pings": {"keep_alive": {"limit": "20m", "after_last_turn": False}},
}


def by_strategy(result, column="cost_mean_usd"):
    return result.summary.set_index("strategy")[column]


@pytest.fixture
def log(tmp_path):
    return as_log(sim.run(sampled(60, {"none": {}})).requests, tmp_path / "log.csv")


@pytest.mark.parametrize("logged_cache", ["5m", "1h", "off"])
def test_what_ifs_match_running_the_known_script(tmp_path, logged_cache):
    strategies = {"as_logged": {}, "minutes": {"cache": "5m"}} | WHAT_IFS
    if logged_cache == "off":
        del strategies["pings"]
    truth = sim.run(sampled(60, strategies) | {"cache": logged_cache})
    path = as_log(truth.requests.query("strategy == 'as_logged'"), tmp_path / "log.csv")
    assert by_strategy(sim.replay(path, strategies=strategies)).to_dict() == pytest.approx(
        by_strategy(truth).to_dict(), rel=0.01
    )


def test_a_scenario_runs_logs_on_another_model(log):
    truth = sim.run(sampled(60, {"none": {}}), set={"model": "claude-sonnet-4-6"})
    summary = sim.run({"model": "claude-sonnet-4-6", "workload": {"logs": log}}).summary
    assert summary[["model", "strategy"]].values.tolist() == [
        ["claude-sonnet-5-5", "as_logged"],
        ["claude-sonnet-4-6", "none"],
    ]
    assert summary.cost_mean_usd[1] == pytest.approx(truth.summary.cost_mean_usd[0], rel=0.01)


def test_a_logged_compaction_stays_or_is_undone_and_its_omitted_call_biases_nothing(tmp_path):
    same = {"compact": {"trigger": "70k", "summary": "3k"}}
    truth = sim.run(sampled(150, {"it": same}, requests=120, rework=0))
    path = as_log(truth.requests, tmp_path / "log.csv")
    replayed = sim.replay(
        path,
        strategies={
            "hour": {"cache": "1h"},
            "again": {"compact": {"trigger": "70k"}},
            "never": {"compact": {"trigger": "990k"}},
        },
        set={"workload.rework": 0},
    )
    compactions, logged = by_strategy(replayed, "compactions_mean"), replayed.summary.iloc[0]
    assert compactions.hour == compactions.as_logged == truth.summary.compactions_mean[0]
    assert compactions.never == 0
    assert logged.cost_mean_usd * 150 == pytest.approx(sim.read_logs(path).cost_usd.sum())
    omitted = truth.requests.query("kind == 'compaction'").cost_usd.sum() / 150
    assert logged.unlogged_mean_usd == pytest.approx(omitted, rel=0.3)
    assert by_strategy(replayed, "saving_share").again == pytest.approx(0, abs=0.01)


def test_undoing_compactions_gives_the_cost_of_never_compacting(tmp_path):
    strategies = {"it": {"compact": {"trigger": "100k"}}, "none": {}}
    truth = sim.run(sampled(150, strategies, requests=120, rework=0))
    path = as_log(truth.requests.query("strategy == 'it'"), tmp_path / "log.csv")
    never = {"never": {"compact": {"trigger": "990k"}}}
    replayed = sim.replay(path, strategies=never, set={"workload.rework": 0})
    assert by_strategy(replayed, "cost_mean_usd").never == pytest.approx(
        by_strategy(truth, "cost_mean_usd").none, rel=0.01
    )


def session_lines(reads, gap=20):
    """Each request adds 10,000 tokens: 100 of output, and the result of one call."""
    lines = [user()]
    for step, read in enumerate(reads):
        counts = usage(0, 100, read, 10_000 * (step + 1) - read)
        lines += [
            assistant(f"m{step}", counts, gap * step + 1, [(f"c{step}", "Read")]),
            result(f"c{step}", gap * (step + 1)),
        ]
    return lines


def test_an_unexplained_miss_is_never_sold_as_a_saving(tmp_path):
    replayed = sim.replay(write_lines(tmp_path / "a.jsonl", *session_lines([0, 10_000, 0, 30_000])))
    assert list(replayed.requests.query("strategy == 'cache_1h'").cache_read_tokens) == [
        0,
        10_000,
        0,
        30_000,
    ]
    assert replayed.misses[["cause", "cost_usd"]].values.tolist() == [
        ["unexplained", pytest.approx(20_000 * (2.5 - 0.1) / 1e6)]
    ]


def test_an_expiry_is_explained_and_the_answer_names_the_setting(tmp_path):
    replayed = sim.replay(write_lines(tmp_path / "a.jsonl", *session_lines([0] * 6, gap=600)))
    assert list(replayed.misses.cause) == ["expired"]
    assert by_strategy(replayed).cache_1h == pytest.approx(
        (60_000 * 4 + 150_000 * 0.1 + 600 * 10) / 1e6
    )
    assert "promptCacheTtl" in repr(replayed)


def test_a_result_costs_its_write_and_every_later_read(tmp_path):
    tools = sim.replay(write_lines(tmp_path / "a.jsonl", *session_lines([0, 10_000, 20_000]))).tools
    assert list(tools.cost_usd) == pytest.approx([9900 * (2.5 + 0.1 + 2.5) / 1e6])


def test_shrinks_switches_and_reads_from_nowhere_replay_exactly(tmp_path):
    counts = [
        usage(3, 9, 5000, 20_000),
        usage(3, 9, 26_000, 900),
        usage(3, 9, 5000, 12_000),
        usage(8, 9, 0, 18_000),
        usage(1, 9, 17_990, 700),
    ]
    models = [SONNET] * 3 + ["claude-haiku-4-5"] * 2
    path = write_lines(
        tmp_path / "a.jsonl",
        *(
            assistant(f"m{n}", c, 200 * n * n, model=m)
            for n, (c, m) in enumerate(zip(counts, models, strict=True))
        ),
    )
    calls = sim.replay(path).requests.query("strategy == 'as_logged'")
    assert list(calls.cost_usd) == pytest.approx(list(sim.read_logs(path).cost_usd))
    assert list(calls.billed_model.str[:12]) == [model[:12] for model in models]


def test_thinking_cannot_be_cleared_where_it_is_not_counted(log):
    with pytest.raises(sim.InputError, match="do not count thinking"):
        sim.replay(log, strategies={"it": {"clear_thinking": {}}})


def test_validation_is_blind_to_later_reads(log, tmp_path):
    table = pd.read_csv(log)
    later = table.session.duplicated()
    table.loc[later, "cache_write_5m_tokens"] += table.cache_read_tokens[later]
    table.loc[later, "cache_read_tokens"] = 0
    table.to_csv(tmp_path / "spoilt.csv", index=False)
    true, spoilt = sim.validate(log), sim.validate(tmp_path / "spoilt.csv")
    assert list(true.predicted_read_tokens) == list(spoilt.predicted_read_tokens)
    assert true.attrs["within_share"] > 0.99
    assert (spoilt.cache_miss == "unexplained").sum() > 0.9 * later.sum()


@needs_shared
def test_blind_validation_on_real_claude_sessions():
    scores = sim.validate(CLAUDE_MAIN).attrs
    assert scores["within_share"] >= 0.974
    assert scores["median_session_error"] <= 0.01
    assert abs(scores["total_error"]) <= 0.06


@needs_shared
@pytest.mark.filterwarnings("ignore:.*(no price|Skipped|hold no log of them)")
@pytest.mark.parametrize("folder", ["csv", "raw"])
def test_as_logged_is_the_real_bill_request_by_request(folder):
    logged = sim.read_logs(SHARED / "traces" / folder).cost_usd.dropna()
    replayed = sim.replay(SHARED / "traces" / folder, strategies={}).requests
    assert list(replayed.cost_usd) == pytest.approx(list(logged))


def test_the_table_of_a_replay_shows_the_costs_that_its_savings_come_from(tmp_path):
    made = sim.run(sampled(20, {"it": {"compact": {"trigger": "70k"}}}, requests=100))
    result = sim.replay(
        as_log(made.requests, tmp_path / "log.csv"), strategies={"hour": {"cache": "1h"}}
    )
    before, after = result.summary.total_mean_usd
    assert before > result.summary.cost_mean_usd[0]
    assert result.summary.saving_share[1] == pytest.approx(1 - after / before)
    assert re.search(rf"as_logged.* \${before:.2f} ", repr(result))


def test_a_replay_says_what_was_saved_apart_from_what_to_expect(log):
    text = " ".join(repr(sim.replay(log)).split())
    assert re.search(r"on these sessions it saves \d+% against as_logged\.", text)
    assert re.search(r"On future sessions like these, expect a saving of [\d.]+% to \d+%", text)


@pytest.mark.parametrize(
    ("model", "is_named"), [("claude-sonnet-5-5", True), ("claude-opus-4-5", False)]
)
def test_server_compaction_is_named_only_for_models_that_have_it(tmp_path, model, is_named):
    made = sim.run(sampled(20, {"none": {}}, model, requests=70, pause="2h", steps=3))
    result = sim.replay(as_log(made.requests, tmp_path / "log.csv"))
    assert "compact at" in result.facts["verdicts"][0]["settings"][0]
    assert ("compact_20260112" in repr(result)) == is_named


def test_logs_in_a_scenario_are_read_with_the_workers_asked_for(log, monkeypatch):
    seen, read = [], reading.read
    monkeypatch.setattr(
        reading, "read", lambda *given: seen.append(given[2]._count) or read(*given)
    )
    sim.run({"workload": {"logs": log}}, workers=1)
    assert seen == [1]


def test_the_bill_is_printed_before_the_simulator_is_imported(tmp_path):
    (tmp_path / "a.csv").write_text(CSV)
    code = "import sys; sys.modules['numba'] = None; from sim.cli.main import main; main()"
    arguments = [sys.executable, "-c", code, "replay", tmp_path / "a.csv", "--no-save"]
    done = subprocess.run(arguments, capture_output=True, text=True, check=False)
    usd = sim.read_logs(tmp_path / "a.csv").cost_usd.sum()
    assert done.stdout.strip() == f"Read 1 file. The logged bill is ${usd:.2f}."
