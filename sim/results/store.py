"""Results on disk. A folder gets its name only once it is complete, and is never overwritten."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sim.base.documents import dump_yaml
from sim.base.errors import InputError
from sim.base.formats import plural
from sim.base.version import VERSION
from sim.report.document import Section, Text
from sim.report.html import Picture, as_html
from sim.results.findings import plain
from sim.results.loading import MANIFEST, RESULT_FORMAT
from sim.results.plots import Plots
from sim.results.study import Study, partial_note

_AS_CSV = ("summary", "sessions")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Report(NamedTuple):
    """All that is saved of a result."""

    command: str
    study: Study[Any]
    sections: list[Section]
    plots: Plots


def _inert(value: object) -> object:
    """Put a quote before text that a spreadsheet would run as a formula."""
    is_formula = isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
    return f"'{value}" if is_formula else value


def _write_csv(table: pd.DataFrame, path: Path) -> None:
    words = table.select_dtypes(exclude=["number", "bool"]).columns
    safe = table.assign(
        **{name: table[name].astype("category").map(_inert, na_action="ignore") for name in words}
    )
    pyarrow.csv.write_csv(
        pa.Table.from_pandas(safe.rename(columns=_inert), preserve_index=False), path
    )


def _write_table(table: pd.DataFrame, name: str, folder: Path) -> None:
    words = list(table.select_dtypes(exclude=["number", "bool"]).columns)
    deltas = dict.fromkeys(table.select_dtypes("integer").columns, "DELTA_BINARY_PACKED")
    path = folder / f"{name}.parquet"
    table.to_parquet(
        path, index=False, compression="zstd", use_dictionary=words, column_encoding=deltas
    )
    if name in _AS_CSV:
        _write_csv(table, folder / f"{name}.csv")


def _write_report(report: Report, folder: Path) -> None:
    (folder / "plots").mkdir()
    pictures = {}
    for name in report.plots:
        figure = report.plots(name)
        pictures[name] = Picture.of(figure)
        (folder / "plots" / f"{name}.png").write_bytes(pictures[name].png)
    found, note = report.study.findings, partial_note(report.study.table("requests"))
    sections = [*report.sections, Section("", [Text(note, muted=True)] if note else [])]
    about = f"ctxsim {VERSION} {report.command} · {plural(found.sessions, 'session')}"
    page = as_html(sections, pictures, found.name, f"{about} · seed {found.seed}")
    (folder / "report.html").write_text(page, "utf-8")


def _write(report: Report, folder: Path) -> None:
    study = report.study
    tables = {name: study.table(name) for name in study.table_makers()}
    with ThreadPoolExecutor(1) as background:  # pyarrow writes while matplotlib draws
        written = [
            background.submit(_write_table, table, name, folder) for name, table in tables.items()
        ]
        _write_report(report, folder)
        for each in written:
            each.result()
    scenario = plain(study.scenario)
    (folder / "scenario.yaml").write_text(dump_yaml(scenario), "utf-8")
    manifest = {
        "format": RESULT_FORMAT,
        "ctxsim": VERSION,
        "kind": report.command,
        "tables": {
            name: {"rows": len(table), **plain(table.attrs)} for name, table in tables.items()
        },
        "scenario": scenario,
        "facts": plain(study.findings),
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def _staged(report: Report, parent: Path) -> Path:
    staging = parent / f".unfinished-{uuid4().hex[:12]}"
    staging.mkdir(parents=True)
    try:
        _write(report, staging)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    return staging


def save_under(report: Report, parent: Path) -> Path:
    """Save in a new folder, named after the scenario and the time."""
    staging = _staged(report, parent)
    name = report.study.findings.name.lower()
    slug = re.sub(r"[^a-z0-9]+", "-", name).strip("-")[:40] or "scenario"
    stem = "-".join(dict.fromkeys((slug, report.command, f"{datetime.now():%Y%m%d-%H%M%S}")))
    for number in count(1):
        target = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            return staging.rename(target)  # fails if another run has taken the name
        except OSError:
            if not target.exists():
                raise
    raise AssertionError("count() never ends")


def save_as(report: Report, folder: Path) -> Path:
    """Save in `folder` itself if it is new or empty, and otherwise in a new folder inside it."""
    if (folder / MANIFEST).exists() or folder.is_file():
        raise InputError(
            f"{folder}: already there, and a result never overwrites. Choose another name."
        )
    if not folder.exists():
        return _staged(report, folder.parent).rename(folder)
    if any(folder.iterdir()):
        return save_under(report, folder)
    staging = _staged(report, folder)
    # The report and the manifest go last, since they make the folder look complete.
    files = sorted(staging.iterdir(), key=lambda p: (p.name == MANIFEST, p.suffix == ".html"))
    for path in files:
        path.rename(folder / path.name)
    staging.rmdir()
    return folder
