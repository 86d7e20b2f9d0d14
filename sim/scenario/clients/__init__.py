"""The programs and frameworks that agents run in. Each is a file in `data`."""
