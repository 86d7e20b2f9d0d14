"""Counting each request once, however many files repeat it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import PurePath

from sim.logs.billing.files import LogFile
from sim.logs.billing.joining import group_single_requests, join_pieces
from sim.logs.readers.request import Chain, Request, safe_name


class _Seen:
    """Remembers the chain in which each request was first seen."""

    def __init__(self) -> None:
        self._by_key: dict[str, tuple[Chain, Request]] = {}
        self._shared: dict[tuple[object, ...], tuple[Chain, Request]] = {}  # where keys repeat
        self._relayed: set[str] = set()

    def holder(self, chain: Chain, request: Request) -> tuple[Chain, Request]:
        """Return the first copy of a request and its chain. That may be this one itself."""
        own, key = (chain, request), request.key
        first = self._by_key.setdefault(key, own)
        if first is own or not key:
            return own
        for session in (None, first[0].session):
            self._shared.setdefault((session, key, first[1].counts), first)
        if first[1].counts != request.counts:  # a relay gave different requests the same key
            self._relayed.add(key)
        anywhere = self._shared.setdefault((None, key, request.counts), own)
        if chain.is_copy or (chain.unique_keys and key not in self._relayed):
            own = anywhere
        return self._shared.setdefault((chain.session, key, request.counts), own)


def _drop_repeats(chains: Sequence[Chain]) -> int:
    """Remove repeated requests. Each stays in the original chain, or else in the longest."""
    seen, repeats = _Seen(), 0
    for chain in sorted(chains, key=lambda chain: (chain.is_copy, -len(chain.requests))):
        own, original = [], chain
        for request in chain.requests:
            if not (request.output or any(request.counts)):
                continue
            holder, first = seen.holder(chain, request)
            if first is request:
                own.append(request)
            else:
                original, repeats = holder, repeats + 1
                first.output = max(first.output, request.output)
                first.output_exact |= request.output_exact
        if own and original is not chain and original.label == chain.label:
            original.requests = sorted(original.requests + own, key=lambda request: request.start_s)
            own = []
        chain.requests = own
    return repeats


def _place_summaries(chains: Sequence[Chain]) -> None:
    """Move a summarising request that has its own file to the compaction that it was for."""
    mains: dict[str, list[Chain]] = defaultdict(list)
    for chain in chains:
        mains[chain.session] += [] if chain.agent else [chain]
    for chain in chains:
        if not (chain.agent and chain.requests and all(r.summarising for r in chain.requests)):
            continue
        start_s = chain.requests[0].start_s
        for main in mains[chain.session]:
            for place, (before, after) in enumerate(pairwise(main.requests), 1):
                if after.compacted and before.start_s <= start_s <= after.start_s:
                    main.requests[place:place], chain.requests = chain.requests, []
                    break


def merge(files: Sequence[LogFile]) -> tuple[list[tuple[str, str, Chain]], dict[str, int]]:
    """Return each chain with a unique name and its client, and counts of what was merged."""
    chains = [chain for file in files for chain in file.chains]
    repeats = _drop_repeats(chains)
    join_pieces(files)
    singles, grouped = group_single_requests(files)
    _place_summaries(chains)
    left = [(chain.label, file, chain) for file in files for chain in file.chains if chain.requests]
    holders, taken, named = Counter(label for label, _, _ in left), Counter[str](), []
    for label, file, chain in left:
        name = label if holders[label] == 1 else f"{safe_name(PurePath(file.name).stem)}:{label}"
        taken[name] += 1
        named.append((name if taken[name] == 1 else f"{name}~{taken[name]}", file.client, chain))
    return named, {"repeats": repeats, "single_requests": singles, "grouped_into": grouped}
