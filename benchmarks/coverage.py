"""How often an interval holds the truth. `python -m benchmarks.coverage` prints the table."""

import numpy as np

import sim
from benchmarks.inputs import AGENT
from benchmarks.measure import print_table
from sim.commands.common import statistics


class Population:
    """Many sessions of `agent.yaml`, as unequal in length as real ones, to draw samples from."""

    def __init__(self, sessions):
        changes = {"sessions": sessions, "workload.requests": {"median": 34, "p90": 151}}
        table = sim.run(AGENT, set=changes).sessions
        self.costs = table.cost_usd.to_numpy().reshape(-1, sessions)
        completed = (table.outcome == "completed").to_numpy().reshape(-1, sessions)
        self.paired = completed & completed[0]

    def _mean(self, row, sample):
        return statistics.mean(self.costs[row, sample])

    def _saving(self, row, sample):
        both = sample[self.paired[row, sample]]
        return statistics.saving(self.costs[row, both], self.costs[0, both])

    def coverage(self, sessions, samples):
        """For each strategy's mean and saving, the share of samples whose interval holds it."""
        drawn = np.random.default_rng(0).integers(self.costs.shape[1], size=(samples, sessions))

        def share(estimate, row, truth):
            found = (estimate(row, sample) for sample in drawn)
            return np.mean([each.low <= truth <= each.high for each in found])

        rows, paired_usd = range(len(self.costs)), (self.costs * self.paired).sum(axis=1)
        savings = 1 - paired_usd / (self.costs[0] * self.paired).sum(axis=1)
        return (
            [share(self._mean, row, self.costs[row].mean()) for row in rows],
            [share(self._saving, row, savings[row]) for row in rows[1:]],
        )


if __name__ == "__main__":
    population = Population(400_000)
    rows = [
        (size, *(f"{min(each):.1%} to {max(each):.1%}" for each in population.coverage(size, 4000)))
        for size in (10, 30, 100, 500, 1000)
    ]
    print_table("Coverage", ["sessions", "means", "savings"], rows)
