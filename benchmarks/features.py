"""Every command, through the command line and through Python, at two sizes."""

import sys
from functools import cache

from benchmarks.inputs import AGENT, SCENARIOS, write_logs
from benchmarks.measure import ctxsim, process

HEADERS = [
    "job",
    "size",
    "CLI, first ever",
    "CLI",
    "CLI peak",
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
    for name in ("agent", "computer-use", "many-tools", "chat", "subagents"):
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
    yield (
        "replay",
        ["replay", logs(), "--validate"],
        f"sim.replay({str(logs())!r}, validate=True).facts",
    )
    yield "fit", ["fit", logs()], f"sim.fit({str(logs())!r})"
    yield (
        "plan",
        *_scenario_job("plan", SCENARIOS / "fleet.yaml", "fleet.arrivals.per_hour", 500 * times),
    )


def rows(folder):
    for times in (1, 10):
        for number, (name, arguments, call) in enumerate(jobs(folder, times)):

            def command(arguments=arguments, **environment):
                (folder / "fitted.yaml").unlink(missing_ok=True)
                return ctxsim(arguments, folder, **environment)

            cold = (
                f"{command(NUMBA_CACHE_DIR=str(folder / f'cold-{number}'))[0]:.1f} s"
                if times == 1
                else ""
            )
            seconds, peak_mb, _ = command()
            first, again, _ = process(
                [sys.executable, "-c", _TIMED_TWICE.format(call=call)], folder
            )[2].split(";")
            yield name, f"{times}x", cold, f"{seconds:.1f} s", f"{peak_mb:,.0f} MB", first, again
