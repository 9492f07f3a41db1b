"""`/readiness` and `/health`."""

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


@asynccontextmanager
async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
    async def readiness(_: Request) -> Response:
        return json_response({"status": "ready"})

    async def health(request: Request) -> Response:
        registry = service.runtime.registry
        status = "degraded" if registry.problems else "ok"
        callers: Callers = request.scope["agent_core.callers"]
        try:
            await callers.identify(request)
        except Refusal:
            return json_response({"status": status})
        return json_response({"status": status, "specialists": registry.names})

    yield [Route("/readiness", readiness), Route("/health", health)]


door = Door(open_routes=open_routes, paths=(), public=("/readiness", "/health"))
