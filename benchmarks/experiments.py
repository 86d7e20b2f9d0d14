"""The rework rule against published experiments, which are kept outside this repository.

`python -m benchmarks.experiments FOLDER` prints the tables of docs/validation.md, and draws its
plot. The folder holds `arms.csv` and a scenario for each experiment.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

import sim
from benchmarks.measure import print_table
from sim.report.style import LIMIT, OKABE_ITO, Canvas

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "experiments.png"
GROUPS = ("agentCtx (fitted)", "Other FIFO", "Other summaries, masks and caps")


def _means(scenario, step_limit):
    """Steps and cost of a session by strategy, with each run cut off as the experiment's were."""
    result = sim.run(scenario)
    calls = result.requests
    calls = calls.assign(steps=calls.kind.isin(["message", "rework"]))
    calls = calls[calls.groupby(["strategy", "session"]).steps.cumsum() <= step_limit]
    return calls.groupby("strategy")[["steps", "cost_usd"]].sum() / result.facts["sessions"]


def predictions(folder):
    """A row for each arm that can be rebuilt, with its ratios to the experiment's baseline."""
    rows = []
    for name, arms in pd.read_csv(folder / "arms.csv").groupby("scenario", sort=False):
        means = _means(folder / f"{name}.yaml", arms.step_limit.fillna(float("inf")).iloc[0])
        for arm in arms.itertuples():
            own, baseline = means.loc[arm.arm], means.loc["none"]
            rows.append(
                {
                    "experiment": name,
                    "arm": arm.arm,
                    "group": GROUPS[0 if arm.split == "fit" else 1 if arm.kind == "fifo" else 2],
                    "published_steps": arm.step_ratio,
                    "predicted_steps": own.steps / baseline.steps,
                    "published_cost": arm.cost_ratio,
                    "predicted_cost": own.cost_usd / baseline.cost_usd,
                    "extra_steps_share": own.steps / baseline.steps - 1,
                    "solved_change": arm.solved_arm - arm.solved_base,
                }
            )
    return pd.DataFrame(rows)


def mean_error(arms, what):
    return (arms[f"predicted_{what}"] / arms[f"published_{what}"] - 1).abs().mean()


def _draw(arms, canvas):
    claim = (
        f"On {len(arms)} published arms, steps are {mean_error(arms, 'steps'):.0%} off on average, "
        f"and cost {mean_error(arms, 'cost'):.0%}"
    )
    note = "Each dot is a strategy, as a multiple of the same agent with no strategy."
    panels = canvas.start(claim, note, 3.9, (1, 2))
    for axes, what in zip(panels, ("steps", "cost"), strict=True):
        values = arms[[f"published_{what}", f"predicted_{what}"]].to_numpy()
        ends = np.nanmin(values) - 0.1, np.nanmax(values) + 0.1
        axes.plot(ends, ends, **LIMIT)
        handles = [
            axes.scatter(own[f"published_{what}"], own[f"predicted_{what}"], 22, colour, marker=m)
            for own, colour, m in zip(
                (arms[arms.group == group] for group in GROUPS), OKABE_ITO, "os^", strict=False
            )
        ]
        axes.set(xlabel=f"published {what}", ylabel=f"predicted {what}", xlim=ends, ylim=ends)
    canvas.legend(handles, GROUPS)


def main(folder):
    arms = predictions(folder)
    groups = [*((group, arms[arms.group == group]) for group in GROUPS), ("All", arms)]
    errors = [
        (name, len(own), *(f"{mean_error(own, what):.1%}" for what in ("steps", "cost")))
        for name, own in groups
    ]
    print_table("Mean absolute error", ["arms", "number", "steps", "cost"], errors)
    bands = arms.groupby(pd.cut(arms.extra_steps_share, [-1, 0.1, 0.2, 9])).solved_change
    solved = [(band, len(own), f"{own.mean():+.0f}", f"{own.max():+.0f}") for band, own in bands]
    print_table("Points of solve rate", ["extra steps", "arms", "mean", "best"], solved)
    with Canvas() as canvas:
        _draw(arms, canvas)
    PICTURE.write_bytes(canvas.figure.png())


if __name__ == "__main__":
    main(Path(sys.argv[1]))
