"""Listens, and serves the app until the process is told to stop."""

import asyncio
import socket
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp

from ..errors import ConfigError
from ..runtime.turns import Runtime
from ..settings import Settings
from .app import create_app
from .exposure import check_deployment, listening_host


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Serve on the settings' address, and tell `announce` its URL once requests can be sent."""
    check_deployment(settings)

    async def main() -> None:
        async with Runtime(settings) as runtime:
            server = uvicorn.Server(configure(create_app(runtime=runtime), settings))
            with listen(settings) as listener:
                announce(url_of(listener))
                await server.serve([listener])

    with asyncio.Runner(loop_factory=uvicorn.Config("").get_loop_factory()) as runner:
        runner.run(main())


def configure(app: ASGIApp, settings: Settings) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        lifespan="on",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than clients and load balancers keep an idle connection, so that it is never closed under them.
        timeout_keep_alive=620,
        timeout_graceful_shutdown=round(settings.drain_seconds),
    )


def listen(settings: Settings) -> socket.socket:
    host = listening_host(settings)
    try:
        listener = socket.create_server(
            (host, settings.port), family=socket.AF_INET6 if ":" in host else socket.AF_INET, backlog=2048
        )
    except OSError as error:
        raise ConfigError(
            f"Cannot listen on {host}, port {settings.port}: {error.strerror}. Choose another with --host or --port."
        ) from None
    # Connections inherit this. asyncio's own loop would leave each small write of a stream waiting.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
