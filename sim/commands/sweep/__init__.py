"""`sweep`: run a scenario with some of its keys varied."""
