"""Making a log's counts disjoint, and checking them against the totals that it gives."""

from collections import defaultdict
from collections.abc import Sequence

from sim.logs.readers.request import Request

_ALL, _READS, _NONE = "all", "reads", "none"  # the cached tokens that an input count includes
_LEAST_SHARE = 0.25  # of a model's cached requests, to show how its writer counts


def _shown(request: Request) -> str:
    """Say which cached tokens the input includes, if this request shows that it is not all."""
    cached, read = request.cached, request.cache_read
    beyond = request.stated_tokens - request.input - request.output
    if read > request.input or (read and beyond in (cached, cached + request.thinking)):
        return _NONE
    return _READS if cached > request.input or beyond == cached - read > 0 else ""


def _subtract_cached(requests: Sequence[Request]) -> None:
    """Take the cached tokens out of the input, unless the counts show that they are not in it.

    Some exporters pass on Anthropic's own count, and some versions of LiteLLM leave out writes.
    """
    shown = list(map(_shown, requests))
    found = (way for way in (_NONE, _READS) if shown.count(way) >= _LEAST_SHARE * len(shown))
    usual = next(found, _ALL)
    for request, own in zip(requests, shown, strict=True):
        way = _NONE if _NONE in (own, usual) else own or usual
        request.input -= {_ALL: request.cached, _READS: request.cache_read, _NONE: 0}[way]


def _check_total(request: Request, noted: dict[str, int]) -> None:
    """Use a stated total to tell whether the output includes thinking. Count any other gap."""
    gap = request.stated_tokens - request.prompt - request.output
    thinking = request.thinking
    is_thinking_twice = -gap == thinking and request.output >= 2 * thinking
    if gap == thinking or is_thinking_twice:
        request.output += gap
    elif -gap not in (0, request.cached, request.cached - request.cache_read):
        noted["disagreeing_totals"] += 1  # a total that leaves out the cache is no disagreement
        noted["disagreeing_tokens"] += abs(gap)


def settle(requests: Sequence[Request], noted: dict[str, int]) -> None:
    """Finish the counts of one file's requests."""
    by_model = defaultdict(list)
    for request in requests:
        if request.input_has_cache and request.cached:
            by_model[request.model].append(request)
    for own in by_model.values():
        _subtract_cached(own)
    for request in requests:
        if request.stated_tokens:
            _check_total(request, noted)
