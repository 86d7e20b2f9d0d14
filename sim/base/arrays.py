"""What several layers need for NumPy arrays."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def run_starts(numbers: Array) -> Array:
    """Mark the first of each run of equal numbers, such as each session's first request.

    The numbers must not be negative.
    """
    return np.diff(numbers, prepend=-1) != 0


def even_places(length: int, most: int) -> Array:
    """Choose up to `most` places in a sequence, evenly from its first to its last."""
    return np.unique(np.linspace(0, length - 1, most).round().astype(int))
