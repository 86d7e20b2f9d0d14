"""Clocks, and printing a table."""

import os
import subprocess
import sys
import time
from contextlib import suppress
from threading import Thread
from typing import NamedTuple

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


class Measured(NamedTuple):
    seconds: float
    peak_mb: float  # resident, over all its processes
    last_line: str
    first_line_s: float
    cpu_s: float


def environment(**more):
    """As a user's, where Python keeps its bytecode."""
    kept = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    return kept | {"PYTHONPATH": str(ROOT)} | more


def _watch_memory(running, peaks):
    while running.poll() is None:
        with suppress(psutil.Error):
            parent = psutil.Process(running.pid)
            peaks.append(sum(each.memory_info().rss for each in (parent, *parent.children(True))))
        time.sleep(0.05)


def process(command, folder, **variables):
    began, before, peaks = time.perf_counter(), os.times(), [0]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    command = list(map(str, command))
    with subprocess.Popen(command, cwd=folder, env=environment(**variables), **pipes) as running:
        Thread(target=_watch_memory, args=(running, peaks)).start()
        output = running.stdout.readline()
        first_line_s = time.perf_counter() - began
        output += running.stdout.read()
    seconds, after = time.perf_counter() - began, os.times()
    if running.returncode:
        raise RuntimeError(f"failed: {command}")
    cpu_s = sum(after[2:4]) - sum(before[2:4])
    return Measured(
        seconds, max(peaks) / 1e6, (output.splitlines() or [""])[-1], first_line_s, cpu_s
    )


def ctxsim(arguments, folder, **variables):
    return process([sys.executable, "-m", "sim", *arguments], folder, **variables)


def print_table(title, headers, rows):
    print(f"\n## {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
