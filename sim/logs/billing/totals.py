"""Checking a session's requests against the totals that its log states, and adding the rest."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from operator import attrgetter, sub
from typing import Any

from msgspec.structs import replace

from sim.logs.readers.request import TOTAL, Chain, Request, Total
from sim.models.ids import plain_id

_AMOUNTS = (
    *("input", "cache_read", "cache_write_5m", "cache_write_1h", "output"),
    *("searches", "count", "stated_usd"),
)
_amounts = attrgetter(*_AMOUNTS)
_TOLERANCE = 0.01
_MOST_ROWS = 10_000  # that one total is spread over

Stated = tuple[Chain, Total]


def _families(chains: Sequence[Chain], related: Iterable[tuple[str, str]]) -> list[list[Chain]]:
    """Group the chains of each session with those of its forks, whose totals include its own."""
    stated = [(chain.session, total) for chain in chains for total in chain.totals]
    links = [*related, *((c.session, c.forked_from) for c in chains if c.forked_from)]
    links += [(session, f"origin {total.origin}") for session, total in stated if total.origin]
    # A fork's first total may be its parent's last one, plus its own first turn.
    by_size = {total.prompt: session for session, total in stated if total.prompt}
    for session, total in stated:
        if total.latest and (parent := by_size.get(total.prompt - total.latest.prompt)):
            links.append((session, parent))
    heads: dict[str, str] = {}

    def head(session: str) -> str:
        while session in heads:
            above = heads[session]
            heads[session], session = heads.get(above, above), above  # this keeps the paths short
        return session

    for one, other in links:
        if (one := head(one)) != (other := head(other)):
            heads[one] = other
    families: dict[str, list[Chain]] = {head(session): [] for session, _ in stated}
    for chain in chains:
        if (name := head(chain.session)) in families:
            families[name].append(chain)
    return list(families.values())


def _includes(larger: Stated, smaller: Stated) -> bool:
    """Say whether one total counts all that another does. In doubt, we take it that it does."""
    (chain, total), (other_chain, other) = larger, smaller
    if chain.session != other_chain.session:
        return total.has_parent
    return not (total.latest and 0 < total.prompt - other.prompt < total.latest.prompt)


def _separate_totals(family: list[Chain]) -> list[Stated]:
    stated = [(chain, total) for chain in family for total in chain.totals]
    stated.sort(key=lambda each: -each[1].prompt)
    return stated[:1] + [small for large, small in pairwise(stated) if not _includes(large, small)]


@lru_cache(maxsize=1000)
def _model(name: str) -> str:
    return re.sub(r"-\d{8}$", "", plain_id(name)[0]) if name else ""


def _summed(requests: Sequence[Request]) -> list[float]:
    return list(map(sum, zip(*map(_amounts, requests), strict=True))) or [0] * len(_AMOUNTS)


def _remainder(parts: list[Request], rows: list[Request]) -> Request:
    gaps: dict[str, Any] = dict(zip(_AMOUNTS, map(sub, _summed(parts), _summed(rows)), strict=True))
    left = replace(Request(count=0), **{name: gap for name, gap in gaps.items() if gap > 0})
    written = max(gaps["cache_write_5m"] + gaps["cache_write_1h"], 0)  # a total may not split them
    left.cache_write_1h = min(left.cache_write_1h, written)
    left.cache_write_5m = written - left.cache_write_1h
    if not all(row.stated_usd for row in rows):
        left.stated_usd = 0.0
    left.kind, left.model, left.start_s = TOTAL, parts[0].model, parts[0].start_s
    if rows:
        left.billing, left.model_is_guess = rows[-1].billing, not left.model
        left.model, left.provider = left.model or rows[-1].model, rows[-1].provider
    return left


def _fill_placeholders(left: Request, rows: list[Request], growth: dict[int, int]) -> None:
    """Give unexplained output to the requests that logged only a placeholder for theirs.

    Each takes a share by how much the prompt then grew. If some requests are missing too, half of
    that growth is the most that it takes.
    """
    inexact = [row for row in rows if not row.output_exact]
    weights = [max(growth.get(id(row), 0), 1) for row in inexact]
    usual = sum(weights) // max(sum(id(row) in growth for row in inexact), 1)
    weights = [
        weight if id(row) in growth else usual for row, weight in zip(inexact, weights, strict=True)
    ]
    whole = sum(weights)
    amount = min(left.output, whole // 2) if left.prompt else left.output
    for row, weight in zip(inexact, weights, strict=True):
        share = amount * weight // whole
        row.output, row.output_exact = row.output + share, True
        left.output, amount, whole = left.output - share, amount - share, whole - weight


def _spread(left: Request) -> Iterator[Request]:
    """Give each request that a remainder stands for a row, with an even share of it."""
    rows = left.count if 1 < left.count <= _MOST_ROWS else 1
    for number in range(rows):
        shares = {name: (getattr(left, name) + number) // rows for name in _AMOUNTS[:-1]}
        yield replace(left, **shares, stated_usd=left.stated_usd / rows)


def _reconcile(family: list[Chain], counts: dict[str, int]) -> None:
    stated = _separate_totals(family)
    home, first = stated[0]
    rows = [row for chain in family for row in chain.requests]
    last_s = max((row.start_s for row in rows if row.start_s > 0), default=math.nan)
    rows = [row for row in rows if first.has_summaries or not row.summarising]
    parts, own = defaultdict(list), defaultdict(list)
    for part in (part for _, total in stated for part in total.by_model):
        parts[_model(part.model)].append(part)
    if not parts:
        return
    # A gateway may give a model one name in a response and another in the totals.
    main = max(parts, key=lambda model: sum(part.prompt for part in parts[model]))
    for row in rows:
        model = _model(row.model)
        own[model if model in parts else main].append(row)
    growth = {id(a): b.prompt - a.prompt for chain in family for a, b in pairwise(chain.requests)}
    uncounted = sum(p.count for each in parts.values() for p in each) - sum(r.count for r in rows)
    for model in parts:
        left = _remainder(parts[model], own[model])
        if first.prompt:
            _fill_placeholders(left, own[model], growth)
        if left.prompt or left.output or left.searches:
            left.start_s = last_s if math.isnan(left.start_s) else left.start_s
            home.requests += _spread(left)
            uncounted -= left.count
    counts["uncounted_requests"] += max(uncounted, 0)
    whole = sum(total.prompt for _, total in stated)
    excess = sum(row.prompt for row in rows) - whole
    is_alone = len({chain.session for chain in family}) == 1
    if first.is_last and is_alone and excess > _TOLERANCE * whole:
        counts["disagreeing_totals"] += 1
        counts["disagreeing_tokens"] += excess
    for chain in family:
        chain.is_checked = first.is_complete and whole > 0


def reconcile(
    chains: Sequence[Chain], related: Iterable[tuple[str, str]], counts: Counter[str]
) -> None:
    """Add what only the totals show. `related` has the pairs of sessions that share requests."""
    for family in _families(chains, related):
        _reconcile(family, counts)


def absent_agents(chains: Sequence[Chain]) -> int:
    """Count the sub-agents that a log says it started, and whose cost no log or total holds."""
    present = {name for chain in chains for name in (chain.session, chain.agent)}
    return len({name for c in chains if not c.is_checked for name in c.named_agents} - present)
