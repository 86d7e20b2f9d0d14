"""`sim.compare`."""

from collections.abc import Mapping
from typing import Any

from sim.base import units
from sim.base.errors import InputError
from sim.base.workers import Progress, Workers
from sim.commands.compare.findings import CompareFindings
from sim.results.result import Result
from sim.scenario.loading import ScenarioLike


class CompareResult(Result):
    command, findings_type = "compare", CompareFindings
    in_json = ("summary", "attribution")


def _limit(given: float | str) -> float:
    # A limit may be above 100%, but a bare 10 is more likely a slip than 1,000%.
    parse = units.weight if str(given).strip().endswith("%") else units.share
    try:
        return parse(given)
    except InputError:
        raise InputError(f"--fail-above {given}: expected a share, such as 10% or 0.1.") from None


def compare(
    before: ScenarioLike | Result,
    after: ScenarioLike | Result | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    fail_above: float | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run two scenarios on the same sessions, and say which differences change the cost.

    Args:
        before: A scenario as `run` takes it, a result of `run` or `plan`, or that result's folder.
        after: The same, after the change. Default: `before`, with the keys in `set` changed.
        set: Keys of `after` to change, by path, as in `{"workload.requests": 200}`.
        fail_above: A share such as `"10%"`. If a cost rises by more, or fewer sessions complete,
            `.facts["passed"]` is false. Default: no check.
        workers: The number of cores to use. Default: all of them, if the job is long.
        scheduler: The address of a Dask cluster to run on. Default: this machine.
        progress: Called as work proceeds, with a label, the tasks done and the tasks in all.
    """
    from sim.commands.compare.sides import read_side
    from sim.commands.compare.study import CompareStudy

    limit = None if fail_above is None else _limit(fail_above)
    if after is None and not set:
        raise InputError(
            "there is nothing to compare with. Give a second scenario, or change a key, as in "
            "--set cache=1h."
        )
    first = read_side(before, "before")
    second = first if after is None else read_side(after, "after")
    with Workers(workers, scheduler, progress) as pool:
        return CompareResult(CompareStudy(first, second, set or {}, limit, pool))
