"""Every command, through the command line and through Python, at two sizes."""

import sys
from functools import cache

from benchmarks.inputs import AGENT, SCENARIOS, write_logs
from benchmarks.measure import ctxsim, process

HEADERS = [
    "job",
    "size",
    "first line",
    "whole",
    "CPU",
    "peak",
    "Python, first call",
    "Python, again",
]
_TIMED_TWICE = """
import time
began = time.perf_counter()
import sim
for _ in range(2):
    {call}
    print(f"{{time.perf_counter() - began:.2f}} s", end=";")
    began = time.perf_counter()
"""


def _scenario_job(command, path, key, value, vary=None):
    flags = [f"--vary={k}={','.join(v)}" for k, v in (vary or {}).items()]
    call = (
        f"sim.{command}({str(path)!r}, "
        f"{f'{vary!r}, ' if vary else ''}set={{{key!r}: {value!r}}}).summary"
    )
    return [command, path, "--set", f"{key}={value}", *flags], call


def jobs(folder, times):
    """Each job's name, its command line, and the Python that gives its answer."""
    logs = cache(lambda: write_logs(folder / f"logs-{times}", 100 * times))
    for name in ("agent", "clients", "computer-use", "chat", "subagents"):
        yield (
            f"run {name}",
            *_scenario_job("run", SCENARIOS / f"{name}.yaml", "sessions", 1000 * times),
        )
    vary = {
        "strategies.compact.compact.trigger": ["60k", "100k", "150k", "200k"],
        "cache": ["5m", "1h"],
    }
    yield "sweep, 8 points", *_scenario_job("sweep", AGENT, "sessions", 1000 * times, vary)
    yield "optimize", *_scenario_job("optimize", AGENT, "sessions", 1000 * times)
    client = {"client": "langchain", "sessions": 1000 * times}
    yield (
        "optimize, in LangChain",
        ["optimize", AGENT, *(f"--set={key}={value}" for key, value in client.items())],
        f"sim.optimize({str(AGENT)!r}, set={client!r}).summary",
    )
    yield "sensitivity", *_scenario_job("sensitivity", AGENT, "sessions", 1000 * times)
    changes = {"cache": "1h", "sessions": 1000 * times}
    yield (
        "compare",
        ["compare", AGENT, *(f"--set={key}={value}" for key, value in changes.items())],
        f"sim.compare({str(AGENT)!r}, set={changes!r}).summary",
    )
    yield "replay", ["replay", logs()], f"sim.replay({str(logs())!r}).facts"
    yield "fit", ["fit", logs()], f"sim.fit({str(logs())!r})"
    fleet, arrivals = SCENARIOS / "fleet.yaml", "fleet.arrivals.per_hour"
    yield "plan", *_scenario_job("plan", fleet, arrivals, 500 * times)
    if times == 1:
        yield "plan, one session an hour", *_scenario_job("plan", fleet, arrivals, 1)


def _row(folder, arguments, call, repeats):
    def command():
        (folder / "fitted.yaml").unlink(missing_ok=True)
        return ctxsim(arguments, folder)

    best = min(command() for _ in range(repeats))
    in_python = process([sys.executable, "-c", _TIMED_TWICE.format(call=call)], folder)
    seconds = (f"{each:.1f} s" for each in (best.seconds, best.cpu_s))
    first, again, _ = in_python.last_line.split(";")
    return f"{best.first_line_s:.2f} s", *seconds, f"{best.peak_mb:,.0f} MB", first, again


def rows(folder):
    for times, repeats in ((1, 3), (10, 1)):
        for name, arguments, call in jobs(folder, times):
            yield name, f"{times}x", *_row(folder, arguments, call, repeats)
