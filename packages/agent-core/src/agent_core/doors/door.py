"""How a door joins the server.

A door is a module or package here that imports little and exports `door = Door(...)`, with a function like this:

    @asynccontextmanager
    async def open_routes(service: Service) -> AsyncGenerator[Sequence[BaseRoute]]:
        yield [Route("/echo", echo, methods=["POST"])]

That is the door's lifespan, entered and left in one task. Before a request reaches one of its routes, the gate has
checked its host, origin, caller, rate, size and nesting. In a route:

- `request.user` (`scope["user"]`) is the `Caller`, except on a public path.
- `service.run(turn)` runs a turn under the shared limits; `service.check(turn)` refuses one before a stream starts.
- An `AgentCoreError` that is raised before the response starts is answered by `Door.refuse`.
- If the client disconnects, the route is cancelled. Work that must outlive it goes in `service.spawn`.
"""

from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from starlette.responses import Response
from starlette.routing import BaseRoute

from .refusals import Refusal, plain_refusal
from .service import Service

OpenRoutes = Callable[[Service], AbstractAsyncContextManager[Sequence[BaseRoute]]]


@dataclass(frozen=True, kw_only=True)
class Door:
    open_routes: OpenRoutes | str
    """The function, or its name as `module:function`. A name is imported in a thread on the door's first request,
    so that the server starts without it."""
    paths: tuple[str, ...]
    """The paths that need a caller, as Starlette templates such as `/a2a/{rest:path}`."""
    public: tuple[str, ...] = ()
    """The paths that anyone may GET. They need not be among `paths`."""
    refuse: Callable[[Refusal], Response] = plain_refusal
    """Words a refusal in the door's protocol. The gate adds `Retry-After` and `WWW-Authenticate`."""
