"""The one ASGI app that serves every door, wherever it is hosted."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from importlib import import_module
from typing import Any

from starlette.middleware.cors import CORSMiddleware
from starlette.routing import BaseRoute, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from .. import telemetry
from ..errors import ConfigError
from ..runtime.turns import Runtime
from ..settings import Settings
from . import probes
from .callers import Callers
from .door import Door
from .exposure import allowed_origins, check_agents, check_exposure
from .gate import Gate
from .service import Service
from .wing import Wing


def create_app(
    settings: Settings | None = None, *, runtime: Runtime | None = None, routes: Sequence[BaseRoute] = ()
) -> "App":
    """Make the server's app. Its lifespan opens and closes a runtime and its telemetry, unless it is given a runtime.

    `routes` are served beside those that the settings name, behind the same authentication and limits.
    """
    settings = settings or (runtime.settings if runtime else Settings.load())
    check_exposure(settings)
    if runtime:
        check_agents(settings, runtime.registry)
    return App(settings, runtime, [*routes, *_named_routes(settings)])


class App:
    def __init__(self, settings: Settings, runtime: Runtime | None, routes: Sequence[BaseRoute]) -> None:
        self._settings = settings
        self._runtime = runtime
        self._callers = Callers(settings)
        self._doors: list[Door] = [
            probes.door,
            *(import_module(f"{__package__}.{name}").door for name in dict.fromkeys(settings.doors)),
            Door(open_routes=lambda _: nullcontext(routes), paths=()),
        ]
        self._service: Service | None = None
        self._gate: ASGIApp | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # With an app in the scope, Starlette's router raises its 404 and 405, which a door can then word.
        scope["app"] = self
        if scope["type"] == "lifespan":
            await Router(lifespan=self._live).lifespan(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        elif self._gate:
            await self._gate(scope, receive, send)
        else:
            raise RuntimeError("The app has not started. Its host must run the ASGI lifespan.")

    async def drain(self) -> None:
        """Take no more turns, and let those that are running end. The end of the lifespan does this too."""
        if self._service:
            await self._service.drain()

    @asynccontextmanager
    async def _live(self, _: object) -> AsyncGenerator[None]:
        async with AsyncExitStack() as stack:
            if self._runtime is None:
                stack.enter_context(telemetry.configure(self._settings))
            runtime = self._runtime or await stack.enter_async_context(Runtime(self._settings))
            check_agents(self._settings, runtime.registry)
            self._service = service = Service(runtime, self._settings)
            wings = [Wing(door, service) for door in self._doors]
            for wing in wings:
                stack.push_async_callback(wing.close)
                if callable(wing.door.open_routes):
                    await wing.router()
            stack.push_async_callback(service.drain)
            self._gate = Gate(service, self._callers, wings)
            if origins := allowed_origins(self._settings):
                self._gate = CORSMiddleware(self._gate, origins, ["*"], ["*"], expose_headers=["*"])
            yield


def _named_routes(settings: Settings) -> list[BaseRoute]:
    routes: list[BaseRoute] = []
    for name in settings.routes:
        found = settings.resolve(name)
        listed: Sequence[Any] = found if type(found) in (list, tuple) else [found]
        if not all(isinstance(route, BaseRoute) for route in listed):
            raise ConfigError(f"AGENTCORE_ROUTES names {name!r}, which is not a Starlette Route or a list of them.")
        routes += listed
    return routes
