"""What a plan's study and its page must agree on."""

SAFE = 0.95  # the chance of sufficing that `safe_tier` and the `safe_` limits have
