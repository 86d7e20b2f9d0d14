"""Whether a fitted scenario gives the same advice as the logs that it was fitted to.

`python -m benchmarks.agreement LOG...` prints the table of docs/validation.md.
"""

import sys
from pathlib import Path

import sim
from benchmarks.measure import print_table

WHAT_IFS = {
    "5m": {"cache": "5m"},
    "1h": {"cache": "1h"},
    "compact": {"compact": {"trigger": "100k"}},
    "clear": {"clear_tool_uses": {"trigger": "80k", "keep": 5, "clear_at_least": "20k"}},
    "pings": {"keep_alive": "30m"},
    "cap": {"cap_results": {"max": "8k"}},
}


def summaries(path):
    """Of `replay` and of the fitted scenario, each with its baseline first and then WHAT_IFS."""
    scenario = sim.fit(path)
    current = scenario.written()["strategies"]["current"]
    compact = current["compact"][0]
    strategies = {
        name: keys | {"compact": compact | keys.get("compact", {})}
        for name, keys in WHAT_IFS.items()
    }
    replayed = sim.replay(path, strategies=WHAT_IFS)
    return replayed.summary, sim.run(scenario, strategies=strategies).summary


def _row(path):
    logs, fit = summaries(path)
    pairs = zip(logs.saving_share[1:], fit.saving_share[1:], strict=True)
    ratios = (
        fit[name][0] / logs[name][0] - 1 for name in ("cost_mean_usd", "peak_context_p95_tokens")
    )
    return (
        f"{path.stem} ({logs.sessions[0]})",
        *(f"{100 * one:.1f} / {100 * other:.1f}" for one, other in pairs),
        *(f"{each:+.0%}" for each in ratios),
    )


if __name__ == "__main__":
    headers = ["logs (sessions)", *WHAT_IFS, "mean cost", "p95 peak"]
    print_table("Savings: replay / fit", headers, map(_row, map(Path, sys.argv[1:])))
