"""`compare`, against arithmetic and against separate runs."""

import json
import os
import random
import re
import subprocess
import sys

import pandas as pd
import pytest
from log_lines import as_log
from pytest import approx
from support import PLAIN, ROOT, fleet, loop, sampled, written

import sim
from sim.base.documents import dump_yaml

COMPACT = {"compact": {"trigger": "70k"}}
HALF_PRICE = PLAIN | {"price": {kind: usd / 2 for kind, usd in PLAIN["price"].items()}}


def uncached(system_prompt=1000, answer=100, model=PLAIN):
    """One request: the prompt and 1,000 more tokens at $2 a million, and the answer at $10."""
    script = [{"user": 1000, "text": answer}]
    return written(script, {"cache": "off"}, model, system_prompt=system_prompt)


def parts_of(result, column="change_usd"):
    parts = result.attribution
    return dict(zip(parts.file.where(parts.file != "", parts.key), parts[column], strict=True))


def text_of(result):
    return " ".join(repr(result).split())


def test_the_change_and_its_parts_by_arithmetic():
    result = sim.compare(uncached(), uncached(6000, 300))
    (row,) = result.summary.to_dict("records")
    assert (row["before_usd"], row["after_usd"]) == approx((0.005, 0.017))
    assert row["change_ci_low_share"] == row["change_share"] == approx(2.4)
    assert parts_of(result) == approx({"workload.system_prompt": 0.01, "workload.script": 0.002})


def test_two_differences_share_what_they_do_together():
    """5,000 more tokens cost $0.010 at the old price and $0.005 at the new."""
    result = sim.compare(uncached(), uncached(6000, model=HALF_PRICE))
    expected = {"workload.system_prompt": (0.01 + 0.005) / 2, "model": -(0.0025 + 0.0075) / 2}
    assert parts_of(result) == approx(expected)


CHOICES = {
    "workload.system_prompt": ["2k", "30k"],
    "workload.answer": [50, {"median": 300, "p90": 900}],
    "workload.tools.read.result.median": [500, 4000],
    "workload.tools.grep": [{"input": 20, "result": 300}],
    "workload.requests": [20, 70],
    "workload.prefix_changes": ["turn"],
    "cache": ["1h", "off"],
    "billing": ["batch"],
    "model": ["claude-opus-5-5", "claude-sonnet-4-6"],
    "strategies.compact.compact.trigger": ["60k", "90k"],
    "strategies.none": [{"fifo": {"trigger": "90k", "target": "60k"}}],
}


@pytest.mark.parametrize("seed", range(12))
def test_each_side_is_its_own_run_and_the_parts_add_up(seed):
    draw = random.Random(seed)
    scenario = fleet(sampled(20), 10) if seed % 4 == 0 else sampled(20)
    keys = draw.sample(sorted(CHOICES), draw.randint(1, 6))
    changes = {key: draw.choice(CHOICES[key]) for key in keys}
    result = sim.compare(scenario, set=changes)
    summary = result.summary
    for side, run in ("before", sim.run(scenario)), ("after", sim.run(scenario, set=changes)):
        assert list(summary[f"{side}_billed_usd"]) == approx(list(run.summary.cost_mean_usd))
    sums = result.attribution.groupby("row").sum().reindex(summary.index, fill_value=0)
    assert list(sums.change_usd) == approx(list(summary.after_usd - summary.before_usd), abs=1e-12)
    for column in ("change_share", "completed_change_share"):
        assert list(sums[column]) == approx(list(summary[column]), abs=1e-12)


def test_keys_that_need_each_other_share_a_part():
    before, after = sampled(10), sampled(10, turns=3, answer=900)
    del after["workload"]["requests"]
    assert set(sim.compare(before, after).attribution.key) == {
        "workload.answer",
        "workload.requests, workload.turns",
    }


def test_many_keys_are_taken_by_their_parent():
    def with_tools(size):
        return sampled(5, {"a": {}}, tools={f"t{n}": {"result": size} for n in range(20)})

    assert list(parts_of(sim.compare(with_tools(10), with_tools(20)))) == ["workload.tools"]


def test_each_file_has_its_own_part(tmp_path):
    sizes = {"old": {"a.md": 100, "b.md": 50, "gone.md": 20}, "new": {"a.md": 100, "b.md": 900}}
    scenarios, tokens = [], []
    for folder, files in sizes.items():
        (tmp_path / folder).mkdir()
        for name, words in files.items():
            (tmp_path / folder / name).write_text("word " * words)
        scenarios.append(uncached({"file": [str(tmp_path / folder / name) for name in files]}))
        tokens.append(sim.run(scenarios[-1]).file_sizes.set_index("file").tokens)
    more = tokens[1].sub(tokens[0], fill_value=0).drop("a.md")
    assert parts_of(sim.compare(*scenarios)) == approx((more * 2e-6).to_dict())


def test_a_new_model_pairs_up_and_gets_the_same_text():
    before = sampled(20, model="claude-sonnet-4-6")
    result = sim.compare(before, before | {"model": "claude-opus-5-5"})
    moved = sim.run(before, set={"model": "claude-opus-5-5"}).summary
    assert list(result.summary.after_billed_usd) == approx(list(moved.cost_mean_usd))
    assert set(result.summary.before_model) == {"claude-sonnet-4-6"}
    assert list(result.attribution.key) == ["model", "model"]
    assert "counted on claude-sonnet-4-6" in text_of(result)


@pytest.mark.parametrize(
    ("before", "after", "rows"),
    [
        ({"a": {}}, {"b": COMPACT}, ["a b "]),
        ({"a": {}, "b": COMPACT}, {"x": COMPACT, "y": {}}, ["b x ", "a y "]),
        ({"a": {}}, {"x": COMPACT, "y": {"cache": "1h"}}, ["a x ", "a y "]),
        ({"a": {}}, {"a": {}, "b": COMPACT}, ["a a ", " b after"]),
        ({"a": {}, "b": COMPACT}, {"a": {}}, ["a a ", " b before"]),
    ],
)
def test_which_strategies_pair_up(before, after, rows):
    result = sim.compare(sampled(5, before), sampled(5, after))
    summary = result.summary
    assert list(summary.before_strategy + " " + summary.strategy + " " + summary.only) == rows
    assert ("not compared or checked: b." in text_of(result)) == any(summary.only)


@pytest.mark.parametrize(("limit", "passed"), [("20%", True), (0.199, False), ("150%", True)])
def test_the_limit(limit, passed):
    """500 more tokens add $0.001 to $0.005."""
    assert sim.compare(uncached(), uncached(1500), fail_above=limit).facts["passed"] is passed


@pytest.mark.parametrize("window", ["100k", "12k"])
def test_a_change_that_ends_sessions_fails_and_is_no_saving(window):
    before = sampled(30, {"none": {}}, PLAIN, max_tokens=1000)
    after = before | {"model": HALF_PRICE | {"window": window}}
    result = sim.compare(before, after, set={"workload.answer": 100}, fail_above="900%")
    lost = 1 - sim.run(after, set={"workload.answer": 100}).summary.completed_share[0]
    assert result.summary.completed_change_share[0] == approx(-lost)
    assert (result.facts["passed"], result.attribution.key[0]) == (False, "model")
    assert text_of(result).startswith("With none, fewer sessions complete.")
    assert "no saving" in text_of(result)
    assert "-$" not in text_of(result)
    assert "{window: 1M, price: {input: 2" in result.attribution.before[0]
    assert "sessions that complete" in result.plot.causes().axes[0].get_xlabel()
    assert "more sessions complete" in text_of(sim.compare(after, before))


def test_twice_the_traffic_is_twice_the_bill_and_fails():
    result = sim.compare(
        fleet(uncached(), 100), set={"fleet.arrivals.per_hour": 200}, fail_above=0.5
    )
    (row,) = result.summary.to_dict("records")
    assert (row["change_share"], row["after_monthly_usd"]) == approx((0, 0.005 * 200 * 730))
    assert parts_of(result, "monthly_change_usd") == approx({"fleet.arrivals.per_hour": 365})
    assert "monthly bill rises by 100%" in result.facts["failures"][0]


def test_another_seed_is_not_a_change():
    result = sim.compare(sampled(10), sampled(15) | {"seed": 9, "allow_lossy": True}, fail_above=0)
    assert (list(result.summary.change_share), result.facts["passed"]) == ([0, 0], True)
    assert all(key in text_of(result) for key in ("seed: 9", "sessions: 15", "allow_lossy"))


def test_a_saved_result_is_compared_at_one_set_of_prices(tmp_path):
    saved = sim.run(uncached()).save(tmp_path / "old")
    result = sim.compare(saved, uncached(6000, model=HALF_PRICE))
    assert parts_of(result) == approx({"workload.system_prompt": 0.005})
    assert result.summary.before_usd[0] == approx(0.0025)
    assert "different prices" in text_of(result)
    assert parts_of(sim.compare(saved, set={"model.price.output": 20})) == approx({"model": 0.001})


def test_an_update_to_a_built_in_price_is_noted_and_not_counted(tmp_path):
    scenario = sampled(5) | {"billing": "batch"}
    saved = sim.run(scenario).save(tmp_path / "old")
    assert sim.compare(saved, scenario).facts["notes"] == []
    manifest = json.loads((saved / "result.json").read_text())
    manifest["facts"]["models"][0]["price"]["input"] *= 3
    (saved / "result.json").write_text(json.dumps(manifest))
    result = sim.compare(saved, scenario)
    assert list(result.summary.change_share) == [0, 0]
    assert "have changed since" in result.facts["notes"][0]


def test_logs_compare_with_the_same_logs_only(tmp_path):
    sides = {}
    for name, sessions in ("a", 4), ("copy", 4), ("other", 5):
        as_log(sim.run(sampled(sessions, {"none": {}})).requests, tmp_path / f"{name}.csv")
        sides[name] = {"workload": {"logs": str(tmp_path / f"{name}.csv")}}
    result = sim.compare(sides["a"], sides["copy"], set={"billing": "batch"})
    assert list(result.summary.change_share) == approx([-0.5])
    assert str(tmp_path) not in (result.save(tmp_path / "saved") / "result.json").read_text()
    for other, reason in (sides["other"], "different requests"), (sampled(4), "only the first"):
        with pytest.raises(sim.InputError, match=reason):
            sim.compare(sides["a"], other)


@pytest.mark.parametrize(
    ("before", "after", "options", "reason"),
    [
        (uncached(), None, {}, "nothing to compare with"),
        (uncached(), fleet(uncached(), 5), {}, "only the second has a `fleet`"),
        (uncached(), uncached(), {"fail_above": "10"}, "such as 10%"),
        (
            sampled(5, {"a": {}, "b": COMPACT}),
            sampled(5, {"x": {"cache": "1h"}, "y": {"cache": "off"}}),
            {},
            "which strategy replaces which",
        ),
        (written(loop(3, 400_000)), None, {"set": {"cache": "1h"}}, "no session completes"),
    ],
)
def test_what_cannot_be_compared_says_why(before, after, options, reason):
    with pytest.raises(sim.InputError, match=reason):
        sim.compare(before, after, **options)


def test_a_sweep_cannot_be_compared():
    with pytest.raises(sim.InputError, match="result of `sweep`"):
        sim.compare(sim.sweep(uncached(), {"seed": [1]}), uncached())


def test_it_saves_and_loads(tmp_path):
    result = sim.compare(sim.run(sampled(5)), set={"cache": "1h", "strategies.new": {}})
    loaded = sim.load(result.save(tmp_path))
    assert (repr(loaded), loaded.facts) == (repr(result), result.facts)
    for name in ("summary", "attribution"):
        pd.testing.assert_frame_equal(getattr(loaded, name), getattr(result, name))


def test_the_ci_recipe_fails_a_longer_prompt_and_names_it(tmp_path):
    (recipe,) = re.findall(r"~~~sh\n(.*?)~~~", (ROOT / "docs/compare.md").read_text(), re.DOTALL)
    environment = os.environ | {
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "PYTHONPATH": str(ROOT),
    }
    (repository := tmp_path / "repository").mkdir()

    def shell(commands):
        script = f'ctxsim() {{ "{sys.executable}" -m sim "$@"; }}\n{commands}'
        return subprocess.run(["bash", "-ec", script], cwd=repository, env=environment).returncode

    def commit(sentences):
        (repository / "prompt.md").write_text("Answer in plain words. " * sentences)
        assert not shell("git add . && git -c user.name=a -c user.email=a@example.com commit -qm a")

    (repository / "agent.yaml").write_text(dump_yaml(uncached({"file": "prompt.md"})))
    assert not shell("git init -q")
    commit(200)
    assert not shell("git update-ref refs/remotes/origin/main HEAD")
    for sentences, status, verdict in (205, 0, "passes"), (600, 3, "fails"):
        commit(sentences)
        assert shell(recipe) == status
        comment = (repository / "comment.md").read_text()
        assert comment.startswith("### With it, the cost of a session rises")
        assert f"The check {verdict}" in comment
        assert "| prompt.md (workload.system_prompt) |" in comment
