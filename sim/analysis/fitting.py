"""Logged sessions, described as the keys of a sampled workload."""

from typing import Any

import numpy as np
import pandas as pd

from sim.base.formats import exact
from sim.kernel.codes import LONG, OFF, UNLIMITED
from sim.kernel.records import Array
from sim.logs.clients import compaction_facts
from sim.logs.growth import before
from sim.logs.sessions import LoggedSessions
from sim.models.profile import Profile
from sim.scenario.compatibility import size_ratio
from sim.workload.script import Shape, owners

SIZE_RANKS = (0, 50, 75, 90, 97, 99.5, 100)
LENGTH_RANKS = (0, 10, 25, 50, 75, 90, 97, 100)
_TIME_RANKS = (0, 50, 80, 95, 100)
_LONGEST_WAIT_S = 4 * 3600
_STAGES = (0, 5, 15, 40)
_MOST_TOOLS = 4
_COMPACTS_AT = 0.8  # of the window, where the logs show no compaction
# Any other tool's name could say something about its owner.
_PUBLIC_TOOLS = {
    *("agent", "apply_patch", "bash", "edit", "exec_command", "glob", "grep", "ls", "multiedit"),
    *("read", "shell", "skill", "task", "todowrite", "webfetch", "websearch", "write"),
    "write_stdin",
}


def tidy(value: float) -> int:
    """A whole number with three significant figures."""
    return round(float(f"{value:.3g}"))


def percentiles(values: Array, ranks: Any = SIZE_RANKS, keep_mean: bool = True) -> Any:
    """A distribution through the values' quantiles, or a constant."""
    if not len(values):
        return 0
    ranks = np.unique(np.round(np.array(ranks, float), 1))
    points = np.percentile(values, ranks)
    if keep_mean:  # a straight line up to the largest value would overstate a heavy tail
        widths = np.diff(ranks) / 100
        excess = (widths * (points[1:] + points[:-1]) / 2).sum() - values.mean()
        for place, weight in ((-1, widths[-1] / 2), (-2, widths[-2] / 2 + widths[-1])):
            shift = min(excess / weight, points[place] - points[place - 1])
            points[place:] -= shift
            excess -= shift * weight
    table = {
        int(rank) if rank.is_integer() else rank: tidy(point)
        for rank, point in zip(ranks.tolist(), points, strict=True)
    }
    return table[0] if table[0] == table[100] else {"percentiles": table}


def _times(waits_s: Array) -> Any:
    """With a point just under each cache lifetime, so that the right share of waits outlasts it."""
    described = percentiles(np.minimum(waits_s, _LONGEST_WAIT_S), _TIME_RANKS, keep_mean=False)
    if not isinstance(described, dict):
        return described
    points = described["percentiles"]
    for lifetime_s in (295, 3595):
        if 0 < (rank := round(100 * float((waits_s <= lifetime_s).mean()), 1)) < 100:
            points[rank] = lifetime_s
    ranks = sorted(points)
    rising = np.maximum.accumulate([points[rank] for rank in ranks]).tolist()
    return {"percentiles": dict(zip(ranks, rising, strict=True))}


def models_by_spend(logged: LoggedSessions) -> list[Profile]:
    spend = np.bincount(logged.requests["tariff"], logged.requests["cost_usd"])
    names = [model.name for model in logged.models]
    dearest_first = pd.Series(spend).groupby(names).sum().sort_values(ascending=False).index
    return [logged.models[names.index(name)] for name in dearest_first]


class Description:
    def __init__(self, logged: LoggedSessions, model: Profile) -> None:
        self.logged, self.model = logged, model
        ratios = tuple(size_ratio(own, self.model) for own in logged.models)
        self.script = script = logged.script(Shape(ratios, undo_compactions=True))
        steps = script.steps
        self.session = owners(script.spans["first_step"], script.spans["end_step"])
        self.position = np.arange(len(steps)) - script.spans["first_step"][self.session]
        self.step_of_call = owners(steps["first_call"], steps["end_call"])
        self.call_counts = steps["end_call"] - steps["first_call"]
        self.output = script.logged["output"]
        # A sampled turn ends with an answer, and its output is both billed and kept.
        self.starts_turn = steps["starts_turn"]
        self.answers = np.roll(self.starts_turn, -1)
        inputs = np.bincount(self.step_of_call, script.calls["input"], len(steps))
        results = np.bincount(self.step_of_call, script.calls["result"], len(steps))
        said = steps["text"] + steps["thinking"] + inputs
        self.added = np.maximum(
            said + results + np.roll(steps["user"] * (self.position > 0), -1) - self.output, 1
        )
        busy_s = self.model.speed.first_token + self.output / self.model.speed.output
        self.waits_s = np.maximum(np.roll(steps["wait_s"], -1) - busy_s, 0)
        self.has_next = np.roll(self.position > 0, -1)

    def _growth(self) -> dict[int, float]:
        working = ~self.answers
        stage = np.searchsorted(_STAGES, self.position[working], side="right") - 1
        means = pd.Series(self.added[working]).groupby(stage).mean() / (
            self.added[working].mean() if working.any() else 1
        )
        return {_STAGES[index]: max(round(mean, 2), 0.01) for index, mean in means.items()}

    def _tools(self, growth: dict[int, float]) -> dict[str, Any]:
        """A response's calls count as one, named after the first."""
        names = np.array(
            [
                *(
                    name.lower() if name.lower() in _PUBLIC_TOOLS else "other"
                    for name in self.logged.tools
                ),
                "other",
            ]
        )
        tool_ids = np.append(self.script.calls["tool"], -1)[
            np.where(self.call_counts > 0, self.script.steps["first_call"], -1)
        ]
        factors = np.array(list(growth.values()) or [1.0])
        stage = np.maximum(np.searchsorted(list(growth), self.position, side="right") - 1, 0)
        calls = pd.DataFrame({"tool": names[tool_ids], "result": self.added / factors[stage]})[
            ~self.answers
        ]
        heaviest = calls.groupby("tool")["result"].sum().nlargest(_MOST_TOOLS).index
        duration = _times(self.waits_s[~self.answers])
        return {
            name: {
                "share": max(tidy(1000 * len(own) / len(calls)), 1),
                "result": percentiles(own["result"].to_numpy()),
                "duration": duration,
            }
            for name, own in calls.groupby(
                calls["tool"].where(calls["tool"].isin(heaviest), "other")
            )
        }

    def _cache_loss(self) -> dict[str, float]:
        logged = self.script.logged
        requests = self.logged.requests
        stays = ~requests["summarising"] | requests.is_first
        lost = (logged["read_ceiling"] < UNLIMITED) | (
            -2 * logged["read_offset"] > requests.prompt[stays]
        )
        lost &= (self.position > 1) & (
            before(self.waits_s) < np.where(logged["lifetime"] == LONG, 3600, 300)
        )
        places = {"turn": self.starts_turn & (self.position > 0), "step": ~self.starts_turn}
        return {
            name: round(float(lost[where].sum() / max(where.sum(), 1)), 4)
            for name, where in places.items()
        }

    def workload(self) -> dict[str, Any]:
        spans, requests = self.script.spans, self.logged.requests
        first_prompts = spans["prefix"] + self.script.steps["user"][spans["first_step"]]
        shared = tidy(np.percentile(first_prompts, 10) * 0.99)
        growth = self._growth()
        turn_lengths = np.diff(np.flatnonzero(np.append(self.starts_turn, True)))
        later_turns = self.answers & self.has_next
        if not later_turns.any():  # one turn a session, however long
            turn_lengths = np.array([10**6])
        keys = {
            "system_prompt": shared,
            "first_message": percentiles(np.maximum(first_prompts - shared, 1)),
            "requests": percentiles(self.script.lengths, LENGTH_RANKS, keep_mean=False),
            "steps": percentiles(turn_lengths),
            "user_message": percentiles(self.added[later_turns]) or 1,
            "pause": _times(self.waits_s[later_turns]),
            "text": percentiles(self.output[~self.answers]),
            "answer": percentiles(self.output[self.answers]),
            "tools": self._tools(growth),
            "growth_by_step": growth,
            "prefix_warm": round(
                float(
                    np.minimum(
                        requests["cache_read_tokens"][requests.firsts] / max(shared, 1), 1
                    ).mean()
                ),
                2,
            ),
            "cache_loss": self._cache_loss(),
        }
        if not self.model.soft_overflow:
            keys["max_tokens"] = min(self.model.max_output, 8000)
        return {key: value for key, value in keys.items() if value}

    def scenario(self, name: str) -> dict[str, Any]:
        logged, requests = self.logged, self.logged.requests
        lifetime = np.bincount(self.script.logged["lifetime"]).argmax()
        compact: dict[str, Any] = {
            "trigger": tidy(_COMPACTS_AT * self.model.window),
            **compaction_facts(logged),
        }
        if sizes := logged.summary_sizes:
            # Sessions that outgrew the usual trigger show that it does not hold for all.
            at = np.percentile(before(requests.prompt)[requests.compacted], 75)
            outgrew = (
                requests["cost_usd"][requests.prompt > 1.25 * at].sum()
                > 0.2 * requests["cost_usd"].sum()
            )
            compact.update(
                summary=sizes[0], reattach=sizes[1], **({} if outgrew else {"trigger": at})
            )
        own = logged.tariffs[logged.models.index(self.model)]
        model = own.model.written
        if self.model.window != own.model.window:
            model = {
                **(model if isinstance(model, dict) else {"base": model}),
                "window": self.model.window,
            }
        options = [option for option in own.options if option != "regional"]
        return {
            "name": name,
            "model": model,
            "sessions": 1000,
            "seed": 1,
            "cache": "off" if lifetime == OFF else "1h" if lifetime == LONG else "5m",
            **({"billing": options} if options else {}),
            "workload": self.workload(),
            "strategies": {
                "current": {
                    "compact": {
                        k: v if isinstance(v, bool) else exact(tidy(v)) for k, v in compact.items()
                    }
                }
            },
        }
