"""What the live page shows, for each thing that a user does."""

import base64
import random
import re
import threading

import pandas as pd
import pytest
from live_page import Tab, open_every_fold, subject_of
from log_lines import as_log
from support import PLAIN, fleet, loop, sampled, written

import sim
from sim.base.errors import InputError
from sim.commands.explore.subject import Subject

SMALL_FLEET = {"duration": "1h", "replications": 2, "arrivals": 5}


@pytest.fixture(autouse=True)
def report_progress_as_long_jobs_do(monkeypatch):
    monkeypatch.setattr("sim.base.workers._WORTH_PROGRESS_S", -1)


def downloaded(tab, part, folder):
    name, data = re.search(r'download="(.*?)" href=".*?,(.*?)"', tab.parts[part]).groups()
    (folder / name).write_bytes(base64.b64decode(data))
    return folder / name


def quiet_tab(source, *more):
    """A tab that draws no charts."""
    return Tab(subject_of(source), *more, first="takeaway")


def test_the_answer_follows_a_control():
    # Uncached, three steps send p + 1000, p + 2100 and p + 3200 tokens, and write 300.
    tab = Tab(subject_of(written(loop(2), {"cache": "off"}, system_prompt="10k")))
    assert tab.text("headline") == "it costs $0.0756 a session on plain."  # 36,300 × 2 + 300 × 10
    tab.enter("workload/system_prompt", "100k")
    assert tab.text("headline") == "it costs $0.616 a session on plain."
    assert re.findall(r'<img alt="(\w+ \w+)', tab.parts["tab"]) == ["The session", "A session"]


@pytest.mark.parametrize("seed", range(4))
def test_the_yaml_gives_the_same_numbers_after_any_changes(seed, tmp_path):
    rng, tab = random.Random(seed), quiet_tab(sampled(12))
    for _ in range(15):
        control = rng.choice(
            [c for c in open_every_fold(tab.state) if c.options or c.kind != "text"]
        )
        texts = (
            control.options[:12] or {"checkbox": ["true", "false"], "button": [""]}[control.kind]
        )
        tab.send(control.id, rng.choice(texts), wait=False).send("page/discard", wait=False)
    tab.wait()
    assert tab.state.scenario != tab.state.inputs.opened_with
    again = sim.run(downloaded(tab, "tab", tmp_path))
    pd.testing.assert_frame_equal(again.summary, tab.session.results.answer.value.result.summary)
    assert " ".join(repr(again).split()).startswith(tab.text("headline"))


def test_a_run_of_changes_computes_and_shows_only_the_last(monkeypatch):
    tab, asked = quiet_tab(sampled(8)), []
    has_started, may_finish, answer = threading.Event(), threading.Event(), Subject.answer

    def slowly(subject, scenario, progress):
        asked.append(scenario["workload"]["system_prompt"])
        has_started.set()
        may_finish.wait()
        return answer(subject, scenario, progress)

    monkeypatch.setattr(Subject, "answer", slowly)
    tab.messages.clear()
    for size in range(1000, 9000, 1000):
        tab.send("workload/system_prompt", str(size), wait=False)
        has_started.wait()
    assert all({"answer", "tab"} <= {*message["outdated"]} for message in tab.messages)
    may_finish.set()
    tab.wait()
    assert asked == [1000, 8000]
    assert sum("answer" in message["parts"] for message in tab.messages) == 1
    assert tab.messages[-1]["outdated"] == []


def test_a_bad_value_leaves_the_last_good_answer_marked():
    tab = quiet_tab(sampled(8))
    before = tab.text("answer")
    tab.enter("workload/pause", "soon")
    assert "'soon' is not a time" in tab.text("controls")
    assert tab.text("notice").startswith("This is the last good answer.")
    assert (tab.text("answer"), tab.messages[-1]["last_good"]) == (before, True)
    tab.send("page/discard")
    assert (tab.text("notice"), tab.messages[-1]["last_good"]) == ("", False)


def test_a_run_that_is_refused_leaves_the_last_good_answer_too():
    tab = quiet_tab(sampled(8))
    before = tab.text("answer")
    tab.enter("workload/requests", "500M")
    assert "last good answer" in tab.text("notice")
    assert tab.text("answer") == before
    tab.enter("workload/requests", "20")
    assert (tab.text("notice"), tab.text("answer") == before) == ("", False)


def test_two_tabs_keep_their_own_inputs():
    first = quiet_tab(sampled(8))
    second, before = Tab(first.state.subject, first="takeaway"), first.text("answer")
    first.enter("strategies/compact:remove")
    assert second.send("page/hello").text("answer") == before != first.text("answer")


def test_the_change_against_a_pinned_baseline():
    tab = quiet_tab(written(loop(2), {"cache": "off"}, system_prompt="10k"))
    assert "no cost has changed" in tab.send("page/pin", "true").text("change")
    tab.enter("workload/system_prompt", "100k")
    assert tab.text("change").endswith("it $0.0756 → $0.616 +714%")  # 0.6156 / 0.0756
    assert "workload.system_prompt" in tab.send("page/tab", "change").text("tab")
    assert tab.send("page/pin", "false").text("change") == ""
    assert tab.state.tab == "charts"


def test_stepping_through_a_session_finds_its_cache_miss():
    script = loop(3)
    script[2]["wait"] = "6m"
    tab = quiet_tab(written(script, system_prompt="10k")).send("page/tab", "walk")
    assert "Its prompt is 11k tokens: 11k written to it." in tab.text("tab")
    tab.send("page/request", "+1")
    assert "12.1k tokens: 11k read from the cache and 1.1k written to it." in tab.text("tab")
    (place,) = re.findall(r'data-text="(\d+)">Next edit', tab.parts["tab"])
    assert "It missed the cache: the cache expired." in tab.send("page/request", place).text("tab")
    assert place == "2"
    assert "Request 2," in tab.send("page/request", "99").send("page/request", "-1").text("tab")
    assert "there is no session 7" in tab.send("page/session", "7").text("tab")


def test_the_best_settings_of_a_client_are_found_adopted_and_exported():
    tab = quiet_tab(sampled(10, {"now": {}}) | {"client": "langchain"})
    assert "create_agent(" in tab.send("page/tab", "optimize").text("tab")
    snippet = " ".join(tab.result.snippet.split())
    assert tab.send("page/adopt").text("headline").startswith("Use best")
    assert snippet in tab.send("page/tab", "takeaway").text("tab")


def test_ranking_the_inputs_and_planning_a_fleet(tmp_path):
    tab = quiet_tab(sampled(8, requests=5) | {"fleet": SMALL_FLEET})
    tab.send("page/tab", "plan", wait=False).send("as_fleet", "false")
    assert "sessions an hour" in tab.text("tab")
    again = sim.plan(downloaded(tab, "tab", tmp_path))
    pd.testing.assert_frame_equal(again.summary, tab.result.summary)
    assert "timeline" not in tab.session.results.answer.value.result.tables
    assert "system_prompt" in tab.send("page/tab", "sensitivity").text("tab")


@pytest.mark.parametrize("stop", [("page/cancel", ""), ("workload/system_prompt", "1k")])
def test_a_job_shows_its_progress_and_stops_when_it_is_not_wanted(stop, monkeypatch):
    tab, is_running = quiet_tab(sampled(8)), threading.Event()

    def endless(subject, job, scenario, progress):
        if is_running.is_set():
            raise InputError("the second job")
        while True:
            progress("Searching", 1, 4)
            is_running.set()

    monkeypatch.setattr(Subject, "job", endless)
    tab.send("page/tab", "optimize", wait=False)
    is_running.wait()
    assert '<progress value="0.25">' in tab.parts["actions"]
    tab.send(*stop)
    if stop[0] == "page/cancel":
        assert "Cancelled." in tab.text("actions")
        tab.send("page/again")
    assert tab.text("tab") == "the second job"


def test_saving_makes_a_new_folder_and_leaves_the_scenario_alone(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text(text := "model: claude-sonnet-5-6\nworkload: {turns: 3, user_message: 9}\n")
    tab = quiet_tab(path, tmp_path).enter("workload/turns", "2").send("page/save")
    (folder,) = (each for each in tmp_path.iterdir() if each.is_dir())
    assert f"Saved in {folder}." in tab.text("actions")
    assert sim.load(folder).summary["requests_mean"][0] == 2
    assert downloaded(tab, "actions", tmp_path).read_text() == (folder / "report.html").read_text()
    assert path.read_text() == text
    assert quiet_tab(folder).text("answer") == tab.text("answer")


def test_on_logs_it_shows_the_bill_and_the_controls_are_the_what_ifs(tmp_path):
    requests = sim.run(sampled(6, {"none": {}})).requests
    log = as_log(requests, tmp_path / "log.csv")
    tab = Tab(subject_of([log]))
    assert f"6 sessions cost ${requests['cost_usd'].sum():.2f}" in tab.text("headline")
    assert "Cache misses, and what they added to the bill" in tab.text("tab")
    pd.testing.assert_frame_equal(tab.result.summary, sim.replay(log).summary)
    assert "strategies/cache_1h/cache" not in [each.id for each in open_every_fold(tab.state)]
    log.rename(moved := tmp_path / "moved.csv")  # so nothing can read it again
    tab.send("page/tab", "takeaway").send("page/pin", "true").enter("strategies/mine:add")
    tab.enter("strategies/mine/compact", "true").enter("strategies/mine/compact/0/trigger", "60k")
    assert ("mine" in tab.text("change"), tab.text("notice")) == (True, "")
    moved.rename(log)
    again = sim.run(downloaded(tab, "tab", tmp_path))
    pd.testing.assert_frame_equal(again.summary, tab.result.summary)


def test_logs_of_totals_have_a_bill_and_no_controls(tmp_path):
    log = tmp_path / "usage.csv"
    log.write_text(
        "date,model,requests,input_tokens,output_tokens\n2027-01-01,claude-sonnet-4-5,50,1000000,0\n"
    )
    tab = Tab(subject_of(log))
    assert "$3.00" in tab.text("headline")
    assert (tab.text("controls"), [*tab.state.tabs]) == ("", ["details", "takeaway"])


def test_names_stay_text():
    name = '"><script>alert(1)</script>{{ 7 * 7 }}'
    scenario = sampled(4, {name: {}, "b": {"compact": {}}}, model=PLAIN | {"name": name})
    tab = quiet_tab(fleet(scenario, 5) | {"name": name}).send("page/pin", "true")
    tab.enter("workload/pause", name)
    for each in ("walk", "details", "change"):
        tab.send("page/tab", each)
    shown = "".join(html for message in tab.messages for html in message["parts"].values())
    assert ("<script" in shown, name in tab.text("controls")) == (False, True)


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (sampled(), {"since": "2027-01-01"}, "--since is for logs"),
        (sampled(strategies={"f": lambda history: None}), {}, "strategy in Python"),
        ("absent.yaml", {}, "absent.yaml: no such file"),
        (["a.yaml", "b.yaml"], {}, "one scenario, or logs"),
    ],
)
def test_what_cannot_be_shown_is_refused(source, options, message):
    with pytest.raises(InputError, match=message):
        subject_of(source, **options)


def test_another_model_for_logs_is_also_shown_by_itself(tmp_path):
    log = as_log(sim.run(sampled(3, {"none": {}})).requests, tmp_path / "log.csv")
    tab = quiet_tab(log).enter("model", "claude-opus-5-6")
    alone = sim.replay(log, set={"model": "claude-opus-5-6"}).summary["cost_mean_usd"]
    assert list(tab.result.summary["cost_mean_usd"][:2]) == list(alone)
