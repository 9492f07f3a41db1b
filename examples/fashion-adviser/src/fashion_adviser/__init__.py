"""A fashion adviser behind a relevance gate, as a workflow in Python and in YAML."""
