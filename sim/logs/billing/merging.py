"""Making the chains of many files into one set of conversations, each with a name of its own."""

from collections import Counter
from collections.abc import Sequence
from operator import attrgetter

from sim.logs.billing.files import LogFile
from sim.logs.billing.grouping import regroup
from sim.logs.billing.joining import join_pieces, place_side_calls
from sim.logs.billing.repeats import drop_repeats
from sim.logs.billing.totals import absent_agents, reconcile
from sim.logs.readers.request import Chain, safe_name


def _share_names(chains: Sequence[Chain]) -> None:
    """Give all of a session's chains the project and the person that any of them names."""
    for field in ("project", "person"):
        if all(map(attrgetter(field), chains)):
            continue
        named = (chain for chain in reversed(chains) if getattr(chain, field) and not chain.unnamed)
        known = {(chain.client, chain.session): getattr(chain, field) for chain in named}
        for chain in chains:
            if known and not getattr(chain, field):
                setattr(chain, field, known.get((chain.client, chain.session), ""))


def _named(chains: Sequence[Chain]) -> dict[str, Chain]:
    labels = [chain.label for chain in chains]
    files = Counter(label for label, _ in set(zip(labels, (c.file for c in chains), strict=True)))
    taken, named = Counter[str](), {}
    for label, chain in zip(labels, chains, strict=True):
        name = label if files[label] == 1 else f"{safe_name(chain.file)}:{label}"
        taken[name] += 1
        named[name if taken[name] == 1 else f"{name}~{taken[name]}"] = chain
    return named


def merge(files: Sequence[LogFile], counts: Counter[str]) -> dict[str, Chain]:
    """Return the conversations by name, and add to `counts` what was merged or found missing."""
    chains = [chain for file in files for chain in file.chains]
    _share_names(chains)
    counts["repeats"], related = drop_repeats(chains)
    join_pieces(chains)
    place_side_calls(chains)
    reconcile(chains, related, counts)
    counts["absent_subagents"] = absent_agents(chains)
    return _named([chain for chain in regroup(chains, counts) if chain.requests])
