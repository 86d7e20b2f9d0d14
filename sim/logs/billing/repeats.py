"""Counting each request once, however many files repeat it."""

from collections.abc import Sequence

from sim.logs.readers.request import Chain, Request

Held = tuple[Chain, Request]


class _Seen:
    """Remembers the chain in which each request was first seen."""

    def __init__(self, chains: Sequence[Chain]) -> None:
        self._by_key: dict[str, Held] = {}
        self._shared: dict[tuple[object, ...], Held] = {}  # where keys repeat
        self._relayed: set[str] = set()
        self._formats: dict[str, str] = {}  # by session, the first
        self._in_several_formats: set[str] = set()
        for chain in (chain for chain in chains if not chain.unnamed):
            if self._formats.setdefault(chain.session, chain.format) != chain.format:
                self._in_several_formats.add(chain.session)
        self._by_counts: dict[tuple[object, ...], Held] = {}

    def _are_twins(self, chain: Chain, other: Chain) -> bool:
        """Two forks copy only their parent's requests. If it lacks one, each made its own."""
        parent = chain.forked_from
        is_sibling = parent == other.forked_from and chain.session != other.session
        return is_sibling and parent in self._formats

    def _with_key(self, chain: Chain, request: Request) -> Held:
        own, key = (chain, request), request.key
        first = self._by_key.setdefault(key, own)
        if first is own or not key:
            return own
        if request.key_is_sure and first[1].key_is_sure:
            return first
        for session in (None, first[0].session):
            self._shared.setdefault((session, key, first[1].counts), first)
        if first[1].counts != request.counts:  # a relay gave different requests the same key
            self._relayed.add(key)
        anywhere = self._shared.setdefault((None, key, request.counts), own)
        is_global = chain.is_copy or (chain.unique_keys and key not in self._relayed)
        if is_global and not self._are_twins(chain, anywhere[0]):
            own = anywhere
        return self._shared.setdefault((chain.session, key, request.counts), own)

    def holder(self, chain: Chain, request: Request) -> Held:
        """Return the first copy of a request and its chain. That may be this one itself."""
        if chain.session in self._in_several_formats:  # their keys differ, so we compare counts
            first = self._by_counts.setdefault((chain.session, request.counts), (chain, request))
            if first[0].format != chain.format:
                return first
        return self._with_key(chain, request)


def _complete(first: Request, copy: Request) -> None:
    """Take from a copy whatever the first lacks. One may have been written while it streamed."""
    if copy.prompt > first.prompt or copy.cache_write_1h > first.cache_write_1h:
        first.input, first.cache_read = copy.input, copy.cache_read
        first.cache_write_5m, first.cache_write_1h = copy.cache_write_5m, copy.cache_write_1h
    first.output = max(first.output, copy.output)
    first.output_exact |= copy.output_exact


def drop_repeats(chains: Sequence[Chain]) -> tuple[int, set[tuple[str, str]]]:
    """Remove repeated requests. Each stays in the original chain, or else in the longest.

    Return their number, and the pairs of sessions that had requests in common.
    """
    seen, repeats, related = _Seen(chains), 0, set()
    for chain in sorted(chains, key=lambda chain: (chain.is_copy, -len(chain.requests))):
        own, original = [], chain
        for request in chain.requests:
            if not (request.output or request.prompt):
                continue
            holder, first = seen.holder(chain, request)
            if first is request:
                own.append(request)
            else:
                repeats += 1
                related.add((chain.session, holder.session))
                if (holder.session, holder.agent) == (chain.session, chain.agent):
                    original = holder
                _complete(first, request)
        if own and original is not chain:
            original.requests = sorted(original.requests + own, key=lambda request: request.start_s)
            own = []
        chain.requests = own
    return repeats, related
