"""A saved result is made to be passed on, so it names no path, log file or private model."""

from dataclasses import replace
from functools import partial
from pathlib import PurePath
from typing import Any

import pandas as pd

from sim.analysis.study import Study

_NAME_COLUMNS = ("session", "log_session", "workload.logs")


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


def _table(study: Study, name: str, aliases: dict[str, str]) -> pd.DataFrame:
    from sim.logs.stored import renamed

    table = study.table(name)
    names = [each for each in (*_NAME_COLUMNS, *["model"] * (name == "dearest")) if each in table]
    words = table[names].select_dtypes(exclude="number")
    return table.assign(**{each: renamed(words[each], aliases) for each in words})


def without_private_names(study: Study) -> Study:
    if not study.logs:
        return replace(study, scenario=with_logs_in(study.scenario, PurePath(), study.table_makers))
    files, copies = {}, {}
    names: dict[str, str] = {}
    phrases: dict[str, str] = {}
    for number, (paths, logs) in enumerate(study.logs.items(), 1):
        table = "logs" if number == 1 else f"logs_{number}"
        files[paths], copies[table] = f"{table}.parquet", logs.stored
        names |= logs.aliases
        phrases |= logs.public_phrases
    varied = study.facts.get("vary", {}).get("workload.logs", [])
    phrases |= dict(zip(varied, files.values(), strict=False))
    makers = {name: partial(_table, study, name, names | phrases) for name in study.table_makers}
    return replace(
        study,
        scenario=_with_log_paths(study.scenario, lambda paths: [files[tuple(paths)]]),
        table_makers=makers | copies,
        make_facts=partial(_replaced, study.facts, phrases),
        logs={},
    )
