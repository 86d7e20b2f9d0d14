"""Damaged input gives a result or an InputError, never another exception. Seeded."""

import gzip
import json
import math
import os
import warnings
from contextlib import suppress
from copy import deepcopy

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from log_lines import (
    CSV,
    SONNET,
    assistant,
    codex,
    codex_start,
    otlp,
    pi_reply,
    result,
    span,
    token_count,
    usage,
    user,
)
from random_scenarios import random_scenario
from support import SCENARIOS, sampled

import sim
from benchmarks import log_writers
from sim.base import units
from sim.base.documents import parse_yaml
from sim.base.workers import Workers
from sim.commands.replay.api import replay_logs
from sim.logs.billing.options import LogOptions
from sim.logs.billing.reading import read

EXAMPLES = int(os.environ.get("CTXSIM_TEST_EXAMPLES", "150"))
fuzz = settings(
    derandomize=True,
    max_examples=EXAMPLES,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
ODD = st.sampled_from(
    [
        None,
        True,
        False,
        0,
        1,
        -1,
        0.5,
        10**9,
        10**30,
        math.inf,
        math.nan,
        "",
        " ",
        "off",
        "all",
        "5m",
        "1h",
        "3k",
        "50%",
        "x",
        "é\0",
        [],
        [[]],
        [1],
        ["x"],
        {},
        {"x": 1},
        {"mean": 0},
        {1: 2},
    ]
)
LOGS = [
    [
        user(),
        assistant("m1", usage(5, 9, 0, 9000), 1, [("a", "Read")]),
        result("a", 3),
        user("s", 4, isCompactSummary=True),
        assistant(
            "m2",
            usage(5, 9, 100, 900, iterations=[usage(type="compaction"), usage(type="message")]),
            5,
        ),
    ],
    [
        *codex_start(),
        codex("response_item", type="function_call", name="sh", call_id="c"),
        token_count(9, input_tokens=9),
        codex("compacted"),
        token_count(19, input_tokens=10),
    ],
    [
        {"type": "session", "id": "p"},
        pi_reply(1_772_000_000_000, input=5, cacheWrite=2000),
        pi_reply(1_772_000_009_000, input=5, cacheRead=2000),
    ],
    [otlp(span("a", input_tokens=50), span("b", "a", input_tokens=50, cache_read_tokens=20))],
    [
        {
            "id": "r",
            "model": SONNET,
            "created": 1_772_000_000,
            "usage": {"prompt_tokens": 9},
            "choices": [{"message": {"tool_calls": [{"function": {"name": "f"}}]}}],
        }
    ],
    [
        {
            "info": {},
            "messages": [{"extra": {"response": {"model": SONNET, "usage": {"prompt_tokens": 9}}}}],
        }
    ],
]
REPLAYED = set()
CALLS = log_writers.session(0, 3, result_size=9)
WRITTEN_LOGS = [
    json.loads(json.dumps(list(writer(CALLS))))
    for writer, container, _ in log_writers.FORMATS.values()
    if container.startswith("json")
]
SEEDS = [
    *(
        parse_yaml(path.read_bytes(), "") | {"sessions": 3}
        for path in sorted(SCENARIOS.glob("*.yaml"))
        if path.stem != "fleet"
    ),
    *(json.loads(json.dumps(random_scenario(seed))) for seed in (1, 2)),
    sampled(requests=5)
    | {
        "fleet": {
            "arrivals": {"per_hour": 30},
            "duration": 600,
            "warmup": 60,
            "replications": 2,
            "limits": {"rpm": 9, "itpm": 9e4, "burst": 9},
        }
    },
]


def places(node):
    for key, child in (
        node.items()
        if isinstance(node, dict)
        else enumerate(node)
        if isinstance(node, list)
        else ()
    ):
        yield node, key
        yield from places(child)


@st.composite
def mutated(draw, originals):
    data = deepcopy(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 2))):
        node, key = draw(st.sampled_from(list(places(data)) or [([0], 0)]))
        if draw(st.integers(0, 5)):
            node[key] = deepcopy(draw(ODD))
        else:
            del node[key]
    return data


@st.composite
def damaged(draw, originals):
    data = bytearray(draw(st.sampled_from(originals)))
    for _ in range(draw(st.integers(1, 3))):
        place = draw(st.integers(0, len(data)))
        data[place : place + draw(st.sampled_from([0, 1, 9, 10**6]))] = bytes(
            draw(st.lists(st.sampled_from(b"\n\t ,;:\"'[]{}&*!|#-.0e9k\0\xff"), max_size=3))
        )
    return bytes(data)


def check_run(scenario):
    with suppress(sim.InputError):
        outcome = sim.run(scenario)
        assert repr(outcome)
        assert outcome.sessions.cost_usd.between(0, math.inf, "left").all()


def check_reading(path):
    with suppress(sim.InputError):
        whole = read(path, LogOptions(), Workers(1))
        assert all(whole.problems)
        assert not (whole.requests().filter(regex="_tokens|cost_usd").to_numpy() < 0).any()
        return whole
    return None


def check_replay(path):
    if (whole := check_reading(path)) is None:
        return
    logged = whole.requests()
    if (content := (whole.table.to_csv(), repr(whole.counts))) in REPLAYED:
        return  # the damage changed nothing that a replay sees
    with suppress(sim.InputError), warnings.catch_warnings(action="ignore", category=UserWarning):
        replayed = replay_logs(whole, None, {}, True, Workers(1))
        assert repr(replayed)
        assert replayed.facts["logs"]["cost_usd"] == pytest.approx(logged.cost_usd.sum())
        if "kind" not in logged and not logged.attrs["priced_by_log"]:  # so all of it is simulated
            as_logged = replayed.sessions.query("strategy == 'as_logged'")
            assert as_logged.cost_usd.sum() == pytest.approx(logged.cost_usd.sum())
    REPLAYED.add(content)


@fuzz
@given(mutated(SEEDS))
def test_a_scenario_with_odd_values(scenario):
    check_run(scenario)


@fuzz
@given(
    damaged(
        [
            (SCENARIOS / name).read_bytes().replace(b"sessions: 1000", b"sessions: 2")
            for name in ("agent.yaml", "research.yaml")
        ]
    )
)
def test_a_damaged_scenario_file(tmp_path, data):
    (tmp_path / "s.yaml").write_bytes(data)
    check_run(tmp_path / "s.yaml")


@fuzz
@given(mutated(LOGS))
def test_a_log_with_odd_values(tmp_path, records):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    check_replay(tmp_path / "a.jsonl")


@fuzz
@given(damaged([CSV.encode(), *("\n".join(map(json.dumps, log)).encode() for log in LOGS[:3])]))
def test_a_damaged_log_file(tmp_path, data):
    path = tmp_path / ("a.jsonl" if b'{"' in data else "a.csv")
    path.write_bytes(data)
    check_replay(path)


@fuzz
@given(mutated(WRITTEN_LOGS))
def test_any_format_with_odd_values(tmp_path, records):
    (tmp_path / "a.jsonl").write_text("\n".join(map(json.dumps, records)))
    check_replay(tmp_path / "a.jsonl")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A small file in each format, and compressed copies of some."""
    folder, found = tmp_path_factory.mktemp("formats"), []
    for number, name in enumerate(log_writers.FORMATS):
        written = log_writers.write(name, folder / str(number), [CALLS])
        found.append(
            min(written.rglob("*.*"), key=lambda p: (p.is_dir(), len(p.parts))).read_bytes()
        )
    return [*found, *map(gzip.compress, found[::4])]


@settings(fuzz, max_examples=3 * EXAMPLES)
@given(st.data())
def test_any_format_damaged(tmp_path, files, data):
    (tmp_path / "log").write_bytes(data.draw(damaged(files)))
    check_reading(tmp_path / "log")


@fuzz
@given(st.text("0123456789.,_-+ekKmMsh% ", max_size=9))
def test_a_quantity_is_refused_or_in_range(text):
    for parse, most in (
        (units.tokens, units.MAX_TOKENS),
        (units.seconds, units.MAX_SECONDS),
        (units.share, 1),
    ):
        with suppress(sim.InputError):
            assert 0 <= parse(text) <= most
