"""A door in a running server: which paths are its own, and its routes once it has opened."""

import asyncio
import logging
from contextvars import copy_context
from pkgutil import resolve_name

from starlette.routing import Router, compile_path

from ..middleware.logs import log_failure
from .door import Door, OpenRoutes
from .refusals import Refusal
from .service import Service

log = logging.getLogger("agent_core.doors")


class Wing:
    def __init__(self, door: Door, service: Service) -> None:
        self.door = door
        self._service = service
        self._public = [compile_path(path)[0] for path in door.public]
        self._paths = [compile_path(path)[0] for path in door.paths] + self._public
        self._opened: asyncio.Future[Router] | None = None
        self._task: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        # The first request's trace must not become the parent of everything that the door does later.
        self._context = copy_context()

    def owns(self, path: str) -> bool:
        return any(pattern.match(path) for pattern in self._paths)

    def is_public(self, method: str, path: str) -> bool:
        return method in ("GET", "HEAD") and any(pattern.match(path) for pattern in self._public)

    async def router(self) -> Router:
        if self._opened is None:
            self._opened = asyncio.get_running_loop().create_future()
            self._task = asyncio.create_task(self._live(self._opened), context=self._context)
        return self._opened.result() if self._opened.done() else await asyncio.shield(self._opened)

    async def close(self) -> None:
        self._closing.set()
        if self._task:
            await self._task

    async def _live(self, opened: asyncio.Future[Router]) -> None:
        """Hold the door's lifespan in a task of its own, as anyio's task groups need."""
        try:
            given = self.door.open_routes
            open_routes: OpenRoutes = await asyncio.to_thread(resolve_name, given) if isinstance(given, str) else given
            async with open_routes(self._service) as routes:
                opened.set_result(Router(routes, redirect_slashes=False))
                await self._closing.wait()
        except Exception as error:
            if opened.done():
                raise
            log_failure(log, "Opening a door", error, self._service.settings)
            self._opened = None
            opened.set_exception(Refusal("internal_error", "This door could not be opened. The server's log says why."))
