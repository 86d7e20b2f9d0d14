"""Results on disk. A folder gets its name only once it is complete, and is never overwritten."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from itertools import count
from pathlib import Path
from uuid import uuid4

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from sim.analysis.study import Study, plain
from sim.base.documents import dump_yaml
from sim.base.errors import InputError
from sim.base.formats import plural
from sim.base.version import VERSION
from sim.report.charts import charts_of
from sim.report.document import Section, Text
from sim.report.html import Picture, as_html
from sim.report.pages import PAGES
from sim.results.loading import MANIFEST, RESULT_FORMAT
from sim.results.privacy import without_private_names
from sim.results.result import partial_note

_AS_CSV = ("summary", "sessions")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    return (
        f"'{value}"
        if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS)
        else value
    )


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


def _write_report(study: Study, folder: Path) -> None:
    (folder / "plots").mkdir()
    pictures = {}
    for name, draw in charts_of(study).items():
        plot = draw(study)
        pictures[name] = Picture(plot.png(), plot.description)
        (folder / "plots" / f"{name}.png").write_bytes(pictures[name].png)
    facts, note = study.facts, partial_note(study.table("requests"))
    sections = [*PAGES[study.kind](study), Section("", [Text(note, muted=True)] if note else [])]
    subtitle = (
        f"ctxsim {VERSION} {study.kind} · {plural(facts['sessions'], 'session')} · seed "
        f"{facts['seed']}"
    )
    (folder / "report.html").write_text(
        as_html(sections, pictures, facts["name"], subtitle), "utf-8"
    )


def _write(study: Study, folder: Path) -> None:
    tables = {name: study.table(name) for name in study.table_makers}
    with ThreadPoolExecutor(1) as background:  # pyarrow writes while matplotlib draws
        written = [
            background.submit(_write_table, table, name, folder) for name, table in tables.items()
        ]
        _write_report(study, folder)
        for each in written:
            each.result()
    scenario = plain(study.scenario)
    (folder / "scenario.yaml").write_text(dump_yaml(scenario), "utf-8")
    manifest = {
        "format": RESULT_FORMAT,
        "ctxsim": VERSION,
        "kind": study.kind,
        "tables": {
            name: {"rows": len(table), **plain(table.attrs)} for name, table in tables.items()
        },
        "scenario": scenario,
        "facts": study.facts,
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", "utf-8")


def _staged(study: Study, parent: Path) -> Path:
    staging = parent / f".unfinished-{uuid4().hex[:12]}"
    staging.mkdir(parents=True)
    try:
        _write(without_private_names(study), staging)
    except BaseException:
        shutil.rmtree(staging, ignore_errors=True)
        raise
    return staging


def save_under(study: Study, parent: Path) -> Path:
    """In a new folder, named after the scenario and the time."""
    staging = _staged(study, parent)
    slug = re.sub(r"[^a-z0-9]+", "-", study.facts["name"].lower()).strip("-")[:40] or "scenario"
    stem = "-".join(dict.fromkeys((slug, study.kind, f"{datetime.now():%Y%m%d-%H%M%S}")))
    for number in count(1):
        target = parent / (stem if number == 1 else f"{stem}-{number}")
        try:
            return staging.rename(target)  # fails if another run has taken the name
        except OSError:
            if not target.exists():
                raise
    raise AssertionError("count() never ends")


def save_as(study: Study, folder: Path) -> Path:
    """In `folder` itself if it is new or empty; otherwise in a new folder inside it."""
    if (folder / MANIFEST).exists() or folder.is_file():
        raise InputError(
            f"{folder}: already there, and a result never overwrites. Choose another name."
        )
    if not folder.exists():
        return _staged(study, folder.parent).rename(folder)
    if any(folder.iterdir()):
        return save_under(study, folder)
    staging = _staged(study, folder)
    for path in sorted(
        staging.iterdir(), key=lambda path: (path.name == MANIFEST, path.suffix == ".html")
    ):
        path.rename(folder / path.name)
    staging.rmdir()
    return folder
