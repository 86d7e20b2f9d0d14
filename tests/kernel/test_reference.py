"""The kernel against the plain reference, row by row."""

import os
import subprocess
import sys
from functools import cache

import numpy as np
import pandas as pd
import pytest
from random_scenarios import random_scenario
from reference import simulate
from support import ROOT

import sim

SEEDS = range(int(os.environ.get("CTXSIM_TEST_SEEDS", "150")))


@cache
def expected_of(seed, name):
    return simulate(random_scenario(seed), name)


def compare(seed, **extra):
    scenario = random_scenario(seed)
    result = sim.run(scenario | extra)
    requests = result.requests
    columns = {name: column.to_numpy() for name, column in requests.items()}  # quicker to slice
    for name, session in zip(scenario["strategies"], result.sessions.itertuples(), strict=True):
        rows, outcome, retained = expected_of(seed, name)
        own = columns["strategy"] == name
        assert (session.outcome, own.sum()) == (outcome, len(rows)), (seed, name)
        assert session.retained_share == pytest.approx(retained), (seed, name)
        assert session.cost_usd == pytest.approx(sum(each["cost_usd"] for each in rows))
        for column in {key for each in rows for key in each}:
            got, values = columns[column][own], np.array([each[column] for each in rows])
            if values.dtype.kind in "if":
                assert np.allclose(got, values, 0, 1e-7, equal_nan=True), (seed, name, column)
            else:
                assert got.tolist() == values.tolist(), (seed, name, column)
    assert (requests.filter(regex="^prompt_").sum(axis=1) == requests.context_tokens).all(), seed
    return result


def test_every_row_matches_and_every_rule_is_reached():
    results = [compare(seed) for seed in SEEDS]
    requests = pd.concat(result.requests for result in results)
    outcomes = set(pd.concat(result.sessions for result in results).outcome)
    assert outcomes >= {
        *("completed", "prompt_too_long", "max_tokens_rejected", "model_context_window_exceeded"),
        *("too_many_images", "request_too_large", "wrapped_up", "thrashing"),
    }
    assert set(requests.kind) == {"message", "compaction", "tool_search", "keep_alive", "rework"}
    assert set(requests.stop_reason) >= {"end_turn", "tool_use", "max_tokens", "compaction"}
    assert set(requests.cache_miss) >= {
        "expired",
        "clear_thinking",
        "clear_tool_uses",
        "fifo",
        "compact",
        "summariser",
    }


def test_sessions_driven_call_by_call_give_the_same_rows():
    def watches_only(history):
        return None

    for seed in range(25):
        strategies = random_scenario(seed)["strategies"]
        compare(
            seed,
            strategies={name: each | {"custom": watches_only} for name, each in strategies.items()},
        )


def test_with_the_jit_off_and_so_with_index_checks():
    code = (
        "import test_reference as t; [t.compare(s) for s in range(60)]; "
        "t.test_sessions_driven_call_by_call_give_the_same_rows()"
    )
    environment = os.environ | {
        "NUMBA_DISABLE_JIT": "1",
        "PYTHONPATH": os.pathsep.join([str(ROOT), str(ROOT / "tests"), str(ROOT / "tests/kernel")]),
    }
    done = subprocess.run(
        [sys.executable, "-W", "error::RuntimeWarning", "-c", code],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]
