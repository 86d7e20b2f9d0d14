"""The rules of a session, compiled with numba: history, edits, cache, billing and rate limits.

Everything that compiled code depends on is in this folder, because the compiled code is cached
under a hash of the folder's sources. `records.py` defines the terms that it uses.
"""
