"""Strategies written as Python functions."""

import pandas as pd
import pytest
from support import PLAIN, calls_of, loop, sampled, written

import sim


def clears(history):
    if history.tokens > 40_000:
        return [
            sim.Shrink(b) for b in [b for b in history if b.kind == "result" and b.tokens > 10][:-3]
        ]
    return None


def drops(history):
    oldest, tokens = [], history.tokens
    for block in history.blocks if tokens > 40_000 else ():
        if (
            tokens > 40_000 or (oldest and block.unit == oldest[-1].unit)
        ) and block.unit != history.blocks[-1].unit:
            oldest.append(block)
            tokens -= block.tokens
    return [sim.Drop(block) for block in oldest]


def compacts(history):
    return sim.Summarise(2000, keep=5000) if history.tokens >= 40_000 else None


@pytest.mark.parametrize(
    ("function", "built_in"),
    [
        (clears, {"clear_tool_uses": {"trigger": "40k", "client": True}}),
        (drops, {"fifo": {"trigger": "40k", "keep_first": False}}),
        (compacts, {"compact": {"trigger": "40k", "summary": 2000, "keep": 5000}}),
    ],
)
def test_a_python_strategy_is_billed_like_its_built_in_twin(function, built_in):
    calls = sim.run(sampled(15, {"built_in": built_in, "python": function}, thinking=300)).requests
    same = calls.drop(columns=["strategy", "cache_miss", "edit"])
    assert (calls.kind == "rework").any()
    pd.testing.assert_frame_equal(
        *(same[calls.strategy == name].reset_index(drop=True) for name in ("built_in", "python"))
    )


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda history: ["old"], "returns Drop, Shrink and Summarise"),
        (lambda history: [sim.Drop(history.blocks[-1])], "newest message"),
        (lambda history: [sim.Shrink(history.blocks[0]._replace(unit=10**9))], "not a block"),
        (lambda history: [sim.Summarise(-5)], "whole number"),
    ],
)
def test_a_python_strategy_cannot_corrupt_the_history(function, cause):
    with pytest.raises(sim.InputError, match=cause):
        calls_of(loop(2), {"custom": function})


def test_a_scenario_file_cannot_name_code(tmp_path):
    for strategy in ("{custom: os.system}", "{custom: !!python/name:os.system }"):
        path = tmp_path / "s.yaml"
        path.write_text(
            f"model: {PLAIN}\nworkload: {{turns: 1, user_message: 5}}\nstrategies: "
            f"{{x: {strategy}}}\n"
        )
        with pytest.raises(sim.InputError, match=r"only Python|not valid YAML"):
            sim.run(path)


def test_a_python_strategy_sees_turns_and_whether_the_cache_has_expired():
    seen = {}

    def watch(history):
        seen[history.step] = (history.turn, history.new_turn, history.cache_cold)

    script = [*loop(1), {"user": 9, "text": 1, "wait": 200}, {"user": 9, "text": 1, "wait": 301}]
    sim.run(written(script), strategies={"mine": watch})
    assert [seen[step] for step in (1, 2, 3)] == [
        (0, False, False),
        (1, True, False),
        (2, True, True),
    ]
