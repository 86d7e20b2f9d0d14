"""Logs that are cut, split, resumed or mixed with side calls give the advice of whole ones."""

import numpy as np
import pandas as pd
import pytest
from log_lines import SONNET, as_log, usage
from support import SHARED, needs_shared, sampled, write_lines

import sim
from benchmarks.agreement import WHAT_IFS

DAY_S, MIDNIGHT_S = 86400, 1_772_323_200  # 2026-03-01
CLIENT = {"compact": {"trigger": "120k", "summary": "4k", "reattach": "7k"}}


def savings(table, tmp_path, strategies=WHAT_IFS, **options):
    table.to_csv(tmp_path / "table.csv", index=False)
    result = sim.replay(tmp_path / "table.csv", strategies=strategies, **options)
    return list(result.summary.saving_share)


@pytest.fixture(scope="module")
def known(tmp_path_factory):
    """Sessions that each pass midnight halfway through."""
    made = sampled(40, {"none": {}}, requests={"min": 80, "max": 160})
    table = pd.read_csv(
        as_log(sim.run(made).requests, tmp_path_factory.mktemp("known") / "log.csv")
    )
    middle_s = table.groupby("session").time_s.transform("median")
    return table.assign(time_s=table.time_s - middle_s + MIDNIGHT_S + DAY_S)


@pytest.fixture(
    scope="module", params=["known", "csv/entire-cli", "csv/entire-gitsync", "more/csv/cipher-box"]
)
def table(request):
    if request.param == "known":
        return request.getfixturevalue("known")
    if not SHARED.is_dir():
        pytest.skip("the outside data in ../shared is absent")
    return pd.read_csv(SHARED / "traces" / f"{request.param}.csv")


@pytest.fixture(scope="module")
def whole_savings(table, tmp_path_factory):
    return savings(table, tmp_path_factory.mktemp("whole"))


@pytest.mark.parametrize("at_a_turn", [False, True])
def test_cutting_every_session_in_two_hardly_moves_a_saving(
    table, whole_savings, tmp_path, at_a_turn
):
    sessions = table.groupby("session")
    later = sessions.cumcount() >= sessions.session.transform("size") // 2
    later = (later & (table.new_turn >= at_a_turn)).groupby(table.session).cummax()
    cut = table.assign(session=table.session.astype(str) + np.where(later, "b", ""))
    assert savings(cut, tmp_path) == pytest.approx(whole_savings, abs=0.07)


@pytest.mark.parametrize(
    ("model", "size"), [("claude-haiku-4-5", 300), ("claude-haiku-4-5", 6000), (None, 300)]
)
def test_side_calls_are_billed_but_are_not_the_conversation(
    table, whole_savings, tmp_path, model, size
):
    side = table[table.new_turn == 1].assign(input_tokens=size, output_tokens=20, new_turn=0)
    side = side.assign(tools="", model=model or side.model).set_axis(side.index - 0.5)
    side[side.filter(regex="^cache_|compacted|tool_calls").columns] = 0
    mixed = pd.concat([table, side]).sort_index()
    mixed.to_csv(path := tmp_path / "mixed.csv", index=False)
    assert savings(mixed, tmp_path) == pytest.approx(whole_savings, abs=0.015)
    replayed = sim.replay(path, strategies={})
    assert list(replayed.requests.cost_usd) == pytest.approx(list(sim.read_logs(path).cost_usd))
    assert len(replayed.sessions) == table.session.nunique()


def test_a_file_for_each_day_is_the_same_log(known, tmp_path):
    for day, rows in known.groupby(known.time_s // DAY_S):
        (tmp_path / "days").mkdir(exist_ok=True)
        rows.to_csv(tmp_path / "days" / f"{day:.0f}.csv", index=False)
    split = sim.replay(tmp_path / "days", strategies=WHAT_IFS).summary.saving_share
    assert list(split) == pytest.approx(savings(known, tmp_path))


def test_a_date_filter_leaves_the_history_of_a_cut_session_as_history(known, tmp_path):
    known.to_csv(path := tmp_path / "log.csv", index=False)
    result = sim.replay(path, since="2026-03-02", strategies={"it": WHAT_IFS["compact"]})
    assert result.requests.prompt_prefix_tokens.max() < 12_000
    assert result.summary.saving_share[1] > savings(known, tmp_path)[3] > 0.3


def test_sessions_that_share_a_large_prefix_keep_it(tmp_path):
    paths = [
        as_log(
            sim.run(sampled(10, {"none": {}}, system_prompt=size)).requests,
            tmp_path / f"{size}.csv",
        )
        for size in (5000, 90_000)
    ]
    prefixes = sim.replay(paths, strategies={}).requests.prompt_prefix_tokens
    assert set(prefixes // 5000) == {1, 18}


def one_file_each(folder, sizes, **more):
    for number, size in enumerate(sizes):
        response = {"model": SONNET, "usage": usage(size), "id": f"m{number}"}
        extra = {key: values[number] for key, values in more.items()}
        write_lines(
            folder / f"{number}.json", {"timestamp": 1.8e9 + number, "response": response, **extra}
        )
    return folder


def test_a_file_for_each_request_is_a_conversation(tmp_path):
    result = sim.replay(one_file_each(tmp_path, [5000, 6000, 7000, 8000, 9000]))
    cached = (9000 * 2.5 + 26_000 * 0.1 + 500 * 10) / 1e6
    assert list(result.summary.query("recommended").cost_mean_usd) == pytest.approx([cached])
    assert "they make 1 conversation" in " ".join(repr(result).split())


@pytest.mark.filterwarnings("ignore:.*no session id")
def test_unrelated_requests_are_not_made_into_a_conversation(tmp_path):
    sizes = np.random.default_rng(0).integers(2000, 9000, 40).tolist()
    assert sim.read_logs(one_file_each(tmp_path / "a", sizes)).session.nunique() == 40
    counts = [[0] * number for number in (1, 1, 3, 3)]
    both = one_file_each(tmp_path / "b", [5000, 2000, 5500, 2500], messages=counts)
    assert list(sim.read_logs(both).input_tokens) == [5000, 5500, 2000, 2500]


@pytest.mark.parametrize("logs_summaries", [False, True])
def test_an_edit_that_puts_off_a_logged_compaction_gets_the_credit(tmp_path, logs_summaries):
    what_ifs = {
        "same": {"compact": {"trigger": "120k"}},
        "idle": {"clear_tool_uses": {"trigger": "900k"}},
        "clear": {"clear_tool_uses": {"trigger": "90k", "keep": 5, "clear_at_least": "40k"}},
        "cap": {"cap_results": {"max": "4k"}},
    }
    truth = sim.run(
        sampled(
            150, {"client": CLIENT} | {k: v | CLIENT for k, v in what_ifs.items()}, requests=150
        )
    )
    calls = truth.requests.query("strategy == 'client'")
    path = as_log(calls, tmp_path / "log.csv", with_summaries=logs_summaries)
    replayed = sim.replay(path, strategies=what_ifs).summary
    assert list(replayed.saving_share) == pytest.approx(list(truth.summary.saving_share), abs=0.015)
    assert replayed.saving_share[2] == 0
    assert list(replayed.compactions_mean) == pytest.approx(
        list(truth.summary.compactions_mean), abs=0.1
    )


@needs_shared
@pytest.mark.parametrize("name", ["csv/entire-cli", "more/csv/cipher-box", "csv/codex-agentv"])
@pytest.mark.filterwarnings("ignore")
def test_compacting_where_the_logs_did_saves_nothing(name, tmp_path):
    table = pd.read_csv(SHARED / "traces" / f"{name}.csv")
    prompts = table.filter(regex="^(input|cache_.*)_tokens").sum(axis=1)
    trigger = int(prompts.shift()[table.compacted == 1].median()) + 2000
    compacted = table[table.groupby("session").compacted.transform("max") == 1]
    saving = savings(compacted, tmp_path, {"it": {"compact": {"trigger": trigger}}})[1]
    assert saving == pytest.approx(0, abs=0.015)
