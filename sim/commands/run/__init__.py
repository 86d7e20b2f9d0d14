"""`run`: compare a scenario's strategies."""
