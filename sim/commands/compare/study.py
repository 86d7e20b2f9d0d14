"""`compare`: two scenarios on the same sessions."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import InputError
from sim.base.formats import series
from sim.base.workers import Workers
from sim.commands.common import caveats
from sim.commands.common.sources import Sources
from sim.commands.common.study import basic_findings, first_requests, resolved, trace
from sim.commands.compare import guard
from sim.commands.compare.attribution import Split, Steps
from sim.commands.compare.findings import CompareFindings
from sim.commands.compare.footing import Footing
from sim.commands.compare.measures import Change, Run, side_columns
from sim.commands.compare.pairs import Pair, pairs_of
from sim.commands.compare.sides import Side
from sim.engine import tables
from sim.engine.comparison import Comparison, run_all
from sim.results.study import Study, TableMakers

_LEADING = (
    *("model", "strategy", "before_usd", "after_usd", "change_share", "change_ci_low_share"),
    *("change_ci_high_share", "completed_change_share"),
)
_PART_COLUMNS = (
    *("row", "model", "strategy", "key", "file", "before", "after"),
    *("change_usd", "change_share", "completed_change_share"),
)


def _largest_first(part: dict[str, Any]) -> tuple[float, float]:
    usd = np.nan_to_num(part.get("monthly_change_usd", part["change_usd"]))
    return min(part["completed_change_share"], 0), -abs(usd)


def _lead_row(summary: pd.DataFrame) -> int:
    """The pair that loses most sessions, or else rises most, or else falls most."""
    rows = guard.paired(summary)
    rises = rows.filter(["change_share", "monthly_change_share"]).max(axis=1).round(9)
    falls = -rows.filter(["change_share", "monthly_change_share"]).min(axis=1).round(9)
    lost = -rows["completed_change_share"]
    order = [lost.clip(0), rises.clip(0).fillna(0), falls.fillna(0), -lost, rises.notna()]
    return int(max(rows.index, key=lambda row: [each[row] for each in order]))


class CompareStudy(Study[CompareFindings]):
    def __init__(
        self,
        before: Side,
        after: Side,
        changes: Mapping[str, Any],
        limit: float | None,
        workers: Workers,
        sources: Sources | None = None,
    ) -> None:
        sources = sources or Sources(workers)
        footing = Footing(before, after, changes, sources)
        self.before, self.after = sides = [
            Comparison.of(each) for each in (footing.before, footing.after)
        ]
        self.pairs, self.notes, self.limit = pairs_of(*sides), footing.notes, limit
        run_all(sides, workers, "Simulating")
        self.changes = [
            Change(Run(self.before, first), Run(self.after, second))
            for first, second in self.pairs
            if first is not None and second is not None
        ]
        if not any(len(run.completed_ids) for c in self.changes for run in (c.before, c.after)):
            raise InputError(
                "the two sides cannot be compared: no session completes on either. `ctxsim run` "
                "says why they end early."
            )
        steps, shared = Steps(sources), footing.shared_keys()
        splits = [Split(change, shared, steps) for change in self.changes]
        warmup_s = max(side.load.warmup_s if side.load else 0 for side in sides)
        runs = steps.run([place for each in splits for place in each.places], warmup_s, workers)
        self.parts, self.workers = [list(each.rows(runs)) for each in splits], workers.local()
        super().__init__(resolved(footing.after), sources.logs)

    def _alone(self, pair: Pair) -> dict[str, Any]:
        word, side = ("before", self.before) if pair.after is None else ("after", self.after)
        run = Run(side, getattr(pair, word))
        labels = run.variant.labels | {"before_model": "", "before_strategy": "", "only": word}
        counts = {"sessions": len(side.ids), "compared_sessions": 0}
        return labels | side_columns(word, run, side.ids, run.completed_ids) | counts

    def _summary(self) -> pd.DataFrame:
        rows = [
            change.after.variant.labels
            | {f"before_{key}": name for key, name in change.before.variant.labels.items()}
            | {"only": "", **change.columns()}
            for change in self.changes
        ]
        table = pd.DataFrame([*rows, *map(self._alone, self.pairs[len(rows) :])])
        return table[[*_LEADING, *table.columns.drop(list(_LEADING))]]

    def _attribution(self) -> pd.DataFrame:
        rows = [
            {"row": row, **change.after.variant.labels, **part}
            for row, (change, parts) in enumerate(zip(self.changes, self.parts, strict=True))
            for part in sorted(parts, key=_largest_first)
        ]
        monthly = ["monthly_change_usd"] if self.after.load else []
        return pd.DataFrame(rows, columns=[*_PART_COLUMNS, *monthly])

    def _of_both(self, make: Callable[[Comparison], pd.DataFrame]) -> pd.DataFrame:
        frames = make(self.before), make(self.after)
        table = pd.concat(frames, ignore_index=True)
        lengths = np.array([len(frame) for frame in frames])
        table.insert(0, "side", tables.repeated(["before", "after"], lengths))
        table.attrs = dict(min((f.attrs for f in frames), key=lambda a: a.get("sessions_held", 0)))
        return table

    def table_makers(self) -> TableMakers:
        most_rows = tables.MAX_REQUEST_ROWS // 2
        requests = partial(first_requests, workers=self.workers, most_rows=most_rows)
        return {
            "summary": self._summary,
            "attribution": self._attribution,
            "sessions": partial(self._of_both, tables.sessions_table),
            "requests": partial(self._of_both, requests),
        }

    def trace(self, session: int) -> pd.DataFrame:
        return self._of_both(lambda side: trace(side, self.workers, session))

    def _not_checked(self) -> Iterator[str]:
        summary = self.table("summary")
        for word in ("before", "after"):
            rows = summary[summary["only"] == word].to_dict("records")
            if names := [guard.pair_name(row, summary) for row in rows]:
                yield f"Only {word} the change, and so not compared or checked: {series(names)}."

        rows = guard.paired(summary).query("compared_sessions == 0").to_dict("records")
        if names := [guard.pair_name(row, summary) for row in rows]:
            yield f"No cost is compared for {series(names)}: no session completes on both sides."

    def find(self) -> CompareFindings:
        summary, basics = self.table("summary"), basic_findings(self.after)
        failures = [] if self.limit is None else list(guard.failures(summary, self.limit))
        earlier = caveats.assumed_figures(self.before.experiment, self.before.variants)
        basics["assumed"] = list(dict.fromkeys([*earlier, *basics["assumed"]]))
        basics["sessions"] = min(len(side.ids) for side in (self.before, self.after))
        return CompareFindings(
            **basics,
            before=self.before.experiment.scenario.name,
            after=self.after.experiment.scenario.name,
            lead_row=_lead_row(summary),
            notes=list(dict.fromkeys([*self._not_checked(), *self.notes])),
            fail_above_share=self.limit,
            failures=failures,
            passed=not failures,
        )
