"""What `compare` finds."""

from sim.results.findings import Findings


class CompareFindings(Findings):
    before: str  # the names of the two scenarios
    after: str
    lead_row: int  # the row of the summary that the page explains
    notes: list[str]  # what was done to make the sides comparable, and what has no partner
    fail_above_share: float | None
    failures: list[str]  # why the check fails
    passed: bool
