"""Clocks, and printing a table."""

import os
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from benchmarks.inputs import ROOT


def best_s(work, repeats=3):
    """The least of several timings, after one untimed call."""
    work()
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        timings.append(time.perf_counter() - began)
    return min(timings)


def process(command, folder, **environment):
    """Seconds, peak resident MB of the whole process tree, and the last line of its output."""
    began, peak, log = time.perf_counter(), 0, folder / "output.txt"
    with log.open("w") as output:
        environment = os.environ | {"PYTHONPATH": str(ROOT)} | environment
        running = subprocess.Popen(
            list(map(str, command)),
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=subprocess.DEVNULL,
        )
        while running.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                parent = psutil.Process(running.pid)
                peak = max(
                    peak, sum(each.memory_info().rss for each in (parent, *parent.children(True)))
                )
                running.wait(0.05)
    if running.returncode:
        raise RuntimeError(f"failed: {command}")
    return time.perf_counter() - began, peak / 1e6, (log.read_text().splitlines() or [""])[-1]


def ctxsim(arguments, folder, **environment):
    return process([sys.executable, "-m", "sim", *arguments], folder, **environment)


def print_table(title, headers, rows):
    print(f"\n## {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
