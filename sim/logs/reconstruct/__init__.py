"""From logged requests to scripts that the engine can run under other strategies."""
