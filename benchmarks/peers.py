"""The same work done by other means."""

import json
import shutil
import sys
from random import Random

import numpy as np
import simpy

from benchmarks.inputs import REQUESTS, ROOT


def numpy_loop(sessions):
    """Compaction alone, across sessions at once, with the growth drawn beforehand."""
    growth = 400 + np.random.default_rng(0).exponential(3000, (REQUESTS, sessions))

    def run():
        prompt, cached, cost = np.full(sessions, 20_500.0), np.zeros(sessions), np.zeros(sessions)
        for grown in growth:
            fires = prompt >= 100_000
            cost += np.where(fires, cached * 0.1 + (prompt - cached) * 2.5 + 8000 * 10, 0)
            prompt, cached = np.where(fires, 28_000, prompt), np.where(fires, 20_000, cached)
            cost += cached * 0.1 + (prompt - cached) * 2.5 + 400 * 10
            prompt, cached = prompt + grown, prompt
        return cost / 1e6

    return run


def plain_reference():
    """One session of the same work, through the tests' oracle."""
    sys.path.insert(0, str(ROOT / "tests"))
    from reference import simulate
    from support import loop, written

    scenario = written(
        loop(REQUESTS - 1, 3300),
        {"compact": {"trigger": 100_000, "summary": 8000}},
        system_prompt=20_000,
    )
    return lambda: simulate(scenario, "it")


def json_loop(files):
    def run():
        for path in files:
            with path.open("rb") as file:
                for line in file:
                    json.loads(line)

    return run


def simpy_md1(customers, load):
    def run():
        env, rng = simpy.Environment(), Random(0)
        server = simpy.Resource(env)

        def customer():
            with server.request() as turn:
                yield turn
                yield env.timeout(1)

        def source():
            for _ in range(customers):
                yield env.timeout(rng.expovariate(load))
                env.process(customer())

        env.process(source())
        env.run()

    return run


def ciw_md1(customers, load):
    try:
        import ciw
    except ImportError:
        return None
    network = ciw.create_network(
        arrival_distributions=[ciw.dists.Exponential(load)],
        service_distributions=[ciw.dists.Deterministic(1)],
        number_of_servers=[1],
    )
    return lambda: ciw.Simulation(network).simulate_until_max_customers(customers)


def log_tools(logs):
    """The commands of the log tools on PATH, by name."""
    commands = {
        "kvleak tune": ["kvleak", "tune", "--path", logs],
        "tokenbill scan": [
            "tokenbill",
            "scan",
            "--claude-dir",
            logs,
            "--db",
            "ledger.db",
            "--billing-path",
            "api_key",
        ],
        "ccusage daily": ["ccusage", "daily", "--offline"],
    }
    return {name: command for name, command in commands.items() if shutil.which(command[0])}
