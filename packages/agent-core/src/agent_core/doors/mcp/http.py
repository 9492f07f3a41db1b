"""`/mcp`: streamable HTTP with no sessions, so that any replica can serve any request."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.routing import BaseRoute, Route
from starlette.types import Message, Receive, Scope, Send

from ...turn import Caller
from ..service import Service
from . import PATHS
from .server import create_server


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    # The SDK's streams would end at the signal to stop, and take their turns with them.
    AppStatus.disable_automatic_graceful_drain()
    endpoint = Endpoint(service)
    async with endpoint.streamed.run(), endpoint.whole.run():
        yield [Route(path, endpoint) for path in PATHS]


class Endpoint:
    """Streams only to a client that asks for progress: a plain answer costs the SDK half as much."""

    def __init__(self, service: Service) -> None:
        server, size = create_server(service, _caller), service.settings.max_body_bytes
        self.streamed, self.whole = (
            StreamableHTTPSessionManager(server, json_response=whole, stateless=True, max_request_body_size=size)
            for whole in (False, True)
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The gate hands the body over in one message.
        unread = [await receive()]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        manager = self.streamed if b'"progressToken"' in unread[0].get("body", b"") else self.whole
        await manager.handle_request(scope, receive_again, send)


def _caller(context: Any) -> Caller:
    return context.request.user
