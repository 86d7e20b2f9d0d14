"""Files, folders or a DataFrame of logs, as one table with a row for each billed request."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.formats import plural, series
from sim.base.paths import LogsLike, path_list
from sim.base.workers import Workers
from sim.logs.billing import problems
from sim.logs.billing.files import LogFile, read_files, read_sources, without_collection
from sim.logs.billing.finding import Found, find_files, private_stems
from sim.logs.billing.logs import Logs
from sim.logs.billing.merging import merge
from sim.logs.billing.options import LogOptions, selected
from sim.logs.billing.prefix_changes import CHANGES, find_prefix_changes
from sim.logs.billing.prefixes import find_prefixes
from sim.logs.billing.pricing import Tariff, add_costs, prompt_tokens
from sim.logs.billing.side_calls import find_side_calls
from sim.logs.billing.stored import is_stored, read_stored
from sim.logs.billing.tabulating import tabulate
from sim.logs.clients import clients, usual_places
from sim.logs.sources.source import Hints, NotALog, Notes
from sim.logs.sources.tables import Frame
from sim.models.ids import own_profiles, priced_model
from sim.models.profile import Profile

_BYTES_PER_S = 150e6  # below the usual rate: these workers start quickly, having little to import
_BYTES_PER_TASK = 16e6
_NOTICEABLE = 0.01  # a difference between the costs that logs state and ours


def _read_files(found: list[Found], hints: Hints, workers: Workers) -> list[LogFile]:
    files = [
        LogFile(f.path.name, skipped_because=f.skipped_because) for f in found if f.skipped_because
    ]
    if not (wanted := [each for each in found if not each.skipped_because]):
        return files
    ends = np.cumsum([each.size for each in wanted])
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BYTES_PER_TASK)) + 1).tolist(), len(wanted)]
    tasks = [[each.path for each in wanted[first:end]] for first, end in pairwise(cuts)]
    label, seconds = "Reading logs", ends[-1] / _BYTES_PER_S
    parts = workers.map(read_files, hints, tasks, label, seconds, False, local=True)
    return [file for part in parts for file in part] + files


def _read_frame(frame: pd.DataFrame, hints: Hints) -> LogFile:
    source = Frame(frame, hints, Notes())
    try:
        return read_sources(source.path.name, [source], source.notes)
    except NotALog as error:
        return LogFile(source.path.name, skipped_because=str(error))


def _file_counts(files: Sequence[LogFile], hints: Hints) -> dict[str, Any]:
    read = [file for file in files if not file.skipped_because]
    used = {name for file in files for name in file.notes.used_hints}
    flag = "--inclusive-input" if hints.input_has_cache else "--exclusive-input"
    is_idle = hints.input_has_cache is not None and "input_has_cache" not in used
    return {
        "files": len(read),
        "formats": dict(Counter(file.format for file in read)),
        "skipped_files": [f"{f.name}: {f.skipped_because}." for f in files if f.skipped_because],
        "broken_files": [file.name for file in files if file.notes.counts.get("broken_lines")],
        "unused_columns": list({name: None for file in read for name in file.notes.unused_columns}),
        "unmatched_columns": [name for name in hints.columns if name not in used],
        "unused_input_flag": flag if is_idle else "",
    }


def _mark_conversations(table: pd.DataFrame, own: Mapping[str, Profile]) -> None:
    """Add the columns that say which requests are side calls, and what each prefix did."""
    prompt, names = prompt_tokens(table), table["model"].cat
    models = [priced_model(name, own) for name in names.categories]
    ratios = np.array([(model and model.tokenizer_ratio) or 1 for model in models])
    aside = (table["kind"] != "").to_numpy(copy=True)
    prefix, has_history = prompt.copy(), np.zeros(len(table), bool)
    changes, shared = np.zeros(len(table), np.int8), np.zeros(len(table), np.int64)
    if not aside.all():
        steps = table[~aside] if aside.any() else table
        aside[~aside] = find_side_calls(steps, (prompt / ratios[names.codes])[~aside])
        steps, rows = table[~aside] if aside.any() else table, ~aside
        prefix[rows], has_history[rows] = found = find_prefixes(steps, prompt[rows])
        changes[rows], shared[rows] = find_prefix_changes(steps, prompt[rows], *found, models)
    table["side_call"], table["prefix_tokens"], table["has_history"] = aside, prefix, has_history
    table["prefix_change"] = pd.Categorical.from_codes(changes, pd.Index(CHANGES))
    table["shared_tokens"] = shared


def _merged(files: list[LogFile], counts: dict[str, Any]) -> pd.DataFrame:
    noted = Counter[str]()
    for file in files:
        noted.update(file.notes.counts)
    chains = merge(files, noted)
    counts |= noted
    if not chains:
        broken = {file.name: file.notes.counts.get("broken_lines") for file in files}
        reasons = [
            f"{name}: {plural(lines, 'broken line')}." for name, lines in broken.items() if lines
        ]
        unbilled = [f"{file.name}: no billed request in there." for file in files]
        raise InputError(" ".join([*reasons, *counts["skipped_files"]][:3] or unbilled[:3]))
    return tabulate(chains)


def _relative_times_s(table: pd.DataFrame) -> pd.Series:
    """Return times from each session's first request, made never to run backwards."""
    sessions = table["session"].cat.codes
    latest = table["start_s"].groupby(sessions).cummax().groupby(sessions).ffill()
    return (latest - latest.groupby(sessions).transform("first")).fillna(0.0).round(6)


def _price_counts(table: pd.DataFrame, tariffs: list[Tariff]) -> dict[str, Any]:
    def by_model(rows: pd.Series) -> dict[str, int]:
        return {name: int(n) for name, n in table["model"][rows].value_counts().items() if n}

    is_priced, is_stated = table["tariff"] >= 0, table["stated_usd"] > 0
    stated, ours = table.loc[is_priced & is_stated, ["stated_usd", "cost_usd"]].sum()
    differs = abs(stated - ours) > max(_NOTICEABLE * ours, 0.005)
    could_be_cached = np.array([tariff.model.min_cacheable for tariff in tariffs] + [np.inf])
    # A log that leaves the cache out may also leave it out of the input, so that it looks small.
    could_be_cached = prompt_tokens(table) >= could_be_cached[table["tariff"]]
    is_silent = ~table["counts_cache"] & (could_be_cached | table["model"].str.contains("claude"))
    return {
        "unpriced": by_model(~is_priced & ~is_stated),
        "priced_by_log": by_model(~is_priced & is_stated),
        "stated_usd": float(stated * differs),
        "repriced_usd": float(ours * differs),
        "without_cache_counts": int(is_silent.sum()),
        "prices_checked": sorted({tariff.model.checked or "undated" for tariff in tariffs}),
    }


def _find(given: LogsLike) -> tuple[list[Path], list[Found], list[dict[str, Any]]]:
    """Return the paths to read, their files, and the usual places where we looked, if we did."""
    if isinstance(given, pd.DataFrame):
        return [Path(Frame.NAME)], [], []
    if given is not None:
        return (paths := path_list(given)), find_files(paths), []
    places = [(place, find_files(place.paths)) for place in usual_places()]
    about = [
        {"client": p.client, "place": p.place, "files": len(files)} for p, files in places if files
    ]
    if not about:
        titles = [each["title"] for each in clients().values() if "places" in each]
        raise InputError(
            f"found no logs of {series(titles, len(titles))} in their usual places. Give the path "
            "of a log file or folder."
        )
    paths = [path for place, _ in places for path in place.paths]
    return paths, list({file.path: file for _, files in places for file in files}.values()), about


def read(given: LogsLike, options: LogOptions, workers: Workers) -> Logs:
    prices, hints = options.profiles(), options.hints()
    paths, found, places = _find(given)
    if not found and not isinstance(given, pd.DataFrame):
        raise InputError(f"{', '.join(map(str, paths)) or 'logs'}: no log files here.")
    counts: dict[str, Any] = dict.fromkeys(problems.NUMBERS, 0) | {"found": places}
    counts["options"] = [name for name, value in vars(options).items() if value]
    if len(found) == 1 and is_stored(found[0].path):
        table, stored_prices = read_stored(found[0].path)
        own = own_profiles([*stored_prices, *prices])
        counts |= _file_counts([LogFile(found[0].path.name, "saved-result")], hints)
    else:
        with without_collection():
            files = _read_files(found, hints, workers) if found else [_read_frame(given, hints)]
            counts |= _file_counts(files, hints)
            table = _merged(files, counts)
            del files
        _mark_conversations(table, own := own_profiles(prices))  # before a filter hides their start
    table = selected(table, options, counts)
    table["time_s"] = _relative_times_s(table)
    tariffs = add_costs(table, own)
    billed = {tariff.model.name for tariff in tariffs}
    used = {model.name: model for model in own.values() if model.name in billed}
    counts.update(
        _price_counts(table, tariffs),
        inexact_outputs=int((~table["output_exact"]).sum()),
        untimed=int((table["start_s"].isna() & (table["kind"] == "")).sum()),
        unused_prices=[each.name for each in prices if own[each.name.lower()].name not in used],
    )
    stems = private_stems(each.path for each in found)
    return Logs(table, tariffs, counts, paths, stems, list(used.values()))
