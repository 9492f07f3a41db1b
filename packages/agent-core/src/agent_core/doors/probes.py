"""`/readiness` and `/health`."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from .bodies import json_response
from .callers import Callers
from .door import Door
from .refusals import Refusal
from .service import Service

KEEP_HEALTH_SECONDS = 2


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    check: asyncio.Task[dict[str, str]] | None = None
    checked = 0.0

    async def readiness(_: Request) -> Response:
        if service.draining:
            return json_response({"status": "stopping"}, 503)
        return json_response({"status": "ready"})

    async def health(request: Request) -> Response:
        nonlocal check, checked
        # Anyone may ask, so the servers that a check contacts are asked once for all.
        if check is None or (check.done() and time.monotonic() - checked > KEEP_HEALTH_SECONDS):
            check, checked = asyncio.create_task(service.runtime.health()), time.monotonic()
        problems = await asyncio.shield(check)
        status = "degraded" if problems else "ok"
        callers: Callers = request.scope["agent_core.callers"]
        try:
            await callers.identify(request)
        except Refusal:
            return json_response({"status": status})
        return json_response({"status": status, "specialists": service.runtime.registry.names, "problems": problems})

    yield [Route("/readiness", readiness), Route("/health", health)]
    if check:
        check.cancel()


door = Door(open_routes=open_routes, paths=(), public=("/readiness", "/health"))
