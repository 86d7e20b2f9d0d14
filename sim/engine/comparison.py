"""Running several variants on the same sessions, and keeping each session's totals."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np
import psutil

from sim.base.errors import InputError, Problem
from sim.base.formats import count
from sim.base.workers import Workers
from sim.engine.batches import Batch, BatchTotals, as_matrix, blocks, play_batch
from sim.engine.experiment import Experiment, Variant
from sim.engine.replication import Load, ReplicationStats, limits_by_pool, replication_ids, warmup_s
from sim.kernel.codes import COMPLETED, OUTCOMES
from sim.kernel.records import TOTALS, Array
from sim.models.profile import TOKEN_KINDS

MAX_REQUESTS = 2e10
MAX_FLEET_WORK = 8e6  # requests in one replication; about 6 GB
_BYTES_PER_SESSION = 200

_KEPT = {
    **dict.fromkeys(("requests", "peak_context_tokens", "compactions", "extra_steps"), np.int64),
    **dict.fromkeys((f"{kind}_tokens" for kind in TOKEN_KINDS), np.int64),
    **dict.fromkeys(("cost_usd", "duration_s"), np.float64),
}

Task = tuple[int, Batch, list[int]]  # the number of a comparison, a batch, and its variants


def seconds_for(requests: float, compiled: bool, in_fleet: bool = False) -> float:
    """Estimate the time to simulate so many requests on one core."""
    if not compiled:
        return requests / 2e6
    return requests / (5e6 if in_fleet else 25e6)


def is_compiled(variants: Sequence[Variant], experiment: Experiment, load: Load | None) -> bool:
    """Say whether the kernel needs no help from Python, so that threads can share the work."""
    is_capped = load and load.per_hour is None and experiment.traffic.arrivals.concurrency
    return not is_capped and not any(any(variant.rules.functions) for variant in variants)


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
        """With a `load`, the sessions arrive as a fleet. Without one, each runs alone."""
        self.experiment, self.variants, self.load = experiment, list(variants), load
        with experiment.scenario.origin.located():
            if load:
                self._plan_fleet(load)
            else:
                self.ids = np.arange(experiment.sessions) if ids is None else ids
        self.played_as = list(self.variants)  # these give the same rows, and may be quicker
        self.replications: list[list[ReplicationStats]] = [[] for _ in variants]
        self.children: list[list[Array]] = [[] for _ in variants]
        self.sums = np.zeros(len(variants), TOTALS)
        self.columns: dict[str, Array] = {}

    @classmethod
    def of(cls, experiment: Experiment) -> "Comparison":
        """Compare all of an experiment's variants, as a fleet if it has one."""
        return cls(experiment, experiment.variants, load=scenario_load(experiment))

    @classmethod
    def of_parts(cls, variants: Sequence[Variant], parts: Sequence["Comparison"]) -> "Comparison":
        """Join comparisons of one variant each, which stand in for `variants`."""
        whole = cls(parts[0].experiment, variants, parts[0].ids, parts[0].load)
        whole.allocate()
        for row, part in enumerate(parts):
            for name, column in whole.columns.items():
                column[row] = part.columns.get(name, 0)
            whole.sums[row], whole.children[row] = part.sums[0], part.children[0]
            whole.replications[row], whole.played_as[row] = part.replications[0], part.variants[0]
        return whole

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
        self.batches = [
            Batch(ids, number, load) for number, ids in enumerate(replication_ids(experiment, load))
        ]
        self.ids = np.concatenate([batch.ids for batch in self.batches])

    @cached_property
    def batches(self) -> list[Batch]:
        return blocks(self.ids, self.experiment.mean_steps)

    @property
    def requests(self) -> float:
        """Roughly how many requests will be simulated."""
        if self.load:
            return len(self.variants) * len(self.batches) * self.load.work(self.experiment)
        return len(self.variants) * len(self.ids) * self.experiment.mean_steps

    @property
    def runs_ahead(self) -> bool:
        """Whether the kernel can run whole batches with no help from Python."""
        return is_compiled(self.variants, self.experiment, self.load)

    @property
    def seconds(self) -> float:
        return seconds_for(self.requests, self.runs_ahead, bool(self.load))

    @property
    def groups(self) -> Array | None:
        """In a fleet, each session's replication. Intervals treat only those as independent."""
        if not self.load or len(self.batches) < 2:
            return None
        return np.repeat(np.arange(len(self.batches)), [len(batch.ids) for batch in self.batches])

    @property
    def completed(self) -> Array:
        return self.columns["outcome"] == COMPLETED

    def outcome_shares(self, row: int) -> dict[str, float]:
        """The share of a variant's sessions that ended early, for each way of doing so."""
        counts = np.bincount(self.columns["outcome"][row], minlength=len(OUTCOMES))
        return {OUTCOMES[code]: n / counts.sum() for code, n in enumerate(counts) if code and n}

    def compared_cost(self, row: int) -> Array:
        """Each session's cost, plus our estimate of what its log omits, so that variants match."""
        cost = self.columns["cost_usd"][row]
        return cost + self.columns["unlogged_usd"][row] if "unlogged_usd" in self.columns else cost

    def tasks(self) -> list[tuple[Batch, list[int]]]:
        rows = list(range(len(self.variants)))
        groups = [[row] for row in rows] if self.load else [rows]
        return [(batch, group) for batch in self.batches for group in groups]

    def allocate(self) -> None:
        kinds = {**_KEPT, "outcome": np.int8, "retained_share": np.float64}
        configs = (config for variant in self.variants for config in variant.configs)
        if any(config.workload.logs or config.workload.unlogged_output for config in configs):
            kinds["unlogged_usd"] = np.float64
        if self.load:
            kinds.update(arrival_s=np.float64, queue_s=np.float64)
        shape = (len(self.variants), len(self.ids))
        self.columns = {name: np.empty(shape, kind) for name, kind in kinds.items()}
        self._filled = [0] * len(self.variants)

    def collect(self, row: int, played: BatchTotals) -> None:
        totals = played.totals
        place = slice(self._filled[row], self._filled[row] + len(totals))
        self._filled[row] = place.stop
        retained = np.divide(
            totals["retained"], totals["steps"], out=np.ones(len(totals)), where=totals["steps"] > 0
        )
        others = {
            "outcome": played.outcomes,
            "arrival_s": played.arrivals_s,
            "retained_share": retained,
        }
        for name, column in self.columns.items():
            column[row, place] = others[name] if name in others else totals[name]
        as_matrix(self.sums)[row] += as_matrix(totals).sum(axis=0)
        if played.children is not None:
            self.children[row].append(played.children)
        if played.stats:
            self.replications[row].append(played.stats)

    def run(self, workers: Workers | None = None, label: str = "Simulating") -> "Comparison":
        run_all([self], workers or Workers(1), label)
        return self


def check_size(comparisons: Sequence[Comparison], passes: int = 1) -> None:
    """Refuse work that is too large for this machine. It will be simulated `passes` times."""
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


def _play_task(jobs: Sequence[tuple[Experiment, list[Variant]]], task: Task) -> list[BatchTotals]:
    experiment, variants = jobs[task[0]]
    with experiment.scenario.origin.located():
        return play_batch(experiment, [variants[row] for row in task[2]], task[1])


def run_all(comparisons: Sequence[Comparison], workers: Workers, label: str) -> None:
    check_size(comparisons)
    tasks = [(index, *task) for index, each in enumerate(comparisons) for task in each.tasks()]
    jobs = [(each.experiment, each.variants) for each in comparisons]
    for each in comparisons:
        each.allocate()
    seconds = sum(each.seconds for each in comparisons)
    compiled = all(each.runs_ahead for each in comparisons)
    outputs = workers.map(_play_task, jobs, tasks, label, seconds, compiled)
    for results, (index, _, rows) in zip(outputs, tasks, strict=True):
        for row, played in zip(rows, results, strict=True):
            comparisons[index].collect(row, played)
