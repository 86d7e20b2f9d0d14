"""The worked cases, and the recorded API runs."""

import numpy as np
import pandas as pd
import pytest
from support import SHARED, needs_shared

import sim
from benchmarks import experiments

pytestmark = needs_shared
OPUS_5 = {"input_tokens": 5, "cache_write_5m_tokens": 6.25, "cache_read_tokens": 0.5}


def test_every_row_of_every_worked_case():
    cases = sorted((SHARED / "cases").rglob("*.yaml"))
    assert cases
    for case in cases:
        result, expected = sim.run(case), pd.read_csv(case.with_suffix(".csv"))
        got = result.requests.merge(result.sessions[["strategy", "outcome"]], on="strategy")
        for column, values in expected.items():
            if values.dtype.kind in "if":
                np.testing.assert_allclose(
                    got[column], values, 0, 1e-8, err_msg=f"{case.name} {column}"
                )
            else:
                assert list(got[column]) == list(values), (case.name, column)


def test_the_rework_rule_against_published_experiments():
    arms = experiments.predictions(SHARED / "experiments")
    assert len(arms) == 51
    assert experiments.mean_error(arms, "steps") < 0.09
    assert experiments.mean_error(arms, "cost") < 0.16
    assert (arms.solved_change[arms.extra_steps_share > 0.2] < 0).all()


def recording(name):
    table = pd.read_csv(SHARED / "api" / "recordings" / f"cookbook_cost_{name}.csv", comment="#")
    return table, (
        5 * table.uncached + 6.25 * table.cache_write + 0.5 * table.cache_read
    ).sum() / 1e6


def simulated_input_usd(table, strategy, hidden_growth=None):
    """A response is 50 tokens of thinking, text and call; the rest of a step's growth
    follows it.
    """
    growth = table.total_input.diff().shift(-1).fillna(100).astype(int).tolist()
    answers = (table.user_turn.diff().shift(-1) != 0).tolist()
    script, user = [], 80
    for number, (grown, answer) in enumerate(zip(growth, answers, strict=True)):
        grown = hidden_growth if grown < 0 else grown
        call = {"tool": "big" if number == 0 else "small", "input": 20, "result": grown - 50}
        script.append(
            {"user": user, "thinking": 20}
            | ({"text": 30} if answer else {"text": 10, "calls": [call]})
        )
        user = grown - 50 if answer else 0
    workload = {"system_prompt": int(table.total_input[0]) - 80, "rework": 0, "script": script}
    cache = {
        "prefix": "off",
        "history": "5m",
    }  # automatic caching, with no marker on the system prompt
    calls = sim.run(
        {
            "model": "claude-opus-5",
            "cache": cache,
            "workload": workload,
            "strategies": {"it": strategy},
        }
    ).requests
    shown = calls[calls.kind == "message"]  # a recording leaves out the summarising pass
    return sum(price * shown[column].sum() for column, price in OPUS_5.items()) / 1e6


PRUNE = {"trigger": "100k", "keep": 0, "exclude_tools": ["small"], "when": "new_turn"}


@pytest.mark.parametrize(
    ("name", "strategy", "hidden_growth"),
    [
        ("unmanaged", {}, None),
        ("compaction", {"compact": {"summary": 1325}}, 1160),  # as the unmanaged run grew there
        ("client_prune", {"clear_tool_uses": PRUNE}, 201),
    ],
)
def test_recorded_runs_within_one_percent(name, strategy, hidden_growth):
    table, recorded = recording(name)
    assert simulated_input_usd(table, strategy, hidden_growth) == pytest.approx(recorded, rel=0.01)


def test_the_recorded_clearing_run_lies_between_sticky_and_sliding():
    table, recorded = recording("clear_tool_uses")
    sticky, sliding = (
        simulated_input_usd(
            table, {"clear_tool_uses": {"trigger": "150k", "keep": 1, "sliding": slides}}, 1160
        )
        for slides in (False, True)
    )
    assert sticky < recorded < sliding
