"""What a reading of some logs left out or is unsure of, in sentences."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.util import find_spec
from typing import Any

from sim.base.formats import cents, count, plural, series
from sim.models.ids import UNKNOWN
from sim.models.vendors import is_vendor_id

Counts = dict[str, Any]

_MOST_NAMED = 3
# For each count that needs no more than its number: the thing counted, and what to say of it.
_SENTENCES = {
    "absent_subagents": (
        "sub-agent",
        "The logs name {} but hold no log of them, so the bill leaves out their cost.",
    ),
    "uncounted_requests": (
        "request",
        "The logs name {} but give no token counts for them, so the bill leaves them out.",
    ),
    "embeddings": ("embedding call", "The bill leaves out {}, as no part of a conversation."),
    "cached_responses": ("request", "A gateway answered {} from its own cache, at no cost."),
    "rows_without_counts": ("row", "Left out {} with no token counts."),
    "cut_off": ("compressed file", "We read only the start of {}. The rest is damaged or cut off."),
    "without_cache_counts": (
        "request",
        "The logs give no cache counts for {}. We price their input as plain, which is wrong if "
        "they used the cache.",
    ),
    "input_may_have_cache": (
        "table",
        "In {}, the input is never less than the cached tokens. If it includes them, they are "
        "counted twice: pass --inclusive-input.",
    ),
    "undated_left_out": ("request", "The date filter left out {} with no date."),
    "untimed": ("request", "The logs give no time for {}, so no cache expires before them."),
}
NUMBERS = (*_SENTENCES, "broken_lines", "repeats", "grouped_requests", "grouped_into")


def _skipped(files: list[str]) -> str:
    """Each of `files` is a name and a reason."""
    by_reason = defaultdict(list)
    for name, _, reason in (each.rpartition(": ") for each in files):
        by_reason[reason].append(name)
    parts = (f"{series(names, _MOST_NAMED)}: {reason}" for reason, names in by_reason.items())
    return f"Skipped {plural(len(files), 'file')}. {' '.join(parts)}"


def _about_prices(counts: Counts) -> Iterator[str]:
    def hint(models: dict[str, int]) -> str:
        needs_extra = any(map(is_vendor_id, models)) and not find_spec("genai_prices")
        extra = " Other vendors' prices need the 'vendors' extra." if needs_extra else ""
        return " Give a profile with --prices FILE." + extra if models.keys() - {UNKNOWN} else ""

    def names(models: dict[str, int]) -> str:
        return series(["a model that is not named" if name == UNKNOWN else name for name in models])

    if unpriced := counts["unpriced"]:
        yield (
            f"We have no price for {plural(sum(unpriced.values()), 'request')} on "
            f"{names(unpriced)}, so no total includes that cost.{hint(unpriced)}"
        )
    if stated := counts["priced_by_log"]:
        yield (
            f"We have no price for {names(stated)}, so the bill takes the cost that the "
            f"logs state, and no what-if covers it.{hint(stated)}"
        )
    if counts["stated_usd"]:
        yield (
            f"The logs state costs of {cents(counts['stated_usd'])} for requests that we price at "
            f"{cents(counts['repriced_usd'])}. Their prices or service tier differ from ours."
        )


def _about_options(counts: Counts) -> Iterator[str]:
    if unused := counts["unused_prices"]:
        yield f"--prices has no effect for {series(unused)}: no request is on that model."
    if flag := counts["unused_input_flag"]:
        yield f"{flag} has no effect: these logs hold no table or span that leaves that open."
    if names := counts["unmatched_columns"]:
        yield f"--column has no effect for {series(names)}: no table has that column."
    if names := counts["unused_columns"]:
        yield f"Columns that we do not use: {series(names, 12)}. --column can name their meaning."


def problems(counts: Counts) -> Iterator[str]:
    yield from _about_prices(counts)
    if counts["broken_lines"]:
        lines = plural(counts["broken_lines"], "broken line")
        yield f"Left out {lines}, in {series(counts['broken_files'], _MOST_NAMED)}."
    if counts["skipped_files"]:
        yield _skipped(counts["skipped_files"])
    if counts.get("disagreeing_totals"):
        yield (
            f"The logs' counts differ from {plural(counts['disagreeing_totals'], 'total')} that "
            f"they state, by {count(counts['disagreeing_tokens'])} tokens in all. We use the "
            "counts."
        )
    for name, (noun, sentence) in _SENTENCES.items():
        if counts[name]:
            yield sentence.format(plural(counts[name], noun))
    if counts["grouped_requests"] > 1:
        yield (
            f"{counts['grouped_requests']:,} requests have no session id. By folder, time, cache "
            f"reads and growing prompt, they make {plural(counts['grouped_into'], 'conversation')}."
        )
    yield from _about_options(counts)
