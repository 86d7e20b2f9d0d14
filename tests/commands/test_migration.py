"""A run on several models: the change from the first, its parts, and the tokenizer's effect."""

import pytest
from support import PLAIN, ROOT, written

import sim

PARTS = ["price_usd", "tokenizer_usd", "cache_rules_usd", "other_usd", "strategy_usd"]
OLD = PLAIN | {"name": "old", "tokenizer_ratio": 1}
ONE_REQUEST = {"tokenizer": OLD, "system_prompt": 10_000, "script": [{"user": 1000, "text": 100}]}


def priced(share):
    return {kind: price * share for kind, price in PLAIN["price"].items()}


def migrate(new, workload=ONE_REQUEST, **keys):
    return sim.run({"model": [OLD, OLD | {"name": "new"} | new], "workload": workload, **keys})


def test_each_part_is_what_arithmetic_gives():
    price = PLAIN["price"]
    old_usd = (11_000 * price["cache_write_5m"] + 100 * price["output"]) / 1e6
    uncached_usd = 0.5 * 1.5 * (11_000 * price["input"] + 100 * price["output"]) / 1e6
    row = migrate(
        {"price": priced(0.5), "tokenizer_ratio": 1.5, "min_cacheable": 50_000}
    ).migration.iloc[1]
    expected = [-0.5 * old_usd, 0.25 * old_usd, uncached_usd - 0.75 * old_usd, 0, 0]
    assert list(row[PARTS]) == pytest.approx(expected)
    assert row.change_share == pytest.approx(uncached_usd / old_usd - 1)


def test_at_half_the_price_the_ranking_flips_at_twice_the_tokens():
    result = migrate({"price": priced(0.5), "tokenizer_ratio": 1.3})
    assert result.migration.flip_ratio[1] == pytest.approx(2, abs=0.01)
    assert str(result).startswith("new costs 35% less than old")
    assert "cheaper below 2.00" in " ".join(str(result).split())


def test_an_unknown_ratio_has_a_flip_and_the_same_tokenizer_has_none():
    unknown = migrate({"price": priced(0.8), "tokenizer_ratio": None}).migration
    assert unknown.flip_ratio[1] == pytest.approx(1.25, abs=0.01)
    assert migrate({"price": priced(0.8)}).migration.flip_ratio.isna().all()


def test_a_model_that_fails_sessions_is_not_called_cheaper():
    workload = {"tokenizer": OLD, "requests": {"median": 20, "p90": 60}, "user_message": 2000}
    result = migrate(
        {"price": priced(0.1), "window": 60_000, "max_output": 1000}, workload, sessions=100
    )
    assert str(result).startswith("old stays the cheapest")
    assert result.migration.change_share[1] == pytest.approx(-0.9)


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_add_up_on_real_models_and_survive_saving(seed, tmp_path):
    models = ["claude-sonnet-4-6", "claude-opus-5-5", "claude-haiku-4-5", "gpt-5.5"]
    models = models[seed:] + models[:seed]
    result = sim.run(
        ROOT / "scenarios/agent.yaml", set={"model": models, "sessions": 40, "seed": seed}
    )
    table = result.migration
    assert (table.completed_share == 1).all()
    change_usd = table.cost_mean_usd[1:] - table.cost_mean_usd[0]
    assert list(table[PARTS][1:].sum(axis=1)) == pytest.approx(list(change_usd))
    if seed == 0:  # saving is slow, and does not depend on the order of the models
        assert str(sim.load(result.save(tmp_path))) == str(result)


def test_sizes_counted_on_claude_are_fewer_tokens_on_openai_and_back():
    def prompt(counted_on, model):
        scenario = written([{"user": 130_000, "text": 1}], model=model, tokenizer=counted_on)
        return sim.run(scenario).requests["context_tokens"][0]

    pytest.importorskip("genai_prices")
    assert prompt("claude-sonnet-5-6", "gpt-5.5") == 85_000
    assert prompt("gpt-5.5", "claude-sonnet-5-6") == round(130_000 * 1.3 / 0.85)
    assert prompt("gpt-5.5", "gpt-5.6-sol") == 130_000
