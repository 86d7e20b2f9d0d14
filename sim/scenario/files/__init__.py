"""Sizes from files: a system prompt or a tool list is counted, and only the counts are kept."""
