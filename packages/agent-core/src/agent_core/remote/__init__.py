"""What a specialist reaches in other processes: MCP servers and remote agents."""
