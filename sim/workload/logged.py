"""The records that `logs.reconstruct` fills in, so that it need not import the kernel."""

import numpy as np

from sim.kernel.codes import CAUSES, LIFETIMES, LONG, NONE, OFF, SHORT, UNLIMITED
from sim.kernel.records import CALL, LOGGED, SIDE_CALL, SPAN, STEP, Array, copied

__all__ = ["CAUSES", "LIFETIMES", "LONG", "NONE", "OFF", "SHORT", "UNLIMITED", "blank", "copied"]

_RECORDS = {"spans": SPAN, "steps": STEP, "calls": CALL, "logged": LOGGED, "side_calls": SIDE_CALL}


def blank(part: str, length: int) -> Array:
    """Zeroed records for that part of a `Script`."""
    return np.zeros(length, _RECORDS[part])
