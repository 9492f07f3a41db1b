"""The framework's DevUI, on the router and on each specialist. It serves this machine only."""

import asyncio
import secrets
import signal
import socket
from collections.abc import AsyncGenerator, Callable
from contextlib import asynccontextmanager
from typing import Any

import uvicorn
from agent_framework_devui import DevServer

from ...errors import ConfigError
from ...runtime.turns import Runtime
from ...settings import Settings
from ...turn import Caller
from .facade import Facade
from .page import SIGN_IN, Page
from .traces import with_local_traces

HOST = "127.0.0.1"


def serve(settings: Settings, port: int, user: str, announce: Callable[[str], None]) -> None:
    """Serve until the process is told to stop, and give `announce` the link that signs a browser in."""

    async def main(listener: socket.socket) -> None:
        token = secrets.token_urlsafe(24)
        async with Runtime(settings) as runtime, _open_app(runtime, Caller(user), token) as app:
            server = uvicorn.Server(
                uvicorn.Config(app, lifespan="off", ws="none", log_config=None, timeout_graceful_shutdown=1)
            )
            # uvicorn raises a signal again once it has stopped. That must not end the process before the store closes.
            for stop in (signal.SIGINT, signal.SIGTERM):
                signal.signal(stop, server.handle_exit)
            # Browsers send no part of a URL that follows the #, so the token reaches no log.
            announce(f"http://{HOST}:{listener.getsockname()[1]}{SIGN_IN}#{token}")
            await server.serve([listener])

    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise ConfigError(f"Cannot listen on port {port}: {error.strerror}. Choose another with --port.") from None
    with listener:
        asyncio.run(main(listener))


@asynccontextmanager
async def _open_app(runtime: Runtime, caller: Caller, token: str) -> AsyncGenerator[Page]:
    devui = DevServer(host=HOST, auth_token=token)

    async def remember(conversation: str, messages: list[dict[str, Any]]) -> None:
        """DevUI shows a conversation again from a list of its own, which it does not fill."""
        assert devui.executor
        if (shown := devui.executor.conversation_store).get_conversation(conversation):
            await shown.add_items(conversation, messages)

    devui.register_entities([Facade(runtime, caller, name, remember) for name in (None, *runtime.registry.names)])
    app = devui.get_app()
    async with with_local_traces(app.router.lifespan_context(app)):
        yield Page(app)
