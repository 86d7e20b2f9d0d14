"""Models, prices and rate limits, as data with a source and a date."""
