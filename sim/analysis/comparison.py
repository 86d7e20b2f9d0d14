"""Running variants on the same sessions, and holding what each session came to."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import psutil

from sim.analysis.experiment import Experiment, Variant
from sim.analysis.parts import Part, Tally, as_matrix, blocks, play_part
from sim.analysis.shifts import Load, Reading, limits_by_pool, replication_ids, warmup_s
from sim.base.errors import InputError, Problem
from sim.base.formats import count
from sim.base.workers import Workers
from sim.kernel.codes import COMPLETED
from sim.kernel.records import TOTALS, Array
from sim.models.profile import TOKEN_KINDS

MAX_REQUESTS = 2e10
MAX_FLEET_WORK = 8e6  # requests in one replication; about 4 GB
_BYTES_PER_SESSION = 200

_KEPT = {
    **dict.fromkeys(("requests", "peak_context_tokens", "compactions", "extra_steps"), np.int64),
    **dict.fromkeys((f"{kind}_tokens" for kind in TOKEN_KINDS), np.int64),
    **dict.fromkeys(("cost_usd", "duration_s"), np.float64),
}

Task = tuple[int, Part, list[int]]  # a comparison, one of its parts, and which variants


def scenario_load(experiment: Experiment) -> Load | None:
    fleet = experiment.fleet
    return Load(fleet.arrivals.per_hour, warmup_s(experiment, fleet)) if fleet else None


class Comparison:
    """Each array in `columns` has a row for each variant and a column for each session."""

    def __init__(
        self,
        experiment: Experiment,
        variants: Sequence[Variant],
        ids: Array | None = None,
        load: Load | None = None,
    ) -> None:
        """With a `load`, the sessions are those that arrive in a fleet; else each runs alone."""
        self.experiment, self.variants, self.load = experiment, list(variants), load
        with experiment.scenario.origin.located():
            if load:
                self._plan_fleet(load)
            else:
                self.ids = np.arange(experiment.sessions) if ids is None else ids
        self.readings: list[list[Reading]] = [[] for _ in variants]
        self.children: list[list[Array]] = [[] for _ in variants]
        self.sums = np.zeros(len(variants), TOTALS)
        self.columns: dict[str, Array] = {}

    def _plan_fleet(self, load: Load) -> None:
        experiment = self.experiment
        if (work := load.work(experiment)) > MAX_FLEET_WORK:
            raise Problem(
                f"one replication would hold about {count(work)} requests, and the limit is "
                f"{count(MAX_FLEET_WORK)}. Lower the arrivals, `duration` or `warmup`.",
                "fleet",
            )
        given = experiment.traffic.limits
        self.variants = [
            v if v.limits else replace(v, limits=limits_by_pool(v, given)) for v in self.variants
        ]
        self.parts = [
            Part(ids, number, load) for number, ids in enumerate(replication_ids(experiment, load))
        ]
        self.ids = np.concatenate([part.ids for part in self.parts])

    @cached_property
    def parts(self) -> list[Part]:
        return blocks(self.ids, self.experiment.mean_steps)

    @property
    def requests(self) -> float:
        """About how many will be simulated."""
        if self.load:
            return len(self.variants) * len(self.parts) * self.load.work(self.experiment)
        return len(self.variants) * len(self.ids) * self.experiment.mean_steps

    @property
    def runs_ahead(self) -> bool:
        """It stays in the kernel, without SimPy stepping in."""
        stepwise = self.load or self.experiment.has_agents
        return not stepwise and not any(any(variant.rules.functions) for variant in self.variants)

    @property
    def seconds(self) -> float:
        return self.requests / (25e6 if self.runs_ahead else 2e6)

    @property
    def groups(self) -> Array | None:
        """Sessions that shared a queue are not independent, but replications are."""
        if not self.load or len(self.parts) < 2:
            return None
        return np.repeat(np.arange(len(self.parts)), [len(part.ids) for part in self.parts])

    @property
    def completed(self) -> Array:
        return self.columns["outcome"] == COMPLETED

    def compared_cost(self, row: int) -> Array:
        """With our estimate of what a log omits, so that no what-if is spared it."""
        cost = self.columns["cost_usd"][row]
        return cost + self.columns["unlogged_usd"][row] if "unlogged_usd" in self.columns else cost

    def tasks(self) -> list[tuple[Part, list[int]]]:
        rows = list(range(len(self.variants)))
        return [
            (part, some)
            for part in self.parts
            for some in ([[r] for r in rows] if self.load else [rows])
        ]

    def allocate(self) -> None:
        kinds = {**_KEPT, "outcome": np.int8, "retained_share": np.float64}
        roles = (role for variant in self.variants for role in variant.roles)
        if any(role.workload.logs or role.workload.unlogged_output for role in roles):
            kinds["unlogged_usd"] = np.float64
        if self.load:
            kinds.update(arrival_s=np.float64, queue_s=np.float64)
        shape = (len(self.variants), len(self.ids))
        self.columns = {name: np.empty(shape, kind) for name, kind in kinds.items()}
        self._filled = [0] * len(self.variants)

    def collect(self, row: int, tally: Tally) -> None:
        totals = tally.totals
        place = slice(self._filled[row], self._filled[row] + len(totals))
        self._filled[row] = place.stop
        retained = np.divide(
            totals["retained"], totals["steps"], out=np.ones(len(totals)), where=totals["steps"] > 0
        )
        others = {
            "outcome": tally.outcomes,
            "arrival_s": tally.arrivals_s,
            "retained_share": retained,
        }
        for name, column in self.columns.items():
            column[row, place] = others[name] if name in others else totals[name]
        as_matrix(self.sums)[row] += as_matrix(totals).sum(axis=0)
        if tally.children is not None:
            self.children[row].append(tally.children)
        if tally.reading:
            self.readings[row].append(tally.reading)

    def run(self, workers: Workers | None = None, label: str = "Simulating") -> "Comparison":
        run_all([self], workers or Workers(1), label)
        return self


def check_size(comparisons: Sequence[Comparison], passes: int = 1) -> None:
    """Refuse at once what this machine could not finish, were it simulated `passes` times."""
    place = comparisons[0].experiment.scenario.origin.name or "scenario"
    advice = "Simulate fewer or shorter sessions, or compare fewer things at once."
    if (requests := passes * sum(each.requests for each in comparisons)) > MAX_REQUESTS:
        limit = count(MAX_REQUESTS)
        raise InputError(
            f"{place}: about {count(requests)} requests to simulate; the limit is {limit}. {advice}"
        )
    rows = sum(len(each.variants) * len(each.ids) for each in comparisons)
    if rows > 10**6 and rows > (most := psutil.virtual_memory().available // _BYTES_PER_SESSION):
        raise InputError(
            f"{place}: {count(rows)} sessions over all models and strategies; this machine's free "
            f"memory sets the limit at {count(most)}. {advice}"
        )


def _play_task(jobs: Sequence[tuple[Experiment, list[Variant]]], task: Task) -> list[Tally]:
    experiment, variants = jobs[task[0]]
    with experiment.scenario.origin.located():
        return play_part(experiment, [variants[row] for row in task[2]], task[1])


def run_all(comparisons: Sequence[Comparison], workers: Workers, label: str) -> None:
    check_size(comparisons)
    tasks = [(index, *task) for index, each in enumerate(comparisons) for task in each.tasks()]
    jobs = [(each.experiment, each.variants) for each in comparisons]
    for each in comparisons:
        each.allocate()
    seconds, compiled = (
        sum(each.seconds for each in comparisons),
        all(each.runs_ahead for each in comparisons),
    )
    results = workers.map(_play_task, jobs, tasks, label, seconds, compiled)
    for tallies, (index, _, rows) in zip(results, tasks, strict=True):
        for row, tally in zip(rows, tallies, strict=True):
            comparisons[index].collect(row, tally)
