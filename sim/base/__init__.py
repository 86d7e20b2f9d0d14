"""What every layer uses: errors, units, number formats, and reading YAML."""
