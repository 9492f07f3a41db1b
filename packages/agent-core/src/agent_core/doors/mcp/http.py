"""`/mcp`: streamable HTTP with no sessions, so that any replica can serve any request."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from typing import Any

from mcp.server.streamable_http_manager import StreamableHTTPASGIApp, StreamableHTTPSessionManager
from sse_starlette.sse import AppStatus
from starlette.routing import BaseRoute, Route

from ...turn import Caller
from ..service import Service
from . import PATHS
from .server import create_server


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    # The SDK's streams would end at the signal to stop, and take their turns with them.
    AppStatus.disable_automatic_graceful_drain()
    # The gate has checked the host, the origin and the size.
    manager = StreamableHTTPSessionManager(
        create_server(service, _caller), stateless=True, max_request_body_size=service.settings.max_body_bytes
    )
    async with manager.run():
        yield [Route(path, StreamableHTTPASGIApp(manager)) for path in PATHS]


def _caller(context: Any) -> Caller:
    return context.request.user
