"""Reading files and API rows through a mapping, proposing mappings, and simulated data."""
