"""How near `optimize` comes to the cheapest of a dense grid: `python -m benchmarks.search`."""

from itertools import product

import pandas as pd

import sim
from benchmarks.inputs import SCENARIOS
from benchmarks.measure import print_table

WORKLOADS = ("agent", "research", "computer-use", "many-tools", "overflow")
AT_ONCE = 199  # a scenario holds 200 strategies, and one is the baseline


def grid():
    compactions = [{}, *({"compact": {"trigger": size}} for size in range(40_000, 300_000, 10_000))]
    clearings = [
        {"clear_tool_uses": {"trigger": trigger, "keep": keep, "clear_at_least": least}}
        for trigger, keep, least in product(("40k", "70k", "110k"), (3, 10), ("10k", "40k"))
    ]
    caches = [{"cache": cache} for cache in ("5m", "1h", {"prefix": "1h", "history": "5m"})]
    return [a | b | c for a, b, c in product(compactions, [{}, *clearings], caches)]


def summary_of(path, strategies):
    """Run any number of strategies on the scenario's own sessions."""
    tables = []
    for start in range(0, len(strategies), AT_ONCE):
        named = dict(enumerate(strategies[start : start + AT_ONCE]))
        tables.append(sim.run(path, set={"strategies": named, "sessions": 1000}).summary)
    return pd.concat(tables)


def rows():
    for name in WORKLOADS:
        path = SCENARIOS / f"{name}.yaml"
        candidates = sim.optimize(path, set={"strategies": {"none": {}}, "sessions": 1000})
        cheapest = candidates.facts["answers"][0]["cheapest"]["strategy"]
        ours, dense = summary_of(path, [cheapest]).iloc[0], summary_of(path, grid())
        eligible = dense.query(
            "completed_share >= @ours.completed_share and extra_steps_share <= 0.2"
        )
        gap = ours.cost_mean_usd / eligible.cost_mean_usd.min() - 1
        yield name, len(eligible), f"{gap:+.1%}" if len(eligible) else ""


if __name__ == "__main__":
    print_table(f"Against a grid of {len(grid()):,}", ["workload", "eligible", "our cost"], rows())
