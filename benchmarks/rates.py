"""Throughput of each part, beside its peers."""

import shutil
import sys
import warnings
from functools import partial

import simpy

import sim
from benchmarks import log_writers, peers
from benchmarks.inputs import AGENT, COMPACT, REQUESTS, SCENARIOS, steady, write_logs
from benchmarks.measure import best_s, ctxsim, process
from sim.base.workers import Workers
from sim.commands.replay.study import replay_study
from sim.logs.billing.options import LogOptions
from sim.logs.billing.reading import read
from sim.scenario.loading import draft_of

LIBRARIES = (
    "numpy, pandas, numba, simpy, pydantic, ruamel.yaml, typer, rich.console, jinja2, "
    "pyarrow.parquet, matplotlib.figure"
)


def rate(per_s):
    return f"{per_s / 1e6:.3g}M/s" if per_s >= 1e6 else f"{per_s / 1e3:.3g}k/s"


def run_rate(scenario, table="summary", **options):
    """Simulated requests a second, on one core, from the scenario to the table."""
    run = partial(
        sim.run, sim.load_scenario(scenario, options.pop("set", None)), workers=1, **options
    )
    return run().sessions.requests.sum() / best_s(lambda: getattr(run(), table))


def agent(sessions, requests=REQUESTS, **more):
    return {"sessions": sessions, "workload.requests": requests, **more}


def shrinks_old_results(history):
    if history.tokens > 100_000:
        return [
            sim.Shrink(b) for b in history if b.kind == "result" and b.tokens > 10 and b.age > 10
        ] or sim.Summarise()
    return None


def engine(folder):
    for table in ("summary", "requests"):
        yield (
            f"`agent.yaml`, six strategies, to `.{table}`",
            rate(run_rate(AGENT, table, set=agent(1800))),
        )
        yield (
            f"Compaction only, to `.{table}`",
            rate(run_rate(AGENT, table, set=agent(11_000, strategies=COMPACT))),
        )
    for requests in (100, 1000, 10_000):
        changes = agent(2_000_000 // requests, requests, strategies=COMPACT)
        yield (
            f"Compaction only, {requests:,} requests a session",
            rate(run_rate(AGENT, set=changes)),
        )
    ours = run_rate(steady(12_000))
    yield "The peers' workload: ctxsim, sampling included", rate(ours)
    for name, requests, work in (
        ("a NumPy loop", 2048 * REQUESTS, peers.numpy_loop(2048)),
        ("the plain reference", REQUESTS, peers.plain_reference()),
    ):
        theirs = requests / best_s(work)
        yield (
            f"The peers' workload: {name}",
            f"{rate(theirs)} (ctxsim: {ours / theirs:,.{2 if ours < 9 * theirs else 0}f}x)",
        )
    for name in ("computer-use", "many-tools", "chat", "subagents"):
        yield f"`{name}.yaml`", rate(run_rate(SCENARIOS / f"{name}.yaml", set={"sessions": 10_000}))
    for name, function in (
        ("reads only `tokens`", lambda history: None),
        ("also lists `blocks` when full", shrinks_old_results),
    ):
        yield (
            f"A Python strategy that {name}",
            rate(run_rate(AGENT, set=agent(100, strategies={"mine": function}))),
        )
    yield "`sim.Sessions`, with SimPy events for each request and tool", rate(as_simpy_processes())


def as_simpy_processes(sessions=200):
    def run():
        env, agents = simpy.Environment(), sim.Sessions(AGENT, "compact")
        for session in range(sessions):
            env.process(agents.process(env, session))
        env.run()
        return agents.requests

    return len(run()) / best_s(run)


def start_up(folder):
    imports_s = min(
        process([sys.executable, "-c", f"import {LIBRARIES}"], folder)[0] for _ in range(3)
    )
    yield "`--help`", f"{min(ctxsim(['--help'], folder)[0] for _ in range(3)):.2f} s"
    cold = ctxsim(["run", AGENT], folder, NUMBA_CACHE_DIR=str(folder / "empty"))
    yield "`run agent.yaml` for the first time ever, which compiles", f"{cold.seconds:.1f} s"
    yield "Importing the libraries", f"{imports_s:.2f} s"
    seconds, peak_mb, *_ = ctxsim(
        ["run", AGENT, "--set", "sessions=1M", "--set", f"workload.requests={REQUESTS}"], folder
    )
    yield (
        "`run agent.yaml` with a million 150-request sessions",
        f"{seconds:.0f} s, {peak_mb:,.0f} MB",
    )


def cores(folder):
    jobs = {
        "`sweep`, 100M requests": partial(
            sim.sweep, AGENT, {"cache": ["5m", "1h"]}, set={"sessions": 75_000}
        ),
        "`optimize agent.yaml`": partial(sim.optimize, AGENT),
    }
    for name, job in jobs.items():
        one_s, two_s = (best_s(partial(job, workers=workers), 1) for workers in (1, 2))
        yield name, f"{one_s:.1f} s on one core, {two_s:.1f} s on two ({one_s / two_s:.2f}x)"


def logs(folder):
    place = write_logs(folder / "rates", 800)
    files = sorted(place.rglob("*.jsonl"))
    megabytes = sum(path.stat().st_size for path in files) / 1e6
    bare_s = best_s(peers.json_loop(files), 1)
    yield f"A bare `json.loads` loop over {megabytes:,.0f} MB", f"{megabytes / bare_s:,.0f} MB/s"
    for workers in (1, 2):
        seconds = best_s(partial(sim.read_logs, place, workers=workers), 2)
        yield (
            f"`read_logs`, `workers={workers}`",
            f"{megabytes / seconds:,.0f} MB/s ({bare_s / seconds:.1f}x the loop)",
        )
    table = read(place, LogOptions(), Workers(1))
    for name, strategies in (
        ("`as_logged` alone", {"strategies": {}}),
        ("the default what-ifs", {}),
    ):
        job = partial(
            replay_study,
            table,
            draft_of({"workload": {"logs": place}, **strategies}),
            Workers(1),
            False,
        )
        requests = job().table("sessions").requests.sum()
        yield (
            f"Replay once read, {name}",
            rate(requests / best_s(lambda job=job: job().table("summary"))),
        )

    some = write_logs(folder / "peers", 150)
    commands = {
        "ctxsim replay --no-save": [sys.executable, "-m", "sim", "replay", some, "--no-save"],
        **peers.log_tools(some),
    }
    for name, command in commands.items():
        seconds, peak_mb, *_ = process(
            command, folder, CLAUDE_CONFIG_DIR=str(some.parent), HOME=str(folder)
        )
        yield f"`{name}` on 150 of those sessions", f"{seconds:.1f} s, {peak_mb:,.0f} MB"


def readers(folder):
    """Each format on one core. Tool results come to about 8 kB a request, as in real logs."""
    for number, name in enumerate(log_writers.FORMATS):
        count = 40 if name == "OpenHands" else 400  # which has a file for each event
        place = log_writers.write(
            name, folder / str(number), (log_writers.session(n, REQUESTS) for n in range(count))
        )
        megabytes = sum(path.stat().st_size for path in place.rglob("*.*")) / 1e6
        with warnings.catch_warnings(action="ignore"):
            seconds = best_s(partial(sim.read_logs, place, workers=1), 1)
        yield (
            f"{name}, {megabytes:,.0f} MB",
            f"{megabytes / seconds:,.0f} MB/s, {rate(count * REQUESTS / seconds)}",
        )
        shutil.rmtree(place)


def fleet(folder):
    one = sim.run(AGENT, set=agent(2000, strategies=COMPACT)).summary.iloc[0]
    for in_flight in (100, 10_000):
        arrivals, limits = (
            {"burst": 10_000, "concurrency": in_flight},
            {"rpm": 0.9 * in_flight * 60 * one.requests_mean / one.duration_mean_s},
        )
        changes = agent(
            1, strategies=COMPACT, fleet={"arrivals": arrivals, "limits": limits, "replications": 1}
        )
        yield (
            f"Limits binding, {in_flight:,} sessions in flight",
            rate(run_rate(AGENT, set=changes)),
        )
    customers, load = 80_000, 0.8
    settings = {
        "arrivals": 3600 * load,
        "duration": customers / load,
        "warmup": 0,
        "replications": 1,
        "limits": {"rpm": 60, "burst": 1},
    }
    ours = run_rate(
        {
            "model": "claude-sonnet-5-6",
            "workload": {"script": [{"user": 9, "text": 1}]},
            "fleet": settings,
        }
    )
    yield "M/D/1, one request a session: ctxsim", rate(ours)
    for name, work in (
        ("bare SimPy", peers.simpy_md1(customers, load)),
        ("Ciw", peers.ciw_md1(customers, load)),
    ):
        theirs = work and customers / best_s(work, 1)
        yield (
            f"M/D/1: {name}",
            f"{rate(theirs)} (ctxsim: {ours / theirs:.1f}x)" if theirs else "not installed",
        )


SECTIONS = {
    "engine": engine,
    "start-up": start_up,
    "cores": cores,
    "logs": logs,
    "readers": readers,
    "fleet": fleet,
}
