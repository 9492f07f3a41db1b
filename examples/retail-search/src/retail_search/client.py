"""Another service's side: `python -m retail_search.client MESSAGE` asks the running server over MCP."""

import asyncio
import sys

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult, TextContent

from agent_core import variable


async def ask(url: str, key: str | None, message: str) -> CallToolResult:
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=300) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        return await client.call_tool("ask_catalogue", {"message": message})


if __name__ == "__main__":
    url = variable("CATALOGUE_URL") or "http://127.0.0.1:8088/mcp"
    result = asyncio.run(ask(url, variable("CATALOGUE_KEY"), " ".join(sys.argv[1:])))
    print(*(part.text for part in result.content if isinstance(part, TextContent)), sep="\n")
    sys.exit(result.is_error)
