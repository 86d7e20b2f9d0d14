"""Small scenarios whose arithmetic is easy, and where the shared data lives."""

import json
import re
from pathlib import Path

import pytest

import sim

ROOT = Path(__file__).parents[1]
SCENARIOS = ROOT / "scenarios"
SHARED = ROOT.parent / "shared"
needs_shared = pytest.mark.skipif(
    not SHARED.is_dir(), reason="the outside data in ../shared is absent"
)

PLAIN = {
    "name": "plain",
    "window": 1_000_000,
    "max_output": 64_000,
    "price": {
        "input": 2,
        "output": 10,
        "cache_read": 0.2,
        "cache_write_5m": 2.5,
        "cache_write_1h": 4,
    },
    "min_cacheable": 1000,
    "speed": {"first_token": 1, "prefill": 10_000, "output": 100},
    "keeps_thinking": True,
    "interleaves": True,
    "binds_thinking": False,
    "server_compaction": True,
    "soft_overflow": True,
}


def use(result=1000, tool="read", input=100, **more):
    return {"tool": tool, "input": input, "result": result, **more}


def loop(calls, result=1000, user=1000, **each):
    """One turn: `calls` steps that each call a tool, and then an answer."""
    steps = [{"calls": [use(result)], **each} for _ in range(calls)] + [{"text": 100}]
    return [{**steps[0], "user": user}, *steps[1:]]


def written(script, strategy=None, model=PLAIN, **workload):
    return {
        "model": model,
        "workload": {"rework": 0, **workload, "script": script},
        "strategies": {"it": strategy or {}},
    }


def calls_of(script, strategy=None, model=PLAIN, **workload):
    return sim.run(written(script, strategy, model, **workload)).requests


def outcome_of(script, strategy=None, model=PLAIN, **workload):
    return sim.run(written(script, strategy, model, **workload)).sessions.outcome[0]


def sampled(sessions=60, strategies=None, model="claude-sonnet-5-5", **workload):
    """A small coding agent."""
    return {
        "model": model,
        "sessions": sessions,
        "seed": 3,
        "workload": {
            "system_prompt": "10k",
            "requests": {"median": 50, "p90": 100, "max": 150},
            "steps": {"median": 6, "p90": 15},
            "user_message": {"median": 200, "p90": 600},
            "pause": {"median": "100s", "p90": "10m", "max": "1h"},
            "answer": 200,
            "tools": {
                "read": {
                    "input": 80,
                    "result": {"median": 2000, "p90": 5000, "max": "20k"},
                    "duration": 1,
                }
            },
            **workload,
        },
        "strategies": strategies or {"none": {}, "compact": {"compact": {"trigger": "70k"}}},
    }


def smaller(text):
    """Give a YAML file that holds a scenario few sessions, or a short and quiet fleet."""
    if not re.search(r"(?m)^(sessions|fleet):|logs:", text) and "\nworkload:" in text:
        return f"{text}sessions: 20\n"
    for pattern, value in [
        (r"^sessions: \w+", "sessions: 20"),
        (r"^  arrivals: \{per_hour: \w+\}", "  arrivals: {per_hour: 5}"),
        (r"^  (# )?duration: \w+", "  duration: 1h"),
        (r"^  replications: \w+", "  replications: 2"),
    ]:
        text = re.sub(pattern, value, text, flags=re.MULTILINE)
    return text


def write_small_scenarios(folder):
    (folder / "scenarios").mkdir()
    for path in SCENARIOS.iterdir():
        (folder / "scenarios" / path.name).write_text(smaller(path.read_text("utf-8")), "utf-8")


def write_lines(path, *records):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


ONE_CALL = [{"user": 10, "text": 1}]


def fleet(scenario, per_hour=None, **keys):
    arrivals = {"arrivals": {"per_hour": per_hour}} if per_hour else {}
    return scenario | {"fleet": {"duration": "1h", "replications": 2, **arrivals, **keys}}


def burst(scenario, sessions, concurrency=None, **keys):
    return sim.run(
        fleet(
            scenario,
            arrivals={"burst": sessions, "concurrency": concurrency},
            replications=1,
            **keys,
        )
    )
