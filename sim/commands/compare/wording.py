"""The phrases that the page and the charts of `compare` share."""

from sim.base.formats import MISSING, percent
from sim.commands.compare import guard
from sim.report.document import Row


def cause(part: Row) -> str:
    """Name a part of the change by its file, if it has one."""
    return f"{part['file']} ({part['key']})" if part["file"] else part["key"]


def hides_a_loss(row: Row) -> bool:
    """Say whether a pair loses sessions, and its costs could be read as a saving."""
    return bool(guard.lost_sessions(row)) and not row["change_share"] > guard.ROUNDING


def _moves(share: float) -> str:
    if abs(share) < guard.ROUNDING:
        return "does not change"
    return f"{'rises' if share > 0 else 'falls'} {percent(abs(share)).replace(MISSING, 'from $0')}"


def claim(row: Row) -> str:
    """Say what happens to one pair. Lost sessions come first, since they can look like a saving."""
    if guard.lost_sessions(row):
        return "fewer sessions complete"
    gains = row["completed_change_share"] > 0
    if not row["compared_sessions"]:
        return "more sessions complete" if gains else "no session completes on both sides"
    more = ", and more sessions complete" if gains else ""
    if row["change_ci_low_share"] < 0 < row["change_ci_high_share"]:
        return f"the cost changes by less than the sampling noise{more}"
    if "monthly_change_share" in row:
        return f"the monthly bill {_moves(row['monthly_change_share'])}{more}"
    return f"the cost of a session {_moves(row['change_share'])}{more}"
