"""`sensitivity`: each input moved alone, and then all of them drawn together."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from sim.base.errors import Problem
from sim.base.workers import Workers
from sim.commands.common.caveats import SAMPLING_ONLY
from sim.commands.common.findings import Verdict
from sim.commands.common.response import Outcome
from sim.commands.common.sources import Sources
from sim.commands.common.study import ComparisonStudy, basic_findings, first_requests
from sim.commands.common.uncertainty import ENDS, Uncertainty, likely_range
from sim.commands.common.verdicts import verdicts
from sim.commands.sensitivity.findings import FEWER_COMPLETE, SensitivityFindings, Spread
from sim.engine.comparison import Comparison
from sim.engine.experiment import Experiment
from sim.results.study import TableMakers
from sim.scenario.schema import Scenario

_MOST_REQUEST_ROWS = 50_000
_SECOND_MATTERS = 1 / 3  # a second input is worth measuring if it has this share of the first's bar


class SensitivityStudy(ComparisonStudy[SensitivityFindings]):
    def __init__(
        self, scenario: Scenario, workers: Workers, sources: Sources | None = None
    ) -> None:
        sources = sources or Sources(workers)
        comparison = Comparison.of(Experiment(scenario, sources)).run(workers)
        uncertainty = Uncertainty(comparison)
        if not uncertainty.inputs:
            with scenario.origin.located():
                raise Problem(
                    "no input is in doubt, so there is nothing to vary. What comes from logs or "
                    "files is exact, as is what is listed here as 1x. `ctxsim fit` turns logs into "
                    "a workload whose inputs can vary.",
                    "uncertain",
                )
        self.inputs, self.contests = uncertainty.inputs, uncertainty.response.contests
        self.ends = uncertainty.at_each_end(workers)
        self.central, self.draws = uncertainty.response.at({}), uncertainty.draw(workers)
        self.verdicts = verdicts(comparison, stress=False)
        self.drawn_usd = self.draws.monthly_usd if comparison.load else self.draws.cost_usd
        super().__init__(comparison, sources, workers)

    def _usd(self, outcome: Outcome, row: int) -> float:
        sessions = outcome.sessions_per_month if self.comparison.load else 1
        return float(outcome.cost_usd[row] * sessions)

    def _winner(self, outcome: Outcome, rows: list[int]) -> str:
        # With logs, every model's rows begin with the same baseline, so look from the end.
        best = [row for row in rows if outcome.recommended[row]]
        return self.comparison.variants[best[-1]].name if best else ""

    def _at_end(self, path: str, end: str, verdict: Verdict, rows: list[int]) -> dict[str, Any]:
        usd, completed, winner = np.nan, np.nan, ""
        if not isinstance(outcome := self.ends[path, end], str):
            usd, completed = self._usd(outcome, verdict.row), outcome.completed_share[verdict.row]
            winner = self._winner(outcome, rows)
        return {f"{end}_usd": usd, f"{end}_completed_share": completed, f"{end}_winner": winner}

    def _bars(self) -> Iterator[dict[str, Any]]:
        for verdict, rows in zip(self.verdicts, self.contests, strict=True):
            for each in self.inputs:
                low, high = (self._at_end(each.path, end, verdict, rows) for end in ENDS)
                central = self._usd(self.central, verdict.row)
                reached = [central, low["low_usd"], high["high_usd"]]
                yield {
                    "input": each.path,
                    "low_usd": low["low_usd"],
                    "high_usd": high["high_usd"],
                    "central_usd": central,
                    "width_usd": np.nanmax(reached) - np.nanmin(reached),
                    "model": verdict.model,
                    "strategy": verdict.strategy,
                    "value": np.nan if each.value is None else each.value,
                    "unit": each.unit,
                    "low_factor": each.low,
                    "high_factor": each.high,
                    "assumed": each.assumed,
                    "central_completed_share": self.central.completed_share[verdict.row],
                    "central_winner": self._winner(self.central, rows),
                    **low,
                    **high,
                }

    def _summary(self) -> pd.DataFrame:
        bars = pd.DataFrame(self._bars())
        return bars.sort_values("width_usd", ascending=False, kind="stable", ignore_index=True)

    def _strategies(self) -> pd.DataFrame:
        chosen = {each.row for each in self.verdicts if each.outcome != "nothing_completes"}
        ranges = [likely_range(own) for own in self.drawn_usd.T]
        return pd.DataFrame(
            {
                **variant.labels,
                "recommended": row in chosen,
                "central_usd": self._usd(self.central, row),
                "low_usd": ranges[row][0],
                "high_usd": ranges[row][1],
                "win_share": self.draws.recommended[:, row].mean(),
                "set_aside_share": self.draws.set_aside[:, row].mean(),
                "completed_share": self.comparison.completed[row].mean(),
            }
            for row, variant in enumerate(self.comparison.variants)
        )

    def _draws(self) -> pd.DataFrame:
        draws, paths = self.draws, [each.path for each in self.inputs]
        frames = [
            pd.DataFrame(
                {
                    "draw": np.arange(len(draws.factors)),
                    **variant.labels,
                    "cost_mean_usd": draws.cost_usd[:, row],
                    **(
                        {"monthly_cost_usd": self.drawn_usd[:, row]} if self.comparison.load else {}
                    ),
                    "completed_share": draws.completed_share[:, row],
                    "recommended": draws.recommended[:, row],
                    **dict(zip(paths, draws.factors.T, strict=True)),
                }
            )
            for row, variant in enumerate(self.comparison.variants)
        ]
        return pd.concat(frames, ignore_index=True)

    def table_makers(self) -> TableMakers:
        return super().table_makers() | {
            "summary": self._summary,
            "strategies": self._strategies,
            "draws": self._draws,
            "requests": partial(first_requests, self.comparison, self.workers, _MOST_REQUEST_ROWS),
        }

    def _narrowed(self, bars: pd.DataFrame, row: int) -> tuple[float, float]:
        """Divide out of each draw the effect that these inputs had when they were moved alone."""
        usd, paths = self.drawn_usd[:, row], [each.path for each in self.inputs]
        if len(bars) == len(paths):  # no doubt would be left
            return np.nan, np.nan
        for bar in bars.to_dict("records"):
            factors = self.draws.factors[:, paths.index(bar["input"])]
            end_factor, end_usd = (
                np.where(factors < 1, bar[f"low_{name}"], bar[f"high_{name}"])
                for name in ("factor", "usd")
            )
            with np.errstate(all="ignore"):
                slope = np.log(end_usd / bar["central_usd"]) / np.log(end_factor)
                usd = usd / factors**slope
                if not np.isfinite(slope[factors != 1]).all():  # at one end, nothing runs
                    return np.nan, np.nan
        return likely_range(usd)

    def _spread(self, verdict: Verdict, contest: int) -> Spread:
        summary, draws, row = self.table("summary"), self.draws, verdict.row
        bars = summary[(summary["model"] == verdict.model) & (summary["width_usd"] > 0)].head(2)
        bars = bars[bars["width_usd"] >= _SECOND_MATTERS * bars["width_usd"].max()]
        rows = self.contests[contest]
        winning_usd = np.where(draws.recommended, draws.cost_usd, np.inf)[:, rows].min(axis=1)
        excess = draws.cost_usd[:, row] / np.maximum(winning_usd, 1e-12) - 1
        enough = self.central.completed_share[row] - FEWER_COMPLETE
        return Spread(
            model=verdict.model,
            strategy=verdict.strategy,
            row=row,
            central_winner=self._winner(self.central, rows),
            excess_share=likely_range(excess.clip(0))[1],
            failing_share=(draws.completed_share[:, row] < enough).mean(),
            measure=list(bars["input"]),
            narrowed_usd=list(self._narrowed(bars, row)),
        )

    def find(self) -> SensitivityFindings:
        basics = basic_findings(self.comparison, uses_uncertain=True)
        basics["assumptions"].remove(SAMPLING_ONLY)  # it shows no such interval
        basics["warnings"] += self.draws.warnings + [
            f"The scenario cannot run with {path} at its {end} end: {why}"
            for (path, end), why in self.ends.items()
            if isinstance(why, str)
        ]
        return SensitivityFindings(
            **basics,
            verdicts=self.verdicts,
            per="month" if self.comparison.load else "session",
            draw_count=len(self.drawn_usd),
            inputs=len(self.inputs),
            assumed_inputs=sum(each.assumed for each in self.inputs),
            spreads=[
                self._spread(each, contest)
                for contest, each in enumerate(self.verdicts)
                if each.outcome != "nothing_completes"
            ],
        )
