"""Running scenarios: from their settings, through SimPy and the kernel, to tables."""
