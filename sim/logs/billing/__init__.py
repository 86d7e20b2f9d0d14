"""From log files to a table of priced requests. Nothing here simulates."""
