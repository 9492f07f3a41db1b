"""The MCP door: the assistant and each specialist as tools."""

from ..door import Door
from ..jsonrpc import refuse

PATHS = ("/mcp", "/mcp/")

door = Door(open_routes=f"{__name__}.http:open_routes", paths=PATHS, refuse=refuse)
