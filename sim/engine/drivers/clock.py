"""What the drivers that wait on SimPy's clock share."""

from collections.abc import Generator
from typing import Any

import simpy

Process = Generator[simpy.Event, Any, Any]


def until(env: simpy.Environment, time_s: float) -> simpy.Event:
    """Return an event at `time_s`, or now if that has passed."""
    return env.timeout(max(float(time_s) - env.now, 0))
