"""What runs around every agent, its model calls and its tools."""
