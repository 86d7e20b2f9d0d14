"""Scenarios: the keys that users write, and the checks on them."""
