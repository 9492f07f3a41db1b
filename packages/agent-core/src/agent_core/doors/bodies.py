"""The bodies that doors answer with: JSON, and streams of server-sent events."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

import msgspec
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

KEEP_ALIVE_SECONDS = 15


def json_response(value: object, status: int = 200) -> Response:
    return Response(msgspec.json.encode(value), status, media_type="application/json")


def frame(value: object, event: str | None = None) -> bytes:
    """Make one server-sent event of a JSON value."""
    name = b"event: %b\n" % event.encode() if event else b""
    return b"%bdata: %b\n\n" % (name, msgspec.json.encode(value))


class EventStream(Response):
    """Sends frames as they come, with a comment in each long silence so that no proxy hangs up. Closes `frames`."""

    media_type = "text/event-stream"

    def __init__(self, frames: AsyncGenerator[bytes]) -> None:
        self._frames = frames
        self.status_code = 200
        self.init_headers({"cache-control": "no-cache", "x-accel-buffering": "no"})

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def keep_alive() -> None:
            while True:
                await asyncio.sleep(KEEP_ALIVE_SECONDS)
                await send({"type": "http.response.body", "body": b": keep-alive\n\n", "more_body": True})

        async with aclosing(self._frames) as frames:
            await send({"type": "http.response.start", "status": self.status_code, "headers": self.raw_headers})
            pulse = asyncio.create_task(keep_alive())
            try:
                async for body in frames:
                    await send({"type": "http.response.body", "body": body, "more_body": True})
            finally:
                pulse.cancel()
        await send({"type": "http.response.body", "body": b""})
