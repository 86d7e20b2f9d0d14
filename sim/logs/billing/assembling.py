"""Making one table, with a priced row for each billed request, of the files that were read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.formats import plural
from sim.logs.billing import problems
from sim.logs.billing.files import SAVED_RESULT, LogFile
from sim.logs.billing.finding import Search, private_stems
from sim.logs.billing.logs import Logs
from sim.logs.billing.merging import merge
from sim.logs.billing.options import LogOptions
from sim.logs.billing.prefix_changes import CHANGES, find_prefix_changes
from sim.logs.billing.prefixes import find_prefixes
from sim.logs.billing.pricing import Tariff, add_costs, prompt_tokens
from sim.logs.billing.selecting import selected
from sim.logs.billing.side_calls import find_side_calls
from sim.logs.billing.stored import read_stored
from sim.logs.billing.tabulating import tabulate
from sim.logs.sources.source import Hints
from sim.models.ids import own_profiles, priced_model
from sim.models.profile import Profile

_NOTICEABLE = 0.01  # a difference between the costs that logs state and ours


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
        rows = ~aside
        steps = table[rows] if aside.any() else table
        prefix[rows], has_history[rows] = find_prefixes(steps, prompt[rows])
        changes[rows], shared[rows] = find_prefix_changes(
            steps, prompt[rows], prefix[rows], has_history[rows], models
        )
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
    least_cached = np.array([tariff.model.min_cacheable for tariff in tariffs] + [np.inf])
    # A log that leaves the cache out may also leave it out of the input, so that it looks small.
    could_be_cached = prompt_tokens(table) >= least_cached[table["tariff"]]
    is_silent = ~table["counts_cache"] & (could_be_cached | table["model"].str.contains("claude"))
    return {
        "unpriced": by_model(~is_priced & ~is_stated),
        "priced_by_log": by_model(~is_priced & is_stated),
        "stated_usd": float(stated) if differs else 0.0,
        "repriced_usd": float(ours) if differs else 0.0,
        "without_cache_counts": int(is_silent.sum()),
        "prices_checked": sorted({tariff.model.checked or "undated" for tariff in tariffs}),
    }


def assemble(
    search: Search, files: list[LogFile], options: LogOptions, prices: list[Profile]
) -> Logs:
    """Merge, select and price the requests. `prices` are the user's own.

    `files` is emptied, to free its memory early.
    """
    counts: dict[str, Any] = dict.fromkeys(problems.NUMBERS, 0) | {"found": search.places}
    counts["options"] = options.given
    counts |= _file_counts(files, options.hints())
    if files[0].format == SAVED_RESULT:
        table, stored_prices = read_stored(search.found[0].path)
        own = own_profiles([*stored_prices, *prices])
    else:
        table = _merged(files, counts)
        files.clear()
        own = own_profiles(prices)
        _mark_conversations(table, own)  # before a filter hides their start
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
    stems = private_stems(each.path for each in search.found)
    return Logs(table, tariffs, counts, search.paths, stems, list(used.values()))
