"""What the Python functions return, and how it is saved and loaded."""
