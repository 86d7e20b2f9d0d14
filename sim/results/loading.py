"""Reading a saved result back."""

import json
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from sim.analysis.study import Study
from sim.base.errors import InputError
from sim.results.migration import from_format_1
from sim.results.privacy import with_logs_in

MANIFEST = "result.json"
RESULT_FORMAT = 2


def _result_folder(folder: Path) -> Path:
    """The folder itself, or the one result inside it."""
    if (folder / MANIFEST).is_file():
        return folder
    inside = sorted(path.parent for path in folder.glob(f"[!.]*/{MANIFEST}"))
    if len(inside) > 1:
        raise InputError(f"{folder}: holds {len(inside)} results. Name one, such as {inside[-1]}.")
    if not inside:
        raise InputError(f"{folder}: no finished result here; it would have a {MANIFEST}.")
    return inside[0]


def _trace(requests: pd.DataFrame, again: Callable[[], Study] | None, session: int) -> pd.DataFrame:
    wanted = requests["session"] == session
    if "parent" in requests:
        wanted |= (requests["parent"] == session).fillna(False)
    if wanted.any():
        return requests[wanted].reset_index(drop=True)
    if again is None:
        raise InputError(
            f"session {session!r} is not among the saved requests. Run it again to trace it."
        )
    return again().trace(session)


def load(folder: Path, run_again: Callable[[dict[str, object]], Study]) -> Study:
    folder = _result_folder(folder)
    reading = folder / MANIFEST
    try:
        manifest = json.loads(reading.read_bytes())
        if manifest["format"] not in (1, RESULT_FORMAT):
            raise ValueError(
                f"it has format {manifest['format']}, and this ctxsim reads up to {RESULT_FORMAT}"
            )
        kind, scenario, facts = manifest["kind"], manifest["scenario"], manifest["facts"]
        tables = {}
        for name, about in manifest["tables"].items():
            reading = folder / f"{Path(name).name}.parquet"
            tables[name] = pd.read_parquet(reading)
            tables[name].attrs = {key: value for key, value in about.items() if key != "rows"}
        reading = folder / MANIFEST
        scenario = with_logs_in(scenario, folder.absolute(), tables)
        if manifest["format"] == 1:
            from_format_1(kind, facts, tables)
        # Other rules would give other rows than the ones that were saved.
        repeatable = kind == "run" and manifest["format"] == RESULT_FORMAT
        again = cache(partial(run_again, scenario)) if repeatable else None
        trace = partial(_trace, tables["requests"], again)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{reading}: cannot be read as part of a result: {error}") from None
    return Study(
        kind,
        scenario,
        {name: partial(tables.__getitem__, name) for name in tables},
        lambda: facts,
        trace,
    )
