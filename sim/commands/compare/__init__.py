"""`compare`: what a change does to the bill, and which keys and files cause it."""
