"""Playing a script under a set of rules: SimPy processes that drive the kernel."""
