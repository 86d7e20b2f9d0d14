"""Logs that have been read, and the form in which a saved result may show them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from sim.logs.billing.pricing import Tariff
from sim.logs.billing.problems import problems
from sim.logs.billing.stored import to_store
from sim.logs.readers.request import name_parts
from sim.models.data import facts
from sim.models.ids import UNKNOWN, public_id
from sim.models.profile import TOKEN_KINDS, Profile

_COLUMNS = [
    *("session", "time_s", "model", *(f"{kind}_tokens" for kind in TOKEN_KINDS)),
    *("new_turn", "tool_calls", "tools", "compacted", "output_exact", "cost_usd"),
]


@dataclass(frozen=True)
class Logs:
    """`table` has a row for each request, sorted by session and time."""

    table: pd.DataFrame
    tariffs: list[Tariff]
    counts: dict[str, Any]
    paths: Sequence[Path] = ()  # as they were given or found
    file_stems: frozenset[str] = frozenset()
    prices: Sequence[Profile] = ()  # the user's own that were used

    @property
    def problems(self) -> list[str]:
        """What was left out or is uncertain, in sentences."""
        return list(problems(self.counts))

    def requests(self) -> pd.DataFrame:
        """Return the table that `sim.read_logs` gives. The table reader takes it back."""
        rows = self.table
        is_plain = (rows["kind"] == "").all() and (rows["requests"] == 1).all()
        table = rows[_COLUMNS if is_plain else [*_COLUMNS, "kind", "requests"]]
        # Without these two, the table would be priced otherwise when it is read back.
        if (rows["billing"] != "").any():
            table = table.assign(service_tier=rows["billing"])
        if rows["fee_usd"].any():
            searches = rows["fee_usd"] / facts("platform")["web_search_usd"]
            table = table.assign(web_searches=searches.round().astype("int64"))
        words = {name: table[name].cat for name in table.select_dtypes("category")}
        table = table.astype(dict.fromkeys(table.select_dtypes(bool), "int64")).assign(
            **{name: each.categories.take(each.codes) for name, each in words.items()}
        )
        table.attrs = self.counts
        return table

    @cached_property
    def aliases(self) -> dict[str, str]:
        """What a saved result calls each private model, and each session named after a file."""
        sessions = enumerate(self.table["session"].cat.categories, 1)
        models = [name for name in self.table["model"].cat.categories if name != public_id(name)]
        unpriced = enumerate({**self.counts["unpriced"], **self.counts["priced_by_log"]}, 1)
        stems = self.file_stems - {*self.table["model"].cat.categories}
        return {
            **{name: f"unnamed-{n}" for n, name in sessions if name_parts(name) & stems},
            **{name: public_id(name) for name in models},
            **{name: f"unpriced-{n}" for n, name in unpriced if name != UNKNOWN},
        }

    @cached_property
    def public_counts(self) -> dict[str, Any]:
        """The counts, with numbers in place of the names of files, columns and private models."""
        counts = self.counts

        def numbered(key: str, word: str, first: int = 1) -> list[str]:
            return [f"{word} {number}" for number in range(first, first + len(counts[key]))]

        skipped = numbered("skipped_files", "file", len(counts["broken_files"]) + 1)
        reasons = (each.rpartition(": ")[2] for each in counts["skipped_files"])
        return counts | {
            "broken_files": numbered("broken_files", "file"),
            "skipped_files": list(map(": ".join, zip(skipped, reasons, strict=True))),
            **{key: numbered(key, "column") for key in ("unused_columns", "unmatched_columns")},
            **{
                key: {self.aliases.get(name, name): n for name, n in counts[key].items()}
                for key in ("unpriced", "priced_by_log")
            },
            "unused_prices": list(map(public_id, counts["unused_prices"])),
            "found": [each | {"place": "its usual place"} for each in counts["found"]],
        }

    @cached_property
    def public_problems(self) -> dict[str, str]:
        """For each of `problems`, the same without private names."""
        return dict(zip(self.problems, problems(self.public_counts), strict=True))

    def stored(self) -> pd.DataFrame:
        return to_store(self.table, self.aliases, list(self.prices))
