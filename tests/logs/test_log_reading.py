"""Filters, what is left out, privacy, and CSV as people save it."""

import json

import pandas as pd
import pytest
from log_lines import CSV, SONNET, assistant, result, usage, user
from support import write_lines

import sim
from sim.logs.billing import reading
from sim.logs.sources import json_text


def read_csv(tmp_path, text):
    path = tmp_path / "log.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return sim.read_logs(path)


@pytest.mark.parametrize(
    "saved",
    [
        CSV.encode("utf-8-sig"),
        CSV.replace("\n", "\r\n"),
        CSV.replace(",", ";").replace("4.5", "4,5"),
        CSV.replace(",", "\t"),
        CSV.replace(",", ", "),
        CSV.replace("session,time_s", "Session,Time").replace("input_tokens", "Input Tokens"),
        "Usage in March, by request\n\n" + CSV,
        CSV.replace("\nb", "\n\n,,,,,,,\nb") + "\n\n",
        CSV.replace(",12000,", ',"12,000",').replace(",2500,", ",2500.0,"),
        CSV.replace(",0,c", ",2026-03-01 10:00:00,c").replace("4.5", "2026-03-01T10:00:04.5Z"),
        CSV.replace(",0,c", ",1 Mar 2026 10:00,c").replace("4.5", "01.03.2026 10:00:04.5"),
        CSV.replace(",12000,", ",1.2E+04,"),
        "\n".join(CSV.splitlines()[n] for n in (0, 2, 3, 1)),
    ],
)
def test_a_csv_as_people_save_it(tmp_path, saved):
    pd.testing.assert_frame_equal(read_csv(tmp_path, saved), read_csv(tmp_path, CSV))


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (
            CSV.replace(",12000,", ",12.000,"),
            "log.csv:2: cache_write_5m_tokens could be thousands or a fraction",
        ),
        (CSV.replace(",200,", ",-200,"), "log.csv:3: output_tokens is not a whole number"),
        (
            CSV.replace("4.5", "01/02/2026"),
            "log.csv:3: time_s could have the day or the month first",
        ),
        (CSV.replace(",0,c", ",46082.5,c").replace("4.5", "46082.6"), "a spreadsheet's days"),
        (CSV.replace(",200,", ",,"), "log.csv:3: output_tokens is not a whole number"),
        (CSV.replace(",12000,", ",12,000,"), "log.csv:2: 9 cells, but the header has 8"),
        (CSV.replace("model,", "engine,"), "log.csv:1: no column model"),
        (CSV.replace("cache_read_tokens", "cache_reads"), "Did you mean 'cache_read_tokens'"),
        (CSV.encode("utf-16"), "Save it as CSV UTF-8"),
    ],
)
def test_an_ambiguous_csv_names_the_cause(tmp_path, saved, cause):
    with pytest.raises(sim.InputError, match=cause):
        read_csv(tmp_path, saved)


def test_a_last_line_cut_off_is_counted(tmp_path):
    with pytest.warns(UserWarning, match="1 broken line"):
        assert len(read_csv(tmp_path, CSV[:-9])) == 2
    path = write_lines(tmp_path / "a.jsonl", user(), assistant("m1"), assistant("m2"))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.warns(UserWarning, match="1 broken line"):
        assert len(sim.read_logs(path)) == 1


def test_session_ids_that_restart_in_each_file_stay_apart(tmp_path):
    (tmp_path / "one.csv").write_text(CSV)
    (tmp_path / "two.csv").write_text(CSV.replace(",200,", ",201,").replace(",50,", ",51,"))
    assert list(sim.read_logs(tmp_path).session.unique()) == ["one:a", "one:b", "two:a", "two:b"]


def test_an_unpriced_request_costs_nan_until_it_is_given_a_price(tmp_path):
    path = write_lines(tmp_path / "a.jsonl", assistant("m1"), assistant("m2", model="in-house"))
    with pytest.warns(UserWarning, match="1 request on in-house"):
        assert list(sim.read_logs(path).cost_usd.isna()) == [False, True]
    mine = {"name": "in-house", "window": "1M", "price": {"input": 1, "output": 1}}
    assert sim.read_logs(path, prices=mine).cost_usd[1] == pytest.approx(0.0011)


def test_filters(tmp_path):
    days = [
        assistant(f"m{day}", usage(day + 1), day * 86_400, model=model)
        for day, model in enumerate([SONNET, SONNET, "claude-opus-5"])
    ]
    path = write_lines(tmp_path / "a.jsonl", *days)
    assert list(sim.read_logs(path, since="2026-03-02").input_tokens) == [2, 3]
    assert list(sim.read_logs(path, until="2026-03-02").input_tokens) == [1, 2]
    assert list(sim.read_logs(path, model="Opus").input_tokens) == [3]
    for options, cause in (
        ({"since": "last week"}, "not a date"),
        ({"model": "haiku"}, "leave none of the 3"),
    ):
        with pytest.raises(sim.InputError, match=cause):
            sim.read_logs(path, **options)


def test_nothing_to_read_is_an_error(tmp_path):
    for path, cause in ((tmp_path / "no", "no such file"), (tmp_path, "no log files")):
        with pytest.raises(sim.InputError, match=cause):
            sim.read_logs(path)


def test_limits_on_a_line(tmp_path, monkeypatch):
    path = write_lines(tmp_path / "a.jsonl", assistant("m1"))
    path.write_text(path.read_text() + '{"usage":' + "[" * 400_000 + "\n")
    with pytest.warns(UserWarning, match="1 broken line"):
        assert len(sim.read_logs(path)) == 1
    monkeypatch.setattr(json_text, "MAX_RECORD_BYTES", 2**18)
    with pytest.raises(sim.InputError, match="over the limit"):
        sim.read_logs(path)


def test_worker_processes_read_the_same(tmp_path, monkeypatch):
    for number in range(6):
        write_lines(
            tmp_path / f"{number}.jsonl",
            assistant(f"m{number}", usage(number + 1), sessionId=str(number)),
        )
    monkeypatch.setattr(reading, "_BYTES_PER_TASK", 100)
    pd.testing.assert_frame_equal(
        sim.read_logs(tmp_path, workers=2), sim.read_logs(tmp_path, workers=1)
    )


def test_no_text_or_path_from_a_log_reaches_any_output(tmp_path):
    private = {"sessionId": "/home/SECRET/s", "cwd": "/home/SECRET", "gitBranch": "SECRET"}
    lines = [
        user("my SECRET plan"),
        assistant("m1", usage(9000), calls=[("a", "cat /SECRET")]),
        result("a", 3),
        assistant("m2", usage(9900), 4),
        assistant("m3", model="/models/SECRET"),
    ]
    logs = write_lines(
        tmp_path / "logs" / "-home-SECRET" / "a.jsonl", *(line | private for line in lines)
    )
    logs.write_text(logs.read_text() + '{"SECRET": \n')
    replayed = sim.replay(tmp_path / "logs", validate=True)
    folder = replayed.save(tmp_path / "out")
    texts = [
        repr(replayed),
        *(path.read_text() for path in folder.glob("*.*") if path.suffix != ".parquet"),
    ]
    texts += [pd.read_parquet(path).to_csv() for path in folder.glob("*.parquet")]
    with pytest.warns(UserWarning, match="broken line|no price|off by") as caught:
        texts += [
            sim.read_logs(tmp_path / "logs").to_csv(),
            str(sim.fit(tmp_path / "logs").written()),
        ]
    assert "secret" not in " ".join([*texts, *(str(each.message) for each in caught)]).lower()


def test_large_indented_documents_may_follow_one_another(tmp_path):
    lines = [user("x" * 70_000), assistant("m1"), user("x" * 70_000, 5), assistant("m2", time=6)]
    (path := tmp_path / "a.json").write_text("\n".join(json.dumps(x, indent=1) for x in lines))
    assert list(sim.read_logs(path).time_s) == [0, 5]
