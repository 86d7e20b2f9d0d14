"""`plan`: find the tier, the wait and the monthly bill of a fleet."""
