"""A saved result is made to be passed on, so it names no path, file, person or private model."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from sim.results.findings import plain
from sim.results.study import FinishedStudy, Study

_NAME_COLUMNS = ("session", "log_session", "model", "workload.logs")
NOT_NAMED = "(not named)"


def _with_log_paths(scenario: dict[str, Any], change: Any) -> dict[str, Any]:
    """The scenario with `change` applied to its list of logs, and to those of its fleet's mix."""
    scenario = dict(scenario)
    if paths := scenario["workload"].get("logs"):
        scenario["workload"] = scenario["workload"] | {"logs": change(paths)}
    if mix := scenario.get("fleet", {}).get("mix"):
        mix = [each | {"scenario": _with_log_paths(each["scenario"], change)} for each in mix]
        scenario["fleet"] = scenario["fleet"] | {"mix": mix}
    return scenario


def with_logs_in(scenario: dict[str, Any], folder: PurePath, tables: Any) -> dict[str, Any]:
    """The scenario with the logs that are among a result's own tables taken from `folder`."""

    def moved(path: PurePath) -> str:
        is_own = path.stem in tables and path.suffix == ".parquet"
        return str(folder / path.name if is_own else path)

    return _with_log_paths(scenario, lambda paths: [moved(PurePath(each)) for each in paths])


def _renamed_table(table: pd.DataFrame, aliases: dict[str, str]) -> pd.DataFrame:
    from sim.logs.billing.stored import renamed

    names = [name for name in _NAME_COLUMNS if name in table]
    words = table[names].select_dtypes(exclude="number")
    return table.assign(**{name: renamed(words[name], aliases) for name in words})


def _numbered(table: pd.DataFrame, column: str) -> pd.DataFrame:
    numbers = [f"{column}-{number}" for number in range(1, len(table) + 1)]
    return table.assign(**{column: table[column].where(table[column] == NOT_NAMED, numbers)})


def without_private_names(study: Study[Any], keep_names: bool) -> Study[Any]:
    """Return a copy that is safe to save. With `keep_names`, projects and people keep theirs."""
    tables = {name: study.table(name) for name in study.table_makers()}
    for column in ("project", "person"):
        if f"by_{column}" in tables and not keep_names:
            tables[f"by_{column}"] = _numbered(tables[f"by_{column}"], column)
    if not study.logs:
        scenario = with_logs_in(study.scenario, PurePath(), tables)
        return FinishedStudy(scenario, study.findings, tables)
    facts, files, copies = plain(study.findings), {}, {}
    names: dict[str, str] = {}
    for number, (paths, logs) in enumerate(study.logs.items(), 1):
        table = "logs" if number == 1 else f"logs_{number}"
        files[paths], copies[table] = f"{table}.parquet", logs.stored()
        names |= logs.aliases
        facts["warnings"] = [logs.public_problems.get(text, text) for text in facts["warnings"]]
        if "logs" in facts:
            facts["logs"] |= plain(logs.public_counts)
    if varied := facts.get("vary", {}).get("workload.logs"):
        names |= dict(zip(varied, files.values(), strict=False))
        facts["vary"]["workload.logs"] = [names.get(path, path) for path in varied]
    return FinishedStudy(
        _with_log_paths(study.scenario, lambda paths: [files[tuple(paths)]]),
        type(study.findings).model_validate(facts),
        {name: _renamed_table(table, names) for name, table in tables.items()} | copies,
    )
