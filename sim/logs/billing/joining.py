"""Putting a conversation back together when its requests are spread over several files."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from math import isnan

from sim.logs.billing.files import LogFile
from sim.logs.readers.request import Chain, Request

_EDGE = 3  # requests compared on each side of a join, in case one is a side call
_LEAST_CARRIED = 0.5  # the later piece's prompt must be at least this share of the earlier one's
_MOSTLY = 0.7  # the share of prompts that must grow; by chance, half would
_LEAST_TO_TELL = 4
_MOST_OPEN = 50


def _continues(earlier: Chain, later: Chain) -> bool:
    last, first = earlier.requests[-_EDGE:], later.requests[:_EDGE]
    carried = max(each.prompt for each in first) / max(*(each.prompt for each in last), 1)
    is_later = earlier.dated == later.dated and first[0].start_s > last[-1].start_s
    return is_later and (carried >= _LEAST_CARRIED or any(each.compacted for each in first))


def join_pieces(files: Sequence[LogFile]) -> None:
    """Join the pieces of a session that have one id, and carry on from one another."""
    by_id = defaultdict(list)
    for file in files:
        for chain in file.chains:
            if chain.requests:
                by_id[file.client, chain.session, chain.agent].append(chain)
    for pieces in by_id.values():
        whole, *others = sorted(pieces, key=lambda chain: chain.requests[0].start_s)
        for piece in others:
            if _continues(whole, piece):
                whole.requests, piece.requests = whole.requests + piece.requests, []
            else:
                whole = piece


def _group(singles: list[Chain]) -> None:
    """Add each request to the conversation that it most nearly continues, if there is one."""
    if not any(isnan(chain.requests[0].start_s) for chain in singles):
        singles.sort(key=lambda chain: chain.requests[0].start_s)
    sizes = [chain.requests[0].prompt for chain in singles]
    mostly_grow = sum(a < b for a, b in pairwise(sizes)) >= _MOSTLY * (len(sizes) - 1)

    def can_follow(last: Request, request: Request) -> bool:
        if last.model != request.model or last.prompt >= request.prompt:
            return False
        if last.messages and request.messages:
            return last.messages < request.messages
        return mostly_grow and (bool(last.tools) or len(sizes) >= _LEAST_TO_TELL)

    recent: list[Chain] = []
    for chain in singles:
        request = chain.requests[0]
        options = [each for each in recent if can_follow(each.requests[-1], request)]
        if options:
            # Without message counts, the latest is the likeliest.
            by_size = max(options, key=lambda each: each.requests[-1].prompt)
            conversation = by_size if request.messages else options[-1]
            request.new_turn = not conversation.requests[-1].tools
            conversation.requests.append(chain.requests.pop())
            recent = [each for each in recent if each is not conversation]
        else:
            conversation = chain
        recent = [*recent[-_MOST_OPEN:], conversation]


def group_single_requests(files: Sequence[LogFile]) -> tuple[int, int]:
    """Group files that each hold one request, with no session id, into conversations.

    Return the number of such files, and the number of conversations.
    """
    by_folder = defaultdict(list)
    for file in files:
        if len(file.chains) == 1 and file.chains[0].unnamed and len(file.chains[0].requests) == 1:
            by_folder[file.folder].append(file.chains[0])
    singles = [chain for chains in by_folder.values() for chain in chains]
    for chains in by_folder.values():
        _group(chains)
    return len(singles), sum(bool(chain.requests) for chain in singles)
