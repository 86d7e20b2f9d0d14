"""Scripts: what happens in each session, before any strategy sees it."""
