"""A session's history: what is appended to it, how edits shorten it, and what that costs."""
