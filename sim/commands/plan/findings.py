"""What a plan's study and its page must agree on."""

SAFE = 0.95  # the chance of sufficing that `safe_tier` and the `safe_` limits have
REMOTE = 10  # limits that sustain this many times the planned load are studied less closely
