"""Studies as people read them: pages of sections, shown in a terminal or as HTML, and charts."""
