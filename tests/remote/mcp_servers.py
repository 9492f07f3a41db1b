"""A real MCP server, over HTTP or, run as a program, over stdio."""

import asyncio
import os

from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations


def build(ran, interrupt):
    server = MCPServer("places", log_level="CRITICAL")

    @server.tool()
    async def geocode(place: str) -> str:
        """Find a place."""
        if place != "Rome":
            raise ToolError(f"No place is called {place}.")
        return "41.9 12.5"

    @server.tool()
    async def whoami(ctx: Context) -> str:
        await asyncio.sleep(0.01)
        request = ctx.request_context.request
        return request.headers["x-agentcore-user"] if request else ctx.request_context.meta["agent-core/user"]

    @server.tool()
    async def book(room: str) -> str:
        ran.append(room)
        if room == "cut":
            interrupt()
        if room in ("cut", "slow"):
            await asyncio.Event().wait()
        return f"booked {room}"

    @server.tool(annotations=ToolAnnotations(destructive_hint=True))
    async def demolish() -> str:
        ran.append("demolish")
        return "gone"

    @server.tool()
    async def plan() -> Image:
        return Image(data=b"\x89PNG", format="png")

    @server.tool()
    async def process(variable: str = "") -> str:
        return os.environ.get(variable, "unset") if variable else str(os.getpid())

    return server


if __name__ == "__main__":
    build([], lambda: os._exit(1)).run()
