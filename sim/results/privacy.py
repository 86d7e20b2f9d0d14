"""A saved result is made to be passed on, so it names no path, log file or private model."""

from pathlib import PurePath
from typing import Any

import pandas as pd

from sim.results.findings import plain
from sim.results.study import FinishedStudy, Study

_NAME_COLUMNS = ("session", "log_session", "model", "workload.logs")


def _replaced(value: Any, aliases: dict[str, str]) -> Any:
    if isinstance(value, dict):
        return {aliases.get(key, key): _replaced(item, aliases) for key, item in value.items()}
    if isinstance(value, list):
        return [_replaced(item, aliases) for item in value]
    return aliases.get(value, value) if isinstance(value, str) else value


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

    def moved(paths: list[str]) -> list[str]:
        found = map(PurePath, paths)
        return [
            str(folder / p.name if p.stem in tables and p.suffix == ".parquet" else p)
            for p in found
        ]

    return _with_log_paths(scenario, moved)


def _renamed_table(table: pd.DataFrame, aliases: dict[str, str]) -> pd.DataFrame:
    from sim.logs.billing.stored import renamed

    names = [name for name in _NAME_COLUMNS if name in table]
    words = table[names].select_dtypes(exclude="number")
    return table.assign(**{name: renamed(words[name], aliases) for name in words})


def without_private_names(study: Study[Any]) -> Study[Any]:
    tables = {name: study.table(name) for name in study.table_makers()}
    if not study.logs:
        return FinishedStudy(
            with_logs_in(study.scenario, PurePath(), tables), study.findings, tables
        )
    files, copies = {}, {}
    names: dict[str, str] = {}
    phrases: dict[str, str] = {}
    for number, (paths, logs) in enumerate(study.logs.items(), 1):
        table = "logs" if number == 1 else f"logs_{number}"
        files[paths], copies[table] = f"{table}.parquet", logs.stored()
        names |= logs.aliases
        phrases |= logs.public_phrases
    facts = plain(study.findings)
    phrases |= dict(
        zip(facts.get("vary", {}).get("workload.logs", []), files.values(), strict=False)
    )
    return FinishedStudy(
        _with_log_paths(study.scenario, lambda paths: [files[tuple(paths)]]),
        type(study.findings).model_validate(_replaced(facts, phrases)),
        {name: _renamed_table(table, names | phrases) for name, table in tables.items()} | copies,
    )
