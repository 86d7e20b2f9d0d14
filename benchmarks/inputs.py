"""What the benchmarks run on."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

ROOT = Path(__file__).parents[1]
SCENARIOS = ROOT / "scenarios"
AGENT = SCENARIOS / "agent.yaml"
COMPACT = {"compact": {"compact": {"trigger": "100k"}}}
REQUESTS = 150

_CODE = (
    'def step(self, state):\n    return {"tokens": state.tokens + 1, "path": "src/app/main.py"}\n'
)


def steady(sessions, requests=REQUESTS):
    """The work of the NumPy loop: 3,400 tokens a step, and compaction at 100k."""
    tool = {"input": 400, "result": {"mean": 3000}}
    workload = {
        "system_prompt": "20k",
        "turns": 1,
        "steps": requests,
        "user_message": 500,
        "tools": {"read": tool},
    }
    strategies = {"compact": {"compact": {"trigger": "100k", "summary": "8k"}}}
    return {
        "model": "claude-sonnet-5-6",
        "sessions": sessions,
        "workload": workload,
        "strategies": strategies,
    }


def text(rng, median):
    length = min(int(rng.lognormvariate(0, 1.5) * median), 50_000)
    return (_CODE * (length // len(_CODE) + 1))[:length]


def _session_lines(rng, number):
    clock, cached, prompt = datetime(2026, 12, 1, tzinfo=UTC) + timedelta(hours=number), 0, 25_000

    def line(kind, message, seconds, **more):
        nonlocal clock
        clock += timedelta(seconds=seconds)
        stamp = clock.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        ids = {name: f"{rng.getrandbits(128):036x}" for name in ("parentUuid", "uuid")}
        place = {
            "isSidechain": False,
            "userType": "external",
            "cwd": "/srv/app",
            "version": "2.1.150",
            "gitBranch": "main",
        }
        return {
            "type": kind,
            "sessionId": f"{number:036x}",
            "timestamp": stamp,
            "message": message,
            **ids,
            **place,
            **more,
        }

    for step in range(REQUESTS):
        if step % 10 == 0:
            pause_s = rng.choice([30, 90, 600])
            cached = 0 if pause_s > 300 else cached
            yield line("user", {"role": "user", "content": text(rng, 300)}, pause_s)
        tiers = {"ephemeral_5m_input_tokens": prompt - cached, "ephemeral_1h_input_tokens": 0}
        usage = {
            "input_tokens": 3,
            "cache_read_input_tokens": cached,
            "cache_creation_input_tokens": prompt - cached,
            "cache_creation": tiers,
            "output_tokens": 300,
            "service_tier": "standard",
        }
        call = {
            "type": "tool_use",
            "id": f"toolu_{number}_{step}",
            "name": rng.choice(["Read", "Bash"]),
            "input": {"command": text(rng, 150)},
        }
        thinking = {"type": "thinking", "thinking": text(rng, 200), "signature": "A" * 1200}
        for block in [thinking, call][rng.randrange(2) :]:
            message = {
                "id": f"msg_{number}_{step}",
                "model": "claude-sonnet-5",
                "role": "assistant",
                "content": [block],
                "stop_reason": "tool_use",
                "usage": usage,
            }
            yield line("assistant", message, 3, requestId=f"req_{number}_{step}")
        output = text(rng, 700)
        content = [{"type": "tool_result", "tool_use_id": call["id"], "content": output}]
        yield line(
            "user", {"role": "user", "content": content}, 2, toolUseResult={"stdout": output}
        )
        cached, prompt = prompt, prompt + 320 + len(output) // 3


def write_logs(folder, sessions):
    """Claude Code transcripts with the shape of real ones: about 2.6 lines and 9 kB a request."""
    project = folder / "projects" / "app"
    project.mkdir(parents=True)
    for number in range(sessions):
        lines = (
            json.dumps(line, separators=(",", ":")) + "\n"
            for line in _session_lines(Random(number), number)
        )
        (project / f"{number:036x}.jsonl").write_text("".join(lines))
    return project.parent
