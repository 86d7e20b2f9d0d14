"""A workload's distributions, as the tables that the sampler draws from."""

from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from sim.base.units import MAX_TOKENS
from sim.kernel import sampling
from sim.kernel.codes import UNLIMITED
from sim.kernel.records import Array, record, stack
from sim.kernel.sampling import CELLS, DRAW, GROWTH, LEVELS, TOOL_DRAWS, WORKLOAD_DRAWS
from sim.scenario.distributions import Distribution
from sim.scenario.workload import Tool, Workload

_EDGE = 1e-10  # unbounded distributions are cut this close to their ends
# The least value that each key of a workload may draw, and each key of a tool.
_LEAST = {
    **dict.fromkeys(("pause", "text", "images", "pages", "session_prompt"), 0),
    **dict.fromkeys(("steps", "parallel_calls", "user_message", "answer"), 1),
}
_LEAST_IN_A_CALL = {"input": 1, "result": 1, "duration": 0, "images": 0, "pages": 0}


@cache
def _ranks() -> Array:
    """Return the ranks at which a table has quantiles: evenly spaced, then finer toward the top."""
    even = np.linspace(0, 1, CELLS + 1)
    return np.concatenate([1 - (1 - even) / CELLS**level for level in range(LEVELS)])


@cache
def _normal_quantiles() -> Array:
    inner = np.clip(_ranks(), 0.1 / CELLS, 1 - _EDGE)
    return np.array([NormalDist().inv_cdf(rank) for rank in inner.tolist()])


def _quantiles(d: Distribution[Any]) -> Array:
    if d.median is not None and d.p90 is not None:
        sigma = np.log(d.p90 / d.median) / NormalDist().inv_cdf(0.9) if d.median else 0.0
        return d.median * np.exp(np.minimum(sigma * _normal_quantiles(), 100))
    if d.mean is not None:
        return -d.mean * np.log(np.maximum(1 - _ranks(), _EDGE))
    ranks, values = zip(*sorted((d.percentiles or {0: d.min, 100: d.max}).items()), strict=True)
    return np.interp(100 * _ranks(), ranks, values)


class SamplingTables:
    """The sampler's arguments for one workload."""

    def __init__(self, workload: Workload, seed: int, first_tool: int) -> None:
        self._tables: list[Array] = [np.zeros(CELLS)]
        self._table_size = CELLS
        self.tools = self._tool_draws([*workload.tools.values()] or [Tool.model_construct()])
        stages = sorted({0: 1.0, **workload.growth_by_step}.items())
        self.growth = np.array(stages, GROWTH)
        retrieved = workload.retrieved.tokens if workload.retrieved else None
        budget = workload.thinking.budget
        self.workload_draws = record(
            WORKLOAD_DRAWS,
            seed=seed,
            first_tool=first_tool,
            thinking_budget=UNLIMITED if budget is None else budget,
            prefix_warm=workload.prefix_warm,
            loss_at_turn=workload.cache_loss.turn,
            loss_in_turn=workload.cache_loss.step,
            counts_requests=workload.requests is not None,
            length=self._draw("length", workload.requests or workload.turns, 1),
            first_message=self._draw("first", workload.first_message or workload.user_message, 1),
            thinking=self._draw("thinking", workload.thinking.tokens, 0),
            retrieved=self._draw("retrieved", retrieved, 0),
            **{
                name: self._draw(name, getattr(workload, name), least)
                for name, least in _LEAST.items()
            },
        )
        self.table = np.concatenate(self._tables, dtype=float)
        chances = workload.prefix_warm or workload.cache_loss.turn or workload.cache_loss.step
        self.has_extras = any(
            (chances, workload.images, workload.pages, retrieved, workload.session_prompt)
        )

    def _draw(
        self, name: str, d: Distribution[Any] | None, least: int, tabled: bool = False
    ) -> Array:
        """Describe one distribution. `name` gives it a random stream of its own."""
        low = max(least, (d and d.min) or 0)
        high = max(low, MAX_TOKENS if d is None or d.max is None else d.max)
        if d is None or low == high:
            if not tabled:
                return record(DRAW, kind=sampling.CONSTANT, constant=low)
            table, kind, count = np.full(2, low), sampling.QUANTILES, 0
        elif d.values:
            table, kind, count = np.clip(d.values, low, high), sampling.VALUES, len(d.values)
        else:
            table, kind, count = np.clip(_quantiles(d), low, high), sampling.QUANTILES, CELLS
        first = self._table_size
        self._tables.append(table)
        self._table_size += len(table)
        return record(DRAW, kind=kind, first=first, count=count, field=sampling.stream(name))

    def _tool_draws(self, tools: list[Tool]) -> Array:
        draws = np.zeros(len(tools), TOOL_DRAWS)
        up_to = np.cumsum([tool.share for tool in tools], dtype=float)
        draws["share_up_to"] = up_to / up_to[-1] if up_to[-1] else 1
        draws["fee_usd"] = [tool.fee for tool in tools]
        slices = np.arange(CELLS) / CELLS - 1e-12
        self._tables[0] = np.searchsorted(draws["share_up_to"], slices, side="right")
        for name, least in _LEAST_IN_A_CALL.items():
            given = [getattr(tool, name) for tool in tools]
            # One kind of draw for all tools, since a branch on which comes next is unpredictable.
            tabled = any(d and d.constant is None for d in given)
            draws[name] = stack(DRAW, (self._draw(f"call {name}", d, least, tabled) for d in given))
        return draws
