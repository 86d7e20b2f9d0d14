"""`init --from`: a first scenario, from one captured API request."""
