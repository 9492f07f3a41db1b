"""Listens, and serves the app until the process is told to stop."""

import asyncio
import signal
import socket
from collections.abc import Callable

import uvicorn

from .. import telemetry
from ..errors import ConfigError
from ..process import settle
from ..runtime.turns import Runtime
from ..settings import Settings
from ..tools.threads import outlive_hung_threads
from .app import App, create_app
from .exposure import check_exposure, listening_host


def serve(settings: Settings, announce: Callable[[str], None]) -> None:
    """Serve on the settings' address, and tell `announce` its URL once requests can be sent."""
    check_exposure(settings)

    async def main(listener: socket.socket) -> None:
        outlive_hung_threads()
        async with Runtime(settings) as runtime:
            server = Server(create_app(runtime=runtime))
            # uvicorn raises a signal again once it has stopped. That must not end the process before the store closes.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, server.handle_exit)
            settle()
            announce(url_of(listener))
            await server.serve([listener])

    fastest_loop = uvicorn.Config("", log_config=None).get_loop_factory()
    with (
        listen(settings) as listener,
        telemetry.configure(settings),
        asyncio.Runner(loop_factory=fastest_loop) as runner,
    ):
        runner.run(main(listener))


class Server(uvicorn.Server):
    def __init__(self, app: App) -> None:
        config = uvicorn.Config(
            app,
            lifespan="on",
            ws="none",
            log_config=None,
            access_log=False,
            server_header=False,
            # Longer than clients and load balancers keep an idle connection, so that it is never closed under them.
            timeout_keep_alive=620,
            timeout_graceful_shutdown=2,
        )
        super().__init__(config)
        self._app = app

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """Wait for turns rather than connections: some turns have none, and some streams never end."""
        draining = asyncio.create_task(self._app.drain())
        # A second Ctrl+C sets `force_exit`.
        while not (draining.done() or self.force_exit):
            await asyncio.wait([draining], timeout=0.1)
        await super().shutdown(sockets)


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
