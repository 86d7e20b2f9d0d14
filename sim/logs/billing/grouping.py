"""Sorting requests into conversations, where a log gives no session id or mixes several.

The best evidence is the cache: a conversation's next request reads just what its last one left
there. Otherwise we go by prompts that grow, but only if they do so more than chance would explain.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import isnan
from operator import attrgetter

from msgspec.structs import replace

from sim.logs.readers.request import TOTAL, Chain, Request

Conversation = list[Request]

_READ_STEP = 256  # a read may be rounded down by this much
_WARM_S, _LONGEST_PAUSE_S = 290, 2 * 3600
_NEAREST = 20  # open conversations that we try for each request
_LEAST_CACHED = 0.9  # the share of a prompt that must be cached, for the next read to point to it
_BETTER_THAN_CHANCE = 0.6  # times as many conversations as the same requests make backwards
_LEAST_TO_TELL = 4


def _left_in_cache(request: Request) -> int:
    """A vendor that does not charge for writes does not report them either."""
    return request.cached if request.cached > request.cache_read else request.prompt


def _reads_from(last: Request, request: Request) -> bool:
    left, read = _left_in_cache(last), request.cache_read
    covers = left >= _LEAST_CACHED * last.prompt and read > last.cache_read
    return covers and left - _READ_STEP <= read <= left + last.output < request.prompt + last.output


def _grows_from(last: Request, request: Request, follows_cache: bool) -> bool:
    gap_s = abs(request.start_s - last.start_s)
    if gap_s > _LONGEST_PAUSE_S or (follows_cache and gap_s < _WARM_S):
        return False  # in a warm cache, it would have read from `last`
    if last.messages and request.messages:
        return last.messages < request.messages
    return request.prompt > last.prompt


class _Open:
    """The conversations that a request could continue, by the size of their latest prompt."""

    def __init__(self) -> None:
        self.all: list[Conversation] = []
        self._ends: list[tuple[int, int]] = []  # the size, and the place in `all`

    def _below(self, size: int, now_s: float) -> Iterator[tuple[int, int]]:
        stop = bisect_left(self._ends, (size + 1,))
        for end in reversed(self._ends[max(stop - _NEAREST, 0) : stop]):
            if abs(now_s - self.all[end[1]][-1].start_s) > _LONGEST_PAUSE_S:
                self._ends.pop(bisect_left(self._ends, end))
            else:
                yield end

    def add(self, request: Request, by_growth: bool, follows_cache: bool) -> bool:
        """Add a request, and say whether the cache showed which conversation it continues."""
        read, now_s = request.cache_read, request.start_s
        near = self._below(int((read + _READ_STEP) / _LEAST_CACHED), now_s) if read else ()
        linked = [end for end in near if _reads_from(self.all[end[1]][-1], request)]
        found = min(
            linked, key=lambda e: abs(_left_in_cache(self.all[e[1]][-1]) - read), default=None
        )
        if not found and by_growth:
            smaller = self._below(request.prompt - 1, now_s)
            fits = (e for e in smaller if _grows_from(self.all[e[1]][-1], request, follows_cache))
            found = next(fits, None)
        if found:
            self._ends.pop(bisect_left(self._ends, found))
        else:
            self.all.append([])
        place = found[1] if found else len(self.all) - 1
        self.all[place].append(request)
        insort(self._ends, (request.prompt, place))
        return bool(linked)


def _sorted_out(
    requests: Sequence[Request], by_growth: bool, follows_cache: bool = False
) -> tuple[list[Conversation], int]:
    """Return the conversations, and the number of requests that the cache linked."""
    found = _Open()
    links = sum([found.add(request, by_growth, follows_cache) for request in requests])
    return found.all, links


def _conversations(requests: list[Request]) -> list[Conversation]:
    """Sort out requests that are on one model."""
    by_cache, links = _sorted_out(requests, by_growth=False)
    if links and links >= sum(request.cache_read > 0 for request in requests) / 4:
        return _sorted_out(requests, by_growth=True, follows_cache=True)[0]
    by_growth = _sorted_out(requests, by_growth=True)[0]
    if all(request.messages for request in requests):
        return by_growth
    backwards = _sorted_out(requests[::-1], by_growth=True)[0]
    can_tell = len(requests) >= _LEAST_TO_TELL or any(request.tools for request in requests)
    return (
        by_growth
        if can_tell and len(by_growth) <= _BETTER_THAN_CHANCE * len(backwards)
        else by_cache
    )


def _in_time_order(requests: list[Request]) -> list[Request]:
    has_times = not any(isnan(request.start_s) for request in requests)
    return sorted(requests, key=attrgetter("start_s")) if has_times else requests


def _regrouped(loose: list[Chain]) -> Iterator[Chain]:
    homes = {id(request): chain for chain in loose for request in chain.requests}
    by_model = defaultdict[str, Conversation](list)
    followers = defaultdict[int, Conversation](list)  # each side call goes with the step before it
    latest = 0
    for request in _in_time_order([request for chain in loose for request in chain.requests]):
        if request.kind:
            followers[latest * (request.kind != TOTAL)].append(request)
        else:
            by_model[request.model].append(request)
            latest = id(request)
    for steps in (each for requests in by_model.values() for each in _conversations(requests)):
        for last, step in zip([None, *steps], steps, strict=False):
            step.new_turn = last is None or (step.new_turn and not last.tools)
        requests = [each for step in steps for each in (step, *followers.pop(id(step), ()))]
        yield replace(homes[id(steps[0])], requests=requests)
    for requests in followers.values():
        yield replace(homes[id(requests[0])], requests=requests)


def _with_agents_apart(chain: Chain) -> Iterator[Chain]:
    """Split off any conversation that runs within the time of another, under the same id."""
    steps = [request for request in chain.requests if not request.kind]
    strands = [each for each in _sorted_out(steps, by_growth=False)[0] if len(each) > 1]
    busy_until_s, apart = -1.0, set[int]()
    for number, strand in enumerate(strands):
        if strand[0].start_s < busy_until_s:
            apart.update(map(id, strand))
            strand[0].new_turn = True
            yield replace(
                chain, agent=f"{chain.agent or 'part'}-{number}", requests=strand, totals=[]
            )
        else:
            busy_until_s = strand[-1].start_s
    chain.requests = [request for request in chain.requests if id(request) not in apart]


def regroup(chains: list[Chain], counts: dict[str, int]) -> list[Chain]:
    """Return the chains, with those that are in a pool sorted into conversations."""
    pools: dict[object, list[Chain]] = {}  # a chain that is in none has one to itself
    for chain in chains:
        is_single = chain.id_may_be_made_up and len(chain.requests) == 1 and not chain.agent
        is_loose = chain.pool and chain.requests and (chain.unnamed or is_single)
        key = (chain.pool, chain.client, chain.person, chain.project, chain.dated)
        pools.setdefault(key if is_loose else id(chain), []).append(chain)
    found: list[Chain] = []
    for key, own in pools.items():
        if isinstance(key, int):
            found += [own[0], *(_with_agents_apart(own[0]) if own[0].pool else ())]
            continue
        for chain in _regrouped(own):
            found.append(chain)
            if not chain.requests[0].kind:
                counts["grouped_requests"] += len(chain.requests)
                counts["grouped_into"] += 1
    return found
