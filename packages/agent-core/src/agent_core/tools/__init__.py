"""From what a specialist lists to tools that the framework can call."""
