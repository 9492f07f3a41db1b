"""The connection to one MCP server.

It uses the MCP SDK directly: the framework's MCP tools send a call again after a lost connection.
"""

import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

import anyio
import httpx2
from agent_framework import Content
from mcp import Client, StdioServerParameters, types
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, RequestTimeoutError, SessionNotFoundError

from ..errors import ToolError
from ..services import McpServer
from ..settings import Settings
from ..stores.base import to_json
from .access import CONNECT_SECONDS, Access, caller_header, explain_status, never_sent
from .link import Interrupted, Link, Unavailable

CALLER_META = "agent-core/user"
LONGEST_EVENT = 32 * 2**20
MOST_PAGES = 100
_REFUSED_UNREAD = (401, 403, 404, 429)


@dataclass
class Session:
    client: Client = field(init=False)
    http: httpx2.AsyncClient | None = None
    tools: list[types.Tool] = field(default_factory=list[types.Tool])


@dataclass
class _Request:
    headers: dict[str, str] = field(default_factory=dict[str, str])
    status: int = 200


# The SDK sends each request in the context of the task that made it.
_request: ContextVar[_Request] = ContextVar("mcp_request")


class McpLink(Link[Session]):
    def __init__(self, server: McpServer, settings: Settings) -> None:
        super().__init__(server.label)
        self._server = server
        self._access = Access(server, settings)

    async def call(self, tool: str, arguments: dict[str, Any], user: str | None, seconds: float) -> list[Content]:
        """Raises `ToolError` with what the server said, or `Unavailable`, or `Interrupted`."""
        try:
            return await self._call(tool, arguments, user, seconds)
        except SessionNotFoundError:
            pass
        # The server has restarted, and turned the call away unread.
        try:
            return await self._call(tool, arguments, user, seconds)
        except SessionNotFoundError:
            raise Unavailable("it does not keep its sessions.") from None

    async def _call(self, tool: str, arguments: dict[str, Any], user: str | None, seconds: float) -> list[Content]:
        async with self.use() as session:
            await self._sign_in(session)
            meta: Any = {CALLER_META: user} if user and not session.http else None
            headers = self._access.call_header() | ({} if user is None else caller_header(user))
            token = _request.set(request := _Request(headers))
            try:
                result = await session.client.call_tool(tool, arguments, seconds, meta=meta)
            except SessionNotFoundError:
                self.drop(session)
                raise
            except RequestTimeoutError:
                raise Interrupted(f"it gave no result within {seconds:g} s.") from None
            except ConnectionClosedError as error:
                self.drop(session)
                if never_sent(error):
                    raise Unavailable(self.explain(error)) from None
                raise Interrupted("the connection was lost.") from None
            except MCPError as error:
                if request.status in _REFUSED_UNREAD:
                    raise Unavailable(explain_status(request.status)) from None
                if request.status >= 500 or error.code in (types.CONNECTION_CLOSED, types.PARSE_ERROR):
                    raise Interrupted("no readable result came back.") from None
                raise ToolError(error.message) from None
            finally:
                _request.reset(token)
        contents = [_content(block) for block in result.content]
        if result.structured_content is not None and not any(content.text for content in contents):
            contents.append(Content.from_text(to_json(result.structured_content)))
        if result.is_error:
            raise ToolError("\n".join(content.text for content in contents if content.text) or "the tool failed.")
        return contents

    @asynccontextmanager
    async def connect(self) -> AsyncGenerator[Session]:
        session = Session()
        _request.set(request := _Request())
        async with AsyncExitStack() as stack:
            if self._server.command:
                transport = self._process(session)
            else:
                session.http = await stack.enter_async_context(self._access.client())
                session.http.event_hooks = {"request": [_name_caller], "response": [_note_status]}
                # Each call has a limit of its own, which differs between the specialists that share this.
                session.http.timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
                await self._sign_in(session)
                transport = streamable_http_client(
                    self._server.url,
                    http_client=session.http,
                    max_sse_event_size=LONGEST_EVENT,
                    keep_open_on_network_error=True,
                )
            try:
                client = Client(transport, cache=None, validate_tool_results=False)
                session.client = await stack.enter_async_context(client)
                await self.refresh(session)
            except Exception:
                if request.status >= 300:
                    raise Unavailable(explain_status(request.status)) from None
                raise
            yield session

    async def refresh(self, value: Session) -> None:
        await self._sign_in(value)
        tools: dict[str, types.Tool] = {}
        cursor = None
        for _ in range(MOST_PAGES):
            page = await value.client.list_tools(cursor=cursor)
            tools |= {tool.name: tool for tool in page.tools}
            if not (cursor := page.next_cursor):
                break
        else:
            raise Unavailable(f"its list of tools has over {MOST_PAGES} pages.")
        if (listed := [tools[name] for name in sorted(tools)]) != value.tools:
            value.tools = listed

    def explain(self, error: BaseException) -> str:
        if not (command := self._server.command):
            return self._access.explain(error)
        if isinstance(error, OSError) and error.strerror:
            return f"{command!r} cannot be started: {error.strerror}."
        return f"{command!r} ended or did not answer. What it printed is on standard error."

    async def close(self) -> None:
        await super().close()
        await self._access.close()

    async def _sign_in(self, session: Session) -> None:
        if session.http:
            session.http.headers.update(await self._access.credentials())

    @asynccontextmanager
    async def _process(self, session: Session) -> AsyncGenerator[Any]:
        """Watch the process's output, so that one that ends while idle is replaced before a call is lost on it."""
        server, folder = self._server, self._access.settings.project
        command = StdioServerParameters(command=server.command, args=[*server.args], env={**server.env}, cwd=folder)
        inlet, outlet = anyio.create_memory_object_stream[Any]()

        async def watch(output: Any) -> None:
            with inlet, suppress(anyio.BrokenResourceError):
                async for message in output:
                    await inlet.send(message)
                self.drop(session)

        with inlet, outlet:
            async with (
                stdio_client(command, sys.__stderr__ or sys.stderr) as (output, write),
                anyio.create_task_group() as group,
            ):
                group.start_soon(watch, output)
                yield outlet, write
                group.cancel_scope.cancel()


async def _name_caller(request: httpx2.Request) -> None:
    if current := _request.get(None):
        request.headers.update(current.headers)


async def _note_status(response: httpx2.Response) -> None:
    if (current := _request.get(None)) and response.request.method == "POST":
        current.status = response.status_code


def _content(block: types.ContentBlock) -> Content:
    match block:
        case types.TextContent(text=text) | types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return Content.from_text(text)
        case types.ImageContent(mime_type="image/png" | "image/jpeg" | "image/gif" | "image/webp"):
            return Content.from_uri(f"data:{block.mime_type};base64,{block.data}", media_type=block.mime_type)
        case types.ResourceLink():
            return Content.from_text(f"{block.name}: {block.uri}")
        case _:
            # Kept in the history, a file that the model's API refuses would fail every later turn.
            return Content.from_text("[The tool returned a file that is not text or a common image.]")
