"""What the page shows under its answer."""
