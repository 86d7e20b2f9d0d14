"""Sorting requests into conversations, where a log gives no session id or mixes several.

The best evidence is the cache: a conversation's next request reads just what its last one left
there. Otherwise we go by prompts that grow, but only if they do so more than chance would explain.
"""

from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import isnan
from operator import attrgetter
from typing import NamedTuple

from msgspec.structs import replace

from sim.logs.readers.request import TOTAL, Chain, Request

Conversation = list[Request]

_READ_STEP = 256  # a read may be rounded down by this much
_WARM_S, _LONGEST_PAUSE_S = 290, 2 * 3600
_NEAREST = 20  # open conversations that we try for each request
_LEAST_CACHED = 0.9  # the share of a prompt that must be cached, for the next read to point to it
_BETTER_THAN_CHANCE = 0.6  # times as many conversations as the same requests make backwards
_LEAST_TO_TELL, _ENOUGH_TO_TELL = 4, 3000  # requests


class _End(NamedTuple):
    """The latest request of a conversation. These sort by the size of the prompt."""

    prompt: int
    place: int  # of the conversation, among all that have been found
    left: int  # the tokens that it left in the cache, or 0 if those are not most of its prompt
    request: Request


def _reads_from(end: _End, request: Request) -> bool:
    read, last = request.cache_read, end.request
    is_near = end.left - _READ_STEP <= read <= end.left + last.output
    return is_near and read > last.cache_read and 0 < end.left < request.prompt


def _grows_from(last: Request, request: Request, follows_cache: bool) -> bool:
    if follows_cache and abs(request.start_s - last.start_s) < _WARM_S:
        return False  # in a warm cache, it would have read from `last`
    return not (last.messages and request.messages) or last.messages < request.messages


class _Sorter:
    def __init__(
        self, requests: Sequence[Request], by_growth: bool, follows_cache: bool = False
    ) -> None:
        """Sort out some requests. `links` counts those whose place the cache showed."""
        self.conversations: list[Conversation] = []
        self.links, self._ends = 0, list[_End]()
        for request in requests:
            self._add(request, by_growth, follows_cache)

    def _below(self, size: float, now_s: float) -> Iterator[int]:
        """Yield the places in `_ends` of the nearest prompts under a size, and drop stale ones."""
        stop = bisect_left(self._ends, (size,))
        for index in range(stop - 1, max(stop - _NEAREST, 0) - 1, -1):
            if abs(now_s - self._ends[index].request.start_s) > _LONGEST_PAUSE_S:
                del self._ends[index]
            else:
                yield index

    def _linked(self, request: Request) -> _End | None:
        """Find the conversation whose cache a request read, and most nearly whole."""
        best, read = None, request.cache_read
        for index in self._below((read + _READ_STEP) / _LEAST_CACHED, request.start_s):
            end = self._ends[index]
            is_nearer = not best or abs(end.left - read) < abs(best.left - read)
            if is_nearer and _reads_from(end, request):
                best = end
            if best and end.prompt < read:
                break
        return best

    def _add(self, request: Request, by_growth: bool, follows_cache: bool) -> None:
        prompt, cached = request.prompt, request.cached
        found = self._linked(request) if request.cache_read else None
        self.links += found is not None
        if by_growth and not found:
            smaller = (self._ends[index] for index in self._below(prompt, request.start_s))
            found = next(
                (e for e in smaller if _grows_from(e.request, request, follows_cache)), None
            )
        if found:
            del self._ends[bisect_left(self._ends, found[:2])]
        else:
            self.conversations.append([])
        place = found.place if found else len(self.conversations) - 1
        self.conversations[place].append(request)
        # A vendor that does not charge for writes does not report them either.
        left = cached if cached > request.cache_read else prompt
        if left < _LEAST_CACHED * prompt:
            left = 0
        insort(self._ends, _End(prompt, place, left, request))


def _conversations(requests: list[Request]) -> list[Conversation]:
    """Sort out requests that are on one model."""
    trial = requests[:_ENOUGH_TO_TELL]
    links = _Sorter(trial, by_growth=False).links
    if links and links >= sum(request.cache_read > 0 for request in trial) / 4:
        return _Sorter(requests, by_growth=True, follows_cache=True).conversations
    forwards, backwards = (
        len(_Sorter(each, by_growth=True).conversations) for each in (trial, trial[::-1])
    )
    can_tell = len(trial) >= _LEAST_TO_TELL or any(request.tools for request in trial)
    do_grow = can_tell and forwards <= _BETTER_THAN_CHANCE * backwards
    return _Sorter(requests, do_grow or all(request.messages for request in trial)).conversations


def _in_time_order(requests: list[Request]) -> list[Request]:
    has_times = not any(isnan(request.start_s) for request in requests)
    return sorted(requests, key=attrgetter("start_s")) if has_times else requests


def _regrouped(loose: list[Chain]) -> Iterator[Chain]:
    homes = {id(request): chain for chain in loose for request in chain.requests}
    by_model = defaultdict[str, Conversation](list)
    followers = defaultdict[int, Conversation](list)  # each side call goes with the step before it
    latest = 0  # the id of the latest step; what follows none is under 0
    for request in _in_time_order([request for chain in loose for request in chain.requests]):
        if request.kind:
            followers[0 if request.kind == TOTAL else latest].append(request)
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
    if all(last.prompt <= step.prompt for last, step in pairwise(steps)):
        return
    strands = [each for each in _Sorter(steps, by_growth=False).conversations if len(each) > 1]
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
    for pool, own in pools.items():
        if isinstance(pool, int):
            (chain,) = own
            found.append(chain)
            if chain.pool:
                found += _with_agents_apart(chain)
            continue
        for chain in _regrouped(own):
            found.append(chain)
            if not chain.requests[0].kind:
                counts["grouped_requests"] += len(chain.requests)
                counts["grouped_into"] += 1
    return found
