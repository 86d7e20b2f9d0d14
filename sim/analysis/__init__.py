"""From scenarios to answers: comparisons, sweeps, searches, replays and capacity plans."""
