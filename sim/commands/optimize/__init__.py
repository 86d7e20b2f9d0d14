"""`optimize`: search for the strategy to ship."""
