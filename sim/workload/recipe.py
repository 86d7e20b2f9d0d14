"""A workload's distributions, as the tables that the sampler draws from."""

from functools import cache
from statistics import NormalDist
from typing import Any
from zlib import crc32

import numpy as np

from sim.base.units import MAX_TOKENS
from sim.kernel import sampling
from sim.kernel.codes import UNLIMITED
from sim.kernel.records import Array, record, stack
from sim.kernel.sampling import CELLS, DRAW, GROWTH, LEVELS, RECIPE, TOOL_DRAWS
from sim.scenario.distributions import Distribution
from sim.scenario.workload import Tool, Workload

_EDGE = 1e-10  # unbounded distributions are cut this close to their ends


@cache
def _ranks() -> Array:
    """The ranks at which a table gives quantiles: evenly spaced, then finer toward the top."""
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


class Recipe:
    """The sampler's arguments for one workload."""

    def __init__(self, workload: Workload, seed: int, first_tool: int) -> None:
        self._tables: list[Array] = [np.zeros(0)]
        self._table_size = 0
        self.tools = self._tool_draws(workload.tools or {"tool": Tool.model_construct()})
        stages = sorted({0: 1.0, **workload.growth_by_step}.items())
        self.growth = np.array(stages, GROWTH)
        retrieved = workload.retrieved.tokens if workload.retrieved else None
        budget = workload.thinking.budget
        self.recipes = record(
            RECIPE,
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
                for least, names in enumerate(
                    (
                        ("pause", "text", "images", "pages"),
                        ("steps", "parallel_calls", "user_message", "answer"),
                    )
                )
                for name in names
            },
        )
        self.table = np.concatenate(self._tables)
        chances = workload.prefix_warm or workload.cache_loss.turn or workload.cache_loss.step
        self.has_extras = bool(chances or workload.images or workload.pages or retrieved)

    def _draw(self, name: str, d: Distribution[Any] | None, least: int) -> Array:
        """`name` keys the stream, so that changing one distribution moves no other."""
        low = max(least, (d and d.min) or 0)
        high = max(low, MAX_TOKENS if d is None or d.max is None else d.max)
        if d is None or low == high:
            return record(DRAW, kind=sampling.CONSTANT, low=low)
        table = np.clip(d.values, low, high) if d.values else _quantiles(d)
        first = self._table_size
        self._tables.append(table)
        self._table_size += len(table)
        kind, count = (sampling.VALUES, len(table)) if d.values else (sampling.QUANTILES, CELLS)
        field = crc32(name.encode())
        return record(DRAW, kind=kind, first=first, count=count, field=field, low=low, high=high)

    def _tool_draws(self, tools: dict[str, Tool]) -> Array:
        shares = np.array([tool.share for tool in tools.values()], float)
        below = np.concatenate([[0], np.cumsum(shares)]) / (np.cumsum(shares)[-1] or 1)
        return stack(
            TOOL_DRAWS,
            (
                record(
                    TOOL_DRAWS,
                    share_below=share_below,
                    fee_usd=tool.fee,
                    input=self._draw("call input", tool.input, 1),
                    result=self._draw("call result", tool.result, 1),
                    duration=self._draw("call duration", tool.duration, 0),
                    images=self._draw("call images", tool.images, 0),
                    pages=self._draw("call pages", tool.pages, 0),
                )
                for tool, share_below in zip(tools.values(), below, strict=False)
            ),
        )
