"""Reading a saved result back."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from sim.base.errors import InputError
from sim.results.findings import Findings
from sim.results.migration import from_format_1
from sim.results.privacy import with_logs_in
from sim.results.study import FinishedStudy, Study

MANIFEST = "result.json"
RESULT_FORMAT = 2


def _result_folder(folder: Path) -> Path:
    """The folder itself, or the one result inside it."""
    folder = folder.expanduser()
    if (folder / MANIFEST).is_file():
        return folder
    inside = sorted(path.parent for path in folder.glob(f"[!.]*/{MANIFEST}"))
    if len(inside) > 1:
        raise InputError(f"{folder}: holds {len(inside)} results. Name one, such as {inside[-1]}.")
    if not inside:
        raise InputError(f"{folder}: no finished result here; it would have a {MANIFEST}.")
    return inside[0]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path}: cannot be read as part of a result: {error}") from None


def _manifest(folder: Path) -> dict[str, Any]:
    manifest = json.loads((folder / MANIFEST).read_bytes())
    if (version := manifest["format"]) not in (1, RESULT_FORMAT):
        raise ValueError(f"it has format {version}, and this ctxsim reads up to {RESULT_FORMAT}")
    scenario = with_logs_in(manifest["scenario"], folder.absolute(), manifest["tables"])
    return manifest | {"scenario": scenario}


def load_inputs(folder: Path) -> tuple[str, dict[str, Any], list[dict[str, Any]]]:
    """Return a saved result's command, scenario and models, without reading its tables."""
    folder = _result_folder(folder)
    with _reading(folder / MANIFEST):
        manifest = _manifest(folder)
        return manifest["kind"], manifest["scenario"], manifest["facts"]["models"]


def load(
    folder: Path,
    findings_type: Callable[[str], type[Findings]],
    run_again: Callable[[dict[str, Any]], Study[Any]],
) -> tuple[str, Study[Any]]:
    """Return the command that made a saved result, and its study."""
    folder = _result_folder(folder)
    with _reading(folder / MANIFEST):
        manifest = _manifest(folder)
        command, version, facts = manifest["kind"], manifest["format"], manifest["facts"]
        tables = {}
        for name, about in manifest["tables"].items():
            with _reading(path := folder / f"{Path(name).name}.parquet"):
                tables[name] = pd.read_parquet(path)
                tables[name].attrs = {key: value for key, value in about.items() if key != "rows"}
        if version == 1:
            from_format_1(command, facts, tables)
        findings = findings_type(command).model_validate(facts)
    # Under the rules of another format, running it again would give other rows.
    repeatable = command == "run" and version == RESULT_FORMAT
    return command, FinishedStudy(
        manifest["scenario"], findings, tables, run_again if repeatable else None
    )
