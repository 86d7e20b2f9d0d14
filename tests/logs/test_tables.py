"""Any table: its columns, what its input counts hold, and rows with no session id."""

import io
import os
import pickle
import sqlite3
import sys
from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from log_lines import CSV, SONNET, assistant, usage, user
from support import sampled, write_lines

import sim
from benchmarks.log_writers import litellm, session
from sim.logs.billing.files import read_files
from sim.logs.sources.source import Hints

pytestmark = pytest.mark.filterwarnings("ignore:.*no session id")
CLEAN = pd.read_csv(io.StringIO(CSV))
COST = (5006 * 2 + 12_000 * 0.1 + 14_500 * 2.5 + 350 * 10) / 1e6


def cost(table, **options):
    return sim.read_logs(table, **options).cost_usd.sum()


def test_a_dataframe_parquet_and_sqlite_read_as_csv_does(tmp_path):
    CLEAN.to_csv(tmp_path / "a.csv", index=False)
    dated = CLEAN.assign(time_s=pd.to_datetime(1.8e9 + CLEAN.time_s, unit="s", utc=True))
    dated.to_parquet(tmp_path / "a.parquet")
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        CLEAN.to_sql('my "calls"', database, index=False)
    for given in (CLEAN, dated.set_index("session"), tmp_path / "a.parquet", tmp_path / "a.db"):
        pd.testing.assert_frame_equal(sim.read_logs(given), sim.read_logs(tmp_path / "a.csv"))
    assert sim.load(sim.replay(CLEAN).save(tmp_path / "out")).by_model.cost_usd[0] == pytest.approx(
        COST
    )


@pytest.mark.parametrize(
    "name",
    [
        "usage.cache_read_input_tokens",
        "input_cache_read",
        "input_cached_tokens",
        "prompt_cache_hit_tokens",
        "cacheReadTokens",
    ],
)
def test_the_names_that_reads_go_by(name):
    assert cost(CLEAN.rename(columns={"cache_read_tokens": name})) == pytest.approx(COST)


def test_the_users_names_for_columns():
    theirs = CLEAN.rename(columns={"model": "Engine", "cache_read_tokens": "hits"})
    assert cost(theirs, columns={"model": "engine", "cache_read_tokens": "hits"}) == pytest.approx(
        COST
    )
    with pytest.raises(sim.InputError, match="Did you mean 'cache_read_tokens'"):
        cost(theirs, columns={"cache_reed_tokens": "hits"})
    with pytest.warns(UserWarning, match="--column has no effect for typo"):
        cost(CLEAN, columns={"project": "typo"})


def test_an_unused_column_of_tokens_is_a_question_and_any_other_is_reported():
    with pytest.raises(sim.InputError, match="the column audio_tokens looks like a count"):
        cost(CLEAN.assign(audio_tokens=7))
    assert cost(CLEAN.assign(audio_tokens=7), columns={"ignore": "audio_tokens"}) == pytest.approx(
        COST
    )
    with pytest.warns(UserWarning, match="do not use: audio_tokens and region"):
        assert cost(CLEAN.assign(audio_tokens=0, region="eu")) == pytest.approx(COST)


def test_whether_the_input_includes_the_cache():
    prompts = CLEAN.filter(regex="^(input|cache)").sum(axis=1)
    inclusive = CLEAN.assign(input_tokens=prompts)
    assert cost(inclusive, inclusive_input=True) == pytest.approx(COST)
    assert cost(inclusive.rename(columns={"input_tokens": "prompt_tokens"})) == pytest.approx(COST)
    assert cost(inclusive.assign(total_tokens=prompts + CLEAN.output_tokens)) == pytest.approx(COST)
    open_question = inclusive.rename(columns={"cache_read_tokens": "cached_tokens"})
    with pytest.raises(sim.InputError, match="Pass --inclusive-input if they do"):
        cost(open_question)
    assert cost(open_question, exclusive_input=True) == pytest.approx(COST + 26_500 * 2 / 1e6)


def test_rows_that_sum_up_days_give_a_bill():
    days = {"date": ["2026-12-01", "2026-12-02"], "model": "claude-haiku-5-5", "requests": 1000}
    result = sim.replay(
        pd.DataFrame(days | {"prompt_tokens": 10**7, "completion_tokens": 0}).assign(
            cached_tokens=0
        )
    )
    assert result.by_day[["requests", "cost_usd"]].values.tolist() == [[1000, pytest.approx(1)]] * 2
    assert result.facts["no_what_ifs"]


def test_the_table_that_we_return_keeps_its_billing_and_fees_when_read_back(tmp_path):
    searched = {"server_tool_use": {"web_search_requests": 3}}
    counts = usage(1000, 100, service_tier="batch", inference_geo="us", **searched)
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", user(), assistant("m", counts)))
    expected = 0.5 * 1.1 * (1000 * 2 + 100 * 10) / 1e6 + 3 * 0.01
    assert [table.cost_usd.sum(), cost(table)] == pytest.approx([expected] * 2)


def test_a_row_with_no_counts_is_left_out_of_a_csv_as_of_a_dataframe(tmp_path):
    failed = pd.DataFrame([{"session": "failed", "time_s": 9, "model": SONNET}])
    table = pd.concat([CLEAN, failed])
    table.to_csv(tmp_path / "a.csv", index=False)
    for given in (table, tmp_path / "a.csv"):
        with pytest.warns(UserWarning, match="Left out 1 row with no token counts"):
            assert cost(given) == pytest.approx(COST)


@pytest.mark.filterwarnings("ignore:We have no price")
@pytest.mark.parametrize("stated", ["1234.5", "$1,234.50", "1234,5"])
def test_a_stated_cost_as_a_spreadsheet_writes_it(stated):
    assert cost(CLEAN.assign(model="mine", cost_usd=stated)) == 3 * 1234.5


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_worker_can_send_back_a_file_whose_name_is_not_utf8(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.csv")).write_text(CSV)
    (file,) = pickle.loads(pickle.dumps(read_files(Hints(), [path])))
    assert (file.name, sum(len(chain.requests) for chain in file.chains)) == ("caf?.csv", 3)


def interleaved(cache):
    """A gateway's table: 30 sessions that start two minutes apart, and no session id."""
    calls = sim.run(sampled(30, {"it": {"cache": cache}}, requests=25)).requests
    calls = calls.assign(time_s=1.8e9 + calls.start_s + 120 * calls.session).sort_values("time_s")
    return calls.filter(regex="^(time_s|model|(input|output|cache_.*)_tokens)$"), calls.session


def test_the_cache_sorts_interleaved_requests_into_their_conversations():
    table, truth = interleaved("1h")
    found = sim.read_logs(table).merge(table.assign(truth=truth).drop(columns="time_s"))
    assert found.groupby("session").truth.nunique().mean() < 1.1
    assert found.session.nunique() == pytest.approx(30, abs=2)


@pytest.mark.parametrize(("logged", "what_if"), [("5m", "1h"), ("off", "5m")])
def test_advice_without_session_ids_is_near_that_with_them(logged, what_if):
    table, truth = interleaved(logged)
    without, known = (
        sim.replay(each, strategies={"it": {"cache": what_if}})
        for each in (table, table.assign(session=truth))
    )
    # With no cache reads to go by, some conversations are cut in two, which understates a saving.
    error = without.summary.saving_share[1] - known.summary.saving_share[1]
    assert (-0.12 if logged == "off" else -0.03) < error < 0.03
    assert "750 requests have no session id" in without.facts["warnings"][0]


@pytest.mark.parametrize("seed", range(8))
def test_unrelated_requests_promise_no_saving_from_a_cache(seed):
    rng = np.random.default_rng(seed)
    rows = int(rng.integers(20, 2000))
    sizes = {"input_tokens": rng.lognormal(8.5, 0.5, rows).astype(int), "output_tokens": 50}
    table = pd.DataFrame(
        sizes | {"time_s": 1.8e9 + 5 * np.arange(rows), "model": SONNET, "cache_read_tokens": 0}
    )
    assert sim.read_logs(table).session.nunique() == rows


def test_a_gateway_session_that_holds_a_sub_agent_is_two_conversations(tmp_path):
    main, agent = (
        session(0, 8),
        [call._replace(start_s=call.start_s - 7195) for call in session(1, 4)],
    )
    rows = [row | {"session_id": "one"} for row in (*litellm(main), *litellm(agent))]
    table = sim.read_logs(write_lines(tmp_path / "a.jsonl", *rows))
    assert list(table.groupby("session", sort=False).size()) == [8, 4]


@pytest.mark.parametrize(("people", "sessions"), [(["", "ann", ""], 2), (["ann", "bo", "bo"], 3)])
def test_one_id_is_one_session_unless_two_people_use_it(people, sessions):
    assert sim.read_logs(CLEAN.assign(user=people)).session.nunique() == sessions
