"""Showing the page with Panel, in a browser or a notebook."""
