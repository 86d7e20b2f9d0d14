"""Saving, loading, plots, and names that must stay text."""

import csv
import errno
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import pytest
from log_lines import SONNET, usage
from support import PLAIN, ROOT, loop, sampled, write_lines, written

import sim
from sim.results import store

HOSTILE = ["<script>alert(1)</script>", "=1+1", "$x^$", "[red]", "../x", "_hidden"]


@pytest.fixture(scope="module")
def result():
    return sim.run(sampled(10))


def test_a_saved_result_reads_back_whole(result, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    folder = result.save("~/mine")
    assert folder == tmp_path / "mine"
    assert {"report.html", "summary.csv", "sessions.csv", "requests.parquet", "scenario.yaml"} < {
        p.name for p in folder.iterdir()
    }
    assert {path.stem for path in (folder / "plots").iterdir()} == {
        "context",
        "prompt",
        "cost",
        "tokens",
        "tradeoff",
    }
    loaded = sim.load("~/mine")
    for name in result.tables:
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))
    pd.testing.assert_frame_equal(loaded.trace(3), result.trace(3))
    pd.testing.assert_frame_equal(sim.run(folder / "scenario.yaml").summary, result.summary)
    assert repr(loaded) == repr(result)
    assert (loaded.scenario["format"], loaded.scenario["seed"]) == (1, 3)


def test_the_result_saved_by_the_first_release_still_opens(tmp_path):
    """Never regenerate this fixture: it stands for what users have stored."""
    loaded = sim.load(ROOT / "tests/fixtures/result-format-1")
    assert list(loaded.requests.query("strategy == 'none'").context_tokens) == [
        5000,
        25_100,
        45_200,
        65_300,
    ]
    assert sim.load(loaded.save(tmp_path)).summary.equals(loaded.summary)
    assert list(sim.run(loaded.scenario).requests.cost_usd) == pytest.approx(
        list(loaded.requests.cost_usd)
    )


@pytest.mark.parametrize("kind", ["sweep", "optimize", "plan", "replay"])
def test_every_kind_of_result_of_the_first_release_opens_whole(kind, tmp_path):
    folder = ROOT / f"tests/fixtures/result-format-1-{kind}"
    loaded, manifest = sim.load(folder), json.loads((folder / "result.json").read_text())
    assert loaded.facts.keys() >= manifest["facts"].keys()
    for name in manifest["tables"]:
        saved = pd.read_parquet(folder / f"{name}.parquet")
        pd.testing.assert_frame_equal(getattr(loaded, name)[saved.columns], saved)
    assert repr(sim.load(loaded.save(tmp_path))) == repr(loaded)


def test_the_example_in_the_repository_opens():
    assert sim.load(ROOT / "results/example").facts["name"] == "coding-agent"


def test_nothing_is_overwritten(result, tmp_path):
    result.save(tmp_path)
    with pytest.raises(sim.InputError, match="never overwrites"):
        result.save(tmp_path)
    with ThreadPoolExecutor(1) as other:
        folders = [
            other.submit(result.save, tmp_path / "runs", inside=True).result() for _ in range(3)
        ]
    assert len(set(folders)) == 3
    with pytest.raises(sim.InputError, match="holds 3 results"):
        sim.load(tmp_path / "runs")


@pytest.mark.parametrize(
    "fault", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()]
)
def test_a_failed_save_leaves_nothing_and_loses_nothing(result, tmp_path, monkeypatch, fault):
    earlier = result.save(tmp_path, inside=True)

    def fail(*_):
        raise fault

    monkeypatch.setattr(store, "dump_yaml", fail)
    with pytest.raises(type(fault)):
        result.save(tmp_path, inside=True)
    assert list(tmp_path.iterdir()) == [earlier]
    assert sim.load(tmp_path).summary.equals(result.summary)


def test_a_damaged_or_newer_result_is_a_clear_error(result, tmp_path):
    folder = result.save(tmp_path)
    (folder / "sessions.parquet").write_bytes(b"PAR1")
    with pytest.raises(sim.InputError, match=r"sessions.parquet: cannot be read"):
        sim.load(folder)
    (folder / "result.json").write_text('{"format": 3}')
    with pytest.raises(sim.InputError, match="it has format 3"):
        sim.load(folder)


def test_names_stay_text_everywhere(tmp_path):
    hostile = sim.run(sampled(3, {name: {} for name in HOSTILE}) | {"name": "../../<b>x"})
    folder = hostile.save(tmp_path, inside=True)
    assert (folder.parent, folder.name[:8]) == (tmp_path, "b-x-run-")
    for page in ((folder / "report.html").read_text(), hostile._repr_html_()):
        assert "<script>" not in page
        assert "&lt;script&gt;" in page
    with (folder / "summary.csv").open() as file:
        assert [row["strategy"] for row in csv.DictReader(file)] == [
            name.replace("=1", "'=1") for name in HOSTILE
        ]
    assert all(name in repr(hostile) for name in HOSTILE[1:])
    assert len(hostile.plot.tradeoff().legends[0].get_texts()) == len(HOSTILE)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "scenario",
    [
        written([{"user": 5, "text": 1}]),
        written([{"user": "2M", "text": 1}]),
        written(loop(2), {"custom": lambda history: None}),
        sampled(
            1,
            {
                f"{'a very long name ' * 4}{n}": {"compact": {"trigger": 60_000 + 9000 * n}}
                for n in range(14)
            },
        ),
        sampled(3, model=["claude-opus-5", "claude-sonnet-5"])
        | {"fleet": {"arrivals": {"burst": 2}, "replications": 1}},
    ],
    ids=["one call", "no call", "python", "many long names", "fleet"],
)
def test_any_result_can_be_drawn_saved_and_loaded(scenario, tmp_path):
    drawn = sim.run(scenario)
    assert repr(sim.load(drawn.save(tmp_path))) == repr(drawn)
    assert all(drawn.plot(name).description for name in drawn.plot)


@pytest.mark.filterwarnings("ignore:The inplace keyword")
def test_changing_a_table_does_not_change_the_report():
    result = sim.run(sampled(40))
    before = repr(result)
    result.summary.sort_values("cost_mean_usd", inplace=True)
    result.summary.loc[0, "cost_mean_usd"] = result.facts["verdicts"][0]["row"] = 99
    assert (repr(result), result.summary.strategy.iloc[0]) == (before, "compact")


@pytest.mark.parametrize("function", [sim.run, sim.optimize, sim.replay, sim.read_logs, sim.fit])
def test_a_wrong_argument_names_the_function_that_was_called(function):
    with pytest.raises(TypeError, match=rf"^{function.__name__}\(\) got an unexpected"):
        function("x", modle="claude-opus-5")


def private_logs(folder):
    def lines(model, day):
        return [
            {
                "id": f"{model[-9:]}{day}{n}",
                "model": model,
                "timestamp": f"2026-03-0{day}T10:0{n}:00Z",
            }
            | {"usage": usage(5000 * (n + 1))}
            for n in range(4)
        ]

    write_lines(folder / "secret-early.jsonl", *lines(SONNET, 1))
    write_lines(folder / "secret-chat.jsonl", *lines(SONNET, 2))
    write_lines(folder / "secret-tuned.jsonl", *lines("ft:gpt-4o:secret::abc", 2))
    write_lines(folder / "secret-unpriced.jsonl", *lines("secret-deployment", 2))
    write_lines(folder / "secret-notes.json", {"hello": 1})
    with (folder / "secret-chat.jsonl").open("a") as file:
        file.write('{"usage": ')
    return folder


def text_in(folder):
    tables = [pd.read_parquet(path) for path in folder.glob("*.parquet")]
    files = [
        path for path in folder.iterdir() if path.suffix in (".csv", ".html", ".json", ".yaml")
    ]
    texts = [re.sub(r"base64,[^\"]*", "", path.read_text()) for path in files]
    return " ".join([*texts, *(f"{each.to_csv()} {each.attrs}" for each in tables)])


def test_a_saved_replay_names_nothing_and_runs_again_on_the_same_requests(tmp_path):
    prices = PLAIN | {"name": "ft:gpt-4o:secret::abc"}
    result = sim.replay(private_logs(tmp_path / "secret"), since="2026-03-02", prices=prices)
    assert "secret-chat" in repr(result)
    folder = result.save(tmp_path / "saved")
    shutil.rmtree(tmp_path / "secret")
    again = sim.load(folder.rename(tmp_path / "moved")).save(tmp_path / "again")
    for place in (tmp_path / "moved", again):
        assert "secret" not in text_in(place)
        assert str(tmp_path) not in text_in(place)
        pd.testing.assert_frame_equal(sim.run(place / "scenario.yaml").summary, result.summary)
    assert len(sim.run(sim.load(again).scenario).sessions) == len(result.sessions)


def test_no_command_saves_the_path_of_its_logs(tmp_path):
    logs = str(private_logs(tmp_path / "secret"))
    scenario = {"workload": {"logs": logs}}
    limits = {"rpm": 5}  # so that the highest load is small, and quick to find
    burst = {"arrivals": {"burst": 9}, "duration": 600, "replications": 2, "limits": limits}
    results = [
        sim.optimize(scenario),
        sim.sweep(scenario, {"workload.logs": [logs, f"{logs}/secret-chat.jsonl"]}),
        sim.plan(
            sampled(2, requests=3)
            | {"fleet": burst | {"mix": [{"scenario": scenario, "share": 0.5}]}}
        ),
    ]
    for number, result in enumerate(results):
        assert "secret" not in text_in(result.save(tmp_path / str(number)))


def test_a_fleet_can_be_set_to_null():
    with_fleet = sampled(5) | {"fleet": {"arrivals": 5}}
    assert sim.run(with_fleet, set={"fleet": None}).scenario == sim.run(sampled(5)).scenario


def test_added_strategies_need_names_and_leave_the_baseline_its_own():
    scenario = sampled(2) | {"client": "langchain", "strategies": {}}
    assert list(sim.run(scenario, strategies={"mine": {}}).summary.strategy) == ["default", "mine"]
    with pytest.raises(sim.InputError, match="give each one a name"):
        sim.run(scenario, strategies=[{}])
