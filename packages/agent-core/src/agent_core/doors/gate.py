"""What every request passes through on its way to a door."""

import asyncio
import logging
from collections.abc import Sequence

from opentelemetry import context, propagate
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import AgentCoreError
from ..middleware.logs import log_failure
from .callers import Callers
from .exposure import check_source
from .limits import Rates, read_body
from .refusals import Refusal
from .service import Service
from .wing import Wing

log = logging.getLogger("agent_core.doors")


class Gate:
    def __init__(self, service: Service, callers: Callers, wings: Sequence[Wing]) -> None:
        """The last wing takes the paths that no other owns."""
        self._service = service
        self._settings = service.settings
        self._callers = callers
        self._wings = wings
        self._rates = Rates(service.settings.requests_per_minute)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, exchange = Request(scope, receive), _Exchange(receive, send)
        path = scope["path"].removeprefix(scope.get("root_path", "")) or "/"
        wing = next((wing for wing in self._wings if wing.owns(path)), self._wings[-1])
        scope["agent_core.service"] = self._service
        scope["agent_core.callers"] = self._callers
        trace = context.attach(propagate.extract(request.headers)) if "traceparent" in request.headers else None
        try:
            check_source(request, self._settings)
            body = b""
            if not wing.is_public(request.method, path):
                scope["user"] = caller = await self._callers.identify(request)
                self._rates.take(caller.principal)
                body = await read_body(request, self._settings)
            await exchange.run(await wing.router(), scope, body)
        except ClientDisconnect:
            pass
        except Exception as error:
            refusal = self._explain(error)
            if not exchange.started:
                response = wing.door.refuse(refusal)
                if refusal.retry_after:
                    response.headers["retry-after"] = str(refusal.retry_after)
                if refusal.status == 401:
                    response.headers["www-authenticate"] = "Bearer"
                await response(scope, receive, send)
        finally:
            if trace:
                context.detach(trace)

    def _explain(self, error: Exception) -> Refusal:
        if isinstance(error, AgentCoreError):
            return Refusal.of(error)
        if isinstance(error, HTTPException):
            code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code, "bad_request")
            return Refusal(code, error.detail, status=error.status_code)
        log_failure(log, "A request", error, self._settings)
        return Refusal("internal_error", "The request failed unexpectedly. The server's log says where.")


class _Exchange:
    """Runs an app on a body that has been read, and cancels it if the client leaves before the answer is whole."""

    def __init__(self, receive: Receive, send: Send) -> None:
        self._receive = receive
        self._send = send
        self.started = False
        self._whole = False

    async def run(self, app: ASGIApp, scope: Scope, body: bytes) -> None:
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive() -> Message:
            if unread:
                return unread.pop()
            await asyncio.wait([watcher])
            return {"type": "http.disconnect"}

        async def watch() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                pass
            if not self._whole:
                presence.reschedule(0)

        try:
            async with asyncio.timeout(None) as presence:
                watcher = asyncio.create_task(watch())
                try:
                    await app(scope, receive, self._pass_on)
                finally:
                    watcher.cancel()
        except TimeoutError:
            if not presence.expired():  # pyright: ignore[reportPossiblyUnboundVariable]
                raise

    async def _pass_on(self, message: Message) -> None:
        self.started = True
        self._whole = message["type"] != "http.response.start" and not message.get("more_body")
        await self._send(message)
