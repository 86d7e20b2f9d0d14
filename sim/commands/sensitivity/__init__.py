"""`sensitivity`: find which inputs matter, and how far doubt about them moves the answer."""
