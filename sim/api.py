"""The functions that `import sim` offers. Bad input raises `sim.InputError`.

Where they take a scenario, it is a path, a dict or a `Scenario`, and `set` changes its keys by
path, as `--set` does. `workers` is the number of cores, by default all for a long job; `scheduler`
is the address of a Dask cluster; `progress(label, done, total)` is called as work proceeds.
"""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from sim.base.documents import Origin
from sim.base.workers import Progress, Workers
from sim.results.result import OptimizeResult, Result, result_of
from sim.scenario.loading import ScenarioLike, draft_of, load_scenario
from sim.scenario.schema import Scenario

if TYPE_CHECKING:
    from sim.analysis.fit import Fit
    from sim.logs.files import PathsLike
    from sim.logs.reading import Logs

Overrides = Mapping[str, Any] | None
Moment = str | date | None


def run(
    scenario: ScenarioLike,
    *,
    strategies: Overrides = None,
    set: Overrides = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Compare the scenario's strategies. `strategies` adds more, which may be Python functions."""
    from sim.analysis.run import run

    draft = draft_of(scenario).changed(set or {})
    if strategies:
        own = draft.data.get("strategies") or {"none": {}}
        draft = replace(draft, data={**draft.data, "strategies": {**own, **strategies}})
    with Workers(workers, scheduler, progress) as pool:
        return Result(run(draft.checked(), pool))


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Iterable[Any]],
    *,
    set: Overrides = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """Run every combination of the values in `vary`, as in `{"cache": ["5m", "1h"]}`."""
    from sim.analysis.sweep import sweep

    with Workers(workers, scheduler, progress) as pool:
        return Result(sweep(draft_of(scenario).changed(set or {}), vary, pool))


def optimize(
    scenario: ScenarioLike,
    *,
    set: Overrides = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> OptimizeResult:
    """Search for the cheapest strategy that completes as many sessions as any; see `.best`."""
    from sim.analysis.optimize import optimize

    with Workers(workers, scheduler, progress) as pool:
        return OptimizeResult(optimize(load_scenario(scenario, set), pool))


def plan(
    scenario: ScenarioLike,
    *,
    set: Overrides = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Result:
    """The tier, wait and monthly bill of the scenario's `fleet`."""
    from sim.analysis.plan import plan

    with Workers(workers, scheduler, progress) as pool:
        return Result(plan(load_scenario(scenario, set), pool))


def _read(
    paths: "PathsLike",
    since: Moment = None,
    until: Moment = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> "Logs":
    from sim.base.units import listed
    from sim.logs.reading import Reading, read
    from sim.models.catalog import resolve

    with Origin("prices").located():
        references: Any = listed(prices or [])
        profiles = [profile for each in references for profile in resolve(each, Path())]
    with Workers(workers, progress=progress) as pool:
        return read(paths, Reading(since, until, model, profiles, exclusive_input), pool)


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)


def read_logs(
    paths: "PathsLike",
    *,
    since: Moment = None,
    until: Moment = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """A row for each billed request. What was left out is a warning, and is counted in `.attrs`."""
    from sim.logs.reading import COLUMNS

    logs = _read(paths, since, until, model, prices, exclusive_input, workers, progress)
    _warn(logs.problems)
    kinds = dict.fromkeys(("session", "model", "tools"), str) | dict.fromkeys(
        ("new_turn", "compacted", "output_exact"), "int64"
    )
    table = logs.table[COLUMNS].astype(kinds)
    table.attrs = logs.counts
    return table


def validate(
    paths: "PathsLike",
    *,
    since: Moment = None,
    until: Moment = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> pd.DataFrame:
    """Each logged request's cache read beside a blind prediction of it; `.attrs` has the scores."""
    from sim.analysis.study import plain
    from sim.analysis.validation import scores, validation_table
    from sim.logs.sessions import LoggedSessions

    logs = _read(paths, since, until, model, prices, exclusive_input, workers, progress)
    _warn(logs.problems)
    table = validation_table(LoggedSessions(logs))
    table.attrs = plain(scores(table))
    return table


def replay(
    paths: "PathsLike",
    *,
    strategies: Overrides = None,
    set: Overrides = None,
    validate: bool = False,
    since: Moment = None,
    until: Moment = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Result:
    """Explain the logs' bill, and try what-ifs: `strategies`, or what their client offers.

    `model` selects requests; to run the sessions on another model, use `set={"model": ...}`.
    """
    from sim.analysis.replay import replay
    from sim.logs.files import path_list

    files = path_list(paths)
    data = {
        "name": "replay",
        "workload": {"logs": files},
        **({} if strategies is None else {"strategies": strategies}),
    }
    draft = draft_of(data).changed(set or {})
    logs = _read(files, since, until, model, prices, exclusive_input, workers, progress)
    with Workers(workers, progress=progress) as pool:
        return Result(replay(logs, draft, pool, validate))


def fit_with_facts(paths: "PathsLike", **options: Any) -> "Fit":
    from sim.analysis.fit import fit

    return fit(_read(paths, **options), "fitted")


def fit(
    paths: "PathsLike",
    *,
    since: Moment = None,
    until: Moment = None,
    model: str | Sequence[str] | None = None,
    prices: Any = None,
    exclusive_input: bool = False,
    workers: int | None = None,
    progress: Progress | None = None,
) -> Scenario:
    """A sampled scenario that costs what the logged sessions did."""
    from sim.report.pages.fit import misses

    fitted = fit_with_facts(
        paths,
        since=since,
        until=until,
        model=model,
        prices=prices,
        exclusive_input=exclusive_input,
        workers=workers,
        progress=progress,
    )
    _warn([*misses(fitted.facts), *fitted.facts["warnings"]])
    return load_scenario(fitted.data)


def load(folder: str | PathLike[str]) -> Result:
    """A result that `.save` or the command line wrote."""
    from sim.results.loading import load

    return result_of(load(Path(folder), lambda scenario: run(scenario).study))
