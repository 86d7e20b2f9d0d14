"""A fitted scenario against the script that made its logs, and against `replay` on real logs."""

import numpy as np
import pandas as pd
import pytest
from log_lines import as_log
from support import SHARED, needs_shared, sampled

import sim
from benchmarks.agreement import WHAT_IFS, summaries
from benchmarks.log_writers import session, write
from sim.commands.fit.estimate import never_falling

CLIENT = {"compact": {"trigger": "160k", "summary": "4k", "reattach": "7k"}}


def test_fit_and_replay_both_find_the_savings_of_a_known_script(tmp_path):
    strategies = {"client": CLIENT} | {
        name: keys | {"compact": CLIENT["compact"] | keys.get("compact", {})}
        for name, keys in WHAT_IFS.items()
    }
    tools = {"read": {"input": 400, "result": {"median": 1500, "p90": 6000, "max": "20k"}}}
    truth = sim.run(sampled(300, strategies, tools=tools))
    path = as_log(truth.requests.query("strategy == 'client'"), tmp_path / "log.csv")
    replayed, fitted = summaries(path)
    expected = list(truth.summary.saving_share)
    assert list(replayed.saving_share) == pytest.approx(expected, abs=0.02)
    assert list(fitted.saving_share) == pytest.approx(expected, abs=0.03)


def test_a_fit_keeps_each_model_with_its_own_sessions(tmp_path):
    kinds = {"claude-opus-5": ("1h", 20, 150), "claude-haiku-4-5": ("5m", 60, 25)}
    paths = []
    for model, (cache, sessions, requests) in kinds.items():
        made = sampled(sessions, {"none": {}}, model, requests=requests) | {"cache": cache}
        paths.append(as_log(sim.run(made).requests, tmp_path / f"{model}.csv"))
    logged, fitted = sim.read_logs(paths), sim.run(sim.fit(paths))
    calls = fitted.requests
    by_model = calls.groupby("billed_model", observed=True).cost_usd.sum() / calls.session.nunique()
    expected = logged.groupby("model").cost_usd.sum() / 80
    assert list(by_model) == pytest.approx([expected.iloc[1], expected.iloc[0]], rel=0.08)
    assert calls.query("billed_model == 'claude-opus-5'").cache_write_5m_tokens.sum() == 0


@pytest.mark.filterwarnings("ignore:.*is off by")
@pytest.mark.parametrize(
    ("client", "summary"), [("pi", 1500), ("Gemini CLI", 2000), ("OpenCode, export", 2000)]
)
def test_logs_with_no_compaction_get_that_of_their_client(client, summary, tmp_path):
    scenario = sim.fit(write(client, tmp_path / "logs", [session(0, 9, result_size=90)]))
    (compact,) = scenario.strategies["current"].compact
    assert compact.summary == summary
    assert compact.keep and compact.summariser


def test_a_key_beside_a_mix_applies_to_every_group():
    groups = [
        {"share": 3, "model": "claude-opus-5", "workload": sampled(requests=4)["workload"]},
        {"share": 1, "model": "claude-sonnet-5", "workload": sampled(requests=9)["workload"]},
    ]
    scenario = {"sessions": 2000, "workload": {"mix": groups}}
    shares = sim.run(scenario).sessions.requests.value_counts(normalize=True).to_dict()
    assert shares == pytest.approx({4: 0.75, 9: 0.25}, abs=0.03)
    changed = sim.run(scenario, set={"workload.requests": 2, "model": "claude-haiku-5-5"})
    assert set(changed.sessions.requests) == {2}
    assert set(changed.requests.billed_model) == {"claude-haiku-5-5"}


@needs_shared
@pytest.mark.filterwarnings("ignore:.*is off by")
@pytest.mark.parametrize(
    "name",
    [
        "csv/entire-cli",
        "csv/entire-cli-subagents",
        "csv/claude-code-log-subagents",
        "more/csv/cipher-box",
    ],
)
def test_fit_and_replay_agree_on_real_logs(name):
    logs, fit = summaries(SHARED / "traces" / f"{name}.csv")
    is_near = (logs.saving_share - fit.saving_share).abs() <= 0.05
    is_inside = fit.saving_share.between(logs.saving_ci_low_share, logs.saving_ci_high_share)
    assert (is_near | is_inside).all()
    assert fit.peak_context_p95_tokens[0] == pytest.approx(
        logs.peak_context_p95_tokens[0], rel=0.15
    )


@needs_shared
@pytest.mark.parametrize("name", ["csv/entire-gitsync", "more/csv/entire-graph"])
def test_output_is_estimated_where_the_logs_hold_placeholders(name, tmp_path):
    path = SHARED / "traces" / f"{name}.csv"
    pd.read_csv(path).assign(output_tokens=3, output_exact=0).to_csv(tmp_path / "a.csv")
    true, masked = (
        sim.replay(each, strategies=WHAT_IFS).summary for each in (path, tmp_path / "a.csv")
    )
    assert masked.total_mean_usd[0] == pytest.approx(true.cost_mean_usd[0], rel=0.02)
    assert list(masked.saving_share) == pytest.approx(list(true.saving_share), abs=0.055)


@pytest.mark.parametrize(
    ("points", "weights", "expected"),
    [
        ([1, 2, 7], [1, 5, 2], [1, 2, 7]),
        ([1, 6, 2, 9], [1, 1, 3, 1], [1, 3, 3, 9]),  # (6 + 3 * 2) / 4
        ([5, 6, 0, 9, 7], [1, 1, 2, 1, 1], [2.75, 2.75, 2.75, 8, 8]),  # the 0 pulls down the 5 too
    ],
)
def test_percentiles_that_would_fall_take_their_weighted_mean(points, weights, expected):
    assert never_falling(np.array(points), np.array(weights)) == pytest.approx(expected)
