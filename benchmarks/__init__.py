"""Timings of ctxsim and its peers: `python -m benchmarks`."""
