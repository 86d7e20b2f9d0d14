"""The controls of the page, which are built from the scenario's JSON Schema."""
