"""Scripts. A script is what happens in each session, before any strategy edits it."""
