"""The compiled rules of a session: history, edits, cache, one call, and rate limits.

Everything that compiled code depends on lives in this folder, because its cache is keyed on
the folder's sources.
"""
