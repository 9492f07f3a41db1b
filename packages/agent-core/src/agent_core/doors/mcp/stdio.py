"""MCP on standard input and output, for one user."""

from contextlib import AsyncExitStack, redirect_stdout
from typing import TextIO

from mcp.server.stdio import stdio_server

from ...runtime.turns import Runtime
from ...turn import Caller
from ..service import Service
from .server import create_server


async def serve_stdio(runtime: Runtime, caller: Caller, stdout: TextIO) -> None:
    """Serve until the input ends. `stdout` is the real one, while `sys.stdout` is kept away from the protocol."""
    service = Service(runtime)
    server = create_server(service, lambda _: caller)
    async with AsyncExitStack() as stack:
        # The SDK takes the stream's descriptor for itself, so that not even a tool's subprocess can write there.
        with redirect_stdout(stdout):
            reader, writer = await stack.enter_async_context(stdio_server())
        stack.push_async_callback(service.drain)
        await server.run(reader, writer, server.create_initialization_options())
