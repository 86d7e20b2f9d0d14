"""Showing pages in a terminal or as HTML, and the style of charts. No command's content is here."""
