"""One request: drafting it, splitting its prompt by what is cached, and billing it."""
