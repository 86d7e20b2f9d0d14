"""What several layers need for NumPy arrays."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def run_starts(numbers: Array) -> Array:
    """Mark the first of each run of equal numbers, such as each session's first request.

    The numbers must not be negative.
    """
    return np.diff(numbers, prepend=-1) != 0
