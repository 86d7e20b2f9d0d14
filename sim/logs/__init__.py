"""Real logs: reading them into a table of requests, and turning that into scripts."""
