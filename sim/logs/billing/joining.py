"""Putting a session back together when its requests are spread over several files."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from sim.logs.readers.request import SIDE_CALL, Chain, Request

_EDGE = 3  # requests compared on each side of a join, in case one is a side call
_LEAST_CARRIED = 0.5  # the later piece's prompt must be at least this share of the earlier one's
_start_s = attrgetter("start_s")


def _continues(earlier: Chain, later: Chain) -> bool:
    if earlier.pool and later.pool:  # such a log never uses one id for two sessions
        return True
    last, first = earlier.requests[-_EDGE:], later.requests[:_EDGE]
    carried = max(each.prompt for each in first) / max(*(each.prompt for each in last), 1)
    is_later = earlier.dated == later.dated and first[0].start_s > last[-1].start_s
    return is_later and (carried >= _LEAST_CARRIED or any(each.compacted for each in first))


def join_pieces(chains: Sequence[Chain]) -> None:
    """Join the pieces of a session that have one id, and carry on from one another."""
    by_id = defaultdict(list)
    for chain in chains:
        if chain.requests and not chain.unnamed:
            by_id[chain.client, chain.session, chain.agent, chain.person].append(chain)
    for pieces in (pieces for pieces in by_id.values() if len(pieces) > 1):
        whole, *others = sorted(pieces, key=lambda chain: chain.requests[0].start_s)
        for piece in others:
            if _continues(whole, piece):
                if piece.pool and whole.requests[-1].tools:  # the turn was still under way
                    piece.requests[0].new_turn = False
                whole.requests += piece.requests
                piece.requests = []
            else:
                whole = piece
        if whole.pool:
            whole.requests.sort(key=_start_s)


def _place(request: Request, mains: list[Chain]) -> None:
    """Put a summarising request before the compaction that it was for, and any other by time."""
    places = [(main, bisect_right(main.requests, request.start_s, key=_start_s)) for main in mains]
    for main, place in places:
        is_before_compaction = 0 < place < len(main.requests) and main.requests[place].compacted
        if request.summarising and is_before_compaction:
            if (earlier := main.requests[place - 1]).summarising:  # a first attempt
                earlier.summarising, earlier.kind = False, SIDE_CALL
            main.requests.insert(place, request)
            return
    request.summarising, request.kind = False, request.kind or SIDE_CALL
    main, place = places[0]
    main.requests.insert(place, request)


def place_side_calls(chains: Sequence[Chain]) -> None:
    """Move side calls and summarising requests that have their own file into their session."""
    mains = defaultdict(list)
    for chain in chains:
        if chain.requests and not chain.agent:
            mains[chain.session].append(chain)
    for chain in chains:
        has_main = chain.agent and mains[chain.session]
        if has_main and all(each.summarising or each.kind for each in chain.requests):
            for request in chain.requests:
                _place(request, mains[chain.session])
            chain.requests = []
