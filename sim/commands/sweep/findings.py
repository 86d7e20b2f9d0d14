"""What `sweep` finds."""

from typing import Any

from sim.commands.common.findings import ComparisonFindings
from sim.results.findings import Finding


class Flip(Finding):
    """Two neighbouring values of one key, at which different strategies are recommended."""

    model: str
    key: str
    between: list[Any]
    strategies: list[str]
    where: dict[str, Any]  # the values of the other keys


class SweepFindings(ComparisonFindings):
    vary: dict[str, list[Any]]
    vary_again: dict[str, str] = {}  # for a key that names files, a `--vary` with their counts
    session_counts: list[int]  # the different numbers of sessions that its runs had
    flips: list[Flip]
