"""Running a script in the kernel: alone, interleaved with others, or in the user's SimPy model."""
