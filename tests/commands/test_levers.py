"""The default what-ifs of `replay`, the causes that it names, and its breakdown of a bill.

Sonnet 5.6 costs, in USD per million tokens: 2 plain, 0.1 read, 2.5 or 4 written, and 10 output.
"""

import pandas as pd
import pytest
from log_lines import SONNET, assistant, codex, codex_start, pi_reply, token_count, usage, user
from support import sampled, write_lines

import sim

DAY_S, START_S = 86_400, 1_772_366_400
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def said(result):
    return " ".join(repr(result).split())


def totals(result):
    return result.sessions.groupby("strategy", observed=True).cost_usd.sum()


def chat(reads, gap_s=30, session="s", start_s=START_S, first=20_000, **more):
    """Prompts that grow by 2,000 tokens. Whatever is not read is written."""
    prompts = [first + 2000 * step for step in range(len(reads))]
    return pd.DataFrame(
        {
            "session": session,
            "time_s": [start_s + gap_s * step for step in range(len(reads))],
            "model": SONNET,
            "input_tokens": 0,
            "cache_read_tokens": reads,
            "cache_write_5m_tokens": [p - read for p, read in zip(prompts, reads, strict=True)],
            "output_tokens": 200,
            **more,
        }
    )


def steady_usd(requests):
    prompts = [20_000 + 2000 * step for step in range(requests)]
    return (prompts[-1] * 2.5 + sum(prompts[:-1]) * 0.1 + requests * 200 * 10) / 1e6


@pytest.mark.parametrize("tools_read", [0, 3000])
def test_a_prefix_that_changes_at_every_call(tools_read):
    result = sim.replay(chat([0, *[tools_read] * 9]))
    assert totals(result).steady_prefix == pytest.approx(steady_usd(10))
    assert totals(result).cache_off == pytest.approx((290_000 * 2 + 2000 * 10) / 1e6)
    assert list(result.misses.cause) == ["prefix_changes_each_call"]
    assert list(result.levers.strategy[:2]) == ["steady_prefix", "cache_off"]
    assert "Use steady_prefix" in said(result)


def test_a_prefix_that_changes_at_every_turn():
    opens_turn = [step % 3 == 0 for step in range(18)]
    reads = [0 if opens else 18_000 + 2000 * step for step, opens in enumerate(opens_turn)]
    result = sim.replay(chat(reads, new_turn=opens_turn))
    assert list(result.misses.cause) == ["prefix_changes_each_turn"]
    assert totals(result).steady_prefix == pytest.approx(steady_usd(18))


@pytest.mark.parametrize(("apart_s", "saved"), [(100, 4 * 19_999 * 2.4 / 1e6), (4000, 0)])
def test_a_prefix_that_changes_at_every_session_matters_only_while_the_cache_is_warm(
    apart_s, saved
):
    sessions = [chat([0, 20_000], session=n, start_s=START_S + apart_s * n) for n in range(5)]
    result = sim.replay(pd.concat(sessions), strategies={"steady": {"steady_prefix": True}})
    assert totals(result).as_logged - totals(result).steady == pytest.approx(saved)
    assert ("steady_prefix has no effect" in said(result)) == (not saved)


@pytest.mark.parametrize(("reads", "gap_s"), [([0, 20_000, 0, 24_000, 26_000], 30), ([0] * 5, 600)])
def test_a_stray_miss_or_an_expiry_is_not_a_changing_prefix(reads, gap_s):
    assert "steady_prefix" not in totals(sim.replay(chat(reads, gap_s)))


@pytest.mark.parametrize("cause", ["tools_changed", "system_changed", "messages_changed"])
def test_the_logs_own_cause_is_used_and_no_lifetime_is_sold_against_it(tmp_path, cause):
    second = assistant("m2", usage(0, 0, 0, 102_000), 601)
    second["message"]["diagnostics"] = {"cache_miss_reason": {"type": cause}}
    lines = [user(), assistant("m1", usage(0, 0, 0, 100_000)), user(time=600), second]
    result = sim.replay(write_lines(tmp_path / "a.jsonl", *lines))
    assert result.misses[["cause", "cost_usd"]].values.tolist() == [[cause, pytest.approx(0.24)]]
    assert totals(result).cache_1h == pytest.approx(202_000 * 4 / 1e6)


def claude_code(folder, gap_s, agent=None, day=0, project="app", **counts):
    """Three requests that write 50,000 tokens each for an hour."""
    ids = {
        "sessionId": f"s{day}",
        "cwd": f"/home/me/{project}",
        **({"agentId": agent} if agent else {}),
    }
    long, lines = {"cache_creation": {"ephemeral_1h_input_tokens": 50_000}, **counts}, []
    for step in range(3):
        time = day * DAY_S + gap_s * step
        reply = usage(0, 0, 50_000 * step, 50_000, **long)
        lines += [
            user(time=time, **ids),
            assistant(f"{day}{agent}{step}", reply, time + 1, model="claude-opus-5-6", **ids),
        ]
    return write_lines(folder / f"{day}-{agent}.jsonl", *lines)


def test_sub_agents_get_a_lifetime_of_their_own_and_savings_are_for_a_month(tmp_path):
    for day in (0, 9):
        claude_code(tmp_path, 1200, day=day)
        claude_code(tmp_path, 10, "a", day)
    result = sim.replay(tmp_path)
    price = result.facts["models"][0]["price"]
    saved = 2 * 150_000 * (price["cache_write_1h"] - price["cache_write_5m"]) / 1e6
    best = result.levers.iloc[0]
    assert (best.strategy, best.saving_usd, best.monthly_usd) == (
        "agents_5m",
        pytest.approx(saved),
        pytest.approx(3 * saved),
    )
    assert result.facts["verdicts"][0]["settings"] == [
        'In Claude Code: set "subagentPromptCacheTtl": "5m" in settings.json.'
    ]


def test_there_is_no_advice_for_sub_agents_where_none_was_logged(tmp_path):
    text = said(sim.replay(claude_code(tmp_path, 10)))
    assert '"promptCacheTtl": "5m"' in text
    assert "subagent" not in text


def test_sub_agents_alone_move_to_another_model(tmp_path):
    claude_code(tmp_path, 10)
    claude_code(tmp_path, 10, "a")
    helpers = {"agents": {"cache": "5m", "model": SONNET}}
    costs = sim.replay(tmp_path, strategies={"it": helpers}).sessions.pivot_table(
        "cost_usd", "log_session", "strategy", observed=True
    )
    assert costs.it["s0"] == costs.as_logged["s0"]
    assert costs.it["s0/a"] == pytest.approx((150_000 * 2.5 + 150_000 * 0.1) / 1e6)


def test_levers_work_together_and_fast_mode_off_keeps_other_billing(tmp_path):
    result = sim.replay(claude_code(tmp_path, 10, speed="fast", inference_geo="us"))
    cost = totals(result)
    assert cost.standard_speed == pytest.approx(cost.as_logged / 2)
    listed = sim.run(
        {"model": "claude-opus-5-6", "workload": {"script": [{"user": 9, "text": 1}]}}
    ).facts["models"][0]["price"]
    assert cost.combined == pytest.approx(
        1.1 * 150_000 * (listed["cache_write_5m"] + listed["cache_read"]) / 1e6
    )
    assert result.levers.parts[0] == "standard_speed + cache_5m"


def pi_session(folder, model, gap_s):
    replies = [
        pi_reply((START_S + gap_s * n) * 1000, input=2, cacheWrite=50_000 + 900 * n)
        for n in range(6)
    ]
    for reply in replies:
        reply["message"]["model"] = model
    return write_lines(folder / f"{model}.jsonl", {"type": "session", "id": model}, *replies)


def test_a_lever_is_recommended_only_where_the_client_has_a_setting_for_it(tmp_path):
    pytest.importorskip("genai_prices")
    on_gpt = sim.replay(pi_session(tmp_path, "gpt-5.6-sol", 2400))
    assert list(on_gpt.summary.strategy) == ["as_logged"]
    assert "pi has no setting for this" in said(on_gpt)
    assert "PI_CACHE_RETENTION" not in said(on_gpt)
    pi_session(tmp_path, SONNET, 2400)
    both = sim.replay(tmp_path)
    costs = both.sessions.pivot_table("cost_usd", "log_session", "strategy", observed=True)
    assert (costs.cache_1h < costs.as_logged).to_dict() == {SONNET: True, "gpt-5.6-sol": False}
    assert both.facts["verdicts"][0]["settings"] == [
        "In pi on anthropic models: set PI_CACHE_RETENTION=long."
    ]
    again = sim.run(both.save(tmp_path / "out") / "scenario.yaml")
    assert list(again.summary.cost_mean_usd) == pytest.approx(list(both.summary.cost_mean_usd))


def test_openai_users_get_openais_setting():
    pytest.importorskip("genai_prices")
    text = said(sim.replay(chat([0] * 6, 2400).assign(model="gpt-5.6-sol")))
    assert "prompt_cache_options.ttl to 12h" in text
    assert "cache_control" not in text


def test_without_logged_pings_the_cache_that_they_kept_expires(tmp_path):
    ping = {"type": "usage", "kind": "cache_warm", "model": SONNET, "usage": {"cacheRead": 50_000}}
    lines = [
        pi_reply(START_S * 1000, cacheWrite=50_000),
        ping | {"timestamp": START_S + 270},
        pi_reply((START_S + 500) * 1000, cacheRead=50_000, cacheWrite=1000),
    ]
    cost = totals(sim.replay(write_lines(tmp_path / "a.jsonl", *lines)))
    assert cost.as_logged == pytest.approx((51_000 * 2.5 + 100_000 * 0.1) / 1e6)
    assert cost.pings_off == pytest.approx(101_000 * 2.5 / 1e6)


def test_another_model_is_shown_apart_and_never_recommended():
    result = sim.replay(chat([0, 20_000, 22_000]).assign(model="claude-opus-5"))
    rows = result.other_models.set_index("choice")
    assert list(rows.to_models) == ["claude-opus-5-6", SONNET]
    assert totals(result).as_logged - rows.saving_usd["cheaper"] == pytest.approx(steady_usd(3))
    assert set(result.summary.model) == {"claude-opus-5"}


def test_optimize_on_a_clients_logs_offers_only_its_own_settings(tmp_path):
    for day in range(3):
        claude_code(tmp_path, 10, day=day)
    result = sim.optimize({"workload": {"logs": tmp_path}})
    assert "In Claude Code: set" in said(result)
    assert not result.candidates.strategy.str.contains("clear|prefix|cache_cold").any()
    assert "context_management" not in said(result)


def test_the_bill_by_day_project_and_person_and_names_are_saved_only_on_request(tmp_path):
    one, other = chat([0, 20_000]), chat([0, 20_000, 22_000], session="t", start_s=START_S + DAY_S)
    table = pd.concat(
        [one.assign(project="Zebra", user="zoe"), other.assign(project="Yak", user="")]
    )
    result, costs = sim.replay(table), pytest.approx([steady_usd(3), steady_usd(2)])
    assert list(result.by_day.day) == ["2026-03-01", "2026-03-02"]
    assert (list(result.by_project.project), list(result.by_project.cost_usd)) == (
        ["Yak", "Zebra"],
        costs,
    )
    assert (list(result.by_person.person), list(result.by_person.cost_usd)) == (
        ["(not named)", "zoe"],
        costs,
    )
    assert "Zebra" in repr(result)
    for keep_names in (False, True):
        folder = result.save(tmp_path / str(keep_names), keep_names=keep_names)
        texts = [
            pd.read_parquet(p).to_csv() if p.suffix == ".parquet" else p.read_text()
            for p in folder.glob("*.*")
        ]
        assert [name in " ".join(texts) for name in ("Zebra", ">zoe<", ",zoe,")] == [keep_names] * 3


def test_with_no_path_each_clients_usual_place_is_read(tmp_path, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "XDG_DATA_HOME", "XDG_CONFIG_HOME", "PI_CODING_AGENT_DIR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "my [codex]"))
    with pytest.raises(sim.InputError, match="found no logs of Claude Code, Cline, Codex CLI"):
        sim.replay()
    claude_code(tmp_path / ".claude/projects/app", 10)
    lines = [*codex_start(), codex("turn_context", model=SONNET), token_count(9, input_tokens=9)]
    write_lines(tmp_path / "my [codex]/sessions/a.jsonl", *lines)
    write_lines(
        tmp_path / ".codex/sessions/unused.jsonl",
        *codex_start("other"),
        token_count(7, input_tokens=7),
    )
    result = sim.replay()
    assert result.facts["logs"]["requests"] == 4
    assert "Claude Code: 1 file in ~/.claude/projects - Codex CLI: 1 file in" in said(result)
    saved = result.save(tmp_path / "out")
    assert not any(
        "my [codex]" in (saved / name).read_text() for name in ("result.json", "report.html")
    )


def test_keys_for_logs_are_refused_or_reported_elsewhere():
    with pytest.raises(sim.InputError, match="only sessions from logs have a client"):
        sim.run(sampled(2, {"it": {"by_client": {"pi": {}}}}))
    with pytest.raises(sim.InputError, match="no session of that client"):
        sim.replay(chat([0]), strategies={"it": {"by_client": {"pi": {}}}})
    assert "agents has no effect" in said(sim.run(sampled(2, {"it": {"agents": {"cache": "1h"}}})))


def test_one_clients_old_logs_do_not_slow_anothers_monthly_pace(tmp_path):
    claude_code(tmp_path, 10, day=300)
    pi_session(tmp_path, SONNET, 30)
    best = sim.replay(tmp_path).levers.query("client == 'Claude Code'").iloc[0]
    assert best.monthly_usd == pytest.approx(30 * best.saving_usd)


def test_a_bill_that_is_partly_undated_has_no_monthly_pace(tmp_path):
    dated, undated = chat([0] * 10), chat([0] * 10, session="other", start_s=0)
    assert "a month" in said(sim.replay(dated))
    dated.to_csv(tmp_path / "a.csv", index=False)
    undated.to_csv(tmp_path / "b.csv", index=False)
    result = sim.replay(tmp_path)
    assert "a month" not in said(result)
    assert result.levers.monthly_usd.isna().all()
