"""`fit`: describe logged sessions as a scenario."""
