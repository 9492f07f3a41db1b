"""Model clients, and the local encoder."""
