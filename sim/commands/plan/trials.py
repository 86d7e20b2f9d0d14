"""Simulating variants under limits and loads, and each such trial only once."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sim.base.workers import Workers
from sim.commands.common.queues import Service, service_of
from sim.engine.comparison import Comparison, is_compiled, run_all, seconds_for
from sim.engine.drivers.limits import NO_LIMITS
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import (
    Load,
    ReplicationStats,
    arrivals_s,
    never_waits,
    play_replication,
)

Task = TypeVar("Task", bound=tuple[Any, ...])
Output = TypeVar("Output")
_FEW_REPLICATIONS = 2


class Trial(NamedTuple):
    """A variant, with its limits set, under a load."""

    variant: Variant
    load: Load

    @property
    def key(self) -> Hashable:
        return self.variant.behaviour, self.load


def without_limits(variant: Variant) -> Variant:
    return replace(variant, limits=[NO_LIMITS] * len(variant.rules.pools))


def replicate(experiment: Experiment, task: tuple[Trial, int, int]) -> ReplicationStats:
    """Run one replication of a trial, whose sessions are numbered from `first_id`."""
    (variant, load), replication, first_id = task
    ids = first_id + np.arange(len(arrivals_s(experiment, load, replication)))
    return play_replication(experiment, variant, load, replication, ids)[3]


class Trials:
    """Runs the trials of one experiment on the workers."""

    def __init__(self, experiment: Experiment, workers: Workers) -> None:
        self.experiment, self.fleet, self.workers = experiment, experiment.traffic, workers
        self.few_replications = min(self.fleet.replications, _FEW_REPLICATIONS)
        self._compared: dict[Hashable, Comparison] = {}

    def sized(self, load: Load, per_hour: float | None, most_work: float) -> Load:
        """Return `load` at another rate of arrivals, scaled down to `most_work` requests."""
        return replace(load, per_hour=per_hour).within(self.experiment, most_work)

    def map(
        self, function: Callable[[Experiment, Task], Output], tasks: Sequence[Task], label: str
    ) -> Iterator[Output]:
        """Share tasks among the workers. The first item of each is a trial."""
        trials, experiment = [task[0] for task in tasks], self.experiment
        compiled = all(is_compiled([variant], experiment, load) for variant, load in trials)
        seconds = seconds_for(sum(each.load.work(experiment) for each in trials), compiled, True)
        return self.workers.map(function, experiment, tasks, label, seconds, compiled)

    def measure_roughly(self, trials: Sequence[Trial], label: str) -> list[Service]:
        """Run a few replications of each trial, and keep nothing about single sessions."""
        distinct, tasks = {trial.key: trial for trial in trials}, []
        numbers = range(self.few_replications)
        for trial in distinct.values():
            sizes = [len(arrivals_s(self.experiment, trial.load, number)) for number in numbers]
            tasks += [(trial, number, sum(sizes[:number])) for number in numbers]
        readings = iter(list(self.map(replicate, tasks, label)))
        found = {key: [next(readings) for _ in numbers] for key in distinct}
        return [Service(self.fleet, t.load, t.variant.limits, found[t.key]) for t in trials]

    def _compare(self, trials: Sequence[Trial], label: str) -> list[Comparison]:
        new = {
            trial.key: Comparison(self.experiment, [trial.variant], load=trial.load)
            for trial in trials
            if trial.key not in self._compared
        }
        if new:
            run_all(list(new.values()), self.workers, label)
        self._compared |= new
        return [self._compared[trial.key] for trial in trials]

    def measure(self, trials: Sequence[Trial], label: str) -> list[Service]:
        """Run all replications of each trial, and remember their sessions for `comparison`."""
        return [service_of(each, 0) for each in self._compare(trials, label)]

    def comparison(self, variants: Sequence[Variant], load: Load) -> Comparison:
        """Compare variants under their limits, using the earlier trials that are the same."""
        label, free = "Simulating the plan", [Trial(without_limits(v), load) for v in variants]
        trials = [
            trial if never_waits(variant, load, service.replications) else Trial(variant, load)
            for variant, trial, service in zip(
                variants, free, self.measure(free, label), strict=True
            )
        ]
        whole = Comparison.of_parts(variants, self._compare(trials, label))
        self._compared.clear()
        return whole
