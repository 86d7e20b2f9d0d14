"""Known requests come back whole from every format, and real samples give their known totals."""

import gzip
import shutil
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support import SHARED, needs_shared
from xopen import xopen

import sim
from benchmarks.log_writers import FORMATS, session, write
from sim.logs.sources import streams

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*(no session id|no time|embedding|no cache counts)"
)
SESSIONS = [session(number, 9, result_size=90) for number in range(3)]
CALLS = [call for calls in SESSIONS for call in calls]
COUNTS = ["input_tokens", "cache_read_tokens", "cache_write_5m_tokens", "output_tokens"]
MORE, FAULTS = SHARED / "traces/more", SHARED / "faults"


@pytest.mark.parametrize("name", FORMATS)
def test_known_requests_come_back(name, tmp_path):
    table = sim.read_logs(write(name, tmp_path / "logs", SESSIONS))
    counts = [list(call[3:7]) for call in CALLS]
    if name == "Gemini CLI":
        counts = [[plain + written, read, 0, output] for plain, read, written, output in counts]
    assert table[COUNTS].values.tolist() == counts
    assert list(table.groupby("session", sort=False).size()) == [9, 9, 9]
    assert list(table.time_s) == [c.start_s - calls[0].start_s for calls in SESSIONS for c in calls]
    assert list(table.new_turn) == [call.new_turn for call in CALLS]
    assert set(table.model) == {"claude-sonnet-5-6"}
    if name != "Copilot CLI, SQLite":  # which does not record tools
        assert list(table.tools) == [call.tool for call in CALLS]
    assert table.attrs["skipped_files"] == []
    assert table.attrs["broken_lines"] == table.attrs["uncounted_requests"] == 0


@pytest.mark.parametrize("name", FORMATS)
def test_a_copy_adds_nothing(name, tmp_path):
    alone = sim.read_logs(write(name, tmp_path / "a", SESSIONS))
    shutil.copytree(tmp_path / "a", tmp_path / "b")
    pd.testing.assert_frame_equal(sim.read_logs(tmp_path), alone)


@pytest.mark.parametrize("ending", [".gz", ".zst"])
@pytest.mark.parametrize(
    "name", ["pi", "Cline", "OpenCode 1, SQLite", "Table, CSV", "Table, Parquet"]
)
def test_any_container_may_be_compressed(name, ending, tmp_path):
    plain = sim.read_logs(write(name, tmp_path / "logs", SESSIONS))
    for number, path in enumerate(sorted((tmp_path / "logs").iterdir())):
        with xopen(packed := path.with_name(path.name + ending), "wb", threads=0) as file:
            file.write(path.read_bytes())
        path.unlink()
        if number % 2:  # the content decides, and not the name
            packed.rename(path)
    pd.testing.assert_frame_equal(sim.read_logs(tmp_path / "logs"), plain)


def test_a_compressed_file_that_is_cut_off_is_read_so_far_and_reported(tmp_path):
    whole = (write("pi", tmp_path / "logs", [session(0, 400)]) / "0.jsonl").read_bytes()
    packed = gzip.compress(whole)
    (tmp_path / "a.gz").write_bytes(packed[: len(packed) // 2])
    with pytest.warns(UserWarning, match="damaged or cut off|broken line") as caught:
        assert 100 < len(sim.read_logs(tmp_path / "a.gz")) < 300
    assert any("cut off" in str(each.message) for each in caught)


@pytest.mark.parametrize("start", [b"", b'{"type": "session"}\n', b"PAR1"])
def test_a_file_that_expands_past_the_limit_is_refused(start, tmp_path, monkeypatch):
    monkeypatch.setattr(streams, "FREE_EXPANSION_BYTES", 2**20)
    header = b"" if start else b"time_s,model,input_tokens,output_tokens\n"
    with xopen(tmp_path / "a.zst", "wb", threads=0) as file:
        file.write(start + header + (b" " * 1023 + b"\n") * 2**14)
    with pytest.raises(sim.InputError, match=r"a\.zst: it expands to over 1 MB and over 500 times"):
        sim.read_logs(tmp_path)


def test_a_live_database_is_read_as_it_stands_and_never_touched(tmp_path):
    path = write("OpenCode 1, SQLite", tmp_path / "logs", SESSIONS) / "0.db"
    with closing(sqlite3.connect(path)) as owner:
        owner.execute("PRAGMA journal_mode = WAL")
    before = path.read_bytes()
    assert len(sim.read_logs(tmp_path)) == 27
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], before)
    with closing(sqlite3.connect(path)) as owner:
        owner.execute("DELETE FROM message WHERE session_id = '00000000'")
        owner.commit()
        owner.execute("DELETE FROM message")  # not committed
        table = sim.read_logs(tmp_path)
        assert (len(table), table.attrs["skipped_files"], path.read_bytes()) == (18, [], before)


@pytest.mark.parametrize(
    "names",
    [
        ("Copilot CLI, events", "Copilot CLI, SQLite"),
        ("OpenCode, export", "OpenCode 1, SQLite"),
        ("claude -p", "Claude Code, OpenTelemetry"),
    ],
)
def test_one_session_in_two_formats_counts_once(names, tmp_path):
    for number, name in enumerate(names):
        write(name, tmp_path / str(number), SESSIONS)
    assert sorted(sim.read_logs(tmp_path)[COUNTS].values.tolist()) == sorted(
        list(c[3:7]) for c in CALLS
    )


@needs_shared
def test_the_totals_of_real_samples():
    for file, *expected in pd.read_csv(MORE / "expected.csv").values.tolist():
        if not file.startswith("inspect-eval"):  # a format that we do not read
            table = sim.read_logs(MORE / file)
            table["cache_write_5m_tokens"] += table.cache_write_1h_tokens
            requests = table.requests.sum() if "requests" in table else len(table)
            assert [requests, *table[COUNTS].sum()] == expected, file


@needs_shared
@pytest.mark.parametrize(
    ("name", "requests", "cost"),
    [
        ("flattened-columns.csv", 39, 1.5326),
        ("codex-compressed-rollouts", 2, 0.24),
        ("codex-twin-forks", 3, 0.10506),
        ("pi-cache-warming", 60, 3.2223),
        ("pi-usage-on-tool-result", 3, 0.3305),
    ],
)
def test_bills_that_were_once_wrong(name, requests, cost):
    pytest.importorskip("genai_prices")
    table = sim.read_logs(FAULTS / name)
    assert (len(table), table.cost_usd.sum()) == (requests, pytest.approx(cost, abs=1e-4))
    as_logged = sim.replay(FAULTS / name).sessions.query("strategy == 'as_logged'")
    assert as_logged.cost_usd.sum() == pytest.approx(cost, abs=1e-4)


@needs_shared
def test_a_real_session_costs_double_from_where_it_turned_priority_on(tmp_path):
    pytest.importorskip("genai_prices")
    real = MORE / "codex-priority/priority.jsonl"
    (tmp_path / "a.jsonl").write_text(real.read_text().replace('"priority"', '"default"'))
    ratios = sim.read_logs(real).cost_usd / sim.read_logs(tmp_path).cost_usd
    assert list(ratios) == pytest.approx([1] * 7 + [2] * 8)


def test_a_broken_event_of_openhands_is_reported(tmp_path):
    logs = write("OpenHands", tmp_path / "logs", SESSIONS)
    next(logs.rglob("event-*.json")).write_text('{"id": ')
    with pytest.warns(UserWarning, match="1 broken line"):
        assert sim.read_logs(logs)[COUNTS].values.tolist() == [list(c[3:7]) for c in CALLS]
