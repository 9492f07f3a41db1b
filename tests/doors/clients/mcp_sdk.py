"""MCP over streamable HTTP: the current version, and the one before, which begins with a handshake."""

from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult, InputRequiredResult

from tests.doors.clients import DoorClient, Said


@asynccontextmanager
async def connected(url, key, **options):
    async with (
        httpx2.AsyncClient(headers={"authorization": f"Bearer {key}"}, timeout=60) as http,
        Client(streamable_http_client(f"{url}/mcp", http_client=http), **options) as client,
    ):
        yield client


async def ignore(*_):
    pass


class Mcp(DoorClient):
    """It says that it has forms, and hands each to the test to fill in."""

    name = "mcp"
    mode = "auto"

    async def __aenter__(self):
        self._stack, self._states = AsyncExitStack(), {}
        self.client = await self._stack.enter_async_context(self._connect(self.url))
        return self

    async def __aexit__(self, *_):
        await self._stack.aclose()

    def _connect(self, url):
        return connected(url, self.key, mode=self.mode, elicitation_callback=ignore)

    async def say(self, text, *, image=None, stream=False):
        arguments = {"message": text, "conversation": self.conversation, "images": [image] if image else []}
        return await self._call(self.client, arguments, progress_callback=ignore if stream else None)

    async def decide(self, approval, approve=True, *, url=None):
        id, state = approval.split(" ", 1)
        replies = {id: ElicitResult(action="accept", content={"approve": approve})}
        async with self._connect(url or self.url) as client:
            return await self._call(client, {"message": ""}, input_responses=replies, request_state=state)

    async def _call(self, client, arguments, **more):
        result = await client.session.call_tool("ask", arguments, allow_input_required=True, **more)
        raw = result.model_dump_json()
        if isinstance(result, InputRequiredResult):
            return Said(approvals=[f"{id} {result.request_state}" for id in result.input_requests], raw=raw)
        if result.is_error:
            return Said(error=result.content[0].text, raw=raw)
        return Said(text=result.content[0].text, raw=raw)


class OldMcp(Mcp):
    name = "mcp-2025"
    mode = "legacy"
    approvals = False


CLIENTS = [Mcp, OldMcp]
