"""Files and folders of logs, as one table with a row for each billed request."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import date, datetime
from functools import cache, cached_property
from importlib.util import find_spec
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sim.base.documents import Origin
from sim.base.errors import InputError
from sim.base.formats import plural, series
from sim.base.paths import PathsLike
from sim.base.units import listed
from sim.base.workers import Progress, Workers
from sim.logs.billing.files import LogFile, find_files, private_stems, read_packed, unpack
from sim.logs.billing.merging import merge
from sim.logs.billing.prefixes import find_prefixes
from sim.logs.billing.pricing import Tariff, costs_by_kind, find_tariffs, prompt_tokens
from sim.logs.billing.side_calls import find_side_calls
from sim.logs.billing.stored import ENDING, read_stored, to_store
from sim.logs.readers import otel
from sim.logs.readers.request import Chain, epoch_s, name_parts, safe_name
from sim.models.catalog import resolve
from sim.models.data import facts
from sim.models.ids import own_profiles, plain_id, priced_model, public_id
from sim.models.profile import TOKEN_KINDS, Profile
from sim.models.vendors import is_vendor_id

COLUMNS = [
    *("session", "time_s", "model", *(f"{kind}_tokens" for kind in TOKEN_KINDS)),
    *("new_turn", "tool_calls", "tools", "compacted", "output_exact", "cost_usd"),
]
_BYTES_PER_S = 150e6  # below the usual rate: these workers start quickly, having little to import
_BYTES_PER_TASK = 16e6
_DAY_S = 86400

Moment = str | date | None


@dataclass(frozen=True)
class LogOptions:
    """How to read: which requests to keep, and what the logs cannot say themselves."""

    since: Moment = None
    until: Moment = None
    model: str | Sequence[str] | None = None
    prices: Sequence[Profile] = ()
    exclusive_input: bool = False


@dataclass(frozen=True)
class Logs:
    """Logs that have been read. `table` has a row for each request, sorted by session and time."""

    table: pd.DataFrame
    tariffs: list[Tariff]
    counts: dict[str, Any]
    file_stems: frozenset[str] = frozenset()
    prices: Sequence[Profile] = ()  # the user's own that were used

    @cached_property
    def aliases(self) -> dict[str, str]:
        """The names that a saved result uses for private models, and for sessions named after
        files.
        """
        sessions = enumerate(self.table["session"].cat.categories, 1)
        models = [name for name in self.table["model"].cat.categories if name != public_id(name)]
        return {
            **{name: f"unnamed-{n}" for n, name in sessions if name_parts(name) & self.file_stems},
            **{name: public_id(name) for name in models},
            **{name: f"unpriced-{n}" for n, name in enumerate(self.counts["unpriced"], 1)},
        }

    @cached_property
    def public_phrases(self) -> dict[str, str]:
        """The text that a saved result uses for each count or problem that holds a private name."""
        counts = self.counts
        broken = {name: f"file {n}" for n, name in enumerate(counts["broken_files"], 1)}
        skipped = {
            reason: f"File {n}:{reason.rpartition(':')[2]}"
            for n, reason in enumerate(counts["skipped_files"], len(broken) + 1)
        }
        unpriced = {name: self.aliases[name] for name in counts["unpriced"]}
        public = counts | {
            "broken_files": list(broken.values()),
            "skipped_files": list(skipped.values()),
            "unpriced": {unpriced[name]: number for name, number in counts["unpriced"].items()},
            "unused_prices": [public_id(name) for name in counts["unused_prices"]],
        }
        sentences = zip(self.problems, replace(self, counts=public).problems, strict=True)
        unused = zip(counts["unused_prices"], public["unused_prices"], strict=True)
        return broken | skipped | unpriced | dict(unused) | dict(sentences)

    def stored(self) -> pd.DataFrame:
        return to_store(self.table, self.aliases, list(self.prices))

    @property
    def problems(self) -> list[str]:
        """What was left out or is uncertain, in sentences."""
        counts, found = self.counts, []
        if unpriced := counts["unpriced"]:
            needs_extra = any(map(is_vendor_id, unpriced)) and not find_spec("genai_prices")
            hint = " OpenAI and Gemini prices need the 'vendors' extra." if needs_extra else ""
            found.append(
                f"{plural(sum(unpriced.values()), 'request')} on {series(list(unpriced))} have no "
                f"price, and are in no total. Give a profile with --prices FILE.{hint}"
            )
        if counts["broken_lines"]:
            lines = plural(counts["broken_lines"], "broken line")
            found.append(f"Left out {lines}, in {series(counts['broken_files'], 3)}.")
        if skipped := counts["skipped_files"]:
            found.append(f"Skipped {plural(len(skipped), 'file')}. {' '.join(skipped[:3])}")
        if counts["undated_left_out"]:
            undated = plural(counts["undated_left_out"], "request")
            found.append(f"The date filter left out {undated} with no date.")
        if unused := counts["unused_prices"]:
            found.append(
                f"--prices has no effect for {series(unused)}: no request is on that model."
            )
        if counts["unused_exclusive_input"]:
            found.append("--exclusive-input has no effect: these logs hold no OpenTelemetry spans.")
        if counts["single_requests"] > 1:
            found.append(
                f"{counts['single_requests']:,} files hold one request each, with no session id. "
                f"By folder, time and growing prompt, they make "
                f"{plural(counts['grouped_into'], 'conversation')}."
            )
        if counts["untimed"]:
            untimed = plural(counts["untimed"], "request")
            found.append(f"{untimed} have no time, so no cache expires before them.")
        return found


@contextmanager
def _without_collection() -> Iterator[None]:
    """Pause garbage collection.

    Reading makes millions of lists, and scanning them doubles its time.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _read_files(paths: list[Path], exclusive_input: bool, workers: Workers) -> list[LogFile]:
    ends = np.cumsum([path.stat().st_size for path in paths])
    cuts = [0, *(np.flatnonzero(np.diff(ends // _BYTES_PER_TASK)) + 1).tolist(), len(paths)]
    tasks = [paths[first:end] for first, end in pairwise(cuts)]
    label, seconds = "Reading logs", ends[-1] / _BYTES_PER_S
    packed = workers.map(read_packed, exclusive_input, tasks, label, seconds, False, local=True)
    return [file for part in packed for file in unpack(part)]


def _category(values: list[str], lengths: list[int]) -> pd.Categorical:
    codes, names = pd.factorize(np.array(values, object))
    return pd.Categorical.from_codes(np.repeat(codes, lengths), pd.Index(names))


def _table(chains: list[tuple[str, str, Chain]]) -> pd.DataFrame:
    requests = [request for _, _, chain in chains for request in chain.requests]
    lengths = [len(chain.requests) for _, _, chain in chains]

    def column(name: str, dtype: Any) -> Any:
        return np.fromiter(map(attrgetter(name), requests), dtype, len(requests))

    identify = cache(plain_id)
    name_tools = cache(lambda *tools: "|".join(map(safe_name, tools)))
    ids = [identify(request.model) for request in requests]
    return pd.DataFrame(
        {
            "session": _category([name for name, _, _ in chains], lengths),
            "client": _category([client for _, client, _ in chains], lengths),
            "subagent": np.repeat([bool(chain.agent) for _, _, chain in chains], lengths),
            "dated": np.repeat([chain.dated for _, _, chain in chains], lengths),
            "start_s": column("start_s", float),
            "model": pd.Categorical([name for name, _ in ids]),
            "billing": pd.Categorical(
                [
                    r.billing + ("+regional" if regional else "")
                    for r, (_, regional) in zip(requests, ids, strict=True)
                ]
            ),
            **{f"{kind}_tokens": column(kind, np.int64) for kind in (*TOKEN_KINDS, "thinking")},
            **{
                name: column(name, bool)
                for name in ("new_turn", "compacted", "summarising", "output_exact")
            },
            "tool_calls": np.array([len(request.tools) for request in requests], np.int64),
            "tools": pd.Categorical([name_tools(*request.tools) for request in requests]),
            "result_sizes": column("result_sizes", object),
            "fee_usd": column("searches", float) * facts("platform")["web_search_usd"],
        },
        copy=False,
    )


def _bound_s(moment: Moment, name: str) -> float:
    """Convert `since` or `until` to a time. A date given as `until` includes that whole day."""
    text = moment.isoformat() if isinstance(moment, date) else str(moment).strip()
    text = f"{text[:4]}-{text[4:6]}-{text[6:]}" if len(text) == 8 and text.isdigit() else text
    if text.isdigit() or np.isnan(bound_s := epoch_s(text)):
        raise InputError(f"{name}: {text!r} is not a date such as 2027-01-31 or 2027-01-31T14:00.")
    is_day = len(text) == 10 and not isinstance(moment, datetime)
    return bound_s + (_DAY_S - 1e-3 if is_day and name == "until" else 0)


def _selected(table: pd.DataFrame, options: LogOptions, counts: dict[str, Any]) -> pd.DataFrame:
    keep = np.ones(len(table), bool)
    if options.since or options.until:
        keep = (table["dated"] & table["start_s"].notna()).to_numpy(copy=True)
        if not keep.any():
            raise InputError(
                "these logs have no dates, so since and until cannot select from them."
            )
        counts["undated_left_out"] = int((~keep).sum())
    if options.since:
        keep &= table["start_s"].to_numpy() >= _bound_s(options.since, "since")
    if options.until:
        keep &= table["start_s"].to_numpy() <= _bound_s(options.until, "until")
    if options.model:
        wanted = [options.model] if isinstance(options.model, str) else options.model
        names = table["model"].cat.categories
        matching = [name for name in names if any(plain_id(text)[0] in name for text in wanted)]
        keep &= table["model"].isin(matching).to_numpy()
    if not keep.any():
        models = series(list(table["model"].cat.categories))
        raise InputError(
            f"the filters leave none of the {len(table):,} requests, which are on {models}."
        )
    return table if keep.all() else table[keep].reset_index(drop=True)


def _relative_times_s(table: pd.DataFrame) -> pd.Series:
    """Return times from each session's first request, made never to run backwards."""
    sessions = table["session"].cat.codes
    latest = table["start_s"].groupby(sessions).cummax().groupby(sessions).ffill()
    return (latest - latest.groupby(sessions).transform("first")).fillna(0.0).round(6)


def _mark_conversations(table: pd.DataFrame, own: Mapping[str, Profile]) -> None:
    """Add the columns `side_call`, `prefix_tokens` and `has_history`."""
    prompt, names = prompt_tokens(table), table["model"].cat
    models = (priced_model(name, own) for name in names.categories)
    ratios = np.array([(model and model.tokenizer_ratio) or 1 for model in models])
    aside = find_side_calls(table, prompt / ratios[names.codes])
    prefix, has_history = prompt.copy(), np.zeros(len(table), bool)
    prefix[~aside], has_history[~aside] = find_prefixes(table[~aside], prompt[~aside])
    table["side_call"], table["prefix_tokens"], table["has_history"] = aside, prefix, has_history


def _parsed(
    paths: list[Path], options: LogOptions, workers: Workers
) -> tuple[pd.DataFrame, dict[str, Any]]:
    with _without_collection():
        files = _read_files(paths, options.exclusive_input, workers)
        chains, merged = merge(files)
        skipped = [file.skipped_because for file in files if file.skipped_because]
        broken = {file.name: file.broken_lines for file in files if file.broken_lines}
        if not chains:
            reasons = skipped + [
                f"{name}: {plural(lines, 'broken line')}." for name, lines in broken.items()
            ]
            names = series([file.name for file in files], 3)
            raise InputError(" ".join(reasons[:3]) or f"{names}: no billed request in there.")
        table = _table(chains)
    _mark_conversations(table, own_profiles(options.prices))  # before a filter hides how they began
    return table, {
        "files": len(files) - len(skipped),
        "skipped_files": skipped,
        "broken_lines": sum(file.broken_lines for file in files),
        "broken_files": list(broken),
        **merged,
    }


def read(paths: PathsLike, options: LogOptions, workers: Workers) -> Logs:
    files, prices = find_files(paths), list(options.prices)
    counts: dict[str, Any] = {
        "files": 1,
        "skipped_files": [],
        "broken_files": [],
        **dict.fromkeys(("broken_lines", "repeats", "single_requests", "undated_left_out"), 0),
        "options": [name for name, value in vars(options).items() if value],
    }
    if [file.suffix for file in files] == [ENDING]:
        table, stored_prices = read_stored(files[0])
        prices[:0] = stored_prices
    else:
        table, found = _parsed(files, options, workers)
        counts |= found
    table, own = _selected(table, options, counts), own_profiles(prices)
    table["time_s"] = _relative_times_s(table)
    tariffs, table["tariff"] = find_tariffs(table, own)
    table["cost_usd"] = sum(costs_by_kind(table, tariffs).values(), table["fee_usd"].to_numpy())
    unpriced = table["model"][table["tariff"] < 0].value_counts()
    used = {t.model.name: t.model for t in tariffs if t.model in own.values()}
    counts.update(
        unpriced={name: int(number) for name, number in unpriced.items() if number},
        inexact_outputs=int((~table["output_exact"]).sum()),
        untimed=int(table["start_s"].isna().sum()),
        prices_checked=sorted({tariff.model.checked or "undated" for tariff in tariffs}),
        unused_prices=[p.name for p in options.prices if own[p.name.lower()].name not in used],
        unused_exclusive_input=options.exclusive_input and otel.NAME not in set(table["client"]),
    )
    return Logs(table, tariffs, counts, private_stems(files), list(used.values()))


def read_as_asked(
    paths: PathsLike,
    since: Moment,
    until: Moment,
    model: str | Sequence[str] | None,
    prices: Any,
    exclusive_input: bool,
    workers: int | None,
    progress: Progress | None,
) -> Logs:
    """Read logs, given the arguments of `sim.read_logs`."""
    with Origin("prices").located():
        references: Any = listed(prices or [])
        profiles = [profile for each in references for profile in resolve(each, Path())]
    with Workers(workers, progress=progress) as pool:
        return read(paths, LogOptions(since, until, model, profiles, exclusive_input), pool)
