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
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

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


class Machine(TypedDict, total=False):
    workers: int | None
    scheduler: str | None
    progress: Progress | None


class LogOptions(TypedDict, total=False):
    since: str | date | None
    until: str | date | None  # a date includes that day
    model: str | Sequence[str] | None  # keeps the requests whose model id contains this
    prices: Any  # profiles, or their files, for models that are not built in
    exclusive_input: bool  # OpenTelemetry input counts leave out cached tokens
    workers: int | None
    progress: Progress | None


def run(
    scenario: ScenarioLike,
    *,
    strategies: Overrides = None,
    set: Overrides = None,
    **machine: Unpack[Machine],
) -> Result:
    """Compare the scenario's strategies. `strategies` adds more, which may be Python functions."""
    from sim.analysis.run import run

    draft = draft_of(scenario).changed(set or {})
    if strategies:
        own = draft.data.get("strategies") or {"none": {}}
        draft = replace(draft, data={**draft.data, "strategies": {**own, **strategies}})
    with Workers(**machine) as workers:
        return Result(run(draft.checked(), workers))


def sweep(
    scenario: ScenarioLike,
    vary: Mapping[str, Iterable[Any]],
    *,
    set: Overrides = None,
    **machine: Unpack[Machine],
) -> Result:
    """Run every combination of the values in `vary`, as in `{"cache": ["5m", "1h"]}`."""
    from sim.analysis.sweep import sweep

    with Workers(**machine) as workers:
        return Result(sweep(draft_of(scenario).changed(set or {}), vary, workers))


def optimize(
    scenario: ScenarioLike, *, set: Overrides = None, **machine: Unpack[Machine]
) -> OptimizeResult:
    """Search for the cheapest strategy that completes as many sessions as any; see `.best`."""
    from sim.analysis.optimize import optimize

    with Workers(**machine) as workers:
        return OptimizeResult(optimize(load_scenario(scenario, set), workers))


def plan(scenario: ScenarioLike, *, set: Overrides = None, **machine: Unpack[Machine]) -> Result:
    """The tier, wait and monthly bill of the scenario's `fleet`."""
    from sim.analysis.plan import plan

    with Workers(**machine) as workers:
        return Result(plan(load_scenario(scenario, set), workers))


def _read(paths: "PathsLike", options: LogOptions) -> "Logs":
    from sim.base.units import listed
    from sim.logs.reading import Reading, read
    from sim.models.catalog import resolve

    given: dict[str, Any] = dict(options)
    with Origin("prices").located():
        references: Any = listed(given.pop("prices", None) or [])
        prices = [profile for each in references for profile in resolve(each, Path())]
    with Workers(given.pop("workers", None), progress=given.pop("progress", None)) as workers:
        return read(paths, Reading(prices=prices, **given), workers)


def _warn(problems: Iterable[str]) -> None:
    for problem in problems:
        warnings.warn(problem, stacklevel=3)


def read_logs(paths: "PathsLike", **options: Unpack[LogOptions]) -> pd.DataFrame:
    """A row for each billed request. What was left out is a warning, and is counted in `.attrs`."""
    from sim.logs.reading import COLUMNS

    logs = _read(paths, options)
    _warn(logs.problems)
    kinds = dict.fromkeys(("session", "model", "tools"), str) | dict.fromkeys(
        ("new_turn", "compacted", "output_exact"), "int64"
    )
    table = logs.table[COLUMNS].astype(kinds)
    table.attrs = logs.counts
    return table


def validate(paths: "PathsLike", **options: Unpack[LogOptions]) -> pd.DataFrame:
    """Each logged request's cache read beside a blind prediction of it; `.attrs` has the scores."""
    from sim.analysis.study import plain
    from sim.analysis.validation import scores, validation_table
    from sim.logs.sessions import LoggedSessions

    logs = _read(paths, options)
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
    **options: Unpack[LogOptions],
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
    logs = _read(files, options)
    with Workers(options.get("workers"), progress=options.get("progress")) as workers:
        return Result(replay(logs, draft, workers, validate))


def fit_with_facts(paths: "PathsLike", **options: Unpack[LogOptions]) -> "Fit":
    from sim.analysis.fit import fit

    return fit(_read(paths, options), "fitted")


def fit(paths: "PathsLike", **options: Unpack[LogOptions]) -> Scenario:
    """A sampled scenario that costs what the logged sessions did."""
    from sim.report.pages.fit import misses

    fitted = fit_with_facts(paths, **options)
    _warn([*misses(fitted.facts), *fitted.facts["warnings"]])
    return load_scenario(fitted.data)


def load(folder: str | PathLike[str]) -> Result:
    """A result that `.save` or the command line wrote."""
    from sim.results.loading import load

    return result_of(load(Path(folder), lambda scenario: run(scenario).study))
